//! The file's own descriptions of its classes (`TStreamerInfo`), read only if a branch needs one.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::number::Number;
use crate::error::{Error, ErrorKind, Result};
use crate::io::root::cursor::{Cursor, Object, damaged};
use crate::io::root::file::RootFile;

/// Added to the code of a type for an array of it, and for a pointer to an array.
const ARRAY_CODE: u64 = 20;
const POINTER_CODE: u64 = 40;
const C_STRING: u64 = 7;
/// Pointers that are marked as never null, whose objects are stored like members.
const INLINE_POINTERS: [u64; 4] = [63, 68, 63 + ARRAY_CODE, 68 + ARRAY_CODE];
/// Of a `TObject` base class that is not stored.
const NOT_STORED: u64 = u32::MAX as u64;

pub struct Streamers<'a> {
    file: &'a RootFile,
    /// By name, without spaces.
    classes: OnceCell<Result<FxHashMap<String, Vec<Class>>>>,
}

/// Which of a class's descriptions is meant.
#[derive(Clone, Copy)]
pub enum Version {
    Latest,
    Number(u64),
    Both { number: u64, checksum: u64 },
}

pub struct Class {
    pub version: u64,
    pub checksum: u64,
    pub elements: Vec<Element>,
}

/// A member or a base class.
#[derive(Clone)]
pub struct Element {
    pub name: String,
    pub comment: String,
    pub type_name: String,
    pub kind: ElementKind,
    pub dimensions: Vec<usize>,
}

#[derive(Clone)]
pub enum ElementKind {
    Base(Version),
    Number(Number),
    /// A `char*`.
    CString,
    /// A pointer to as many numbers as the named member says.
    CountedNumbers(Number, String),
    /// Likewise, to objects.
    CountedObjects(String),
    /// An object, a string or a container, as its type's name tells.
    Named,
    /// To an object of any derived class, or to none.
    Pointer,
    NotStored,
    Unknown,
}

impl<'a> Streamers<'a> {
    pub fn new(file: &'a RootFile) -> Streamers<'a> {
        Streamers { file, classes: OnceCell::new() }
    }

    pub fn class(&self, name: &str, version: Version) -> Option<&Class> {
        let versions = self.classes.get_or_init(|| read_classes(self.file)).as_ref().ok()?.get(&compact(name))?;
        let numbered = |number| versions.iter().find(|class| class.version == number);
        let latest = || versions.iter().max_by_key(|class| class.version);
        match version {
            Version::Latest => latest(),
            Version::Number(number) => numbered(number).or_else(latest),
            Version::Both { number, checksum } => {
                let only = || versions.first().filter(|_| versions.len() == 1);
                versions.iter().find(|class| class.checksum == checksum).or_else(|| numbered(number)).or_else(only)
            }
        }
    }

    /// Damaged descriptions cost only the branches that need them, but a failure to get their bytes is the file's.
    pub fn failure(&self) -> Option<Error> {
        self.classes.get()?.as_ref().err().filter(|error| error.kind() != ErrorKind::Format).cloned()
    }
}

fn compact(name: &str) -> String {
    name.replace(' ', "").replace("std::", "")
}

fn read_classes(file: &RootFile) -> Result<FxHashMap<String, Vec<Class>>> {
    let ((key, record), mut classes) = (file.streamers()?, FxHashMap::<_, Vec<_>>::default());
    // References could otherwise repeat one long description without limit.
    let mut unread = record.len();
    let mut charge = |object: &Object| unread.checked_sub(object.bytes.rest.len()).map(|rest| unread = rest);
    for object in Cursor::after_key(&record, key.header_size).list()?.into_iter().flatten() {
        if object.class != b"TStreamerInfo" {
            continue;
        }
        let (_, mut members) = { object.bytes }.class()?;
        let ((name, _), checksum, version) = (members.named()?, members.number(4)?, members.number(4)?);
        let objects = members.pointer()?.map(|mut array| array.bytes.objects()).transpose()?.unwrap_or_default();
        let element = |object| charge(object).ok_or_else(damaged).and_then(|()| Element::read(object));
        let elements = objects.iter().flatten().map(element).collect::<Result<_>>()?;
        classes.entry(compact(&name)).or_default().push(Class { version, checksum, elements });
    }
    Ok(classes)
}

impl Element {
    /// A member that no description is needed for, such as half of a pair.
    pub fn named(name: &str, type_name: &str) -> Element {
        let kind = Number::of_name(type_name).map_or(ElementKind::Named, ElementKind::Number);
        Element { name: name.into(), comment: String::new(), type_name: type_name.into(), kind, dimensions: Vec::new() }
    }

    /// With one dimension at most. ROOT's leaves and Uproot keep several only for a member that is a branch by itself.
    pub fn flattened(&self) -> Element {
        let length = self.dimensions.iter().copied().reduce(usize::saturating_mul);
        Element { dimensions: length.into_iter().collect(), ..self.clone() }
    }

    fn read(object: &Object) -> Result<Element> {
        let (derived_version, mut derived) = { object.bytes }.class()?;
        if object.class == b"TStreamerSTLstring" {
            derived = derived.class()?.1;
        }
        let (version, mut members) = derived.class()?;
        let ((name, comment), code, _size) = (members.named()?, members.number(4)?, members.number(4)?);
        let (_length, rank) = (members.count()?, members.count()?);
        let extents = if version == 1 { members.count()? } else { 5 };
        let dimensions = members.numbers(extents, 4)?.into_iter().take(rank).map(|size| size as usize).collect();
        let type_name = members.text()?;
        // Old files have no code for booleans, and no file has one for an unsigned counter.
        let number = |code| match (code, Number::of_name(&type_name)) {
            (6, Some(named)) if named.stored_size() == Some(4) => Some(named),
            (11, Some(named)) if named.stored_size() == Some(1) => Some(named),
            _ => Number::of_code(code, &comment),
        };
        let mut counter = || derived.take(4).and_then(|_version| derived.text());
        let kind = match object.class {
            b"TStreamerBase" if code == NOT_STORED => Some(ElementKind::NotStored),
            b"TStreamerBase" if derived_version > 2 => Some(ElementKind::Base(Version::Number(derived.number(4)?))),
            b"TStreamerBase" => Some(ElementKind::Base(Version::Latest)),
            b"TStreamerBasicType" if code == C_STRING => Some(ElementKind::CString),
            b"TStreamerBasicType" if code < POINTER_CODE => number(code % ARRAY_CODE).map(ElementKind::Number),
            b"TStreamerBasicPointer" => {
                let counter = counter()?;
                number(code.wrapping_sub(POINTER_CODE)).map(|number| ElementKind::CountedNumbers(number, counter))
            }
            b"TStreamerLoop" => Some(ElementKind::CountedObjects(counter()?)),
            b"TStreamerObjectPointer" | b"TStreamerObjectAnyPointer" if !INLINE_POINTERS.contains(&code) => {
                Some(ElementKind::Pointer)
            }
            b"TStreamerObjectPointer" | b"TStreamerObjectAnyPointer" => {
                let type_name = type_name.trim_end_matches('*').into();
                return Ok(Element { name, comment, type_name, kind: ElementKind::Named, dimensions });
            }
            b"TStreamerObject"
            | b"TStreamerObjectAny"
            | b"TStreamerString"
            | b"TStreamerSTL"
            | b"TStreamerSTLstring" => Some(ElementKind::Named),
            _ => None,
        };
        Ok(Element { name, comment, type_name, kind: kind.unwrap_or(ElementKind::Unknown), dimensions })
    }
}
