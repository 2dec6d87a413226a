//! Comparing numbers within a tolerance, and whole arrays.

mod items;
mod tolerance;

pub(super) use items::same_values;
use tolerance::Tolerance;

use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Layout};
use crate::plan::{Fold, Node};

/// The other array and the options of [`Array::isclose`], [`Array::almost_equal`] and [`Array::array_equal`].
/// An array or a plain number converts to it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Compare {
    other: Array,
    rules: Rules,
}

#[derive(Clone, Copy, Debug)]
struct Rules {
    /// Without one, numbers must be equal.
    tolerance: Option<Tolerance>,
    equal_nan: bool,
    dtype_exact: bool,
    check_parameters: bool,
    check_regular: bool,
}

impl Compare {
    /// Compares with this, by NumPy's tolerances and with every check of the type.
    pub fn to(other: impl Into<Operand>) -> Compare {
        let tolerance = Some(Tolerance { relative: 1e-5, absolute: 1e-8 });
        let rules =
            Rules { tolerance, equal_nan: false, dtype_exact: true, check_parameters: true, check_regular: true };
        Compare { other: other.into().array, rules }
    }

    /// Numbers are close if `|this - other| <= atol + rtol * |other|`. The defaults are 1e-5 and 1e-8.
    pub fn tolerance(mut self, rtol: f64, atol: f64) -> Compare {
        self.rules.tolerance = Some(Tolerance { relative: rtol, absolute: atol });
        self
    }

    /// Whether NaN matches NaN. By default it does not.
    pub fn equal_nan(mut self, equal_nan: bool) -> Compare {
        self.rules.equal_nan = equal_nan;
        self
    }

    /// Whether dtypes must be the same, and not only both integers, both floats or both complex.
    pub fn dtype_exact(mut self, dtype_exact: bool) -> Compare {
        self.rules.dtype_exact = dtype_exact;
        self
    }

    /// Whether parameters, such as the names of records, must be the same.
    pub fn check_parameters(mut self, check_parameters: bool) -> Compare {
        self.rules.check_parameters = check_parameters;
        self
    }

    /// Whether regular lists differ from variable ones.
    pub fn check_regular(mut self, check_regular: bool) -> Compare {
        self.rules.check_regular = check_regular;
        self
    }
}

impl<T: Into<Operand>> From<T> for Compare {
    fn from(other: T) -> Compare {
        Compare::to(other)
    }
}

impl Array {
    /// Whether each number is close to the other array's, like `ak.isclose`. The two are broadcast.
    ///
    /// ```
    /// use gawky::{Array, Compare};
    ///
    /// let x = Array::from_json("[[1.0, 1.04], [], [1.2]]")?;
    /// assert_eq!(x.isclose(Compare::to(1).tolerance(0.05, 0.0)).to_json()?, "[[true,true],[],[false]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn isclose(&self, other: impl Into<Compare>) -> Array {
        let Compare { other, rules } = other.into();
        Array::record_all("isclose", &[self, &other], |cx, operands| {
            Broadcaster::new(cx).one(operands, |level| {
                let [Some(a), Some(b)] = [0, 1].map(|input| level.inputs[input].numbers()) else { return Ok(None) };
                if a.dtype().time_unit().or(b.dtype().time_unit()).is_some() {
                    fail!(Type, "is not defined for {} and {}", a.dtype(), b.dtype());
                }
                Ok(rules.numbers_match(&a, &b).map(Layout::leaf))
            })
        })
    }

    /// Whether two arrays have the same type and structure, and numbers that are close, like `ak.almost_equal`. The
    /// result is one boolean.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[0.1, 0.2], [], null]")?;
    /// assert!(x.almost_equal(&x * 3 / 3).item::<bool>()?);
    /// assert!(!x.almost_equal(&x * 1.01).item::<bool>()?);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn almost_equal(&self, other: impl Into<Compare>) -> Array {
        let Compare { other, rules } = other.into();
        Array::record_all("almost_equal", &[self, &other], |_, operands| arrays_match(rules, operands))
    }

    /// Like [`Array::almost_equal`] with no tolerance: `ak.array_equal`. How the arrays are stored never matters.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 2], [], null]")?;
    /// assert!(x.array_equal(&x + 0).item::<bool>()?);
    /// assert!(!x.array_equal(&x + 0.0).item::<bool>()?);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn array_equal(&self, other: impl Into<Compare>) -> Array {
        let Compare { other, rules } = other.into();
        let rules = Rules { tolerance: None, ..rules };
        Array::record_all("array_equal", &[self, &other], |_, operands| arrays_match(rules, operands))
    }
}

fn arrays_match(rules: Rules, operands: &[Shaped]) -> Result<Shaped> {
    let [a, b] = [0, 1].map(|operand| &operands[operand].layout);
    let same_length = a.domain().length().equal(&b.domain().length());
    let comparable = operands[0].scalar == operands[1].scalar && same_length.known() != Some(false.into());
    let items = comparable.then(|| rules.items_match(a, &b.take_at(&a.domain().position()))).flatten();
    let all = |items: Node| same_length.and(&items.total(Fold::Min));
    Ok(Shaped::scalar(Layout::leaf(items.map_or(same_length.like(0), all))))
}
