//! Equal-width histogram bins.

/// `count` equal bins from `low`, between an underflow slot and an overflow slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegularBins {
    pub count: u32,
    pub low: f64,
    /// `count / (high - low)`: finite and positive.
    pub scale: f64,
}

impl RegularBins {
    /// The slot of a value: 0 is underflow, and `count + 1` is overflow and NaN.
    ///
    /// Float32 values are binned in float64 too, and every back end matches exactly.
    pub fn slot(&self, value: f64) -> i32 {
        let bin = ((value - self.low) * self.scale).floor();
        if bin < 0.0 {
            0
        } else if bin < f64::from(self.count) {
            bin as i32 + 1
        } else {
            self.count as i32 + 1
        }
    }

    /// For each slot after underflow, the least float32 in it or beyond it.
    ///
    /// A value's slot is the number of these that do not exceed it, so a device needs no float64 to bin exactly.
    pub fn float32_edges(&self) -> Vec<f32> {
        let float = |rank: i64| f32::from_bits(if rank < 0 { -rank as u32 | 1 << 31 } else { rank as u32 });
        let infinity = i64::from(f32::INFINITY.to_bits());
        let edge = |slot| {
            let (mut below, mut inside) = (-infinity, infinity);
            while inside - below > 1 {
                let middle = (below + inside) >> 1;
                if self.slot(f64::from(float(middle))) >= slot { inside = middle } else { below = middle }
            }
            float(inside)
        };
        (1..=self.count as i32 + 1).map(edge).collect()
    }
}
