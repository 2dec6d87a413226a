//! What goes between the brackets of a slice.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use crate::array::Array;
use crate::ops::saturated;

/// Builds a [`Slice`](crate::Slice) with Python's meaning.
///
/// | Python | Rust |
/// |---|---|
/// | `x[2, -1]` | `s![2, -1]` |
/// | `x[:, 1:-1]` | `s![.., 1..-1]` |
/// | `x[::-1]`, `x[5:1:-2]` | `s![..;-1]`, `s![5..1;-2]` |
/// | `x[..., np.newaxis]` | `s![..., NewAxis]` |
/// | `x["pt"]`, `x[["pt", "eta"]]` | `s!["pt"]`, `s![["pt", "eta"]]` |
/// | `x[[2, 2, 0]]`, `x[mask]` | `s![[2, 2, 0]]`, `s![&mask]` |
///
/// ```
/// use gawky::{Array, s};
///
/// let x = Array::from_json("[[1, 2, 3], [], [4, 5]]")?;
/// assert_eq!(x.slice(s![[2, 2, 0], ..;-1]).to_json()?, "[[5,4],[5,4],[3,2,1]]");
/// assert_eq!(x.slice(s![..., 1..-1]).to_json()?, "[[2],[],[]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    (@after [$($done:expr),*]) => {{
        // `1..-1` is not empty here.
        #[allow(clippy::reversed_empty_ranges)]
        let slice = <$crate::Slice as ::core::iter::FromIterator<$crate::Selector>>::from_iter([$($done),*]);
        slice
    }};
    (@after [$($done:expr),*] ... $(, $($rest:tt)*)?) => {
        $crate::s!(@after [$($done,)* $crate::Selector::from($crate::Ellipsis)] $($($rest)*)?)
    };
    (@after [$($done:expr),*] $range:expr ; $step:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@after [$($done,)* $crate::Selector::from($crate::Span::from($range).step($step))] $($($rest)*)?)
    };
    (@after [$($done:expr),*] $selector:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@after [$($done,)* $crate::Selector::from($selector)] $($($rest)*)?)
    };
    ($($selectors:tt)*) => {
        $crate::s!(@after [] $($selectors)*)
    };
}

/// A sequence of [`Selector`]s, like the tuple in Python's `x[a, b, c]`. One selector converts to it.
///
/// [`s!`](crate::s) writes one out. To build one at run time, collect selectors:
///
/// ```
/// use gawky::{Array, Selector, Slice, Span};
///
/// let mut selectors = vec![Selector::from(..); 2];
/// selectors.push(Span::new(None, Some(1)).into());
/// let x = Array::from_json("[[[1, 2], []], [[3]]]")?;
/// assert_eq!(x.slice(Slice::from_iter(selectors)).to_json()?, "[[[1],[]],[[3]]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Slice(pub(super) Vec<Selector>);

/// One part of a [`Slice`]. These convert to it: an integer, a range, a [`Span`], a field's name, a list of names,
/// [`Ellipsis`], [`NewAxis`], and a list or an [`Array`] of integers or booleans.
#[derive(Clone, Debug)]
pub struct Selector(pub(super) Part);

#[derive(Clone, Debug)]
pub(super) enum Part {
    At(i64),
    Span(Span),
    Field(String),
    Fields(Vec<String>),
    Ellipsis,
    NewAxis,
    Array(Array),
}

/// Python's `start:stop:step`. A negative bound counts from the end, and bounds are clipped to each list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub(super) start: Option<i64>,
    pub(super) stop: Option<i64>,
    pub(in crate::ops) step: i64,
}

/// In a [`Slice`], as many `..` as leave the selectors after it on the innermost axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ellipsis;

/// In a [`Slice`], a new regular axis of size 1, like `np.newaxis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewAxis;

impl Span {
    /// From `start` up to, but not including, `stop`. `None` leaves that end open.
    pub fn new(start: Option<i64>, stop: Option<i64>) -> Span {
        Span { start, stop, step: 1 }
    }

    /// Takes every `step`th item, backwards if it is negative. Slicing refuses a step of 0.
    #[must_use]
    pub fn step(self, step: i64) -> Span {
        Span { step, ..self }
    }
}

impl<T: Into<Selector>> From<T> for Slice {
    fn from(selector: T) -> Slice {
        Slice(vec![selector.into()])
    }
}

impl From<&Slice> for Slice {
    fn from(slice: &Slice) -> Slice {
        slice.clone()
    }
}

impl<T: Into<Selector>> FromIterator<T> for Slice {
    fn from_iter<I: IntoIterator<Item = T>>(selectors: I) -> Slice {
        Slice(selectors.into_iter().map(Into::into).collect())
    }
}

macro_rules! selectors {
    ($($from:ty: $value:pat => $part:expr;)*) => {
        $(impl From<$from> for Selector {
            fn from($value: $from) -> Selector {
                Selector($part)
            }
        })*
    };
}

macro_rules! spans {
    ($($from:ty: $range:pat => $start:expr, $stop:expr;)*) => {$(
        impl From<$from> for Span {
            fn from($range: $from) -> Span {
                Span::new($start, $stop)
            }
        }

        selectors!($from: range => Part::Span(range.into()););
    )*};
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        selectors! {
            $integer: at => Part::At(saturated(at));
            Vec<$integer>: index => Part::Array(index.into_iter().map(saturated).collect::<Vec<_>>().into());
        }

        spans! {
            Range<$integer>: range => Some(saturated(range.start)), Some(saturated(range.end));
            RangeFrom<$integer>: range => Some(saturated(range.start)), None;
            RangeTo<$integer>: range => None, Some(saturated(range.end));
        }
    )*};
}

integers!(i32, i64, usize);
spans!(RangeFull: _ => None, None;);

selectors! {
    Span: span => Part::Span(span);
    Ellipsis: _ => Part::Ellipsis;
    NewAxis: _ => Part::NewAxis;
    &str: name => Part::Field(name.into());
    String: name => Part::Field(name);
    &String: name => Part::Field(name.clone());
    Vec<&str>: names => Part::Fields(names.into_iter().map(Into::into).collect());
    Vec<String>: names => Part::Fields(names);
    Vec<bool>: mask => Part::Array(mask.into());
    Array: array => Part::Array(array);
    &Array: array => Part::Array(array.clone());
}

impl<T, const N: usize> From<[T; N]> for Selector
where
    Vec<T>: Into<Selector>,
{
    fn from(list: [T; N]) -> Selector {
        Vec::from(list).into()
    }
}
