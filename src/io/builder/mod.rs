//! Building arrays one value at a time.

mod numbers;
mod slots;
mod typed;

use std::fmt;

pub(super) use numbers::Number;
use numbers::Numbers;
use slots::{Member, Records, Slot};
pub use typed::{Row, TypedBuilder};

use super::assemble::Strings;
use crate::Array;
use crate::error::{Call, Error, Result, error, fail};
use crate::layout::Host;
use crate::types::{DType, MAX_TYPE_DEPTH};

const MAX_TUPLE_WIDTH: usize = 65_535;

/// Builds an array from values in order, and discovers its type as they arrive, like `ak.ArrayBuilder`.
///
/// Integers become floats beside floats. A null or an absent field makes an option, and mixed kinds make a union.
/// The first misuse, such as ending a list that was not begun, is kept and reported by [`finish`](Self::finish).
///
/// ```
/// let mut builder = gawky::ArrayBuilder::new();
/// builder.begin_record().field("x").integer(1).field("y").begin_list().real(1.5).end_list().end_record();
/// builder.begin_record().field("x").real(2.5).end_record();
/// let array = builder.finish()?;
/// assert_eq!(array.array_type()?.to_string(), "2 * {x: float64, y: option[var * float64]}");
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone)]
pub struct ArrayBuilder {
    slots: Vec<Slot>,
    open: Vec<Open>,
    /// The slot of the next value. A record or tuple has none until a field is chosen.
    target: Option<usize>,
    failure: Option<Error>,
}

/// A list, record or tuple that has begun.
#[derive(Clone)]
struct Open {
    slot: usize,
    tag: usize,
    /// Fields mostly come in the same order, so this one is tried first.
    next_field: usize,
    /// The target once it ends.
    resume: Option<usize>,
}

impl Default for ArrayBuilder {
    fn default() -> ArrayBuilder {
        ArrayBuilder { slots: vec![Slot::default()], open: Vec::new(), target: Some(0), failure: None }
    }
}

impl fmt::Debug for ArrayBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArrayBuilder").field("len", &self.len()).field("failure", &self.failure).finish_non_exhaustive()
    }
}

impl ArrayBuilder {
    /// A builder with no items.
    pub fn new() -> ArrayBuilder {
        ArrayBuilder::default()
    }

    /// The number of finished items.
    pub fn len(&self) -> usize {
        self.slots[0].len - usize::from(!self.open.is_empty())
    }

    /// Whether it has no finished item.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends a missing value.
    pub fn null(&mut self) -> &mut Self {
        self.step(|builder| {
            let number = builder.claim()?;
            let slot = &mut builder.slots[number];
            slot.pad(slot.len + 1);
            Ok(())
        })
    }

    /// Appends a boolean.
    pub fn boolean(&mut self, value: bool) -> &mut Self {
        self.step(|builder| {
            let fits = |member: &Member| matches!(member, Member::Booleans(_));
            if let Member::Booleans(values) = builder.member(fits, || Member::Booleans(Vec::new()))? {
                values.push(value);
            }
            Ok(())
        })
    }

    /// Appends an int64.
    #[inline]
    pub fn integer(&mut self, value: i64) -> &mut Self {
        self.number(Number::Signed(value), DType::Int64)
    }

    /// Appends an integer that may be too large for int64. If it is, the integers beside it become uint64.
    #[inline]
    pub fn unsigned(&mut self, value: u64) -> &mut Self {
        self.number(value.into(), if i64::try_from(value).is_ok() { DType::Int64 } else { DType::UInt64 })
    }

    /// Appends a float64.
    #[inline]
    pub fn real(&mut self, value: f64) -> &mut Self {
        self.number(Number::Real(value), DType::Float64)
    }

    /// Appends a complex128.
    pub fn complex(&mut self, real: f64, imaginary: f64) -> &mut Self {
        self.number(Number::Complex(real, imaginary), DType::Complex128)
    }

    /// Appends a datetime or a timedelta, as a count of the dtype's ticks.
    pub fn time(&mut self, ticks: i64, dtype: DType) -> &mut Self {
        self.step(|builder| {
            dtype.time_unit().ok_or_else(|| error!(Type, "{dtype} is not a datetime or a timedelta"))?;
            let fits = |member: &Member| matches!(member, Member::Times(held, _) if *held == dtype);
            if let Member::Times(_, values) = builder.member(fits, || Member::Times(dtype, Vec::new()))? {
                values.push(ticks);
            }
            Ok(())
        })
    }

