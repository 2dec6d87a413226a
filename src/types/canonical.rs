//! One Form for each type.

use super::{Class, Form, Parameters, Storage, Type, TypeKind};

impl Type {
    /// A Form whose items have this type, like `ak.forms.from_type`. It has no keys, and its indexes are int64.
    ///
    /// ```
    /// let form = "var * float32".parse::<gawky::Type>()?.to_form();
    /// assert!(form.to_json().starts_with(r#"{"class":"ListOffsetArray","offsets":"i64""#));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn to_form(&self) -> Form {
        let index = Storage::I64;
        let (class, contents) = match &self.kind {
            TypeKind::Unknown => (Class::Empty, &[][..]),
            _ if self.parameters.unreadable().is_some() => (Class::Empty, &[][..]),
            TypeKind::Leaf(dtype) => (Class::Numpy { dtype: *dtype, inner_shape: vec![] }, &[][..]),
            TypeKind::List { size, item } => (
                size.map_or(Class::ListOffset { index }, |size| Class::Regular { size }),
                std::slice::from_ref(&**item),
            ),
            TypeKind::Option(item) => (Class::IndexedOption { index }, std::slice::from_ref(&**item)),
            TypeKind::Record { names, fields } => (Class::Record { names: names.clone() }, &fields[..]),
            TypeKind::Union(members) => (Class::Union { index }, &members[..]),
        };
        let contents = contents.iter().map(Type::to_form).collect();
        let form = Form { class, parameters: self.parameters.clone(), key: None, contents };
        if !self.is_categorical() {
            return form;
        }
        Form {
            class: Class::Indexed { index },
            parameters: Parameters::one(Parameters::ARRAY, "categorical"),
            key: None,
            contents: vec![Form { parameters: self.parameters.without(Parameters::CATEGORICAL), ..form }],
        }
    }
}
