//! Records and tuples.

use std::sync::Arc;

use super::{Bulk, Kind, Layout};
use crate::error::{Result, error};
use crate::plan::{Domain, Route};
use crate::types::{FieldNames, Sequence, field_label};

#[derive(Clone)]
pub(crate) struct Record {
    names: FieldNames,
    fields: Arc<Sequence<Layout>>,
    /// From the fields to the records. It is applied to a field only when that is asked for, so that selecting
    /// events is one step however many fields they have.
    route: Route,
    raw_domain: Domain,
    fields_depth: u32,
    pub(super) fields_bulk: Bulk,
}

impl Layout {
    /// Records, or without names tuples, of fields on `domain`. The names are distinct.
    pub fn record(domain: &Domain, names: FieldNames, fields: Vec<Layout>) -> Layout {
        debug_assert!(fields.iter().all(|field| field.domain() == domain), "a field on another domain");
        Record::new(names, fields, domain.clone(), Route::identity(domain))
    }
}

impl From<Record> for Layout {
    fn from(record: Record) -> Layout {
        Layout::new(&record.route.to().clone(), Kind::Record(record))
    }
}

impl Record {
    #[allow(clippy::new_ret_no_self)]
    fn new(names: FieldNames, fields: Vec<Layout>, raw_domain: Domain, route: Route) -> Layout {
        let fields_depth = fields.iter().map(Layout::plan_depth).max().unwrap_or(0);
        let fields_bulk = Bulk::of_all(&fields);
        Record { names, fields: Arc::new(fields.into()), route, raw_domain, fields_depth, fields_bulk }.into()
    }

    /// The records under other names, with a field in place of another or after the last. The field is on the records'
    /// own domain. Done again and again, this takes logarithmic time however wide they are.
    pub fn with_field(&self, names: FieldNames, place: usize, field: Layout) -> Layout {
        let replaced = (place < self.len()).then(|| self.fields.get(place));
        // The depths are maxima, so they are found anew if the field that goes may have set one.
        let keeps_depth =
            replaced.is_none_or(|old| old.plan_depth() < self.fields_depth || old.plan_depth() <= field.plan_depth());
        match self.fields_bulk.replacing(replaced, &field).filter(|_| keeps_depth && self.route.is_identity()) {
            Some(fields_bulk) => {
                let fields_depth = self.fields_depth.max(field.plan_depth());
                let fields = Arc::new(self.fields.with(place, field));
                Record { names, fields, fields_depth, fields_bulk, ..self.clone() }.into()
            }
            None => {
                let mut fields: Vec<Layout> = self.fields().collect();
                fields.splice(place..self.len().min(place + 1), [field]);
                Layout::record(self.route.to(), names, fields)
            }
        }
    }

    pub fn len(&self) -> usize {
        self.fields.len()
    }

    pub fn names(&self) -> &FieldNames {
        &self.names
    }

    /// A field's name; for a tuple, its number.
    pub fn name(&self, place: usize) -> String {
        self.names.as_ref().map_or_else(|| place.to_string(), |names| names.name(place).to_owned())
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        match &self.names {
            Some(names) => names.place_of(name),
            None => name.parse().ok().filter(|&place| place < self.len()),
        }
    }

    /// Whether both are tuples of one length, or records with the same names in any order.
    pub fn has_fields_of(&self, other: &Record) -> bool {
        let is_known = |place| self.place_of(&other.name(place)).is_some();
        (self.len(), self.names.is_some()) == (other.len(), other.names.is_some())
            && (self.names == other.names || (0..self.len()).all(is_known))
    }

    /// The place of a field that must exist.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.place_of(name).ok_or_else(|| {
            let missing = error!(Field, "there is no field {name:?}");
            if let Some((outer, inner)) = name.split_once('.').filter(|(outer, _)| self.place_of(outer).is_some()) {
                return missing.note("help", format!("ask for {outer:?}, and then for {inner:?}"));
            }
            let names = (0..self.len()).map(|place| self.name(place));
            let distance = |known: &String| strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase());
            match names.clone().min_by_key(distance).filter(|near| distance(near) <= name.len().div_ceil(3)) {
                Some(near) => missing.note("help", format!("did you mean {near:?}?")),
                None => {
                    let shown: Vec<String> = names.take(12).map(|name| field_label(&name)).collect();
                    missing.note("fields", shown.join(", ") + if self.len() > shown.len() { ", ..." } else { "" })
                }
            }
        })
    }

    pub fn field(&self, place: usize) -> Layout {
        self.fields.get(place).take(&self.route)
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = Layout> {
        (0..self.len()).map(|place| self.field(place))
    }

    /// The fields as they are held, on a domain of their own.
    pub fn raw_fields(&self) -> &[Layout] {
        self.fields.as_slice()
    }

    pub(super) fn raw_field(&self, place: usize) -> &Layout {
        self.fields.get(place)
    }

    /// The domain of [`Record::raw_fields`].
    pub fn raw_domain(&self) -> &Domain {
        &self.raw_domain
    }

    /// The same records with other fields on the domain of [`Record::raw_fields`].
    pub fn with_raw_fields(&self, names: FieldNames, fields: Vec<Layout>) -> Layout {
        Record::new(names, fields, self.raw_domain.clone(), self.route.clone())
    }

    pub(super) fn take(&self, route: &Route) -> Record {
        Record { route: self.route.then(route), ..self.clone() }
    }

    pub(super) fn plan_depth(&self) -> u32 {
        self.fields_depth + self.route.depth()
    }
}
