//! A tree's record: its branches and leaves as ROOT describes them, and where their baskets are.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashSet;

use super::basket::{Basket, Place};
use crate::error::{Result, error, fail};
use crate::io::root::cursor::{Cursor, Identity, Object, damaged};
use crate::io::root::file::{Key, RootFile};
use crate::io::root::objects::{ElementKind, Number, Streamers, Version};
use crate::types::DType;

/// ROOT 5.18 wrote the first. Older ones, such as Geant4 writes, are read as the file describes them.
const TREE_VERSIONS: RangeInclusive<u64> = 16..=20;
const BRANCH_VERSIONS: RangeInclusive<u64> = 6..=13;
/// Of branches inside one another.
const MAX_DEPTH: usize = 16;
const MAX_COUNTER_NAME: usize = 256;

pub(super) struct Branch {
    pub identity: Identity,
    pub name: String,
    pub holds: Holds,
    pub leaves: Vec<Identity>,
    pub children: Vec<Branch>,
    /// In order, each with its entries.
    pub baskets: Vec<(Range<usize>, Place)>,
}

pub(super) enum Holds {
    Leaves(Vec<Leaf>),
    Element(Element),
    /// A whole object, perhaps after the name of its class.
    Object {
        class: String,
        is_named: bool,
    },
    /// With its type as ROOT names it.
    Unreadable(String),
}

pub(super) struct Leaf {
    pub class: String,
    pub name: String,
    /// Gives its dimensions, and the range of a packed float.
    pub title: String,
    /// Items in its fixed dimensions.
    pub length: usize,
    pub is_unsigned: bool,
    pub counter: Option<CounterLeaf>,
}

pub(super) struct CounterLeaf {
    pub identity: Identity,
    pub name: String,
    /// The bytes of its least and greatest values.
    pub range: Vec<u8>,
}

