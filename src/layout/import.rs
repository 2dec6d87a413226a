//! The boundary at which foreign buffers are checked and trimmed, since every kernel's safety rests on them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::{Encoded, Host, MAX_LIST_LENGTH};
use crate::error::{Call, Result, error, fail};
use crate::plan::{HostBuffer, Prefetch, Source};
use crate::types::{Class, DType, Form, Parameters, Storage};

/// Gives the little-endian bytes of a Form's buffers.
pub(crate) trait Fetch: Prefetch {
    /// The name of a node's buffer, such as `node0-offsets`.
    fn name(&self, node: &Form, role: &str) -> String {
        format!("{}-{role}", node.key.as_deref().unwrap_or("None"))
    }

    /// `storage` says how wide the elements are.
    fn fetch(&self, name: &str, storage: Storage) -> Result<Bytes>;
}

pub(crate) struct Import {
    pub call: Call,
    pub buffers: Arc<dyn Fetch>,
}

/// The items of a node that its parent can reach.
#[derive(Clone, Copy, Default)]
struct Window {
    start: usize,
    len: usize,
}

/// A node's checked buffers, and the window that they open on each content.
struct Opened {
    buffers: Vec<HostBuffer>,
    windows: Vec<Window>,
}

type Lazy<T> = Arc<dyn Fn() -> Result<T> + Send + Sync>;

impl Import {
    /// Fetches and checks each node's buffers only when a plan needs them.
    pub fn lazily(&self, form: &Form, length: usize) -> Result<Encoded<Source>> {
        if i64::try_from(length).is_err() {
            fail!(Limit, "an array cannot have {length} items");
        }
        self.node(form, Source::length(length), Arc::new(move || Ok(Window { start: 0, len: length })))
    }

    /// Some of the items, fetched and checked.
    pub fn window(&self, form: &Form, Range { start, end }: Range<usize>) -> Result<Host> {
        let window = Window { start, len: end - start };
        let lazy = self.node(form, Source::length(window.len), Arc::new(move || Ok(window)))?;
        let buffers = lazy.all().into_iter().map(Source::to_host).collect::<Result<Vec<_>>>()?;
        Ok(lazy.filled(&mut buffers.into_iter()))
    }

    /// Fetches and checks everything. Equal offsets become one buffer, so that their lists share a domain.
    pub fn now(&self, form: &Form, length: usize) -> Result<Encoded<Source>> {
        let lazy = self.lazily(form, length)?;
        Source::load_all(lazy.all())?;
        let (mut distinct, mut sources) = (FxHashMap::default(), Vec::new());
        for node in lazy.nodes() {
            sources.push(node.length.to_host()?.into());
            for source in &node.buffers {
                let buffer = source.to_host()?;
                sources.push(match node.class {
                    Class::ListOffset { index } => {
                        distinct.entry((index, buffer.bytes().clone())).or_insert_with(|| Source::from(buffer)).clone()
                    }
                    _ => buffer.into(),
                });
            }
        }
        Ok(lazy.filled(&mut sources.into_iter()))
    }

    fn node(&self, form: &Form, length: Source, window: Lazy<Window>) -> Result<Encoded<Source>> {
        if let Some(cause) = form.unreadable_here() {
            return Ok(Encoded::unreadable(cause, !form.contents.is_empty(), length));
        }
        check_nesting(form)?;
        let roles: Vec<_> =
            form.class.roles().into_iter().map(|(role, storage)| (self.buffers.name(form, role), storage)).collect();
        let opened = self.opener(form, roles.clone(), window.clone());

        let buffer = |(place, (name, storage)): (usize, (String, Storage))| {
            let (opened, origin): (_, Arc<dyn Prefetch>) = (opened.clone(), self.buffers.clone());
            Source::lazy(storage, Some((origin, name)), move || Ok(opened()?.buffers[place].clone()))
        };
        let content = |(place, content): (usize, &Form)| {
            use Class::{BitMasked, ByteMasked, Record, Unmasked};
            if matches!(form.class, Record { .. } | ByteMasked { .. } | BitMasked { .. } | Unmasked) {
                return self.node(content, length.clone(), window.clone()).map(Arc::new);
            }
            let opened = opened.clone();
            let window: Lazy<Window> = Arc::new(move || Ok(opened()?.windows[place]));
            let measured = window.clone();
            let length = Source::lazy(Storage::I64, None, move || Ok(vec![measured()?.len as i64].into()));
            self.node(content, length, window).map(Arc::new)
        };
        let contents = form.contents.iter().enumerate().map(content).collect::<Result<_>>()?;
        let buffers = roles.into_iter().enumerate().map(buffer).collect();
        let length = if form.class == Class::Empty { self.nothing(length) } else { length };
        Ok(Encoded { class: form.class.clone(), parameters: form.parameters.clone(), length, buffers, contents })
    }

