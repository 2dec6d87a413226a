//! How a value of some C++ type lies in a basket.

use super::number::Number;

pub enum Shape {
    Number(Number),
    /// Characters after their number, which takes one byte if it is small.
    Text,
    /// A `char*` member, whose length takes four bytes.
    CString,
    Array(usize, Box<Shape>),
    /// Items after their number.
    List(Box<Shape>),
    /// Items whose number is kept elsewhere. Behind a pointer, a byte first says whether there are any.
    Counted {
        counter: Counter,
        is_pointer: bool,
        item: Box<Shape>,
    },
    /// A byte count and a version, which a whole run of values shares: those of one member in many objects. The
    /// version says whether the objects of lists inside are stored member by member.
    Framed(Box<Shape>),
    Object(Object),
    /// What every `TObject` has, which is left out.
    ObjectBase,
    /// A `TRef`: the id of the object that it refers to.
    Reference(Object),
    /// A `TRefArray`: a name, a size and that many ids.
    References(Object),
    /// With its type as ROOT names it.
    Unreadable(String, Extent),
}

#[derive(Clone, Copy)]
pub enum Counter {
    /// An earlier member of the same object, which its owner passes down.
    Member,
    /// One of the branches that count for this one.
    Branch(usize),
}

/// How to pass over a value that cannot be read.
#[derive(Clone, Copy)]
pub enum Extent {
    /// One byte count for a run of values.
    Frame,
    /// A byte count for each of this many objects.
    Objects(usize),
    Pointers(usize),
    Unknown,
}

pub struct Object {
    pub header: Header,
    pub members: Vec<Member>,
}

#[derive(Clone)]
pub enum Header {
    /// A byte count, and the version of the class or else its checksum. They must be these, if these are known.
    Versioned(Option<(u64, u64)>),
    /// The same after the name of the class, which must be this.
    Named(String, Option<(u64, u64)>),
    None,
    /// The entries of a map have no header, and their halves no frames.
    MapEntry,
}

pub struct Member {
    /// `None` for the last member, if the object is only a wrapper of it.
    pub name: Option<String>,
    pub shape: Shape,
    pub is_base: bool,
    /// The places of the member that counts it, through any base classes.
    pub counter: Vec<usize>,
}

impl Shape {
    pub fn array(self, dimensions: &[usize]) -> Shape {
        dimensions.iter().rfold(self, |item, &size| Shape::Array(size, item.into()))
    }

    /// Bytes of a value, if it is only numbers of one size.
    pub fn stored_size(&self) -> Option<usize> {
        match self {
            Shape::Number(number) => number.stored_size(),
            Shape::Array(size, item) => item.stored_size()?.checked_mul(*size),
            _ => None,
        }
    }

    pub fn is_integer(&self) -> bool {
        use crate::types::DType::{Bool, Float32, Float64};
        matches!(self, Shape::Number(number) if !matches!(number.dtype(), Bool | Float32 | Float64))
    }
}

impl Member {
    pub fn new(name: &str, shape: Shape) -> Member {
        Member { name: Some(name.into()), shape, is_base: false, counter: Vec::new() }
    }
}

impl Object {
    /// The places of an integer member, through any base classes.
    pub fn integer_member(members: &[Member], name: &str) -> Option<Vec<usize>> {
        members.iter().enumerate().rev().find_map(|(place, member)| match &member.shape {
            Shape::Object(base) if member.is_base => {
                Some([vec![place], Object::integer_member(&base.members, name)?].concat())
            }
            shape => (member.name.as_deref() == Some(name) && shape.is_integer()).then(|| vec![place]),
        })
    }
}
