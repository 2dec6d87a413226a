//! Arrow's types of numbers and times.

use arrow_schema::{DataType, TimeUnit as Unit};

use crate::error::{Result, error};
use crate::types::{DType, TimeUnit};

const NUMBERS: [(DType, DataType); 12] = [
    (DType::Bool, DataType::Boolean),
    (DType::Int8, DataType::Int8),
    (DType::Int16, DataType::Int16),
    (DType::Int32, DataType::Int32),
    (DType::Int64, DataType::Int64),
    (DType::UInt8, DataType::UInt8),
    (DType::UInt16, DataType::UInt16),
    (DType::UInt32, DataType::UInt32),
    (DType::UInt64, DataType::UInt64),
    (DType::Float16, DataType::Float16),
    (DType::Float32, DataType::Float32),
    (DType::Float64, DataType::Float64),
];

const UNITS: [(&str, Unit); 4] =
    [("s", Unit::Second), ("ms", Unit::Millisecond), ("us", Unit::Microsecond), ("ns", Unit::Nanosecond)];

/// A time zone is dropped, and a time of day falls on 1970-01-01.
pub(in crate::io) fn dtype_of(arrow: &DataType) -> Option<DType> {
    let ticks = |base| TimeUnit { step: 1, base };
    let unit = |unit: &Unit| UNITS.iter().find(|(_, known)| known == unit).map(|(base, _)| ticks(base));
    match arrow {
        DataType::Date32 => Some(DType::Datetime64(ticks("D"))),
        DataType::Date64 => Some(DType::Datetime64(ticks("ms"))),
        DataType::Timestamp(tick, _) | DataType::Time32(tick) | DataType::Time64(tick) => {
            unit(tick).map(DType::Datetime64)
        }
        DataType::Duration(tick) => unit(tick).map(DType::Timedelta64),
        _ => NUMBERS.iter().find(|(_, known)| known == arrow).map(|(dtype, _)| *dtype),
    }
}

pub(super) fn arrow_of(dtype: DType) -> Option<DataType> {
    let unit = |tick: TimeUnit| UNITS.iter().find(|(base, _)| (1, *base) == (tick.step, tick.base)).map(|unit| unit.1);
    match dtype {
        DType::Datetime64(TimeUnit { step: 1, base: "D" }) => Some(DataType::Date32),
        DType::Datetime64(tick) => unit(tick).map(|unit| DataType::Timestamp(unit, None)),
        DType::Timedelta64(tick) => unit(tick).map(DataType::Duration),
        _ => NUMBERS.iter().find(|(known, _)| *known == dtype).map(|(_, arrow)| arrow.clone()),
    }
}

/// The float64 nearest to `digits / 10^scale`. Up to 15 significant digits, it gives those digits back.
pub(in crate::io) fn decimal(digits: Option<i128>, scale: i8) -> Result<f64> {
    const LIMIT: u128 = 10u128.pow(15);
    let too_long = || error!(Value, "a decimal has more than the 15 digits that float64 holds");
    let (mut digits, mut scale) = (digits.ok_or_else(too_long)?, i32::from(scale));
    while digits.unsigned_abs() >= LIMIT && digits % 10 == 0 {
        (digits, scale) = (digits / 10, scale - 1);
    }
    match scale {
        _ if digits.unsigned_abs() >= LIMIT => Err(too_long()),
        // These powers of ten are exact, so one division rounds correctly.
        0..=22 => Ok(digits as f64 / 10u128.pow(scale as u32) as f64),
        _ => format!("{digits}e{}", -scale).parse().map_err(|_| too_long()),
    }
}
