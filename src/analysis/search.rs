//! Searching sorted tables that are known on the host: the edges of bins, and the keys of categories.

use std::sync::{Mutex, PoisonError};

use gawky_kernels::RegularBins;

use crate::array::{Array, Operand};
use crate::error::Result;
use crate::layout::{Kind, Layout};
use crate::plan::{HostBuffer, Node, Scalar};
use crate::types::{DType, Storage};

/// Up to so many entries, comparing with each is quicker than gathering from a table.
const MAX_COMPARISONS: usize = 10;

/// A grid may be this fine however few its edges are, since its table still fits the first-level cache.
const FREE_CELLS: usize = 4096;

/// Edges that do not decrease. None is NaN, and the ends may be infinite.
pub(super) struct Edges {
    values: Vec<f64>,
    /// For float32 and for float64. They are kept so that all who share the edges share their tables.
    searches: Mutex<[Option<Search>; 2]>,
}

#[derive(Clone)]
enum Search {
    /// The primitive's arithmetic, which has been found to change slots exactly at the edges.
    Regular(RegularBins),
    Compare(Vec<Scalar>),
    /// A number's cell in an even grid gives the edges of the cells below, and leaves `most` to be bisected.
    Table {
        grid: Option<(RegularBins, Node)>,
        edges: Node,
        most: usize,
    },
}