/// What a `TBranchElement` holds.
pub(super) struct Element {
    pub class: String,
    pub version: Version,
    /// The member of the class, or `None` for a whole object.
    pub member: Option<usize>,
    pub role: Role,
    /// The branches that count the items of its collection, or its array, and the arrays in such items.
    pub counters: [Option<Identity>; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A member, or the members of a whole object.
    Plain,
    /// A whole object, as its class's own code writes it.
    Streamed,
    Base,
    /// The number of items in a split container or `TClonesArray`.
    Collection,
    /// One member of all those items.
    OfItems,
}

/// The number of entries, and the branches.
pub(super) fn read_tree(file: &RootFile, key: &Key, streamers: &Streamers) -> Result<(usize, Vec<Branch>)> {
    let record = file.record(key)?;
    let mut tree = Cursor::after_key(&record, key.header_size);
    if key.class != "TTree" {
        tree = tree.class()?.1;
    }
    let (version, mut tree) = tree.class()?;
    let entries = match version {
        _ if TREE_VERSIONS.contains(&version) => pass_settings(&mut tree, version)?,
        _ => pass_described_settings(&mut tree, version, streamers)?,
    };
    Ok((entry_number(entries)?, Parser::default().branches(&mut tree, 0)?))
}

/// Passes over a tree's members up to its branches, and gives its number of entries.
fn pass_settings(tree: &mut Cursor, version: u64) -> Result<u64> {
    let since = |first: u64, size: usize| if version >= first { size } else { 0 };
    // Its name, and how its lines, areas and markers are drawn.
    (0..4).try_for_each(|_| tree.class().map(drop))?;
    let entries = tree.number(8)?;
    // Totals of bytes, its weight and settings.
    tree.take(44 + since(17, 4) + since(18, 8))?;
    let clusters = if version >= 19 { tree.count()? } else { 0 };
    tree.take(40 + since(18, 8))?;
    (0..since(19, 2)).try_for_each(|_| tree.pointed_numbers(clusters, 8).map(drop))?;
    if version >= 20 {
        let _features = tree.class()?;
    }
    Ok(entries)
}

/// The same, for old versions, whose members are all base classes and numbers.
fn pass_described_settings(tree: &mut Cursor, version: u64, streamers: &Streamers) -> Result<u64> {
    let unknown = || error!(Format, "a TTree has version {version}, which cannot be read");
    let class = streamers.class("TTree", Version::Number(version)).filter(|class| class.version == version);
    let mut entries = None;
    for element in class.ok_or_else(unknown)?.elements.iter().take_while(|element| element.name != "fBranches") {
        match element.kind {
            ElementKind::Base(_) => drop(tree.class()?),
            ElementKind::Number(Number::Plain(dtype)) => {
                let bits = tree.number(dtype.storage().size())?;
                if element.name == "fEntries" {
                    entries = Some(if dtype == DType::Float64 { f64::from_bits(bits) as u64 } else { bits });
                }
            }
            _ => return Err(unknown()),
        }
    }
    entries.ok_or_else(unknown)
}

#[derive(Default)]
struct Parser {
    /// Nothing has two owners, so references cannot make the tree larger than its record.
    owned: FxHashSet<Identity>,
}

impl Parser {
    fn owned<'a>(&mut self, bytes: &mut Cursor<'a>) -> Result<Vec<Option<Object<'a>>>> {
        let objects = bytes.objects()?;
        let are_new = objects.iter().flatten().all(|object| self.owned.insert(object.identity()));
        if are_new { Ok(objects) } else { Err(damaged()) }
    }

    fn branches(&mut self, bytes: &mut Cursor, depth: usize) -> Result<Vec<Branch>> {
        self.owned(bytes)?.into_iter().flatten().map(|object| self.branch(object, depth)).collect()
    }

    fn branch(&mut self, object: Object, depth: usize) -> Result<Branch> {
        let (identity, Object { class, mut bytes }) = (object.identity(), object);
        let unreadable = |name, kind| {
            let holds = Holds::Unreadable(kind);
            Ok(Branch { identity, name, holds, leaves: Vec::new(), children: Vec::new(), baskets: Vec::new() })
        };
        let mut derived_version = 0;
        if class != b"TBranch" {
            (derived_version, bytes) = bytes.class()?;
        }
        if class == b"TBranchClones" {
            return unreadable(bytes.named()?.0, "TClonesArray".into());
        }
        let (version, mut branch) = bytes.class()?;
        let name = branch.named()?.0;
        if !BRANCH_VERSIONS.contains(&version) {
            return unreadable(name, format!("TBranch of version {version}"));
        }
        if depth > MAX_DEPTH {
            return unreadable(name, format!("split more than {MAX_DEPTH} deep"));
        }
        let since = |first: u64, size: usize| if version >= first { size } else { 0 };
        if version >= 8 {
            let _drawing = branch.class()?;
        }
        let (_settings, written, _next_entry) = (branch.take(12)?, branch.count()?, branch.take(4 + since(10, 4))?);
        if version >= 13 {
            let _features = branch.class()?;
        }
        let (_offset, capacity) = (branch.number(4)?, branch.count()?);
        // Its level of splitting, and totals of entries and bytes.
        branch.take(since(7, 4) + 24 + since(11, 8))?;
        let children = self.branches(&mut branch, depth + 1)?;
        let leaves: Vec<Object> = self.owned(&mut branch)?.into_iter().flatten().collect();
        let unwritten = self.owned(&mut branch)?;
        let baskets = baskets(&mut branch, version, written, capacity, &unwritten)?;
        let holds = match class {
            _ if !branch.string()?.is_empty() => return unreadable(name, "branch in another file".into()),
            b"TBranch" => Holds::Leaves(leaves.iter().map(Leaf::read).collect::<Result<_>>()?),
            b"TBranchElement" => Element::read(bytes, derived_version)?,
            b"TBranchObject" => {
                let is_named = leaves.first().and_then(|leaf| leaf.bytes.rest.last()) == Some(&1);
                Holds::Object { class: bytes.text()?, is_named }
            }
            _ => return unreadable(name, String::from_utf8_lossy(class).into()),
        };
        Ok(Branch { identity, name, holds, leaves: leaves.iter().map(Object::identity).collect(), children, baskets })
    }
}

