//! Joining and repeating, on the device.

use super::{Strings, Text, example};
use crate::array::{Array, Operand};
use crate::error::{Result, error, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, Missing};
use crate::plan::{Fold, Segments};
use crate::types::Storage;

impl Strings {
    /// Each string several times over. The count is an integer, or an array of them that is broadcast.
    #[doc = example!(r#"["ab", ""]"#, "repeat(2)", r#"["abab",""]"#)]
    #[track_caller]
    pub fn repeat(&self, times: impl Into<Operand>) -> Array {
        together("str.repeat", &[&self.0, &times.into().array], &|cx, inputs| {
            let (Some(text), Some(times)) = (Text::of(&inputs[0]), inputs[1].numbers()) else {
                return Ok(inputs[0].numbers().map(|_| inputs[0].clone()));
            };
            if !times.dtype().storage().is_integer() {
                fail!(Type, "the count must be an integer, not {}", times.dtype());
            }
            let times = times.values().cast(Storage::I64);
            cx.require(&times.ge(&times.like(0)), &[&times], |culprit| {
                error!(Value, "the string at {} cannot be repeated {} times", culprit.path, culprit.details[0])
            })?;
            text.repeated(cx, &times)?.layout().map(Some)
        })
    }

    /// Joins each innermost list of strings into one. The separator is a string, or an array of them that is
    /// broadcast. As in Awkward Array, a list with a missing string gives an empty one.
    #[doc = example!(r#"[["a", "b"], []]"#, r#"join("-")"#, r#"["a-b",""]"#)]
    #[track_caller]
    pub fn join(&self, separator: impl Into<Operand>) -> Array {
        together("str.join", &[&self.0, &separator.into().array], &|cx, inputs| {
            if inputs[0].is_text() {
                fail!(Type, "needs lists of strings");
            }
            let (Kind::List(list), Some(separator)) = (inputs[0].kind(), Text::of(&inputs[1])) else { return Ok(None) };
            let (lists, items) = list.packed();
            let strings = match items.kind() {
                Kind::Option(option) => {
                    let is_whole = lists.reduce(Fold::Min, option.present());
                    option.aligned().projected(&is_whole.spread(lists.inner()))
                }
                _ => items,
            };
            let Some(text) = Text::of(&strings) else { return Ok(None) };
            let place = Segments::new(lists.outer(), text.domain()).local();
            let separator = separator.spread(text.domain())?;
            let before =
                separator.between(&place.like(0), &place.gt(&place.like(0)).select(&separator.sizes(), &place.like(0)));
            let (joined, bytes) = Text::joined(cx, &[Text { utf8: text.utf8, ..before }, text.clone()])?.bytes();
            Text::packed(&Segments::new(lists.outer(), joined.inner()), bytes, text.utf8)?.layout().map(Some)
        })
    }

    /// Joins each string to those at its place in other arrays, with a separator between them. All are broadcast.
    #[doc = example!(r#"["a", "b"]"#, r#"join_element_wise([&words], "+")"#, r#"["a+a","b+b"]"#)]
    #[track_caller]
    pub fn join_element_wise(
        &self,
        others: impl IntoIterator<Item = impl Into<Operand>>,
        separator: impl Into<Operand>,
    ) -> Array {
        let rest: Vec<Array> = others.into_iter().map(Into::into).chain([separator.into()]).map(Array::from).collect();
        together("str.join_element_wise", &std::iter::once(&self.0).chain(&rest).collect::<Vec<_>>(), &|cx, inputs| {
            let Some(texts) = inputs.iter().map(Text::of).collect::<Option<Vec<_>>>() else { return Ok(None) };
            let (separator, texts) = texts.split_last().expect("there is a separator");
            let parts: Vec<Text> = texts.iter().flat_map(|text| [separator, text]).skip(1).cloned().collect();
            Text::joined(cx, &parts)?.layout().map(Some)
        })
    }
}

type Combine<'a> = &'a dyn Fn(&Context, &[Layout]) -> Result<Option<Layout>>;

/// Broadcasts operands until `combine` takes their items.
#[track_caller]
fn together(operation: &'static str, operands: &[&Array], combine: Combine) -> Array {
    Array::record_all(operation, operands, |cx, operands| {
        let walk = Broadcaster { missing: Missing::Skipped, right: false, ..Broadcaster::new(cx) };
        walk.one(operands, |level| combine(cx, &level.inputs))
    })
}