    /// The length of an `EmptyArray`, which has no buffer to be too short.
    fn nothing(&self, length: Source) -> Source {
        let call = self.call;
        Source::lazy(Storage::I64, None, move || match length.to_host()? {
            zero if zero.get(0).as_int() == 0 => Ok(zero),
            length => Err(error!(Format, "an EmptyArray cannot have {} items", length.get(0)).during(call)),
        })
    }

    fn opener(&self, form: &Form, roles: Vec<(String, Storage)>, window: Lazy<Window>) -> Lazy<Arc<Opened>> {
        let (class, members, call, source) = (form.class.clone(), form.contents.len(), self.call, self.buffers.clone());
        let done = OnceLock::new();
        Arc::new(move || {
            if done.get().is_none() {
                let window = window()?;
                let raw = |(name, storage): &(String, Storage)| {
                    Ok(Raw { name: name.clone(), elements: HostBuffer::new(*storage, source.fetch(name, *storage)?) })
                };
                let raws = roles.iter().map(raw).collect::<Result<Vec<_>>>();
                let opened =
                    raws.and_then(|raws| open(&class, &raws, window, members)).map_err(|error| error.during(call))?;
                let _ = done.set(Arc::new(opened));
            }
            Ok(done.get().expect("it was just set").clone())
        })
    }
}

/// Refuses the Forms that no buffers could make valid.
fn check_nesting(form: &Form) -> Result<()> {
    use Class::*;
    let is_option =
        |class: &Class| matches!(class, IndexedOption { .. } | ByteMasked { .. } | BitMasked { .. } | Unmasked);
    let name = form.class.name();
    for content in &form.contents {
        match form.class {
            Union { .. } if is_union(content) => fail!(Format, "a union cannot hold a union"),
            Indexed { .. } | IndexedOption { .. } if form.parameters.is_categorical() && is_option(&content.class) => {
                fail!(Format, "this {name} cannot hold a {}", content.class.name())
            }
            _ => {}
        }
    }
    if matches!(form.class, Union { .. }) && !(2..=128).contains(&form.contents.len()) {
        fail!(Format, "a {name} has 2 to 128 contents, not {}", form.contents.len());
    }
    let bytes = Numpy { dtype: DType::UInt8, inner_shape: vec![] };
    let holds_bytes =
        matches!(form.class, Regular { .. } | ListOffset { .. } | List { .. }) && form.contents[0].class == bytes;
    match form.parameters.text(Parameters::ARRAY) {
        Some(role @ ("string" | "bytestring")) if !holds_bytes => fail!(Format, "a {role:?} must be a list of uint8"),
        Some(role @ ("char" | "byte")) if form.class != bytes => fail!(Format, "a {role:?} must be a uint8"),
        Some("categorical") if !matches!(form.class, Indexed { .. } | IndexedOption { .. }) => {
            fail!(Format, "a {name} cannot be categorical")
        }
        _ => Ok(()),
    }
}

/// Whether its items are those of a union, through any indexes and masks.
fn is_union(form: &Form) -> bool {
    match form.class {
        Class::Union { .. } => true,
        Class::Regular { .. } | Class::ListOffset { .. } | Class::List { .. } | Class::Record { .. } => false,
        _ => form.contents.iter().any(is_union),
    }
}

struct Raw {
    name: String,
    elements: HostBuffer,
}

