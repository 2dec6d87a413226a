//! Building arrays whose type is known when compiling.

use std::fmt;

use crate::error::{Call, Result, fail};
use crate::io::assemble::Strings;
use crate::layout::Host;
use crate::types::{Class, Form};
use crate::{Array, Element};

/// A Rust value that a [`TypedBuilder`] takes. It is sealed.
///
/// | Rust | type |
/// |---|---|
/// | an [`Element`] | a number |
/// | `String`, `&str` | `string` |
/// | `Vec<T>`, `&[T]` | `var * T` |
/// | `[T; N]` | `N * T` |
/// | `Option<T>` | `?T` |
/// | a tuple of up to 12 | a tuple, or with a Form a record |
pub trait Row: sealed::Sealed {}

impl<T: sealed::Sealed> Row for T {}

#[allow(missing_debug_implementations)]
mod sealed {
    pub struct Finished(pub(crate) crate::layout::Host);

    #[derive(Default)]
    pub struct Text(pub(in crate::io) super::Strings);

    pub trait Sealed {
        type Column: Default;
        fn push(&self, column: &mut Self::Column);
        /// `length` values have been pushed.
        fn finish(column: Self::Column, length: usize) -> Finished;
    }
}

use sealed::{Finished, Sealed, Text};

/// Builds an array of Rust values, straight into their buffers, like Awkward Array's `LayoutBuilder`.
///
/// ```
/// use gawky::{Array, TypedBuilder};
///
/// let (form, _, _) = Array::from_json(r#"[{"x": 0.5, "hits": [0]}]"#)?.to_buffers()?;
/// let mut builder = TypedBuilder::<(f64, &[i64])>::with_form(&form)?;
/// builder.push(&(1.5, &[1, 2])).push(&(2.5, &[]));
/// assert_eq!(builder.finish().to_json()?, r#"[{"x":1.5,"hits":[1,2]},{"x":2.5,"hits":[]}]"#);
///
/// // Collecting does the same without a Form.
/// let lists = Array::from_iter([vec![Some(1.5f32), None], vec![]]);
/// assert_eq!(lists.array_type()?.to_string(), "2 * var * ?float32");
/// # Ok::<(), gawky::Error>(())
/// ```
pub struct TypedBuilder<T: Row> {
    column: T::Column,
    length: usize,
    form: Option<Form>,
}

impl<T: Row> Default for TypedBuilder<T> {
    fn default() -> Self {
        TypedBuilder { column: Default::default(), length: 0, form: None }
    }
}

impl<T: Row> fmt::Debug for TypedBuilder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedBuilder").field("len", &self.length).finish_non_exhaustive()
    }
}

impl<T: Row> TypedBuilder<T> {
    /// A builder with no items.
    pub fn new() -> Self {
        TypedBuilder::default()
    }

    /// A builder whose result has the Form's type, with its field names and parameters. `T` must fit the Form.
    #[track_caller]
    pub fn with_form(form: &Form) -> Result<Self> {
        let call = Call::here("TypedBuilder");
        call.blame(dressed(&T::finish(Default::default(), 0).0, form).and_then(|host| Array::from_host(call, &host)))?
            .check()?;
        Ok(TypedBuilder { form: Some(form.clone()), ..TypedBuilder::default() })
    }

    /// Appends an item.
    #[inline]
    pub fn push(&mut self, item: &T) -> &mut Self {
        item.push(&mut self.column);
        self.length += 1;
        self
    }

    /// The array, which takes over the builder's memory.
    #[track_caller]
    pub fn finish(self) -> Array {
        let (call, Finished(host)) = (Call::here("TypedBuilder"), T::finish(self.column, self.length));
        let host = self.form.iter().try_fold(host, |host, form| dressed(&host, form));
        call.blame(host.and_then(|host| Array::from_host(call, &host))).unwrap_or_else(Array::failed)
    }
}

impl<T: Row> FromIterator<T> for Array {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Array {
        let mut builder = TypedBuilder::new();
        for item in items {
            builder.push(&item);
        }
        builder.finish()
    }
}

