//! What `pipeline!` makes of a closure: its captures, its code and its summary.
//!
//! The macro's output names only what is here and in [`encoder`](crate::encoder), and holds no
//! algorithm of its own.

mod capture;
mod captured;
mod chain;
mod constant;
mod failure;
mod func;
mod fused;
mod kernel;
mod lending;
mod named;
mod output;
mod receiver;
mod run;
mod shapes;
mod splitting;
mod summary;
mod summing;
mod terms;

pub use capture::Capture;
pub use captured::{CaptureList, Captured, Capturing, Held, Lent};
pub use chain::{Chain, Cursor};
pub use constant::{Constant, Probe};
pub use failure::{Failure, no_rows, or_fail};
pub use func::{Expr, Func};
pub use fused::Fused;
pub use kernel::{Call, Kernel};
pub use named::unreachable_copy;
pub use output::Output;
pub use receiver::{InPipeline, Type, dataset, pairs, type_of};
pub use run::{Bound, BoundRun, Run};
pub use shapes::{Closure, binary, by_ref, by_value, emit, emit_by_ref, once, over_rows};
pub use summary::{Op, Pass, Summary, Term};

/// The traits whose methods choose by a value's type, in scope without their names.
pub mod dispatch {
    pub use super::capture::kinds::{
        IsFunction as _, IsReference as _, IsShared as _, IsValue as _,
    };
    pub use super::constant::probes::{IsBuiltin as _, IsForeign as _};
    pub use super::failure::causes::{IsKept as _, IsShown as _};
    pub use super::lending::{
        ConsumeBuiltin as _, ConsumeOther as _, LendContainer as _, LendOther as _,
    };
    pub use super::named::arguments::{IsFunction as _, IsValue as _};
    pub use super::splitting::{SplitOther as _, SplitText as _};
}
