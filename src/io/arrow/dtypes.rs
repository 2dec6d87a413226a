//! Arrow's types of numbers and times.

use std::sync::Arc;

use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit as Unit};

use crate::types::{DType, Origin, Parameters, TimeUnit};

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

/// Timestamps in a zone are UTC, and a time of day falls on 1970-01-01.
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

/// The parameters of a leaf of timestamps in a zone.
pub(in crate::io) fn zone_of(zone: Option<&Arc<str>>) -> Parameters {
    zone.map(|zone| Parameters::default().with_origin(Origin::TimeZone(zone.clone()))).unwrap_or_default()
}

/// The float64 nearest to `digits / 10^scale`.
pub(in crate::io) fn decimal(digits: i256, scale: i8) -> f64 {
    match (digits.to_i128(), scale) {
        // Both numbers are exact, so one division rounds correctly.
        (Some(digits), 0..=22) if digits.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => {
            digits as f64 / 10u128.pow(scale as u32) as f64
        }
        (Some(digits), _) => format!("{digits}e{}", -i32::from(scale)).parse().expect("this is a number"),
        (None, _) => format!("{digits}e{}", -i32::from(scale)).parse().expect("this is a number"),
    }
}
