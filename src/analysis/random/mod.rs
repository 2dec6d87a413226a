//! Random numbers that depend only on a seed and on what they belong to.

mod philox;
mod poisson;

use std::f64::consts::TAU;

use self::philox::{Stream, philox};
use self::poisson::{MAX_MEAN, poisson};
use super::bits::Word;
use super::real::{Real, on_numbers, real_numbers};
use crate::array::{Array, Operand};
use crate::error::{Result, error, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, Leaf, Missing};
use crate::ops::{Axis, Ellipsis, NewAxis};
use crate::plan::{Node, Unary};
use crate::types::{DType, Family, Storage};

/// Random numbers from Philox4x32-10, a generator without state.
///
/// A number is a function of the seed, of the [keys](Random::key), and of its place in the lists below the deepest key.
/// So it is the same on every device and for any number of threads, and with a key such as the event's number, however
/// the events are cut into chunks, ordered or selected. Asking again gives the same numbers: for independent ones, use
/// another seed or a further key. The three distributions are independent of each other.
///
/// ```
/// use gawky::{Array, Random};
///
/// let (event, pt) = (Array::from(vec![701, 702]), Array::from_json("[[45.0, 20.5], [33.0]]")?);
/// let smeared = |event: &Array, pt: &Array| pt * (1.0 + 0.1 * Random::new(7).key(event).normal(pt));
/// assert_eq!(smeared(&event, &pt).slice(1..).to_json()?, smeared(&event.slice(1..), &pt.slice(1..)).to_json()?);
/// # Ok::<(), gawky::Error>(())
/// ```
#[must_use]
#[derive(Clone, Debug)]
pub struct Random {
    seed: u64,
    keys: Vec<Array>,
}

/// Its number is part of each counter, so the distributions do not share their bits.
#[derive(Clone, Copy, PartialEq)]
enum Distribution {
    Uniform = 1,
    Normal,
    Poisson,
}

impl Random {
    /// Until it has an array for a key, an item's row in its array takes the place of one.
    pub fn new(seed: u64) -> Random {
        Random { seed, keys: Vec::new() }
    }

    /// Adds a key: integers or floats, one for each event or each particle, or one plain number. Items with equal keys
    /// and equal places get equal numbers, and an item whose key is missing gets none.
    pub fn key(&self, key: impl Into<Operand>) -> Random {
        Random { seed: self.seed, keys: self.keys.iter().cloned().chain([key.into().array]).collect() }
    }

    /// A number from 0 up to 1 for each number or record of `like`: float32 if that is, and otherwise float64.
    #[track_caller]
    pub fn uniform(&self, like: impl Into<Array>) -> Array {
        self.draw("uniform", Distribution::Uniform, &like.into(), |_, stream, like| {
            Ok(first_uniforms(stream, like)[0].0.clone())
        })
    }

    /// Like [`Random::uniform`], but normal, with mean 0 and standard deviation 1. The last bits may differ between
    /// devices, as those of a logarithm do.
    #[track_caller]
    pub fn normal(&self, like: impl Into<Array>) -> Array {
        self.draw("normal", Distribution::Normal, &like.into(), |_, stream, like| {
            // Box and Muller's transform.
            let [u, v] = first_uniforms(stream, like);
            Ok((((u.constant(1.0) - u).log() * -2.0).sqrt() * (v * TAU).apply(Unary::Cos)).0)
        })
    }

    /// An int64 count for each mean, which is broadcast with the keys.
    ///
    /// ```
    /// let weights = gawky::Random::new(7).key(gawky::Array::from(vec![701, 702, 703])).poisson(1.0);
    /// assert_eq!(weights.array_type()?.to_string(), "3 * int64");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails unless every mean is from 0 to 10^12.
    #[track_caller]
    pub fn poisson(&self, means: impl Into<Operand>) -> Array {
        let means = means.into().array;
        Array::compose("poisson", &[&means], || {
            if means.dtype()?.is_none_or(|dtype| dtype.family() > Family::Float)
                && !means.flatten(Axis::All).is_empty()?
            {
                fail!(Type, "the means must be real numbers, not {}", means.item_type()?);
            }
            Ok(self.draw("poisson", Distribution::Poisson, &means, |cx, stream, means| {
                let mean = Real(means.values().cast(Storage::F64));
                cx.require(&mean.lt(0.0).not().and(&mean.lt(MAX_MEAN.next_up())), &[], |culprit| {
                    error!(Value, "the mean at {} is not from 0 to {MAX_MEAN:e}", culprit.path)
                })?;
                Ok(poisson(stream, &mean))
            }))
        })
    }