/// The nodes with the Form's names and parameters.
fn dressed(host: &Host, form: &Form) -> Result<Host> {
    let class = match (&host.class, &form.class) {
        (Class::Record { .. }, record @ Class::Record { .. }) if host.contents.len() == form.contents.len() => record,
        (list @ Class::ListOffset { .. }, Class::ListOffset { .. } | Class::List { .. }) => list,
        (option @ Class::IndexedOption { .. }, _) if form.is_option() && !form.parameters.is_categorical() => option,
        (own @ (Class::Numpy { .. } | Class::Regular { .. }), wanted) if own == wanted => own,
        _ => fail!(
            Type,
            "the Rust type makes {:.300}, where the Form has {:.300}",
            host.form().to_json(),
            form.to_json()
        ),
    };
    let contents = host.contents.iter().zip(&form.contents).map(|(host, form)| dressed(host, form).map(Into::into));
    let (class, parameters) = (class.clone(), form.parameters.clone());
    Ok(Host { class, parameters, contents: contents.collect::<Result<_>>()?, ..host.clone() })
}

impl<T: Element> Sealed for T {
    type Column = Vec<T>;

    #[inline]
    fn push(&self, column: &mut Vec<T>) {
        column.push(*self);
    }

    fn finish(column: Vec<T>, _: usize) -> Finished {
        Finished(Host::numbers(T::DTYPE, crate::array::stored(column)))
    }
}

macro_rules! strings {
    ($($string:ty),*) => {$(
        impl Sealed for $string {
            type Column = Text;

            fn push(&self, column: &mut Text) {
                column.0.push(self.as_bytes());
            }

            fn finish(column: Text, _: usize) -> Finished {
                Finished(column.0.finish(true))
            }
        }
    )*};
}

strings!(String, &str);

macro_rules! lists {
    ($($list:ty),*) => {$(
        impl<T: Sealed> Sealed for $list {
            /// Where each list stops, and the items.
            type Column = (Vec<i64>, T::Column);

            fn push(&self, (stops, items): &mut Self::Column) {
                self.iter().for_each(|item| item.push(items));
                stops.push(stops.last().unwrap_or(&0) + self.len() as i64);
            }

            fn finish((mut offsets, items): Self::Column, length: usize) -> Finished {
                offsets.insert(0, 0);
                let content = T::finish(items, offsets[length] as usize).0;
                Finished(Host::lists(offsets, content))
            }
        }
    )*};
}

lists!(Vec<T>, &[T]);

impl<T: Sealed, const N: usize> Sealed for [T; N] {
    type Column = T::Column;

    fn push(&self, items: &mut T::Column) {
        self.iter().for_each(|item| item.push(items));
    }

    fn finish(items: T::Column, length: usize) -> Finished {
        Finished(Host::regular(N, length, T::finish(items, length * N).0))
    }
}

impl<T: Sealed> Sealed for Option<T> {
    /// The index, the number of values, and the values.
    type Column = (Vec<i64>, usize, T::Column);

    fn push(&self, (index, count, values): &mut Self::Column) {
        index.push(if self.is_some() { *count as i64 } else { -1 });
        if let Some(value) = self {
            value.push(values);
            *count += 1;
        }
    }

    fn finish((index, count, values): Self::Column, _: usize) -> Finished {
        Finished(Host::optional(index, T::finish(values, count).0))
    }
}

macro_rules! tuples {
    ([$($done:ident $at:tt)*]) => {};
    ([$($done:ident $at:tt)*] $field:ident $place:tt $($rest:tt)*) => {
        impl<$($done: Sealed,)* $field: Sealed> Sealed for ($($done,)* $field,) {
            type Column = ($($done::Column,)* $field::Column,);

            fn push(&self, columns: &mut Self::Column) {
                $(self.$at.push(&mut columns.$at);)*
                self.$place.push(&mut columns.$place);
            }

            fn finish(columns: Self::Column, length: usize) -> Finished {
                let fields = vec![$($done::finish(columns.$at, length).0,)* $field::finish(columns.$place, length).0];
                Finished(Host::records(None, length, fields))
            }
        }

        tuples!([$($done $at)* $field $place] $($rest)*);
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
