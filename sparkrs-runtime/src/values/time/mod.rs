//! Days and instants, and the zones that turn one into the other.

pub(super) mod calendar;
mod date;
mod timestamp;
mod weekday;
mod zone;
mod zoned;

pub use date::Date;
pub use timestamp::Timestamp;
pub use weekday::Weekday;
pub use zone::Zone;
pub use zoned::Zoned;
