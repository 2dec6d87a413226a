//! From the names of C++ types, and the file's descriptions of classes, to shapes.

use super::number::Number;
use super::shape::{Counter, Extent, Header, Member, Object, Shape};
use super::streamers::{Element, ElementKind, Streamers, Version};
use crate::types::DType;

/// Of containers, classes and dimensions inside one another.
pub const MAX_DEPTH: usize = 32;
/// Types in one tree. A few classes that each hold the next twice would make any number.
const MAX_TYPES: usize = 1 << 19;
const MAX_NAME: usize = 2048;

const SEQUENCES: [&str; 11] = [
    "vector",
    "list",
    "forward_list",
    "deque",
    "set",
    "multiset",
    "unordered_set",
    "unordered_multiset",
    "ROOT::VecOps::RVec",
    "ROOT::RVec",
    "RVec",
];
const MAPS: [&str; 4] = ["map", "multimap", "unordered_map", "unordered_multimap"];
/// Classes whose own code stores them otherwise than the file describes them.
const CUSTOM: [&str; 9] = [
    "TClonesArray",
    "TObjArray",
    "TList",
    "THashList",
    "TSortedList",
    "TMap",
    "TOrdCollection",
    "TExMap",
    "TMatrixTSym",
];
const ARRAYS: [(&str, DType); 7] = [
    ("TArrayC", DType::Int8),
    ("TArrayS", DType::Int16),
    ("TArrayI", DType::Int32),
    ("TArrayL", DType::Int64),
    ("TArrayL64", DType::Int64),
    ("TArrayF", DType::Float32),
    ("TArrayD", DType::Float64),
];

pub struct Types<'a> {
    streamers: &'a Streamers<'a>,
    /// The types that the current one is inside.
    outer: Vec<String>,
    /// Their fixed dimensions.
    dimensions: usize,
    made: usize,
}

