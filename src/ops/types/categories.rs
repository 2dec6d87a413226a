//! Categorical arrays: those stored as an index into distinct values.

use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout};

impl Array {
    /// Whether the items under any lists and options are categorical, like `ak.is_categorical`. It runs nothing.
    ///
    /// ```
    /// assert!(!gawky::Array::from_json(r#"["e", "mu", "e"]"#)?.is_categorical()?);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn is_categorical(&self) -> Result<bool> {
        Ok(is_categorical(&self.shaped()?.layout))
    }

    /// The distinct values that a categorical array's items are drawn from, like `ak.categories`. Of several
    /// categorical fields it takes the last. If there is none, it is an error.
    ///
    /// ```
    /// use gawky::{Array, Buffers, Form};
    ///
    /// let form = Form::from_json(
    ///     r#"{"class": "IndexedArray", "index": "i32", "parameters": {"__array__": "categorical"}, "form_key": "i",
    ///         "content": {"class": "NumpyArray", "primitive": "uint8", "form_key": "v"}}"#,
    /// )?;
    /// let mut buffers = Buffers::new();
    /// buffers.insert("i-index", [1i32, 0, 1].map(i32::to_le_bytes).concat());
    /// buffers.insert("v-data", [11, 13]);
    /// let flavour = Array::from_buffers(&form, 3, &buffers)?;
    /// assert_eq!(flavour.categories().to_vec::<u8>()?, [11, 13]);
    /// assert_eq!(flavour.from_categorical().to_vec::<u8>()?, [13, 11, 13]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn categories(&self) -> Array {
        self.record("categories", |_, layout| match last_categories(layout) {
            Some(values) => Ok(values.clone()),
            None => fail!(Type, "nothing in the array is categorical"),
        })
    }

    /// The same items with plain types in place of categorical ones, like `ak.from_categorical`.
    /// [`Array::categories`] has an example.
    #[track_caller]
    pub fn from_categorical(&self) -> Array {
        self.record_items("from_categorical", |_, layout| without_categories(layout))
    }
}

/// Changes a layout item by item; a categorical one by changing its distinct values.
pub(super) fn keeping_categories(layout: &Layout, change: &mut dyn FnMut(&Layout) -> Result<Layout>) -> Result<Layout> {
    let Some(categories) = layout.categories() else { return change(layout) };
    let values = categories.values.clone().with_parameters(layout.parameters());
    Ok(Layout::categorical(&categories.index, change(&values)?))
}

fn is_categorical(layout: &Layout) -> bool {
    layout.categories().is_some()
        || !matches!(layout.kind(), Kind::Record(_) | Kind::Unknown | Kind::Leaf(_))
            && layout.raw_contents().iter().all(is_categorical)
}

fn last_categories(layout: &Layout) -> Option<&Layout> {
    let own = layout.categories().map(|categories| &categories.values);
    own.or_else(|| layout.raw_contents().iter().rev().find_map(last_categories))
}

fn without_categories(layout: &Layout) -> Result<Layout> {
    if last_categories(layout).is_none() {
        return Ok(layout.clone());
    }
    Ok(layout.map_raw_contents(without_categories)?.with_categories(None))
}