impl Raw {
    fn cut(&self, Window { start, len }: Window) -> Result<HostBuffer> {
        match start.checked_add(len).filter(|&stop| stop <= self.elements.len()) {
            Some(stop) => Ok(self.elements.slice(start..stop)),
            None => {
                let (name, has, needs) = (&self.name, self.elements.len(), start as u128 + len as u128);
                fail!(Format, "buffer {name:?} has {has} elements of {}, and {needs} are needed", self.elements.dtype())
            }
        }
    }
}

impl Window {
    fn first(len: i64) -> Window {
        Window { start: 0, len: len as usize }
    }

    fn times(self, size: usize) -> Result<Window> {
        let scaled = |n: usize| n.checked_mul(size).filter(|&n| i64::try_from(n).is_ok());
        let window = scaled(self.start).zip(scaled(self.len)).map(|(start, len)| Window { start, len });
        window.ok_or_else(|| error!(Limit, "{} lists of {size} items are more than an array can hold", self.len))
    }
}

/// Runs `$body` with `$elements` iterating over an index buffer as int64, at full speed for each width.
macro_rules! with_integers {
    ($buffer:expr, $elements:ident => $body:expr) => {
        match $buffer.dtype() {
            Storage::I32 => with_integers!(@as i32, $buffer, $elements => $body),
            Storage::U32 => with_integers!(@as u32, $buffer, $elements => $body),
            _ => with_integers!(@as i64, $buffer, $elements => $body),
        }
    };
    (@as $native:ty, $buffer:expr, $elements:ident => $body:expr) => {{
        let $elements = $buffer.as_slice::<$native>().iter().map(|&element| i64::from(element));
        $body
    }};
}

fn open(class: &Class, raws: &[Raw], window: Window, members: usize) -> Result<Opened> {
    let cut = || raws.iter().map(|raw| raw.cut(window)).collect::<Result<Vec<_>>>();
    let (buffers, windows) = match class {
        Class::Numpy { dtype, inner_shape } => {
            let parts = if dtype.is_complex() { 2 } else { 1 };
            let data =
                raws[0].cut(inner_shape.iter().try_fold(window.times(parts)?, |window, &size| window.times(size))?)?;
            let is_loose = *dtype == DType::Bool && data.bytes().iter().fold(0, |all, byte| all | byte) > 1;
            (
                vec![if is_loose {
                    data.bytes().iter().map(|&byte| byte != 0).collect::<Vec<_>>().into()
                } else {
                    data
                }],
                vec![],
            )
        }
        Class::Regular { size } => (vec![], vec![window.times(*size)?]),
        Class::ListOffset { .. } => {
            let (offsets, content) = offsets(&raws[0], window)?;
            (vec![offsets], vec![content])
        }
        Class::List { .. } => {
            let spans = cut()?;
            let reach = with_integers!(spans[0], starts => with_integers!(spans[1], stops => reach(&raws[0], window, starts.zip(stops))))?;
            (spans, vec![Window::first(reach)])
        }
        Class::Indexed { .. } | Class::IndexedOption { .. } => {
            let index = raws[0].cut(window)?;
            if let (Class::Indexed { .. }, Some(at)) =
                (class, with_integers!(index, all => { all }.position(|i| i < 0)))
            {
                fail!(
                    Format,
                    "buffer {:?} has the negative index {} at {}",
                    raws[0].name,
                    index.get(at),
                    window.start + at
                );
            }
            let last = with_integers!(index, all => all.fold(-1, i64::max));
            (vec![index], vec![Window::first(last.saturating_add(1))])
        }
        Class::BitMasked { lsb_order, .. } => (vec![bits(&raws[0], window, *lsb_order)?], vec![]),
        Class::Union { .. } => {
            let buffers = cut()?;
            let mut reach = vec![0; members];
            let tags = buffers[0].as_slice::<i8>();
            with_integers!(buffers[1], index => for (at, (&tag, index)) in (window.start..).zip(tags.iter().zip(index)) {
                match reach.get_mut(tag as usize) {
                    None => fail!(Format, "buffer {:?} has the tag {tag} at {at}, with {members} contents", raws[0].name),
                    Some(_) if index < 0 => fail!(Format, "buffer {:?} has the negative index {index} at {at}", raws[1].name),
                    Some(reach) => *reach = index.saturating_add(1).max(*reach),
                }
            });
            (buffers, reach.into_iter().map(Window::first).collect())
        }
        Class::Empty | Class::ByteMasked { .. } | Class::Unmasked | Class::Record { .. } => (cut()?, vec![]),
    };
    Ok(Opened { buffers, windows })
}

