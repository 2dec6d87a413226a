use rustc_hash::FxHashSet;

use super::{as_arrays, last_axis};
use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Context, Layout};
use crate::plan::Domain;
use crate::types::{FieldNames, Parameters, TypeKind};

/// One field for [`zip`]: a `(name, value)` pair, or for a tuple just an array or an [`Operand`].
#[derive(Clone, Debug)]
pub struct ZipField {
    name: Option<String>,
    value: Array,
}

impl<N: Into<String>, V: Into<Operand>> From<(N, V)> for ZipField {
    fn from((name, value): (N, V)) -> ZipField {
        ZipField { name: Some(name.into()), value: value.into().array }
    }
}

impl From<Array> for ZipField {
    fn from(value: Array) -> ZipField {
        ZipField { name: None, value }
    }
}

impl From<&Array> for ZipField {
    fn from(value: &Array) -> ZipField {
        value.clone().into()
    }
}

impl From<Operand> for ZipField {
    fn from(value: Operand) -> ZipField {
        value.array.into()
    }
}

/// The fields and options of [`zip`]. Any collection of [`ZipField`]s converts to it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Zip {
    fields: Vec<ZipField>,
    depth_limit: Option<usize>,
    name: Option<String>,
    /// Names and JSON text.
    parameters: Vec<(String, String)>,
    right: bool,
    option_outside: bool,
}

impl Zip {
    /// Records as deep as the fields' lists go.
    pub fn new(fields: impl IntoIterator<Item = impl Into<ZipField>>) -> Zip {
        let fields = fields.into_iter().map(Into::into).collect();
        Zip { fields, depth_limit: None, name: None, parameters: vec![], right: false, option_outside: false }
    }

    /// Puts the records no deeper than this many axes: with 1, at the top of the array.
    pub fn depth_limit(self, axes: usize) -> Zip {
        Zip { depth_limit: Some(axes), ..self }
    }

    /// Names the records' type.
    pub fn with_name(self, name: &str) -> Zip {
        Zip { name: Some(name.into()), ..self }
    }

    /// Sets a parameter of the records to a value given as JSON text.
    pub fn with_parameter(mut self, name: &str, json: &str) -> Zip {
        self.parameters.push((name.into(), json.into()));
        self
    }

    /// Whether fields that are regular throughout align on their last axis, as in NumPy. By default they do not.
    pub fn right_broadcast(self, right: bool) -> Zip {
        Zip { right, ..self }
    }

    /// Whether a missing value makes its whole record missing. By default it stays inside the record.
    pub fn optiontype_outside_record(self, option_outside: bool) -> Zip {
        Zip { option_outside, ..self }
    }

    fn values(&self) -> Vec<&Array> {
        self.fields.iter().map(|field| &field.value).collect()
    }

    fn names(&self) -> Result<FieldNames> {
        let names: Vec<String> = self.fields.iter().filter_map(|field| field.name.clone()).collect();
        let mut seen = FxHashSet::default();
        if let Some(repeated) = names.iter().find(|name| !seen.insert(*name)) {
            fail!(Field, "there are two fields named {repeated:?}");
        }
        if !names.is_empty() && names.len() < self.fields.len() {
            fail!(Field, "{} of {} fields have names: name all of them or none", names.len(), self.fields.len());
        }
        Ok((!names.is_empty()).then(|| names.into()))
    }

    fn records(&self, cx: &Context, operands: &[Shaped]) -> Result<Shaped> {
        let (names, last) = (self.names()?, last_axis(self.depth_limit)?);
        let empty = Layout::record(&Domain::unit(), None, vec![]);
        let marked = self.parameters.iter().try_fold(empty, |it, (name, json)| it.with_parameter(name, json))?;
        let parameters = marked.parameters().overlaid(&Parameters::one(Parameters::RECORD, self.name.clone()));
        let records = Broadcaster { right: self.right, ..Broadcaster::new(cx) }.one(&as_arrays(operands), |level| {
            let is_deep_enough = Some(level.axis) == last || level.arrays().all(|it| it.list_depth() == Some(1));
            let has_outer_option = self.option_outside && level.inputs.iter().any(Layout::is_option);
            let records = || Layout::record(level.domain(), names.clone(), level.inputs.clone());
            Ok((is_deep_enough && !has_outer_option).then(|| records().with_parameters(&parameters)))
        })?;
        Ok(Shaped { scalar: operands.iter().all(|operand| operand.scalar), ..records })
    }
}

impl<I: IntoIterator<Item: Into<ZipField>>> From<I> for Zip {
    fn from(fields: I) -> Zip {
        Zip::new(fields)
    }
}

/// Broadcasts arrays and makes them the fields of records, or without names of tuples, like `ak.zip`.
///
/// ```
/// use gawky::{Array, Zip, zip};
///
/// let (x, y) = (Array::from_json("[[1, 2], []]")?, Array::from_json("[10, 20]")?);
/// assert_eq!(zip([("x", &x), ("y", &y)]).to_json()?, r#"[[{"x":1,"y":10},{"x":2,"y":10}],[]]"#);
/// assert_eq!(zip(Zip::new([&x, &y]).depth_limit(1)).item_type()?.to_string(), "(var * int64, int64)");
/// # Ok::<(), gawky::Error>(())
/// ```
///
/// Evaluation fails with [`ErrorKind::Broadcast`](crate::ErrorKind::Broadcast) if lengths differ.
#[track_caller]
pub fn zip(fields: impl Into<Zip>) -> Array {
    let zip = fields.into();
    Array::record_all("zip", &zip.values(), |cx, operands| zip.records(cx, operands))
}

/// Like [`zip`], for fields that are all numbers or all lists of numbers, so that nothing is repeated. This is
/// `ak.zip_no_broadcast`, except that the lists' lengths are checked.
///
/// ```
/// use gawky::{Array, zip_no_broadcast};
///
/// let (x, y) = (Array::from_json("[[1], []]")?, Array::from_json("[10, 20]")?);
/// assert_eq!(zip_no_broadcast([("x", &x), ("y", &x)]).to_json()?, r#"[[{"x":1,"y":1}],[]]"#);
/// assert!(zip_no_broadcast([&x, &y]).check().is_err());
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn zip_no_broadcast(fields: impl Into<Zip>) -> Array {
    let zip = fields.into();
    Array::record_all("zip_no_broadcast", &zip.values(), |cx, operands| {
        let kinds = operands.iter().map(|it| Ok(it.array()?.item_type().kind)).collect::<Result<Vec<_>>>()?;
        let is_number = |kind: &TypeKind| matches!(kind, TypeKind::Leaf(_));
        let is_list = |kind: &TypeKind| matches!(kind, TypeKind::List { size: None, item } if is_number(&item.kind));
        if !kinds.iter().all(is_number) && !kinds.iter().all(is_list) {
            fail!(Type, "the fields must be all numbers, or all variable lists of numbers");
        }
        for operand in operands.iter().skip(1) {
            cx.require_lengths(operands[0].layout.domain(), operand.layout.domain(), false)?;
        }
        zip.records(cx, operands)
    })
}
