//! Moving options and unions from around records into their fields.

use super::all_names;
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout, Record, Union};
use crate::ops::Axis;
use crate::plan::Node;
use crate::types::Parameters;

impl Array {
    /// Turns records that may be missing at `axis` into records of fields that may be, like
    /// `ak.merge_option_of_records`.
    ///
    /// ```
    /// let x = gawky::Array::from_json(r#"[{"a": 1}, null]"#)?;
    /// assert_eq!(x.merge_option_of_records(-1).to_json()?, r#"[{"a":1},{"a":null}]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn merge_option_of_records(&self, axis: impl Into<Axis>) -> Array {
        self.record("merge_option_of_records", |_, layout| {
            rewrite_at(layout, axis.into().one()?, &|layout| {
                let content = layout.without_option();
                let (Kind::Record(record), true) = (content.kind(), layout.is_option()) else { return Ok(None) };
                let fields = record.fields().map(|field| Layout::option(&layout.present(), field)).collect();
                Ok(Some(Layout::record(layout.domain(), Some(all_names([record]).into()), fields)))
            })
        })
    }

    /// Turns a union of records at `axis` into records with all their fields, like `ak.merge_union_of_records`.
    ///
    /// ```
    /// use gawky::{Array, concatenate};
    ///
    /// let x = concatenate([Array::from_json(r#"[{"a": 1}]"#)?, Array::from_json(r#"[{"b": 2}]"#)?], 0);
    /// assert_eq!(x.merge_union_of_records(-1).to_json()?, r#"[{"a":1,"b":null},{"a":null,"b":2}]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn merge_union_of_records(&self, axis: impl Into<Axis>) -> Array {
        self.record("merge_union_of_records", |_, layout| {
            rewrite_at(layout, axis.into().one()?, &|layout| {
                let Kind::Union(union) = layout.kind() else { return Ok(None) };
                let is_optional = union.raw_members().iter().any(Layout::is_option);
                let optional = |records| if is_optional { Layout::option(&layout.present(), records) } else { records };
                Ok(merged_members(union)?.map(optional))
            })
        })
    }
}

/// Replaces the outermost layouts whose items are on `axis` and that `change` accepts.
fn rewrite_at(array: &Layout, axis: i64, change: &dyn Fn(&Layout) -> Result<Option<Layout>>) -> Result<Layout> {
    array.descend(axis, &|layout, here| match (layout.resolve_axis(axis, here), layout.kind()) {
        (None, _) if change(layout)?.is_some() => {
            fail!(Axis, "axis {axis} is ambiguous, since the fields of {} differ in depth", layout.item_type())
        }
        (found, _) if found != Some(here as i64) => Ok(None),
        (_, Kind::Unknown | Kind::Leaf(_) | Kind::List(_)) => Ok(Some(layout.clone())),
        _ => change(layout),
    })
}

/// `None` unless every member is a record, or an option of one.
fn merged_members(union: &Union) -> Result<Option<Layout>> {
    let record = |member: &Layout| match member.without_option().kind() {
        Kind::Record(record) => Some(record.clone()),
        _ => None,
    };
    let members: Vec<Layout> = (0..union.len()).map(|tag| union.aligned(tag)).collect();
    let Some(records) = members.iter().map(record).collect::<Option<Vec<Record>>>() else { return Ok(None) };
    let (domain, names) = (union.tags().domain(), all_names(&records));
    let field = |name: &String| {
        let own: Vec<_> = records.iter().map(|record| Some(record.field(record.place_of(name)?))).collect();
        let any = own.iter().flatten().next().expect("some member has the field");
        let missing = Layout::option(&Node::constant(domain, false), any.clone());
        let members = own.iter().map(|field| field.as_ref().unwrap_or(&missing).clone()).collect();
        Layout::union(union.tags(), members, &Parameters::default())
    };
    let fields = names.iter().map(field).collect::<Result<_>>()?;
    Ok(Some(Layout::record(domain, Some(names.into()), fields)))
}
