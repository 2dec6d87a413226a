use super::all_names;
use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout, Record};

/// Gives the records of several arrays the same fields at every level, like `ak.broadcast_fields`. A field that a
/// record lacked is missing in it. Lists and lengths stay as they are.
///
/// ```
/// use gawky::{Array, broadcast_fields};
///
/// let (a, b) = (Array::from_json(r#"[{"x": 1}]"#)?, Array::from_json(r#"[{"y": 2}]"#)?);
/// assert_eq!(broadcast_fields([&a, &b])[1].to_json()?, r#"[{"x":null,"y":2}]"#);
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn broadcast_fields(arrays: impl IntoIterator<Item = impl Into<Array>>) -> Vec<Array> {
    let arrays: Vec<Array> = arrays.into_iter().map(Into::into).collect();
    let results = Array::record_many("broadcast_fields", &arrays.iter().collect::<Vec<_>>(), |_, operands| {
        let layouts = with_all_fields(&operands.iter().map(|operand| &operand.layout).collect::<Vec<_>>())?;
        Ok(operands.iter().zip(layouts).map(|(operand, layout)| Shaped { layout, ..*operand }).collect())
    });
    results.unwrap_or_else(|error| vec![Array::failed(error); arrays.len()])
}

fn with_all_fields(layouts: &[&Layout]) -> Result<Vec<Layout>> {
    let (mut records, mut other): (Vec<&Record>, _) = (Vec::new(), None);
    for item in layouts.iter().map(|layout| innermost(layout)) {
        match item.kind() {
            Kind::Record(record) => records.push(record),
            Kind::Union(_) => fail!(Type, "is not defined for {}", item.item_type()),
            Kind::Unknown => {}
            _ => other = Some(item),
        }
    }
    if let Some(other) = other.filter(|_| !records.is_empty()) {
        fail!(Type, "one array has records where another has {}", other.item_type());
    }

    let names = all_names(records.iter().copied());
    let mut fields: Vec<Vec<Layout>> = vec![Vec::new(); records.len()];
    for name in &names {
        let own: Vec<_> = records.iter().map(|record| Some(&record.raw_fields()[record.place_of(name)?])).collect();
        let mut filled = with_all_fields(&own.iter().flatten().copied().collect::<Vec<_>>())?.into_iter();
        for ((fields, own), record) in fields.iter_mut().zip(own).zip(&records) {
            fields.push(own.and_then(|_| filled.next()).unwrap_or_else(|| Layout::missing(record.raw_domain())));
        }
    }
    let mut filled = records
        .iter()
        .zip(fields)
        .map(|(record, fields)| record.with_raw_fields(Some(names.as_slice().into()), fields));
    layouts.iter().map(|layout| with_records(layout, &mut filled)).collect()
}

/// What is under all lists and options.
fn innermost(layout: &Layout) -> &Layout {
    match layout.kind() {
        Kind::List(_) | Kind::Option(_) => innermost(&layout.raw_contents()[0]),
        _ => layout,
    }
}

/// Puts the next of `records` in place of the layout's own, if it has any.
fn with_records(layout: &Layout, records: &mut dyn Iterator<Item = Layout>) -> Result<Layout> {
    match (layout.kind(), innermost(layout).kind()) {
        (Kind::Record(_), _) => Ok(records.next().expect("each was rebuilt").with_parameters(layout.parameters())),
        (_, Kind::Record(_)) => layout.map_raw_contents(|content| with_records(content, records)),
        _ => Ok(layout.clone()),
    }
}
