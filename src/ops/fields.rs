//! The fields of records: naming, picking and dropping them. None of this moves data.

use super::FieldPath;
use super::slice::only_item;
use crate::array::{Array, Shaped};
use crate::error::{Result, error, fail};
use crate::layout::{Kind, Layout, Record};
use crate::types::Parameters;

impl Array {
    /// The names of the outermost records' fields, like `ak.fields`: none if there are no records, and for a union
    /// those that all of its members have. It runs nothing.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json(r#"[[{"x": 1, "y": 2}]]"#)?.fields()?, ["x", "y"]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn fields(&self) -> Result<Vec<String>> {
        Ok(self.shaped()?.layout.field_names())
    }

    /// Whether the outermost records are tuples, like `ak.is_tuple`. It runs nothing.
    ///
    /// ```
    /// assert!(gawky::Array::from_json("[[1, 2, 3]]")?.combinations(2).is_tuple()?);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn is_tuple(&self) -> Result<bool> {
        Ok(is_tuple(&self.shaped()?.layout))
    }

    /// The name of the outermost records, which [`Array::with_name`] gives them. It runs nothing.
    ///
    /// ```
    /// let jets = gawky::Array::from_json(r#"[[{"pt": 40}], null]"#)?;
    /// assert_eq!(jets.record_name()?, None);
    /// assert_eq!(jets.with_name("Jet").record_name()?.as_deref(), Some("Jet"));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn record_name(&self) -> Result<Option<String>> {
        Ok(record_name(&self.shaped()?.layout))
    }

    /// Each field as an array of its own, like `ak.unzip`, where the number of fields is known.
    ///
    /// ```
    /// let [a, b] = gawky::Array::from_json("[[1, 2, 3], []]")?.combinations(2).unzip();
    /// assert_eq!(a.to_json()?, "[[1,1,2],[]]");
    /// assert_eq!(b.to_json()?, "[[2,3,3],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails with [`ErrorKind::Field`](crate::ErrorKind::Field) if there are not `N` fields.
    #[track_caller]
    pub fn unzip<const N: usize>(&self) -> [Array; N] {
        let fields = self.unzipped(Some(N));
        std::array::from_fn(|place| {
            fields.as_ref().map_or_else(|error| Array::failed(error.clone()), |fields| fields[place].clone())
        })
    }

    /// Like [`Array::unzip`], for any number of fields. An array without fields gives itself.
    ///
    /// ```
    /// let fields = gawky::Array::from_json(r#"[{"x": 1, "y": [2]}]"#)?.unzip_all()?;
    /// assert_eq!(fields[1].to_json()?, "[[2]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn unzip_all(&self) -> Result<Vec<Array>> {
        self.unzipped(None)
    }

    /// Leaves out one field, like `ak.without_field`. A longer path names a field of nested records.
    ///
    /// ```
    /// let events = gawky::Array::from_json(r#"[{"id": 1, "jet": {"pt": 40, "eta": 2}}]"#)?;
    /// assert_eq!(events.without_field(["jet", "eta"]).to_json()?, r#"[{"id":1,"jet":{"pt":40}}]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn without_field(&self, path: impl Into<FieldPath>) -> Array {
        let FieldPath(path) = path.into();
        self.record_items("without_field", |_, layout| without_field(layout, &path))
    }

    #[track_caller]
    fn unzipped(&self, expected: Option<usize>) -> Result<Vec<Array>> {
        Array::record_many("unzip", &[self], |cx, operands| {
            let Shaped { layout, scalar } = &operands[0];
            let names = layout.field_names();
            require_same_fields(layout, names.len())?;
            let field = |name: &String| {
                if *scalar { only_item(cx, &layout.field(name)?) } else { Ok(layout.field(name)?.into()) }
            };
            match expected {
                Some(count) if count != names.len().max(1) => {
                    Err(error!(Field, "{count} fields are asked for, and there are {}", names.len())
                        .note("fields", names.join(", ")))
                }
                _ if names.is_empty() => Ok(operands.to_vec()),
                _ => names.iter().map(field).collect(),
            }
        })
    }
}