impl Leaf {
    fn read(leaf: &Object) -> Result<Leaf> {
        let (_, mut members) = { leaf.bytes }.class()?.1.class()?;
        let ((name, title), length) = (members.named()?, members.count()?);
        let (_width_offset_and_role, is_unsigned) = (members.take(9)?, members.number(1)? != 0);
        let (class, counter) = (String::from_utf8_lossy(leaf.class).into(), members.pointer()?);
        Ok(Leaf {
            class,
            name,
            title,
            length,
            is_unsigned,
            counter: counter.as_ref().map(CounterLeaf::read).transpose()?,
        })
    }
}

impl CounterLeaf {
    fn read(leaf: &Object) -> Result<CounterLeaf> {
        let (_, mut derived) = { leaf.bytes }.class()?;
        let mut name = derived.class()?.1.named()?.0;
        // Any number of leaves may refer to this one.
        name.truncate(name.floor_char_boundary(MAX_COUNTER_NAME));
        name.shrink_to_fit();
        Ok(CounterLeaf { identity: leaf.identity(), name, range: derived.rest.iter().take(16).copied().collect() })
    }
}

impl Element {
    /// Geant4 writes version 1.
    fn read(mut bytes: Cursor, version: u64) -> Result<Holds> {
        let class = bytes.text()?;
        let class_version = match version {
            1 => Version::Number(bytes.number(4)?),
            8..=10 => {
                let (_parent, _class_of_clones, checksum) = (bytes.string()?, bytes.string()?, bytes.number(4)?);
                Version::Both { checksum, number: bytes.number(if version < 10 { 4 } else { 2 })? }
            }
            _ => return Ok(Holds::Unreadable(class)),
        };
        let member = usize::try_from(bytes.number(4)? as i32).ok();
        let role = match bytes.number(4)? as i32 {
            -1 => Role::Streamed,
            0 | 2 => Role::Plain,
            1 => Role::Base,
            3 | 4 => Role::Collection,
            31 | 41 => Role::OfItems,
            _ => return Ok(Holds::Unreadable(class)),
        };
        let mut counters = [None; 2];
        if version > 1 {
            let _type_and_maximum = bytes.take(8)?;
            counters = [bytes.pointer()?, bytes.pointer()?].map(|counter| counter.as_ref().map(Object::identity));
        }
        Ok(Holds::Element(Element { class, version: class_version, member, role, counters }))
    }
}

/// Reads three tables that have `capacity` places each. The basket after the `written` ones may be in the tree.
fn baskets(
    tables: &mut Cursor,
    version: u64,
    written: usize,
    capacity: usize,
    unwritten: &[Option<Object>],
) -> Result<Vec<(Range<usize>, Place)>> {
    let sizes = tables.pointed_numbers(capacity, 4)?;
    let firsts = tables.pointed_numbers(capacity, if version < 10 { 4 } else { 8 })?;
    // In old versions, the byte before the table also says how wide its addresses are.
    let is_narrow = version < 10 && tables.rest.first() != Some(&2);
    let starts = tables.pointed_numbers(capacity, if is_narrow { 4 } else { 8 })?;
    let at = |table: &[u64], number: usize| table.get(number).copied().ok_or_else(damaged);
    let (mut baskets, mut next) = (Vec::new(), 0);
    for number in 0..=written {
        let (stop, place) = if number < written && at(&starts, number)? != 0 {
            let place = Place::File(starts[number]..starts[number].saturating_add(at(&sizes, number)?));
            (entry_number(at(&firsts, number + 1)?)?, place)
        } else if let Some(Some(object)) = unwritten.get(number) {
            let basket = Basket::in_tree(object.bytes)?;
            (basket.entries.saturating_add(next), Place::Tree(basket.into()))
        } else {
            continue;
        };
        if stop > next {
            baskets.push((next..stop, place));
            next = stop;
        }
    }
    Ok(baskets)
}

fn entry_number(number: u64) -> Result<usize> {
    match usize::try_from(number as i64) {
        Ok(number) => Ok(number),
        Err(_) => fail!(Format, "the ROOT file is damaged: a number of entries is negative"),
    }
}
