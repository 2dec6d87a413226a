//! From branches to a Form: split objects become records again, and split collections lists of records.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::branches::{Branch, Element, Holds, Leaf, Role};
use super::stream::{Count, Stream};
use crate::io::root::cursor::Identity;
use crate::io::root::forms;
use crate::io::root::members::Members;
use crate::io::root::objects::{
    Counter, ElementKind, Extent, Header, MAX_DEPTH, Member, Nodes, Number, Object, Shape, Types, Version, brackets,
};
use crate::types::{DType, Form};

/// Of counters that need other counters to be read.
const MAX_COUNTER_CHAIN: usize = 8;
/// Of the dots in one branch's name that make records.
const MAX_DOTS: usize = 8;

/// What one column reads.
pub(super) struct Field {
    pub name: String,
    /// The counter and the key of the split collection that it is, or is in.
    pub collection: Option<(Count, String)>,
    /// Without one, only the collection's offsets are read.
    pub stream: Option<(usize, Nodes)>,
    /// What counts its outermost lists.
    pub counter: Option<Count>,
    /// Equal for lists that are presumed to have the same lengths.
    pub lengths: u64,
}

pub(super) struct Mapper<'a> {
    types: Types<'a>,
    pub streams: Vec<Stream>,
    pub fields: Vec<Field>,
    /// The branches and leaves that could count for later ones.
    counters: FxHashMap<Identity, Count>,
    keys: std::ops::RangeFrom<usize>,
}

/// Where a branch is.
#[derive(Clone, Copy, Default)]
struct Within<'a> {
    /// The names of the branches above it, without their last dots.
    parents: &'a [String],
    collection: Option<&'a (Count, String)>,
}

/// A part of a split object.
struct Part {
    /// Within the object, with dots for the members of members.
    name: String,
    is_base: bool,
    form: Form,
}