impl Layout {
    /// One field of the outermost records.
    pub(crate) fn field(&self, name: &str) -> Result<Layout> {
        self.replace_records(name, &|record| Ok(record.field(record.find(name)?)))
    }

    /// Some fields of the outermost records, each changed by `inner`.
    pub(crate) fn select_fields(&self, names: &[String], inner: &dyn Fn(&Layout) -> Result<Layout>) -> Result<Layout> {
        let mut seen = rustc_hash::FxHashSet::default();
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            fail!(Field, "the field {name:?} is asked for twice");
        }
        self.replace_records(names.first().map_or("", String::as_str), &|record| {
            let fields = names.iter().map(|name| inner(&record.raw_fields()[record.find(name)?]));
            Ok(record.with_raw_fields(record.names().as_ref().map(|_| names.into()), fields.collect::<Result<_>>()?))
        })
    }

    /// What is above the records loses its parameters, which described the records. `wanted` is for the error.
    fn replace_records(&self, wanted: &str, change: &dyn Fn(&Record) -> Result<Layout>) -> Result<Layout> {
        match self.kind() {
            Kind::Record(record) => change(record),
            Kind::List(_) | Kind::Option(_) | Kind::Union(_) if !self.is_text() => {
                let bare = self.clone().with_parameters(&Parameters::default());
                bare.map_raw_contents(|content| content.replace_records(wanted, change))
            }
            _ => fail!(Field, "there is no field {wanted:?}: the items are {}, not records", self.item_type()),
        }
    }

    pub(crate) fn field_names(&self) -> Vec<String> {
        if let Kind::Record(record) = self.kind() {
            return (0..record.len()).map(|place| record.name(place)).collect();
        }
        let common = |names: Vec<String>, others: Vec<String>| {
            let others = rustc_hash::FxHashSet::from_iter(others);
            names.into_iter().filter(|name| others.contains(name)).collect()
        };
        self.raw_contents().iter().map(Layout::field_names).reduce(common).unwrap_or_default()
    }
}

/// A union has a name only if all of its members have it.
fn record_name(layout: &Layout) -> Option<String> {
    if let Kind::Record(_) = layout.kind() {
        return layout.parameters().text(Parameters::RECORD).map(str::to_owned);
    }
    let mut names = layout.raw_contents().iter().map(record_name);
    names.next()?.filter(|first| names.all(|name| name.as_ref() == Some(first)))
}

fn is_tuple(layout: &Layout) -> bool {
    match layout.kind() {
        Kind::Record(record) => record.names().is_none(),
        Kind::Leaf(_) | Kind::Unknown => false,
        _ => layout.raw_contents().iter().all(is_tuple),
    }
}

/// Unzipping a union would lose the fields that only some members have.
fn require_same_fields(layout: &Layout, count: usize) -> Result<()> {
    match layout.kind() {
        Kind::Record(record) if record.len() != count => fail!(Field, "the members of a union have different fields"),
        Kind::Record(_) => Ok(()),
        _ => layout.raw_contents().iter().try_for_each(|content| require_same_fields(content, count)),
    }
}

fn without_field(layout: &Layout, path: &[String]) -> Result<Layout> {
    let [name, deeper @ ..] = path else { fail!(Value, "needs the name of a field") };
    let Kind::Record(record) = layout.kind() else {
        return layout.map_raw_contents(|content| without_field(content, path));
    };
    let (place, mut fields, mut names) = (record.find(name)?, record.raw_fields().to_vec(), record.names().clone());
    if deeper.is_empty() {
        fields.remove(place);
        names = names.map(|names| [&names[..place], &names[place + 1..]].concat().into());
    } else {
        fields[place] = without_field(&fields[place], deeper)?;
    }
    Ok(record.with_raw_fields(names, fields).with_parameters(layout.parameters()))
}
