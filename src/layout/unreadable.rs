//! Columns that a file has, and that its reader cannot read.
//!
//! One is an option of float64 whose mask and numbers fail when they are loaded, and whose type prints as `?unknown`.
//! Really unknown items would not do: they have no buffer, so a sum of them is 0 without reading anything.

use std::sync::Arc;

use super::{Encoded, Kind, Layout};
use crate::error::{Error, Result};
use crate::plan::{Domain, Node, Source};
use crate::types::{Class, DType, Form, Origin, Parameters, Storage};

const NUMBERS: Class = Class::Numpy { dtype: DType::Float64, inner_shape: vec![] };
const MASK: Class = Class::ByteMasked { valid_when: true };

impl Form {
    /// A column whose every use gives `cause`. It needs no buffers.
    #[cfg(any(feature = "arrow", feature = "root"))]
    pub(crate) fn unreadable(column: &str, cause: Error) -> Form {
        let parameters = marked(&cause.in_column(column));
        let numbers = Form { class: NUMBERS, parameters, key: None, contents: vec![] };
        Form { class: MASK, parameters: Parameters::default(), key: None, contents: vec![numbers] }
    }

    pub(crate) fn unreadable_here(&self) -> Option<&Error> {
        (if self.class == MASK { &self.contents[0] } else { self }).parameters.unreadable()
    }
}

impl Encoded<Source> {
    pub(super) fn unreadable(cause: &Error, is_option: bool, length: Source) -> Encoded<Source> {
        let buffers = vec![failing(Storage::F64, cause)];
        let numbers =
            Encoded { class: NUMBERS, parameters: marked(cause), length: length.clone(), buffers, contents: vec![] };
        if !is_option {
            return numbers;
        }
        let (buffers, contents) = (vec![failing(Storage::I8, cause)], vec![Arc::new(numbers)]);
        Encoded { class: MASK, parameters: Parameters::default(), length, buffers, contents }
    }
}

impl Layout {
    /// The numbers of such a column.
    pub(super) fn unreadable(domain: &Domain, cause: &Error) -> Layout {
        Layout::leaf(Node::source(domain, &failing(Storage::F64, cause))).with_parameters(&marked(cause))
    }

    /// Why its items cannot be read, if they are such a column's.
    pub fn unreadable_here(&self) -> Option<&Error> {
        (if self.is_option() { &self.raw_contents()[0] } else { self }).parameters().unreadable()
    }

    /// The same, for the items below any lists.
    pub fn unreadable_items(&self) -> Option<&Error> {
        match self.kind() {
            Kind::List(_) | Kind::Option(_) => self.raw_contents()[0].unreadable_items(),
            _ => self.parameters().unreadable(),
        }
    }

    pub fn has_unreadable(&self) -> bool {
        self.parameters().unreadable().is_some() || self.raw_contents().iter().any(Layout::has_unreadable)
    }

    /// Without the fields that cannot be read.
    pub fn readable(&self) -> Result<Layout> {
        let Kind::Record(record) = self.kind() else {
            return if self.has_unreadable() { self.map_raw_contents(Layout::readable) } else { Ok(self.clone()) };
        };
        let kept = record.raw_fields().iter().enumerate().filter(|(_, field)| field.unreadable_items().is_none());
        let field = |(place, field): (usize, &Layout)| Ok((record.name(place), field.readable()?));
        let (names, fields): (Vec<_>, Vec<_>) = kept.map(field).collect::<Result<_>>()?;
        Ok(record
            .with_raw_fields(record.names().as_ref().map(|_| names.into()), fields)
            .with_parameters(self.parameters()))
    }
}

fn marked(cause: &Error) -> Parameters {
    Parameters::default().with_origin(Origin::Unreadable(cause.clone()))
}

fn failing(storage: Storage, cause: &Error) -> Source {
    let cause = cause.clone();
    Source::lazy(storage, None, move || Err(cause.clone()))
}