/// The end of the last item in any list. An empty list may start anywhere.
fn reach(raw: &Raw, window: Window, spans: impl Iterator<Item = (i64, i64)> + Clone) -> Result<i64> {
    let is_valid = |(start, stop): (i64, i64)| {
        (start == stop) | (0 <= start) & (start < stop) & (stop.wrapping_sub(start) <= MAX_LIST_LENGTH)
    };
    let (valid, reach) = spans.clone().fold((true, 0), |(valid, reach), span| {
        (valid & is_valid(span), if span.0 == span.1 { reach } else { span.1.max(reach) })
    });
    match (window.start..).zip(spans).take_while(|_| !valid).find(|(_, span)| !is_valid(*span)) {
        None => Ok(reach),
        Some((at, (start, stop))) if 0 <= start && start < stop => {
            fail!(
                Limit,
                "in buffer {:?}, list {at} has {} items, and the limit is {MAX_LIST_LENGTH}",
                raw.name,
                stop - start
            )
        }
        Some((at, (start, stop))) => {
            fail!(Format, "in buffer {:?}, list {at} starts at {start} and stops at {stop}", raw.name)
        }
    }
}

/// Offsets from 0, and the content that they cover.
fn offsets(raw: &Raw, window: Window) -> Result<(HostBuffer, Window)> {
    let storage = raw.elements.dtype();
    if window.len == 0 {
        return Ok((HostBuffer::new(storage, vec![0; storage.size()].into()), Window::default()));
    }
    let offsets = raw.cut(Window { len: window.len + 1, ..window })?;
    let (starts, stops) = (offsets.slice(0..window.len), offsets.slice(1..window.len + 1));
    // Bitwise, so that it is vectorised. Only an empty list can be suspect and valid.
    let suspect = |bits, (start, stop): (i64, i64)| {
        bits | (start | stop) & i64::MIN | stop.wrapping_sub(start) & !MAX_LIST_LENGTH
    };
    if with_integers!(starts, starts => with_integers!(stops, stops => starts.zip(stops).fold(0, suspect))) != 0 {
        with_integers!(starts, starts => with_integers!(stops, stops => reach(raw, window, starts.zip(stops))))?;
    }
    let [first, last] = [0, window.len].map(|at| offsets.get(at).as_int() as i64);
    let content =
        if first == last { Window::default() } else { Window { start: first as usize, len: (last - first) as usize } };
    let rebased = match storage {
        _ if first == 0 => offsets,
        Storage::I32 => offsets.as_slice::<i32>().iter().map(|offset| offset - first as i32).collect::<Vec<_>>().into(),
        Storage::U32 => offsets.as_slice::<u32>().iter().map(|offset| offset - first as u32).collect::<Vec<_>>().into(),
        _ => offsets.as_slice::<i64>().iter().map(|offset| offset - first).collect::<Vec<_>>().into(),
    };
    Ok((rebased, content))
}

/// A bitmap that starts at the window's first bit.
fn bits(raw: &Raw, window: Window, lsb_order: bool) -> Result<HostBuffer> {
    let skipped = window.start % 8;
    let bytes = raw.cut(Window { start: window.start / 8, len: (skipped + window.len).div_ceil(8) })?;
    if skipped == 0 {
        return Ok(bytes);
    }
    let bytes = bytes.as_slice::<u8>();
    let shifted = |at: usize| {
        let pair = [bytes[at], bytes.get(at + 1).copied().unwrap_or(0)];
        (if lsb_order { u16::from_le_bytes(pair) >> skipped } else { u16::from_be_bytes(pair) >> (8 - skipped) }) as u8
    };
    Ok((0..window.len.div_ceil(8)).map(shifted).collect::<Vec<u8>>().into())
}
