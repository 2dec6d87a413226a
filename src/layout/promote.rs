//! Numbers in a dtype that they promote to.

use super::{Kind, Layout, Leaf};
use crate::plan::Node;
use crate::types::{DType, Storage, TimeUnit};

/// The ticks of NumPy's "not a time".
pub(crate) const NOT_A_TIME: i64 = i64::MIN;

impl Layout {
    /// Its numbers, if it is a leaf. Items of unknown type count as float64, as they do in Awkward Array.
    pub fn numbers(&self) -> Option<Leaf> {
        match self.kind() {
            Kind::Leaf(leaf) => Some(leaf.clone()),
            Kind::Unknown => Some(Leaf::new(DType::Float64, Node::constant(self.domain(), 0.0), None)),
            _ => None,
        }
    }
}

impl Leaf {
    /// The same values in a dtype that holds them. Times change their unit, and integers become ticks.
    pub fn promoted(&self, dtype: DType) -> Leaf {
        let values = match (self.dtype().time_unit(), dtype.time_unit()) {
            (Some(from), Some(to)) if from != to && !from.base.is_empty() => {
                self.is_nan().select(self.values(), &rescaled(self.values(), from, to))
            }
            _ => self.values().cast(dtype.storage()),
        };
        let imaginary = || self.imaginary().map_or(values.like(0), |part| part.cast(dtype.storage()));
        Leaf::new(dtype, values.clone(), dtype.is_complex().then(imaginary))
    }

    /// Whether each is NaN in any part, or is not a time.
    pub fn is_nan(&self) -> Node {
        let values = self.values();
        match self.imaginary() {
            _ if self.dtype().time_unit().is_some() => values.equal(&values.like(NOT_A_TIME)),
            Some(imaginary) => values.is_nan().or(&imaginary.is_nan()),
            None => values.is_nan(),
        }
    }

    /// Whether each is other than zero.
    pub fn truth(&self) -> Node {
        let real = self.values().cast(Storage::Bool);
        self.imaginary().map_or(real.clone(), |imaginary| real.or(&imaginary.cast(Storage::Bool)))
    }
}

fn rescaled(ticks: &Node, from: TimeUnit, to: TimeUnit) -> Node {
    if from.is_calendar() && !to.is_calendar() {
        return rescaled(&first_days(&ticks.mul(&ticks.like(from.length() as i64))), TimeUnit::DAY, to);
    }
    let (times, over) = from.ratio(to);
    ticks.mul(&ticks.like(times as i64)).floor_div(&ticks.like(over as i64))
}

/// The day on which each month starts, both counted from January 1970.
fn first_days(months: &Node) -> Node {
    let number = |value| months.like(value);
    // In years that start in March, the leap day comes last, and the months repeat 153 days in every 5.
    let since_march_of_year_0 = months.add(&number(1970 * 12 - 2));
    let (year, month) = (since_march_of_year_0.floor_div(&number(12)), since_march_of_year_0.modulo(&number(12)));
    let leap_days = year.floor_div(&number(4)).sub(&year.floor_div(&number(100))).add(&year.floor_div(&number(400)));
    let in_year = month.mul(&number(153)).add(&number(2)).floor_div(&number(5));
    year.mul(&number(365)).add(&leap_days).add(&in_year).sub(&number(719_468))
}
