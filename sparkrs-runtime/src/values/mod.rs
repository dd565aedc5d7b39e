//! Dates, timestamps and exact decimals.

/// An exact number that carries its scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Dec {
    unscaled: i128,
    scale: u8,
}

impl Dec {
    /// The number `unscaled` / 10^`scale`.
    pub const fn from_unscaled(unscaled: i128, scale: u8) -> Self {
        Self { unscaled, scale }
    }

    /// The digits without the point.
    pub const fn unscaled(self) -> i128 {
        self.unscaled
    }

    /// The number of digits after the point.
    pub const fn scale(self) -> u8 {
        self.scale
    }
}
