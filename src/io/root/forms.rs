//! The nodes of a table's Form.

use crate::error::{Error, error};
use crate::io::file::printable;
use crate::types::{Class, DType, Form, Parameters, Storage};

pub(super) fn numbers(key: String, dtype: DType) -> Form {
    Form::node(Class::Numpy { dtype, inner_shape: Vec::new() }, key, Vec::new())
}

pub(super) fn lists(key: String, item: Form) -> Form {
    Form::node(Class::ListOffset { index: Storage::I64 }, key, vec![item])
}

pub(super) fn strings(key: String, characters: String) -> Form {
    let marked = |form: Form, role: &str| Form { parameters: form.parameters.with(Parameters::ARRAY, role), ..form };
    marked(lists(key, marked(numbers(characters, DType::UInt8), "char")), "string")
}

/// A branch or a field whose type is called `kind`. Using it is an error.
pub(super) fn unreadable(name: &str, kind: &str) -> Form {
    Form::unreadable(name, cannot_read(kind))
}

pub(super) fn cannot_read(kind: &str) -> Error {
    error!(Type, "a column of the ROOT type {:?} cannot be read", printable(kind))
        .note("help", "leave it out with the `columns` option")
}