impl<'a> Types<'a> {
    pub fn new(streamers: &'a Streamers<'a>) -> Types<'a> {
        Types { streamers, outer: Vec::new(), dimensions: 0, made: 0 }
    }

    /// An entry of a branch that is not split.
    pub fn whole(&mut self, name: &str, version: Version) -> Shape {
        match self.value(name, version) {
            shape if self.is_container(name) => framed(shape),
            shape => shape,
        }
    }

    /// The member that a branch holds. Its number is only a hint, since rules for reading old files can shift it.
    pub fn element(&self, class: &str, version: Version, number: usize, branch: &str) -> Option<Element> {
        let pair = halves(class);
        let elements = match &pair {
            Some(halves) => &halves[..],
            None => &self.streamers.class(class, version)?.elements,
        };
        let is_meant = |element: &&Element| {
            branch.strip_suffix(&element.name).is_some_and(|before| before.is_empty() || before.ends_with('.'))
        };
        let is_base = |element: &&Element| matches!(element.kind, ElementKind::Base(_));
        let numbered = elements.get(number);
        numbered.filter(is_meant).or_else(|| elements.iter().find(is_meant)).or(numbered.filter(is_base)).cloned()
    }

    /// `counter` is for a member that another counts, if that other was found.
    pub fn member(&mut self, element: &Element, counter: Option<Counter>) -> Shape {
        let (name, dimensions) = (&element.type_name, &element.dimensions[..]);
        let unreadable = |extent| Shape::Unreadable(shortened(name), extent);
        let length = dimensions.iter().try_fold(1usize, |length, &size| length.checked_mul(size));
        let Some(length) = length.filter(|length| (1..=i32::MAX as usize).contains(length)) else {
            return unreadable(Extent::Unknown);
        };
        self.dimensions += dimensions.len();
        let shape = match (&element.kind, counter.filter(|_| dimensions.is_empty())) {
            _ if self.is_too_much(&element.name) => unreadable(Extent::Unknown),
            (&ElementKind::Base(version), _) => self.value(&element.name, version),
            (&ElementKind::Number(number), _) => Shape::Number(number).array(dimensions),
            (ElementKind::CString, _) => Shape::CString,
            (&ElementKind::CountedNumbers(number, _), Some(counter)) => {
                Shape::Counted { counter, is_pointer: true, item: Shape::Number(number).into() }
            }
            (ElementKind::CountedObjects(_), Some(counter)) if !name.ends_with("**") => {
                match self.value(name.trim_end_matches('*'), Version::Latest) {
                    Shape::Unreadable(..) => unreadable(Extent::Frame),
                    item => framed(Shape::Counted { counter, is_pointer: false, item: item.into() }),
                }
            }
            (ElementKind::CountedObjects(_), _) => unreadable(Extent::Frame),
            (ElementKind::Named, _) => {
                let pointed = name.trim_end_matches('*');
                let is_framed = self.is_container(pointed)
                    || unqualified(pointed) == "string"
                    || !dimensions.is_empty() && matches!(pointed, "TString" | "TObject" | "TNamed");
                match self.value(if is_framed { pointed } else { name }, Version::Latest) {
                    Shape::Unreadable(..) if is_framed => unreadable(Extent::Frame),
                    Shape::Unreadable(..) => unreadable(Extent::Objects(length)),
                    shape if is_framed => framed(shape.array(dimensions)),
                    shape => shape.array(dimensions),
                }
            }
            (ElementKind::Pointer, _) => unreadable(Extent::Pointers(length)),
            (ElementKind::NotStored, _) => Shape::Object(bare([])),
            (ElementKind::CountedNumbers(..) | ElementKind::Unknown, _) => unreadable(Extent::Unknown),
        };
        self.dimensions -= dimensions.len();
        shape
    }

    fn is_too_much(&mut self, name: &str) -> bool {
        self.made += 1;
        self.made > MAX_TYPES || self.outer.len() + self.dimensions >= MAX_DEPTH || name.len() > MAX_NAME
    }

    /// A value as it lies in a container.
    fn value(&mut self, name: &str, version: Version) -> Shape {
        let name = unqualified(name);
        let unreadable = || Shape::Unreadable(shortened(name), Extent::Objects(1));
        if self.is_too_much(name) || self.outer.iter().any(|outer| outer == name) {
            return unreadable();
        }
        self.outer.push(name.into());
        let shape = self.known_value(name, version);
        self.outer.pop();
        shape.unwrap_or_else(unreadable)
    }

    fn known_value(&mut self, name: &str, version: Version) -> Option<Shape> {
        let list = |item| (!matches!(item, Shape::Unreadable(..))).then(|| Shape::List(Box::new(item)));
        let plain = |dtype| Shape::Number(Number::Plain(dtype));
        if let Some(number) = Number::of_name(name) {
            return Some(Shape::Number(number));
        }
        if let Some(&(_, dtype)) = ARRAYS.iter().find(|(class, _)| *class == name) {
            return list(plain(dtype));
        }
        let (template, arguments) = template_arguments(name);
        match (template, &arguments[..]) {
            _ if name.ends_with('*') || CUSTOM.contains(&template) => None,
            ("string" | "TString", []) => Some(Shape::Text),
            ("TObject", []) => Some(Shape::ObjectBase),
            ("TRef", []) => Some(Shape::Reference(bare([("ref", plain(DType::UInt32))]))),
            ("TRefArray", []) => {
                let ids = list(plain(DType::UInt32))?;
                Some(Shape::References(bare([("fName", Shape::Text), ("fSize", plain(DType::Int32)), ("refs", ids)])))
            }
            ("TObjString", []) => {
                let text = Member { name: None, ..Member::new("fString", Shape::Text) };
                let members = vec![Member::new("TObject", Shape::ObjectBase), text];
                Some(Shape::Object(Object { header: Header::Versioned(None), members }))
            }
            ("TDatime", []) => Some(Shape::Object(bare([("fDatime", plain(DType::UInt32))]))),
            ("bitset", [_]) => list(plain(DType::Bool)),
            (_, [item, ..]) if SEQUENCES.contains(&template) => list(self.value(item, Version::Latest)),
            (_, [key, value, ..]) if MAPS.contains(&template) => {
                let halves = [Element::named("first", key), Element::named("second", value)];
                let members = self.members(&halves);
                let is_readable = members.iter().all(|half| !matches!(half.shape, Shape::Unreadable(..)));
                list(Shape::Object(Object { header: Header::MapEntry, members })).filter(|_| is_readable)
            }
            ("pair", [_, _]) => {
                Some(Shape::Object(Object { header: Header::Versioned(None), members: self.members(&halves(name)?) }))
            }
            _ => match self.proxied_item(name) {
                Some(item) => list(self.value(item, Version::Latest)),
                None => {
                    let class = self.streamers.class(name, version)?;
                    let header = Header::Versioned(Some((class.version, class.checksum)));
                    Some(Shape::Object(Object { header, members: self.members(&class.elements) }))
                }
            },
        }
    }

    fn members(&mut self, elements: &[Element]) -> Vec<Member> {
        let mut members: Vec<Member> = Vec::new();
        for element in elements {
            if self.made > MAX_TYPES || element.name.len() > MAX_NAME {
                members.push(Member::new("", Shape::Unreadable("class of too many members".into(), Extent::Unknown)));
                break;
            }
            let counter = match &element.kind {
                ElementKind::CountedNumbers(_, name) | ElementKind::CountedObjects(name) => {
                    Object::integer_member(&members, name)
                }
                _ => None,
            };
            members.push(Member {
                name: Some(element.name.clone()),
                shape: self.member(&element.flattened(), counter.as_ref().map(|_| Counter::Member)),
                is_base: matches!(element.kind, ElementKind::Base(_) | ElementKind::NotStored),
                counter: counter.unwrap_or_default(),
            });
        }
        members
    }

    fn is_container(&self, name: &str) -> bool {
        let (template, arguments) = template_arguments(unqualified(name));
        let is_standard = template == "bitset" || SEQUENCES.contains(&template) || MAPS.contains(&template);
        let is_described = !matches!(template, "string" | "TString" | "pair") && Number::of_name(template).is_none();
        is_standard && !arguments.is_empty() || is_described && self.proxied_item(name).is_some()
    }

    /// A class may be stored as a container, as ATLAS's `DataVector` is. Its description then names the item.
    fn proxied_item(&self, name: &str) -> Option<&'a str> {
        match &self.streamers.class(name, Version::Latest)?.elements[..] {
            [only] if only.name == "This" => Some(only.comment.strip_prefix('<')?.rsplit_once('>')?.0),
            _ => None,
        }
    }
}