    /// Appends a string.
    pub fn string(&mut self, value: &str) -> &mut Self {
        self.text(true, value.as_bytes())
    }

    /// Appends a byte string.
    pub fn bytestring(&mut self, value: &[u8]) -> &mut Self {
        self.text(false, value)
    }

    /// Begins a list, which takes the values that follow.
    pub fn begin_list(&mut self) -> &mut Self {
        self.step(|builder| {
            let fits = |member: &Member| matches!(member, Member::Lists { .. });
            if let Member::Lists { content, .. } =
                *builder.begin(1, fits, |content| Member::Lists { offsets: vec![0], content })?
            {
                builder.target = Some(content);
            }
            Ok(())
        })
    }

    /// Ends the innermost list.
    pub fn end_list(&mut self) -> &mut Self {
        self.step(|builder| {
            let stop = builder.target.map_or(0, |content| builder.slots[content].len);
            let Some(Member::Lists { offsets, .. }) = builder.end() else { fail!(Value, "there is no list to end") };
            offsets.push(stop as i64);
            Ok(())
        })
    }

    /// Begins a record. Each of its values follows a call to [`field`](Self::field).
    pub fn begin_record(&mut self) -> &mut Self {
        self.record(None)
    }

    /// Begins a record with a name. Records of different names make a union.
    pub fn begin_named_record(&mut self, name: &str) -> &mut Self {
        self.record(Some(name))
    }

