//! A tree's description: its branches, their types, and where their baskets are.

use std::ops::{Range, RangeInclusive};

use rustc_hash::{FxHashMap, FxHashSet};

use super::basket::{Basket, Place};
use super::cursor::{Cursor, Object, damaged};
use super::file::{Key, RootFile};
use super::shape::Shape;
use crate::error::{Result, fail};

/// ROOT 5.18 wrote the first of each.
const TREE_VERSIONS: RangeInclusive<u64> = 16..=20;
const BRANCH_VERSIONS: RangeInclusive<u64> = 10..=13;

pub(super) struct Tree {
    pub rows: usize,
    pub branches: Vec<Branch>,
}

pub(super) struct Branch {
    pub name: String,
    /// If it cannot be read, its type as ROOT names it.
    pub shape: Result<Shape, String>,
    /// In order, each with its entries.
    pub baskets: Vec<(Range<usize>, Place)>,
}

pub(super) fn is_tree(key: &Key) -> bool {
    matches!(&*key.class, "TTree" | "TNtuple" | "TNtupleD")
}

impl Tree {
    pub fn read(file: &RootFile, key: &Key) -> Result<Tree> {
        let record = key.record(&file.read(key.start, key.stored_size)?)?;
        let mut tree = Cursor::after_key(&record, key.header_size);
        if key.class != "TTree" {
            tree = tree.class()?.1;
        }
        let (version, mut tree) = known_class(&mut tree, "TTree", TREE_VERSIONS)?;
        let since = |first: u64, size: usize| if version >= first { size } else { 0 };
        // Its name, and how its lines, areas and markers are drawn.
        (0..4).try_for_each(|_| tree.class().map(drop))?;
        let rows = entry_number(tree.number(8)?)?;
        // Totals of bytes, its weight and settings.
        tree.take(44 + since(17, 4) + since(18, 8))?;
        let clusters = if version >= 19 { tree.count()? } else { 0 };
        tree.take(40 + since(18, 8))?;
        (0..since(19, 2)).try_for_each(|_| tree.pointed_numbers(clusters, 8).map(drop))?;
        if version >= 20 {
            let _features = tree.class()?;
        }

        let (mut branches, mut names) = (Vec::new(), FxHashSet::default());
        for object in tree.objects()?.into_iter().flatten() {
            let branch = Branch::read(object)?;
            if !names.insert(branch.name.clone()) {
                fail!(Format, "the tree has the branch {:?} twice", branch.name);
            }
            branches.push(branch);
        }
        Ok(Tree { rows, branches })
    }

    /// The entries at which every branch that can be read starts a basket, and then the number of entries.
    pub fn bounds(&self) -> Vec<usize> {
        let readable = self.branches.iter().filter(|branch| branch.shape.is_ok());
        let (everywhere, mut counts) = (readable.clone().count(), FxHashMap::<usize, usize>::default());
        for (entries, _) in readable.flat_map(|branch| &branch.baskets) {
            *counts.entry(entries.start).or_default() += 1;
        }
        counts.retain(|&start, count| *count == everywhere && start < self.rows);
        let mut bounds = Vec::from_iter(counts.into_keys().chain([self.rows]));
        bounds.sort_unstable();
        bounds
    }
}

impl Branch {
    fn read(Object { class, mut bytes }: Object) -> Result<Branch> {
        let unreadable = |name, kind| Ok(Branch { name, shape: Err(kind), baskets: Vec::new() });
        if class != b"TBranch" {
            bytes = bytes.class()?.1;
        }
        if class == b"TBranchClones" {
            return unreadable(bytes.named()?.0, "TClonesArray".into());
        }
        let (version, mut branch) = known_class(&mut bytes, "TBranch", BRANCH_VERSIONS)?;
        let ((name, title), _drawing, _settings) = (branch.named()?, branch.class()?, branch.take(12)?);
        let (written, _next_entry) = (branch.count()?, branch.number(8)?);
        if version >= 13 {
            let _features = branch.class()?;
        }
        let (_offset, room) = (branch.number(4)?, branch.count()?);
        // Its level of splitting, and totals of entries and bytes.
        branch.take(if version >= 11 { 36 } else { 28 })?;
        let (parts, leaves, unwritten) = (branch.objects()?, branch.objects()?, branch.objects()?);

        let (shape, kind) = match (class, &leaves[..]) {
            (b"TBranch", [Some(leaf)]) => (Shape::of_leaf(leaf)?, String::from_utf8_lossy(leaf.class).into()),
            (b"TBranch", _) => (None, title),
            _ => bytes.text().map(|held| (Shape::of_class(&held), held))?,
        };
        let Some(shape) = shape.filter(|_| parts.is_empty()) else { return unreadable(name, kind) };
        let baskets = baskets(&mut branch, written, room, &unwritten)?;
        if !branch.string()?.is_empty() {
            return unreadable(name, format!("{kind} in another file"));
        }
        Ok(Branch { name, shape: Ok(shape), baskets })
    }
}

/// Reads three tables that have `room` places each. The basket after the `written` ones may be in the tree.
fn baskets(
    tables: &mut Cursor,
    written: usize,
    room: usize,
    unwritten: &[Option<Object>],
) -> Result<Vec<(Range<usize>, Place)>> {
    let (sizes, firsts) = (tables.pointed_numbers(room, 4)?, tables.pointed_numbers(room, 8)?);
    let (starts, mut baskets, mut next) = (tables.pointed_numbers(room, 8)?, Vec::new(), 0);
    let at = |table: &[u64], number: usize| table.get(number).copied().ok_or_else(damaged);
    for number in 0..=written {
        let (stop, place) = if number < written && at(&starts, number)? != 0 {
            let place = Place::File { start: at(&starts, number)?, size: at(&sizes, number)? };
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
    usize::try_from(number as i64).map_err(|_| damaged())
}

fn known_class<'a>(bytes: &mut Cursor<'a>, name: &str, known: RangeInclusive<u64>) -> Result<(u64, Cursor<'a>)> {
    let (version, members) = bytes.class()?;
    if !known.contains(&version) {
        fail!(Format, "a {name} has version {version}, and only {} to {} can be read", known.start(), known.end());
    }
    Ok((version, members))
}