fn bare<const N: usize>(members: [(&str, Shape); N]) -> Object {
    Object { header: Header::None, members: members.map(|(name, shape)| Member::new(name, shape)).into() }
}

fn framed(shape: Shape) -> Shape {
    match shape {
        Shape::Unreadable(name, _) => Shape::Unreadable(name, Extent::Frame),
        shape => Shape::Framed(shape.into()),
    }
}

fn shortened(name: &str) -> String {
    name[..name.floor_char_boundary(200)].into()
}

fn unqualified(name: &str) -> &str {
    name.trim().trim_start_matches("const ").trim_start_matches("std::")
}

/// The members of a pair, which files often leave undescribed.
fn halves(name: &str) -> Option<[Element; 2]> {
    let ("pair", arguments) = template_arguments(unqualified(name)) else { return None };
    let [first, second] = arguments[..] else { return None };
    Some([Element::named("first", first), Element::named("second", second)])
}

/// `map<int,vector<float> >` is `map`, with `int` and `vector<float>`.
fn template_arguments(name: &str) -> (&str, Vec<&str>) {
    let Some((template, inside)) = name.strip_suffix('>').and_then(|name| name.split_once('<')) else {
        return (name, Vec::new());
    };
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        depth == 0 && character == ','
    };
    (template, inside.split(is_separator).map(unqualified).collect())
}