    /// The generator itself, without the keys: four uint32 for each counter of four. The seed is its key, low word first.
    ///
    /// ```
    /// let [first, ..] = gawky::Random::new(0).philox([0, 0, 0, 0]);
    /// assert_eq!(first.item::<u32>()?, 0x6627e8d5);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn philox(&self, counter: [impl Into<Operand>; 4]) -> [Array; 4] {
        let counter = counter.map(|word| word.into().array);
        on_numbers("philox", &counter.each_ref(), Missing::Masked, |_, words| {
            if let Some(float) = words.iter().find(|word| word.values().storage().is_float()) {
                fail!(Type, "a counter is made of integers, not {}", float.dtype());
            }
            Ok(philox([0, 1, 2, 3].map(|at| Word(words[at].values().cast(Storage::U32))), self.seed).map(|word| word.0))
        })
    }

    #[track_caller]
    fn draw(
        &self,
        operation: &'static str,
        which: Distribution,
        like: &Array,
        distribution: impl Fn(&Context, &Stream, &Leaf) -> Result<Node>,
    ) -> Array {
        Array::compose(operation, &[like], || {
            let depth = |array: &Array| array.ndim()?.ok_or_else(|| error!(Type, "the lists differ in depth"));
            let keyed = self.keys.iter().map(depth).collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or(0);
            let axes = depth(like)? as i64;
            let items = match like.dtype()? {
                Some(dtype) if dtype.family() <= Family::Float => like.clone(),
                _ if axes == 0 => Operand::from(0).array,
                _ if has_optional_items(&like.shaped()?.layout) => {
                    like.local_index(axes - 1).mask(!like.is_none(axes - 1))
                }
                _ => like.local_index(axes - 1),
            };
            let places: Vec<Array> = (keyed as i64..axes).map(|axis| like.local_index(axis)).collect();
            // Regular lists would line up with a shallower operand on the right, and not row by row.
            let deepened = |array: &Array| {
                let lacking = if array.is_scalar()? { 0..0 } else { depth(array)?..keyed.max(axes as usize) };
                Ok(lacking.fold(array.clone(), |array, _| array.slice(crate::s![Ellipsis, NewAxis])))
            };
            let operands = std::iter::once(&items).chain(&self.keys).chain(&places).map(deepened);
            let operands = operands.collect::<Result<Vec<_>>>()?;

            Ok(Array::record_all(operation, &operands.iter().collect::<Vec<_>>(), |cx, operands| {
                let missing = if which == Distribution::Poisson { Missing::Skipped } else { Missing::Masked };
                Broadcaster { right: false, missing, ..Broadcaster::new(cx) }.one(operands, |level| {
                    let Some(leaves) = real_numbers(&level.inputs)? else { return Ok(None) };
                    // A place within a list fits one word. A key or a row takes two.
                    let (wide, narrow) = leaves[1..].split_at(self.keys.len() + usize::from(keyed == 0 && axes > 0));
                    let wide = wide.iter().flat_map(|key| Word::of(key.values()).halves());
                    let narrow = narrow.iter().map(|place| Word(place.values().cast(Storage::I32).cast(Storage::U32)));
                    let stream =
                        Stream::new(level.domain(), self.seed, which as u32, &wide.chain(narrow).collect::<Vec<_>>());
                    Ok(Some(Layout::leaf(distribution(cx, &stream, &leaves[0])?)))
                })
            }))
        })
    }
}

fn first_uniforms(stream: &Stream, like: &Leaf) -> [Real; 2] {
    let storage = if like.dtype() == DType::Float32 { Storage::F32 } else { Storage::F64 };
    stream.uniforms(&Node::constant(like.values().domain(), 0), storage)
}

/// Whether the items of its innermost lists may be missing.
fn has_optional_items(layout: &Layout) -> bool {
    let content = if layout.is_option() { &layout.raw_contents()[0] } else { layout };
    match content.kind() {
        Kind::List(list) if !content.is_text() => has_optional_items(list.raw_content()),
        _ => layout.is_option(),
    }
}
