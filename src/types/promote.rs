//! NumPy's rules for the dtype in which two numbers meet.

use super::{DType, Storage, TimeUnit};

/// The broad kinds of dtype. Among numbers, each holds the values of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Bool,
    Integer,
    Float,
    Complex,
    Timedelta,
    Datetime,
}

impl DType {
    /// Times are stored as signed integers too, and are not among them.
    pub(crate) fn is_signed_integer(self) -> bool {
        self.family() == Family::Integer && self.storage().is_signed()
    }

    pub(crate) fn family(self) -> Family {
        match self {
            DType::Bool => Family::Bool,
            DType::Float16 | DType::Float32 | DType::Float64 => Family::Float,
            DType::Complex64 | DType::Complex128 => Family::Complex,
            DType::Timedelta64(_) => Family::Timedelta,
            DType::Datetime64(_) => Family::Datetime,
            _ => Family::Integer,
        }
    }

    /// The least dtype that holds both, like `np.promote_types`. Only times can have none.
    pub(crate) fn promote(self, other: DType) -> Option<DType> {
        use Family::*;
        let (low, high) = if self.family() <= other.family() { (self, other) } else { (other, self) };
        let widest_float = || low.inexact().storage().max(high.storage());
        match (low.family(), high.family()) {
            (Datetime, Datetime) => self.common_unit(other).map(DType::Datetime64),
            (Timedelta, Timedelta) => self.common_unit(other).map(DType::Timedelta64),
            (Bool | Integer, Timedelta) if low != DType::UInt64 => Some(high),
            (_, Timedelta | Datetime) => None,
            (Bool, _) => Some(high),
            (_, Integer) => Some(DType::of(common_integer(low.storage(), high.storage()))),
            (_, Float) => Some(DType::of(widest_float())),
            _ => Some(if widest_float() == Storage::F64 { DType::Complex128 } else { DType::Complex64 }),
        }
    }

    /// The dtype that a plain number of the default dtype `weak` takes beside this one.
    pub(crate) fn adopt(self, weak: DType) -> DType {
        match (self.family(), weak.family()) {
            (Family::Timedelta | Family::Datetime, _) => weak,
            (own, other) if own >= other => self,
            (Family::Float, Family::Complex) if self != DType::Float64 => DType::Complex64,
            _ => weak,
        }
    }

    /// For a boolean or an integer, the least float that NumPy computes it in. Any other dtype is kept.
    pub(crate) fn inexact(self) -> DType {
        match self.storage().size() {
            _ if self.family() > Family::Integer => self,
            1 => DType::Float16,
            2 => DType::Float32,
            _ => DType::Float64,
        }
    }

    /// The longest tick that two times are both whole numbers of, if int64 can count it.
    pub(crate) fn common_unit(self, other: DType) -> Option<TimeUnit> {
        let (a, b) = (self.time_unit()?, other.time_unit()?);
        let place = |unit: TimeUnit| TimeUnit::BASES.iter().position(|&base| base == unit.base);
        let ((coarse, dtype), fine) = if place(a) <= place(b) { ((a, self), b) } else { ((b, other), a) };
        if coarse.base.is_empty() {
            return Some(fine);
        }
        let whole = match coarse.is_calendar() == fine.is_calendar() {
            true => coarse,
            false if dtype.family() == Family::Datetime => TimeUnit::DAY,
            false => return None,
        };
        let steps = i64::try_from(whole.length() / TimeUnit { step: 1, ..fine }.length()).ok()?.max(1) as u128;
        Some(TimeUnit { step: gcd(steps, fine.step.into()) as u32, ..fine })
    }
}

impl TimeUnit {
    pub(crate) const DAY: TimeUnit = TimeUnit { step: 1, base: "D" };

    /// Whether it is made of months, which have no fixed length.
    pub(crate) fn is_calendar(self) -> bool {
        matches!(self.base, "Y" | "M")
    }

    /// In months for a calendar unit, and otherwise in attoseconds. The generic unit has length 1.
    pub(crate) fn length(self) -> u128 {
        const SECOND: u128 = 10u128.pow(18);
        let base = match self.base {
            "Y" => 12,
            "W" => 7 * 86_400 * SECOND,
            "D" => 86_400 * SECOND,
            "h" => 3_600 * SECOND,
            "m" => 60 * SECOND,
            name => ["as", "fs", "ps", "ns", "us", "ms", "s"]
                .iter()
                .position(|&base| base == name)
                .map_or(1, |thousands| 1000u128.pow(thousands as u32)),
        };
        base * u128::from(self.step)
    }

    /// How many of `other` it lasts, as a fraction in lowest terms. Both are calendar units, or neither is.
    pub(crate) fn ratio(self, other: TimeUnit) -> (u128, u128) {
        let common = gcd(self.length(), other.length());
        (self.length() / common, other.length() / common)
    }
}

fn common_integer(a: Storage, b: Storage) -> Storage {
    let (signed, unsigned) = match (a.is_signed(), b.is_signed()) {
        (true, false) => (a, b),
        (false, true) => (b, a),
        _ => return a.max(b),
    };
    let holds_both = |wide: &Storage| *wide >= signed && wide.size() > unsigned.size();
    [Storage::I16, Storage::I32, Storage::I64].into_iter().find(holds_both).unwrap_or(Storage::F64)
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
