use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, Record};

/// Where a field is: one name, or several that lead through nested records, such as `["muon", "pt"]`.
#[derive(Clone, Debug)]
pub struct FieldPath(pub(crate) Vec<String>);

impl From<&str> for FieldPath {
    fn from(name: &str) -> FieldPath {
        [name].into()
    }
}

impl From<&String> for FieldPath {
    fn from(name: &String) -> FieldPath {
        name.as_str().into()
    }
}

impl From<String> for FieldPath {
    fn from(name: String) -> FieldPath {
        [name].into()
    }
}

impl<N: Into<String>, const LENGTH: usize> From<[N; LENGTH]> for FieldPath {
    fn from(names: [N; LENGTH]) -> FieldPath {
        Vec::from(names).into()
    }
}

impl<N: Into<String>> From<Vec<N>> for FieldPath {
    fn from(names: Vec<N>) -> FieldPath {
        FieldPath(names.into_iter().map(Into::into).collect())
    }
}

impl Array {
    /// Adds a field to the outermost records or replaces one, like `ak.with_field`. The value is broadcast to them.
    ///
    /// A tuple becomes a record with numbers for names. An empty path names the field by its place.
    ///
    /// ```
    /// let jets = gawky::Array::from_json(r#"[[{"pt": 40}, {"pt": 25}], []]"#)?;
    /// let weighted = jets.with_field("w", gawky::Array::from(vec![2, 3]));
    /// assert_eq!(weighted.to_json()?, r#"[[{"pt":40,"w":2},{"pt":25,"w":2}],[]]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn with_field(&self, path: impl Into<FieldPath>, value: impl Into<Operand>) -> Array {
        Array::record_all("with_field", &[self, &value.into().array], |cx, operands| {
            with_field(cx, &operands[0], &path.into().0, &operands[1])
        })
    }
}

fn with_field(cx: &Context, base: &Shaped, path: &[String], value: &Shaped) -> Result<Shaped> {
    let value = match path {
        [outer, rest @ ..] if !rest.is_empty() => {
            with_field(cx, &Shaped { layout: base.layout.field(outer)?, ..*base }, rest, value)?
        }
        _ => value.clone(),
    };
    // A single record is an array of one item here, so that a whole array of values can stretch it.
    let operands = [base.layout.clone().into(), value.clone()];
    let result = Broadcaster { right: false, ..Broadcaster::new(cx) }.one(&operands, |level| {
        let [base, value] = [0, 1].map(|input| &level.inputs[input]);
        match base.kind() {
            Kind::Record(record) => Ok(Some(set(record, path.first(), value).with_parameters(base.parameters()))),
            _ if base.is_text() || base.raw_contents().is_empty() => {
                fail!(Type, "needs records, and found {}", base.item_type())
            }
            _ => Ok(None),
        }
    })?;
    Ok(Shaped { scalar: base.scalar && value.scalar, ..result })
}

fn set(record: &Record, name: Option<&String>, value: &Layout) -> Layout {
    let is_tuple = record.names().is_none() && name.is_none();
    let name = name.cloned().unwrap_or_else(|| record.len().to_string());
    let names = record.names().clone().unwrap_or_else(|| (0..record.len()).map(|place| record.name(place)).collect());

    let (place, names) =
        names.place_of(&name).map_or_else(|| (names.len(), names.pushed(name)), |place| (place, names.clone()));
    record.with_field((!is_tuple).then_some(names), place, value.clone())
}