impl<'a> Mapper<'a> {
    pub fn new(types: Types<'a>) -> Mapper<'a> {
        Mapper { types, streams: Vec::new(), fields: Vec::new(), counters: FxHashMap::default(), keys: 0.. }
    }

    /// Of two branches with one name, the first is read, as ROOT does.
    pub fn tree(&mut self, branches: Vec<Branch>) -> Form {
        let names: FxHashSet<String> = branches.iter().map(|branch| branch.name.clone()).collect();
        let mut members = Members::default();
        for branch in branches {
            // A last dot only asks ROOT to repeat the name in those of the members.
            let short = branch.name.strip_suffix('.').filter(|short| !short.is_empty() && !names.contains(*short));
            let name = short.unwrap_or(&branch.name).to_owned();
            members.push(&name, self.branch(branch, Within::default()).1);
        }
        members.record(String::new())
    }

    fn key(&mut self) -> String {
        self.keys.next().unwrap_or_default().to_string()
    }

    /// Also says whether it is a base class.
    fn branch(&mut self, mut branch: Branch, within: Within) -> (bool, Form) {
        let role = if let Holds::Element(element) = &branch.holds { Some(element.role) } else { None };
        let parents = [within.parents, &[without_dimensions(&branch.name).trim_end_matches('.').into()]].concat();
        let children = std::mem::take(&mut branch.children);
        if role == Some(Role::Collection) && within.collection.is_none() {
            let (name, shape) = (branch.name.clone(), Shape::Number(Number::Plain(DType::Int32)));
            let stream = self.add_stream(branch, shape, None, false, Vec::new());
            let collection = (Count { stream, member: None }, self.key());
            let (own, counter) = (Some(collection.clone()), Some(collection.0.clone()));
            self.fields.push(Field { name, collection: own, stream: None, counter, lengths: 0 });
            let items = self.record(children, Within { parents: &parents, collection: Some(&collection) });
            return (false, forms::lists(collection.1, items));
        }
        if !children.is_empty() && role != Some(Role::Collection) {
            return (role == Some(Role::Base), self.record(children, Within { parents: &parents, ..within }));
        }

        let (mut counters, mut is_base) = (Vec::new(), false);
        let shape = match &branch.holds {
            _ if within.collection.is_some() != (role == Some(Role::OfItems)) => unreadable("nested split collection"),
            Holds::Leaves(leaves) => self.leaves(leaves, &branch.leaves, &mut counters),
            Holds::Element(element) => self.element(element, &branch.name, &mut is_base, &mut counters),
            Holds::Object { class, is_named } => match self.types.whole(class, Version::Latest) {
                Shape::Object(Object { header: Header::Versioned(version), members }) if *is_named => {
                    Shape::Object(Object { header: Header::Named(class.clone(), version), members })
                }
                shape @ Shape::Object(_) if !is_named => shape,
                _ => unreadable(class),
            },
            Holds::Unreadable(kind) => unreadable(kind),
        };
        (is_base, self.values(branch, shape, within, is_base, counters))
    }

    fn record(&mut self, children: Vec<Branch>, within: Within) -> Form {
        let part = |branch: Branch| {
            let name = own_name(&without_dimensions(&branch.name), within.parents).to_owned();
            let (is_base, form) = self.branch(branch, within);
            Part { name, is_base, form }
        };
        let parts = children.into_iter().map(part).collect();
        self.nested(parts, 0)
    }

    /// The members of a member are often its siblings, with dots in their names.
    fn nested(&mut self, parts: Vec<Part>, depth: usize) -> Form {
        let (mut groups, mut places) = (Vec::<(Option<String>, Vec<Part>)>::new(), FxHashMap::default());
        for part in parts {
            let Some((head, rest)) = part.name.split_once('.').filter(|_| depth < MAX_DOTS) else {
                groups.push((None, vec![part]));
                continue;
            };
            let place = *places.entry(head.to_owned()).or_insert(groups.len());
            if place == groups.len() {
                groups.push((Some(head.into()), Vec::new()));
            }
            groups[place].1.push(Part { name: rest.into(), ..part });
        }
        let mut members = Members::default();
        for (head, parts) in groups {
            match head {
                Some(head) => members.push(&head, self.nested(parts, depth + 1)),
                None => parts.into_iter().for_each(|Part { name, is_base, form }| members.add(&name, is_base, form)),
            }
        }
        members.record(self.key())
    }

    fn element(&mut self, element: &Element, name: &str, is_base: &mut bool, counters: &mut Vec<Count>) -> Shape {
        let Some(number) = element.member else {
            return match self.types.whole(&element.class, element.version) {
                Shape::Object(object) if element.role != Role::Streamed => {
                    Shape::Object(Object { header: Header::None, ..object })
                }
                shape => shape,
            };
        };
        let name = without_dimensions(name);
        let Some(member) = self.types.element(&element.class, element.version, number, &name) else {
            return unreadable(&format!("member of {}", element.class));
        };
        *is_base = matches!(member.kind, ElementKind::Base(_) | ElementKind::NotStored);
        let is_counted = matches!(member.kind, ElementKind::CountedNumbers(..) | ElementKind::CountedObjects(_));
        let counter = element.counters[usize::from(element.role == Role::OfItems)].filter(|_| is_counted);
        let counter = counter.and_then(|counter| self.counter(counter, counters));
        self.types.member(&if element.role == Role::OfItems { member.flattened() } else { member }, counter)
    }

    /// One leaf is the branch's value, and several are a record.
    fn leaves(&self, leaves: &[Leaf], identities: &[Identity], counters: &mut Vec<Count>) -> Shape {
        let (mut members, mut places) = (Vec::<Member>::new(), FxHashMap::default());
        for (leaf, identity) in leaves.iter().zip(identities) {
            let counter = leaf.counter.as_ref().map(|counter| counter.identity);
            let sibling = counter.and_then(|counter| places.get(&counter).copied());
            let sibling = sibling.filter(|&place: &usize| members[place].shape.is_integer());
            let shape = match (leaf_item(leaf), counter) {
                (Some(item), Some(counter)) if !matches!(item, Shape::Text) => {
                    // Alone in its baskets, it is measured by their tables, whatever its counter is.
                    let alone = (leaves.len() == 1).then_some(Counter::Branch(0));
                    let counter = sibling.map(|_| Counter::Member).or_else(|| self.counter(counter, counters));
                    counter.or(alone).map(|counter| Shape::Counted { counter, is_pointer: false, item: item.into() })
                }
                (item, _) => item,
            };
            let Some(shape) = shape else { return unreadable(&leaf.class) };
            places.insert(*identity, members.len());
            members.push(Member { counter: sibling.into_iter().collect(), ..Member::new(&leaf.name, shape) });
        }
        match members.len() {
            0 => unreadable("branch without leaves"),
            1 => members.remove(0).shape,
            _ => Shape::Object(Object { header: Header::None, members }),
        }
    }

    fn counter(&self, identity: Identity, counters: &mut Vec<Count>) -> Option<Counter> {
        let count =
            self.counters.get(&identity).filter(|count| self.streams[count.stream].chain < MAX_COUNTER_CHAIN)?;
        counters.push(count.clone());
        Some(Counter::Branch(counters.len() - 1))
    }

    fn add_stream(
        &mut self,
        branch: Branch,
        shape: Shape,
        collection: Option<Count>,
        is_base: bool,
        counters: Vec<Count>,
    ) -> usize {
        let stream = self.streams.len();
        let chain = collection.iter().chain(&counters).map(|count| self.streams[count.stream].chain + 1).max();
        let chain = chain.unwrap_or(0);
        let mut offer = |identity, member| _ = self.counters.insert(identity, Count { stream, member });
        match (&shape, &branch.holds) {
            (Shape::Object(list), Holds::Leaves(_)) => {
                let leaves = branch.leaves.iter().zip(&list.members).enumerate();
                for (place, (&leaf, _)) in leaves.filter(|(_, (_, member))| member.shape.is_integer()) {
                    offer(leaf, Some(place));
                }
            }
            _ if shape.is_integer() => branch.leaves.iter().chain([&branch.identity]).for_each(|&own| offer(own, None)),
            _ => {}
        }
        self.streams.push(Stream { shape, baskets: branch.baskets, collection, is_base, counters, chain });
        stream
    }

    /// The Form of a branch that is not split further.
    fn values(&mut self, branch: Branch, shape: Shape, within: Within, is_base: bool, counters: Vec<Count>) -> Form {
        let (name, collection) = (branch.name.clone(), within.collection.cloned());
        let (form, nodes) = Nodes::describe(&shape, &name, self.key());
        if nodes.has_buffers() {
            let (items, lengths) = (collection.as_ref().map(|(count, _)| count.clone()), presumed_lengths(&branch));
            let counter = items
                .clone()
                .or(counters.first().filter(|_| matches!(shape, Shape::Counted { is_pointer: false, .. })).cloned());
            let is_memberwise = is_base && items.is_some() && !name.ends_with("TNamed");
            let stream = Some((self.add_stream(branch, shape, items, is_memberwise, counters), nodes));
            self.fields.push(Field { name, collection, stream, counter, lengths });
        }
        form
    }
}

/// Uproot gives each branch a counter of its own, `Jet_pt[nJet_pt]`. Such counters are presumed equal if their greatest
/// values are. One with any other name was chosen for its own lists.
fn presumed_lengths(branch: &Branch) -> u64 {
    let Holds::Leaves(leaves) = &branch.holds else { return 0 };
    let [Leaf { counter: Some(counter), .. }] = &leaves[..] else { return 0 };
    let counted = counter.name.strip_prefix('n');
    let is_own =
        counted.is_some_and(|counted| counted == branch.name || branch.name.split('_').next() == Some(counted));
    xxh3_64(if is_own { &counter.range } else { counter.name.as_bytes() })
}

fn unreadable(kind: &str) -> Shape {
    Shape::Unreadable(kind.into(), Extent::Unknown)
}

/// A leaf's value, inside the dimension that another counts. Its title gives the fixed ones.
fn leaf_item(leaf: &Leaf) -> Option<Shape> {
    if leaf.class == "TLeafC" {
        return Some(Shape::Text);
    }
    let number = Number::of_leaf(&leaf.class, leaf.is_unsigned, &leaf.title)?;
    let dimensions = brackets(&leaf.title).filter(|inside| !inside.contains(',')).skip(leaf.counter.iter().len());
    let titled = dimensions.map(|size| size.trim().parse().ok()).collect::<Option<Vec<usize>>>().filter(|sizes| {
        let product = sizes.iter().try_fold(1usize, |product, &size| product.checked_mul(size));
        sizes.len() < MAX_DEPTH && product == Some(leaf.length)
    });
    let is_sound = (1..=i32::MAX as usize).contains(&leaf.length);
    is_sound.then(|| Shape::Number(number).array(&titled.unwrap_or_else(|| vec![leaf.length])))
}

fn without_dimensions(name: &str) -> String {
    name.split('[')
        .enumerate()
        .map(|(place, part)| part.split_once(']').filter(|_| place > 0).map_or(part, |cut| cut.1))
        .collect()
}

/// A member's name may repeat that of a branch above it, whole or from its last dot on.
fn own_name<'a>(name: &'a str, parents: &[String]) -> &'a str {
    let prefixes = parents.iter().rev().flat_map(|parent| [Some(&parent[..]), parent.rsplit('.').next()]).flatten();
    { prefixes }.find_map(|prefix| name.strip_prefix(prefix)?.strip_prefix('.')).unwrap_or(name).trim_end_matches('.')
}
