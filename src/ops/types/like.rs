//! Arrays of one value, with another array's structure.

use super::astype::map_leaves;
use super::{cast, parse_time};
use crate::array::{Array, Operand, Plain, Shaped};
use crate::error::{Result, error, fail};
use crate::layout::{Context, Kind, Layout};
use crate::ops::reduce::Numbers;
use crate::plan::Route;
use crate::types::{DType, Family, Parameters, Storage, TimeUnit};

/// The dtype of an array that is made like another. `None` keeps each dtype, and a [`DType`] converts to it.
#[must_use]
#[derive(Clone, Copy, Debug, Default)]
pub struct Like {
    dtype: Option<DType>,
    including_unknown: bool,
}

impl Like {
    /// Gives numbers and strings this dtype, or with `None` keeps their types.
    pub fn dtype(dtype: impl Into<Option<DType>>) -> Like {
        Like { dtype: dtype.into(), including_unknown: false }
    }

    /// Whether items of unknown type get the dtype too. By default they stay unknown.
    pub fn including_unknown(self, including_unknown: bool) -> Like {
        Like { including_unknown, ..self }
    }
}

impl From<DType> for Like {
    fn from(dtype: DType) -> Like {
        Like::dtype(dtype)
    }
}

impl From<Option<DType>> for Like {
    fn from(dtype: Option<DType>) -> Like {
        Like::dtype(dtype)
    }
}

impl Array {
    /// Replaces every number and string with one value, like `ak.full_like`. Missing items stay missing.
    ///
    /// ```
    /// use gawky::{Array, DType};
    ///
    /// let x = Array::from_json("[[1, null], [], [3]]")?;
    /// assert_eq!(x.full_like(2.5, None).to_json()?, "[[2,null],[],[2]]");
    /// assert_eq!(x.full_like(2.5, DType::Float32).to_json()?, "[[2.5,null],[],[2.5]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// The value is a plain one or a scalar. A plain number becomes text for strings, and text is parsed for numbers.
    #[track_caller]
    pub fn full_like(&self, value: impl Into<Operand>, options: impl Into<Like>) -> Array {
        let value = value.into();
        self.filled("full_like", &value, value.plain.map(spelling).as_deref(), options.into())
    }

    /// Replaces every number with 0 and every string with the empty one, like `ak.zeros_like`.
    ///
    /// ```
    /// let x = gawky::Array::from_json(r#"[{"x": [1, 2], "label": "mu"}]"#)?;
    /// assert_eq!(x.zeros_like(None).to_json()?, r#"[{"x":[0,0],"label":""}]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn zeros_like(&self, options: impl Into<Like>) -> Array {
        self.filled("zeros_like", &0.into(), Some(""), options.into())
    }

    /// Replaces every number with 1 and every string with `"1"`, like `ak.ones_like`.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json("[[4, 5], []]")?.ones_like(None).to_json()?, "[[1,1],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn ones_like(&self, options: impl Into<Like>) -> Array {
        self.filled("ones_like", &1.into(), Some("1"), options.into())
    }

    /// `text` is what strings get, unless the value is a string itself.
    #[track_caller]
    fn filled(&self, operation: &'static str, value: &Operand, text: Option<&str>, options: Like) -> Array {
        let text = text.map_or(value.array.clone(), |text| Operand::from(text).array);
        Array::record_all(operation, &[self, &value.array, &text], |cx, operands| {
            let [array, value, text] = operands else { unreachable!("there are three operands") };
            if !value.scalar {
                fail!(Type, "the value must be a scalar, not an array");
            }
            let fill = |leaves: &Layout| {
                let filling = match (leaves.kind(), options.dtype) {
                    (Kind::Unknown, dtype) if dtype.is_none() || !options.including_unknown => {
                        return Ok(leaves.clone());
                    }
                    (Kind::List(_), None) => as_text(&text.layout, leaves)?,
                    (Kind::Leaf(leaf), dtype) => as_number(cx, &value.layout, dtype.unwrap_or(leaf.dtype()))?
                        .with_parameters(leaves.parameters()),
                    (_, dtype) => as_number(cx, &value.layout, dtype.unwrap_or(DType::Float64))?,
                };
                Ok(filling.take(&Route::everywhere(leaves.domain())))
            };
            Ok(Shaped { layout: map_leaves(&array.layout, &fill)?, scalar: array.scalar })
        })
    }
}

fn as_number(cx: &Context, value: &Layout, dtype: DType) -> Result<Layout> {
    match value.kind() {
        Kind::Leaf(_) => cast(value, dtype),
        Kind::List(text) if value.is_text() => {
            let bytes = cx.read(&[Numbers::of(&text.packed().1)?.values.cast(Storage::U8)])?;
            let text = String::from_utf8_lossy(bytes[0].bytes());
            let (number, own) = parsed(&text, dtype).ok_or_else(|| error!(Value, "{text:?} is not a valid {dtype}"))?;
            cast(&number.on(value.domain(), own)?, dtype)
        }
        _ => fail!(Type, "{} cannot become {dtype}", value.item_type()),
    }
}

/// The number that text stands for beside a dtype, with a dtype that holds it.
fn parsed(text: &str, dtype: DType) -> Option<(Plain, DType)> {
    let number = match dtype.family() {
        Family::Bool => Plain::Bool(!text.is_empty()),
        Family::Integer | Family::Timedelta => Plain::Int(text.trim().parse().ok()?),
        Family::Float | Family::Complex => Plain::Float(text.trim().parse().ok()?),
        Family::Datetime => {
            let time = parse_time(text)?;
            let (ticks, base) =
                time.timestamp_nanos_opt().map_or((time.timestamp_micros(), "us"), |ticks| (ticks, "ns"));
            return Some((Plain::Int(ticks.into()), DType::Datetime64(TimeUnit { step: 1, base })));
        }
    };
    Some((number, dtype))
}

fn as_text(value: &Layout, strings: &Layout) -> Result<Layout> {
    if !value.is_text() {
        fail!(Type, "{} cannot become {}", value.item_type(), strings.item_type());
    }
    value.clone().into_text(strings.parameters().text(Parameters::ARRAY) == Some("string"))
}

/// A number as Python spells it.
fn spelling(number: Plain) -> String {
    match number {
        Plain::Bool(value) => if value { "True" } else { "False" }.into(),
        Plain::Int(value) => value.to_string(),
        Plain::Float(value) => format!("{value:?}").to_lowercase(),
        Plain::Complex(real, imaginary) => format!("({real}{imaginary:+}j)"),
    }
}
