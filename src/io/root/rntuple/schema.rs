//! The fields and columns that an RNTuple's header lists, and its footer adds to.

use super::encoding::Encoding;
use super::envelope::Frame;
use crate::error::Result;
use crate::io::root::cursor::damaged;

const IS_REPETITIVE: u64 = 1;
const IS_DEFERRED: u64 = 1;
const HAS_RANGE: u64 = 2;

#[derive(Default)]
pub(super) struct Schema {
    pub fields: Vec<Field>,
    pub columns: Vec<PhysicalColumn>,
    pub top_level: Vec<usize>,
}

pub(super) struct Field {
    pub name: String,
    /// In C++. Empty for an untyped record or collection.
    pub type_name: String,
    pub type_version: u64,
    pub role: Role,
    /// Of a fixed-size array.
    pub repetitions: Option<u64>,
    pub children: Vec<usize>,
    /// Of all its representations. Those of a projected field belong to its source.
    pub columns: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    Collection,
    Record,
    Variant,
    /// An object in the serialisation of TTrees.
    Streamer,
    Unknown,
}

pub(super) struct PhysicalColumn {
    /// `None` for a type of a later version.
    pub encoding: Option<Encoding>,
    representation: u64,
    /// Whether it was added after some entries had been written, in which its elements are zero.
    pub is_late: bool,
}

/// A column of a field, as the physical columns that stand for it: one of each representation.
pub(super) type Representations = Vec<usize>;

impl Schema {
    pub fn extend(&mut self, frame: &mut Frame) -> Result<()> {
        let (before, fields) = (self.fields.len(), frame.records(Field::read)?);
        let (parents, fields): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        self.fields.extend(fields);
        for (id, parent) in (before..).zip(parents) {
            if parent == id { self.top_level.push(id) } else { self.field(parent)?.children.push(id) }
        }
        for (field, column) in frame.records(PhysicalColumn::read)? {
            let id = self.columns.len();
            self.field(field)?.columns.push(id);
            self.columns.push(column);
        }
        for (physical, field) in frame.records(|mut alias| Ok((alias.count()?, alias.count()?)))? {
            self.columns.get(physical).ok_or_else(damaged)?;
            self.field(field)?.columns.push(physical);
        }
        Ok(())
    }

    fn field(&mut self, id: usize) -> Result<&mut Field> {
        self.fields.get_mut(id).ok_or_else(damaged)
    }

    /// A field's columns, or `None` if its representations differ in their number.
    pub fn columns_of(&self, field: &Field) -> Option<Vec<Representations>> {
        let (mut all, representation) = (field.columns.clone(), |id: &usize| self.columns[*id].representation);
        all.sort_by_key(representation);
        let representations: Vec<_> = all.chunk_by(|a, b| representation(a) == representation(b)).collect();
        let count = representations.first().map_or(0, |first| first.len());
        let column = |place: usize| representations.iter().map(|columns| columns[place]).collect();
        representations.iter().all(|columns| columns.len() == count).then(|| (0..count).map(column).collect())
    }
}

impl Field {
    /// With its parent.
    fn read(mut frame: Frame) -> Result<(usize, Field)> {
        let (_field_version, type_version, parent) = (frame.number(4)?, frame.number(4)?, frame.count()?);
        let (role, flags) = (frame.number(2)?, frame.number(2)?);
        let (name, type_name, alias, _description) = (frame.text()?, frame.text()?, frame.text()?, frame.text()?);
        // Uproot says by the alias that an untyped collection is an optional record.
        let type_name = if type_name.is_empty() { alias } else { type_name };
        let repetitions = (flags & IS_REPETITIVE != 0).then(|| frame.number(8)).transpose()?;
        let roles = [Role::Plain, Role::Collection, Role::Record, Role::Variant, Role::Streamer];
        let role = roles.get(role as usize).copied().unwrap_or(Role::Unknown);
        Ok((
            parent,
            Field { name, type_name, type_version, role, repetitions, children: Vec::new(), columns: Vec::new() },
        ))
    }
}

impl PhysicalColumn {
    /// With its field.
    fn read(mut frame: Frame) -> Result<(usize, PhysicalColumn)> {
        let (code, bits, field) = (frame.number(2)?, frame.number(2)?, frame.count()?);
        let (flags, representation) = (frame.number(2)?, frame.number(2)?);
        let first_element = if flags & IS_DEFERRED != 0 { frame.number(8)? as i64 } else { 0 };
        let mut bound = || frame.number(8).map(f64::from_bits);
        let range = if flags & HAS_RANGE != 0 { Some([bound()?, bound()?]) } else { None };
        let encoding = Encoding::new(code, bits as usize, range);
        Ok((field, PhysicalColumn { encoding, representation, is_late: first_element > 0 }))
    }
}