impl Edges {
    pub fn new(values: Vec<f64>) -> Edges {
        Edges { values, searches: Mutex::default() }
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// For each real number, the int32 count of the edges that are not above it: all of them, for NaN. The
    /// comparisons are exact for every dtype, and need float64 only where float32 cannot hold the numbers.
    pub fn slot_of(&self, numbers: &Node) -> Node {
        let x = &comparable(numbers, &self.values);
        if x.storage().is_integer() {
            let greatest = x.storage().range().1;
            let edges = self.values.iter().take_while(|edge| edge.ceil() as i128 <= greatest);
            return count_not_above(
                &HostBuffer::from_scalars(x.storage(), edges.map(|&edge| ceiling(edge, x.storage()))),
                x,
            );
        }
        let mut searches = self.searches.lock().unwrap_or_else(PoisonError::into_inner);
        let search = searches[usize::from(x.storage() == Storage::F64)].get_or_insert_with(|| self.search(x.storage()));
        let all = Node::scalar(x.domain(), self.values.len() as i32);
        match search {
            Search::Regular(bins) => x.bin(*bins),
            Search::Compare(edges) => {
                // Counting in the numbers' own width lets the CPU keep all of it in one loop.
                let counter = if x.storage() == Storage::F64 { Storage::F64 } else { Storage::I32 };
                let is_above = |&edge: &Scalar| x.lt(&Node::scalar(x.domain(), edge)).cast(counter);
                let above = edges.iter().map(is_above).reduce(|sum, one| sum.add(&one));
                above.map_or(all.clone(), |above| all.sub(&above.cast(Storage::I32)))
            }
            Search::Table { grid, edges, most } => {
                let below = grid.as_ref().map_or(all.like(0), |(cells, below)| below.take(&x.bin(*cells)));
                bisect(edges, &below, None, *most, x).minimum(&all)
            }
        }
    }

    fn search(&self, storage: Storage) -> Search {
        let edges: Vec<Scalar> = self.values.iter().map(|&edge| ceiling(edge, storage)).collect();
        let before = |edge: Scalar| match storage {
            Storage::F32 => (edge.as_float() as f32).next_down().into(),
            _ => edge.as_float().next_down(),
        };
        let starts_each_slot = |bins: &RegularBins| {
            (0..)
                .zip(&edges)
                .all(|(slot, &edge)| bins.slot(before(edge)) == slot && bins.slot(edge.as_float()) == slot + 1)
        };
        if let Some(bins) = self.grid(edges.len().saturating_sub(1)).filter(starts_each_slot) {
            return Search::Regular(bins);
        }
        if edges.len() <= MAX_COMPARISONS {
            return Search::Compare(edges);
        }

        let (mut cells, mut grid, mut most) = (2 * edges.len(), None, edges.len());
        while let Some(bins) = self.grid(cells).filter(|_| most > 1 && cells <= FREE_CELLS.max(2 * edges.len())) {
            let cell_of = |edge: &Scalar| bins.slot(edge.as_float());
            let crowd = edges.chunk_by(|a, b| cell_of(a) == cell_of(b)).map(<[_]>::len).max().unwrap_or(0);
            if steps(crowd) < steps(most) {
                (grid, most) = (Some(bins), crowd);
            }
            cells *= 2;
        }
        let with_counts = |bins: RegularBins| {
            let mut rest = edges.iter().map(|edge| bins.slot(edge.as_float())).peekable();
            let below = (0..bins.count as i32 + 2).scan(0, |count, cell| {
                *count += std::iter::from_fn(|| rest.next_if(|&own| own < cell)).count() as i32;
                Some(*count)
            });
            (bins, Node::from_host(below.collect::<Vec<i32>>()))
        };
        let padding = std::iter::repeat_n(Scalar::highest(storage), 1 << steps(most));
        let padded = HostBuffer::from_scalars(storage, edges.iter().copied().chain(padding));
        Search::Table { grid: grid.map(with_counts), edges: Node::from_host(padded), most }
    }

    /// Equal bins from the first finite edge to the last.
    fn grid(&self, count: usize) -> Option<RegularBins> {
        let mut finite = self.values.iter().copied().filter(|edge| edge.is_finite());
        let (low, high) = (finite.next()?, finite.next_back()?);
        let scale = count as f64 / (high - low);
        (scale.is_normal() && count < 1 << 30).then_some(RegularBins { count: count as u32, low, scale })
    }
}

/// The numbers in the narrowest type that leaves each on its own side of every edge.
pub(super) fn comparable(numbers: &Node, edges: &[f64]) -> Node {
    let storage = numbers.storage();
    if storage.is_float() {
        return numbers.cast(storage.carrier());
    }
    // Rounding keeps the order, and moves no integer that is among the edges.
    let are_within = |digits: u32| edges.iter().all(|edge| edge.is_infinite() || edge.abs() < (1u64 << digits) as f64);
    let narrow = numbers.as_int32().unwrap_or_else(|| numbers.clone());
    match storage.size() {
        size if size < 4 || are_within(f32::MANTISSA_DIGITS) => narrow.cast(Storage::F32),
        size if size < 8 || are_within(f64::MANTISSA_DIGITS) => narrow.cast(Storage::F64),
        _ => numbers.clone(),
    }
}

/// The least value of a type that is not below an edge: a value is at or above the one exactly when it is the other.
pub(super) fn ceiling(edge: f64, storage: Storage) -> Scalar {
    match storage {
        Storage::F32 if f64::from(edge as f32) < edge => (edge as f32).next_up().into(),
        Storage::F32 | Storage::F64 => Scalar::float(storage, edge),
        _ => Scalar::float(storage, edge.ceil()),
    }
}

fn steps(entries: usize) -> u32 {
    usize::BITS - entries.leading_zeros()
}

/// From `start`, the int32 place of the first entry of a sorted table that is above `x`. It is at most `most` further
/// on, and not past `stop`. Without a `stop` the table must go on for twice `most`.
pub(super) fn bisect(table: &Node, start: &Node, stop: Option<&Node>, most: usize, x: &Node) -> Node {
    (0..steps(most)).rev().fold(start.clone(), |found, bit| {
        let last = found.add(&found.like((1 << bit) - 1));
        let is_above = x.lt(&table.take(&last));
        let stays = stop.map_or(is_above.clone(), |stop| is_above.or(&stop.le(&last)));
        stays.select(&found, &last.add(&last.like(1)))
    })
}

/// The int32 number of a sorted table's entries that are not above `x`, which has their type.
pub(super) fn count_not_above(table: &HostBuffer, x: &Node) -> Node {
    let all = Node::scalar(x.domain(), table.len() as i32);
    bisect(&Node::from_host(table.clone()), &all.like(0), Some(&all), table.len(), x)
}

/// The int32 place of each integer among distinct keys, or their number if it is none of them.
pub(super) fn place_among(keys: &[i64], integers: &Node) -> Node {
    let x = integers.cast(Storage::I64);
    let absent = Node::scalar(x.domain(), keys.len() as i32);
    let place = if keys.len() <= MAX_COMPARISONS {
        let is = |key: i64| x.equal(&Node::scalar(x.domain(), key));
        (0..).zip(keys).fold(absent.clone(), |found, (place, &key)| is(key).select(&absent.like(place), &found))
    } else {
        let mut sorted: Vec<(i64, i32)> = keys.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        let (keys, places): (Vec<i64>, Vec<i32>) = sorted.into_iter().unzip();
        let keys = HostBuffer::from(keys);
        let nearest = count_not_above(&keys, &x).sub(&absent.like(1)).max_int(0);
        x.equal(&Node::from_host(keys).take(&nearest)).select(&Node::from_host(places).take(&nearest), &absent)
    };
    fits_int64(integers).select(&place, &absent)
}

/// False for the greatest uint64, which a cast to int64 wraps to negative numbers.
pub(super) fn fits_int64(integers: &Node) -> Node {
    match integers.storage() {
        Storage::U64 => integers.le(&integers.like(i64::MAX)),
        _ => Node::constant(integers.domain(), true),
    }
}

/// The int32 place of each string among distinct keys, or their number if it is none of them. One string by itself is
/// read at once, and is given too: its place is then a plain number.
pub(super) fn place_among_strings(keys: &[impl AsRef<str>], strings: &Array) -> Result<(Array, Option<String>)> {
    let place = |place: usize| Operand::from(place).typed(DType::Int32);
    if strings.is_scalar()? && strings.shaped()?.layout.is_text() {
        let only = strings.as_one_item().to_rows::<String>()?.swap_remove(0);
        return Ok((place(keys.iter().position(|key| key.as_ref() == only).unwrap_or(keys.len())).array, Some(only)));
    }
    let found = strings.str().index_in(keys.iter().map(AsRef::as_ref).collect::<Array>());
    Ok((found.fill_none(place(keys.len()), -1).mask(!strings.is_none(-1)), None))
}

/// Whether it is strings, below any lists and options.
pub(super) fn holds_strings(layout: &Layout) -> bool {
    layout.is_text()
        || matches!(layout.kind(), Kind::List(_) | Kind::Option(_)) && holds_strings(&layout.raw_contents()[0])
}
