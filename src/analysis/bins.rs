use std::sync::Arc;

use gawky_kernels::RegularBins;

use crate::error::{Result, fail};
use crate::ops::count_while;
use crate::plan::Node;
use crate::types::Storage;

pub(super) const MOST_BINS: usize = 1 << 24;

/// The bins of one axis of a histogram. Before them comes underflow, and after them overflow, which also has NaN.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Bins {
    edges: Edges,
    pub(super) label: String,
}

#[derive(Clone, Debug, PartialEq)]
enum Edges {
    Regular { count: usize, low: f64, high: f64 },
    Variable(Arc<[f64]>),
}

impl Bins {
    /// `count` equal bins over `[low, high)`. A value's bin is `floor((x - low) * (count / (high - low)))`,
    /// as float64 computes it, on every device and for every dtype.
    pub fn regular(count: usize, low: f64, high: f64) -> Bins {
        Bins { edges: Edges::Regular { count, low, high }, label: String::new() }
    }

    /// Bins between increasing edges. Each includes its lower edge.
    pub fn variable(edges: impl IntoIterator<Item = f64>) -> Bins {
        Bins { edges: Edges::Variable(edges.into_iter().collect()), label: String::new() }
    }

    /// What plots write beside the axis.
    pub fn label(self, label: &str) -> Bins {
        Bins { label: label.into(), ..self }
    }

    /// The edges, one more than there are bins. Bins that no histogram can have are an error.
    ///
    /// ```
    /// assert_eq!(gawky::Bins::regular(2, 0.0, 50.0).edges()?, [0.0, 25.0, 50.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn edges(&self) -> Result<Vec<f64>> {
        self.slots()?;
        Ok(match self.edges {
            Edges::Regular { count, low, high } => {
                (0..=count).map(|i| low + (high - low) * i as f64 / count as f64).collect()
            }
            Edges::Variable(ref edges) => edges.to_vec(),
        })
    }

    /// The number of bins, with underflow and overflow.
    pub(super) fn slots(&self) -> Result<usize> {
        let (count, is_valid) = match &self.edges {
            Edges::Regular { count, low, high } => (*count, (*count as f64 / (high - low)).is_normal() && low < high),
            Edges::Variable(edges) => (
                edges.len().saturating_sub(1),
                edges.iter().all(|edge| edge.is_finite()) && edges.is_sorted_by(|a, b| a < b),
            ),
        };
        if count > MOST_BINS {
            fail!(Limit, "{count} bins are more than the limit of {MOST_BINS}");
        }
        if count == 0 || !is_valid {
            fail!(Value, "there must be at least one bin, and the edges must be finite and increase");
        }
        Ok(count + 2)
    }

    pub(super) fn has_edges_of(&self, other: &Bins) -> bool {
        self.edges == other.edges
    }

    /// The int32 slot of each real number, for bins that [`Bins::slots`] has accepted.
    pub(super) fn slot_of(&self, numbers: &Node) -> Result<Node> {
        let is_float32 = numbers.storage().size() < 4 || numbers.storage() == Storage::F32;
        let numbers = numbers.cast(if is_float32 { Storage::F32 } else { Storage::F64 });
        match self.edges {
            Edges::Regular { count, low, high } => {
                Ok(numbers.bin(RegularBins { count: count as u32, low, scale: count as f64 / (high - low) }))
            }
            Edges::Variable(ref edges) => {
                // A float32 is at or above an edge exactly when it is at or above the edge rounded up.
                let rounded_up =
                    |&edge: &f64| if f64::from(edge as f32) < edge { (edge as f32).next_up() } else { edge as f32 };
                let table = if is_float32 {
                    Node::from_host(edges.iter().map(rounded_up).collect::<Vec<_>>())
                } else {
                    Node::from_host(edges.to_vec())
                };
                let count = Node::scalar(numbers.domain(), edges.len() as i32);
                count_while(&count, edges.len(), |place| Ok(numbers.lt(&table.take(place)).not()))
            }
        }
    }
}
