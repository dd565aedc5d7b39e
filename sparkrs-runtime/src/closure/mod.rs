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
mod named;
mod output;
mod receiver;
mod run;
mod shapes;
mod summary;
mod terms;

pub use capture::{Capture, kinds};
pub use captured::{CaptureList, Captured, Capturing, Held, Lent};
pub use chain::{Chain, Cursor};
pub use constant::{Constant, Probe, probes};
pub use failure::{Failure, causes};
pub use func::{Expr, Func};
pub use fused::Fused;
pub use kernel::{Call, Kernel};
pub use named::{arguments, unreachable_copy};
pub use output::Output;
pub use receiver::{InPipeline, Type, dataset, pairs, type_of};
pub use run::{Bound, BoundRun, Run};
pub use shapes::{Closure, binary, by_ref, by_value, emit, emit_by_ref, once, over_rows};
pub use summary::{Op, Pass, Summary, Term};