    /// Chooses the field of the innermost record that takes the next value.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.step(|builder| {
            let unused = builder.slots.len();
            let Some((open, Member::Records(records))) = builder.innermost() else {
                fail!(Value, "the field {name:?} is not in a record")
            };
            let place = match records.fields.get(open.next_field) {
                Some((expected, _)) if expected == name => open.next_field,
                _ => records.places.get(name).copied().unwrap_or_else(|| {
                    records.places.insert(name.into(), records.fields.len());
                    records.fields.push((name.into(), unused));
                    records.fields.len() - 1
                }),
            };
            open.next_field = place + 1;
            let (slot, earlier) = (records.fields[place].1, records.len);
            if slot == unused {
                builder.slots.push(Slot::default());
            }
            builder.aim(slot, earlier).ok_or_else(|| error!(Value, "a record has the field {name:?} twice"))
        })
    }

    /// Ends the innermost record. The fields that it was not given are missing.
    pub fn end_record(&mut self) -> &mut Self {
        self.step(|builder| {
            let Some(Member::Records(records)) = builder.end() else { fail!(Value, "there is no record to end") };
            records.len += 1;
            Ok(())
        })
    }

    /// Begins a tuple of `size` fields, at most 65,535. Each of its values follows a call to [`index`](Self::index).
    pub fn begin_tuple(&mut self, size: usize) -> &mut Self {
        let fits = |member: &Member| matches!(member, Member::Tuples { fields, .. } if fields.len() == size);
        let make = |first| Member::Tuples { len: 0, fields: first..first + size };
        self.step(|builder| {
            if size > MAX_TUPLE_WIDTH {
                fail!(Limit, "a tuple has at most {MAX_TUPLE_WIDTH} fields, not {size}");
            }
            builder.begin(size, fits, make).map(drop)
        })
    }

    /// Chooses the field of the innermost tuple that takes the next value.
    pub fn index(&mut self, place: usize) -> &mut Self {
        self.step(|builder| {
            let Some((_, Member::Tuples { len, fields })) = builder.innermost() else {
                fail!(Value, "the index {place} is not in a tuple")
            };
            let (slot, earlier) = (fields.clone().nth(place), *len);
            let slot = slot.ok_or_else(|| error!(Index, "a tuple of {} has no index {place}", fields.len()))?;
            builder.aim(slot, earlier).ok_or_else(|| error!(Value, "a tuple has the index {place} twice"))
        })
    }

    /// Ends the innermost tuple. The fields that it was not given are missing.
    pub fn end_tuple(&mut self) -> &mut Self {
        self.step(|builder| {
            let Some(Member::Tuples { len, .. }) = builder.end() else { fail!(Value, "there is no tuple to end") };
            *len += 1;
            Ok(())
        })
    }

    /// The array, or the first misuse. To go on building afterwards, finish a clone.
    #[track_caller]
    pub fn finish(self) -> Result<Array> {
        let call = Call::here("ArrayBuilder");
        self.into_host().and_then(|host| Array::from_host(call, &host)).map_err(|error| error.during(call))
    }

    pub(super) fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    pub(super) fn into_host(mut self) -> Result<Host> {
        match self.failure {
            Some(failure) => Err(failure),
            None if self.open.is_empty() => slots::finish(&mut self.slots, 0),
            None => fail!(Value, "a list, record or tuple was begun and not ended"),
        }
    }

    #[inline]
    fn step(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> &mut Self {
        if self.failure.is_none()
            && let Err(failure) = work(self)
        {
            self.failure = Some(failure);
        }
        self
    }

    /// Inlined so that the kind and dtype are constants. Most numbers follow another in a list, and take the short way.
    #[inline(always)]
    pub(super) fn number(&mut self, number: Number, dtype: DType) -> &mut Self {
        if let Some(target) = self.target.filter(|_| !self.is_in_field())
            && let slot = &mut self.slots[target]
            && let [Member::Numbers(numbers)] = &mut slot.members[..]
            && numbers.push_alike(number, dtype)
        {
            slot.len += 1;
            return self;
        }
        self.any_number(number, dtype)
    }

    fn any_number(&mut self, number: Number, dtype: DType) -> &mut Self {
        let fits = |member: &Member| matches!(member, Member::Numbers(_));
        self.step(|builder| match builder.member(fits, || Member::Numbers(Numbers::new(dtype)))? {
            Member::Numbers(numbers) => numbers.push(number, dtype),
            _ => Ok(()),
        })
    }

    fn text(&mut self, utf8: bool, value: &[u8]) -> &mut Self {
        self.step(|builder| {
            let fits = |member: &Member| matches!(member, Member::Text { utf8: held, .. } if *held == utf8);
            let make = || Member::Text { utf8, strings: Strings::default() };
            if let Member::Text { strings, .. } = builder.member(fits, make)? {
                strings.push(value);
            }
            Ok(())
        })
    }

    fn record(&mut self, name: Option<&str>) -> &mut Self {
        let fits = |member: &Member| matches!(member, Member::Records(records) if records.name.as_deref() == name);
        let make = |_| Member::Records(Records { name: name.map(str::to_owned), ..Records::default() });
        self.step(|builder| builder.begin(0, fits, make).map(drop))
    }

    #[inline]
    fn is_in_field(&self) -> bool {
        self.open.last().is_some_and(|open| open.next_field > 0)
    }

    /// The slot of the next value. A field takes only one.
    #[inline]
    fn claim(&mut self) -> Result<usize> {
        let target = if self.is_in_field() { self.target.take() } else { self.target };
        target.ok_or_else(|| error!(Value, "a value in a record needs a `field` first, and one in a tuple an `index`"))
    }

    #[inline]
    fn member(&mut self, fits: impl Fn(&Member) -> bool, make: impl FnOnce() -> Member) -> Result<&mut Member> {
        let number = self.claim()?;
        let slot = &mut self.slots[number];
        let tag = slot.enter(fits, make)?;
        Ok(&mut slot.members[tag])
    }

    /// `make` is given the first of the `contents` slots that a new member gets.
    #[inline]
    fn begin(
        &mut self,
        contents: usize,
        fits: impl Fn(&Member) -> bool,
        make: impl FnOnce(usize) -> Member,
    ) -> Result<&Member> {
        if self.open.len() > MAX_TYPE_DEPTH {
            fail!(Limit, "values are nested more than {MAX_TYPE_DEPTH} deep");
        }
        let (slot, unused) = (self.claim()?, self.slots.len());
        let known = self.slots[slot].members.len();
        let tag = self.slots[slot].enter(fits, || make(unused))?;
        if tag == known {
            self.slots.resize(unused + contents, Slot::default());
        }
        self.open.push(Open { slot, tag, next_field: 0, resume: self.target.take() });
        Ok(&self.slots[slot].members[tag])
    }

    fn innermost(&mut self) -> Option<(&mut Open, &mut Member)> {
        let open = self.open.last_mut()?;
        let member = &mut self.slots[open.slot].members[open.tag];
        Some((open, member))
    }

    /// Makes a field's slot the target, unless it has a value for this record already.
    fn aim(&mut self, slot: usize, earlier: usize) -> Option<()> {
        let open = self.open.last_mut()?;
        open.next_field = open.next_field.max(1);
        self.slots[slot].pad(earlier);
        self.target = Some(slot);
        (self.slots[slot].len == earlier).then_some(())
    }

    fn end(&mut self) -> Option<&mut Member> {
        let open = self.open.pop()?;
        self.target = open.resume;
        Some(&mut self.slots[open.slot].members[open.tag])
    }
}
