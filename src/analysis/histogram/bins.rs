use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::Key;
use crate::analysis::search::{Edges, place_among};
use crate::error::{Result, fail};
use crate::plan::Node;

pub(super) const MAX_BINS: usize = 1 << 24;

/// The bins of one axis of a histogram.
///
/// Bins of numbers come after an underflow bin and before an overflow bin, which also has NaN. A value is in the bin
/// that the last of the [`edges`](Bins::edges) at or below it starts, exactly, for every dtype and on every device.
#[derive(Clone)]
#[must_use]
pub struct Bins {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) label: String,
    search: Arc<OnceLock<Edges>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Regular { count: usize, low: f64, high: f64 },
    Variable(Arc<[f64]>),
    Integer { low: i64, high: i64 },
    Categories { keys: Arc<[Key]>, grows: bool },
}

impl Bins {
    pub(super) fn of(kind: Kind) -> Bins {
        Bins { kind, name: String::new(), label: String::new(), search: Arc::default() }
    }

    /// `count` equal bins over `[low, high)`.
    pub fn regular(count: usize, low: f64, high: f64) -> Bins {
        Bins::of(Kind::Regular { count, low, high })
    }

    /// Bins between increasing edges. Each includes its lower edge.
    pub fn variable(edges: impl IntoIterator<Item = f64>) -> Bins {
        Bins::of(Kind::Variable(edges.into_iter().collect()))
    }

    /// A bin for each integer from `low` up to, but not including, `high`.
    pub fn integer(low: i64, high: i64) -> Bins {
        Bins::of(Kind::Integer { low, high })
    }

    /// A bin for each of some strings or integers, and then one for all others. There is no underflow.
    ///
    /// ```
    /// let flavours = gawky::Array::from_json("[[5, 0], [], [4, 5, 21]]")?;
    /// assert_eq!(flavours.histogram(gawky::Bins::categories([5, 4])).to_json()?, "[2,1,2]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn categories(keys: impl IntoIterator<Item = impl Into<Key>>) -> Bins {
        Bins::of(Kind::Categories { keys: keys.into_iter().map(Into::into).collect(), grows: false })
    }

    /// Categories that start with none, and [grow](Bins::growth).
    pub fn growing() -> Bins {
        Bins::of(Kind::Categories { keys: Arc::default(), grows: true })
    }

    /// Whether categories gain a bin for each new value, in sorted order, in place of one for all others. They also
    /// gain those of a histogram that is added. To find the values, a fill evaluates its coordinates at once. Bins of
    /// numbers never grow.
    pub fn growth(mut self, growth: bool) -> Bins {
        if let Kind::Categories { grows, .. } = &mut self.kind {
            *grows = growth;
        }
        self
    }

    /// What plots write beside the axis.
    pub fn label(self, label: &str) -> Bins {
        Bins { label: label.into(), ..self }
    }

    /// What the axis is asked for by, and what plots write if it has no label.
    pub fn name(self, name: &str) -> Bins {
        Bins { name: name.into(), ..self }
    }

    /// The edges, one more than there are bins. Those of categories count from 0. Bins that no histogram can have are
    /// an error.
    ///
    /// ```
    /// assert_eq!(gawky::Bins::regular(2, 0.0, 50.0).edges()?, [0.0, 25.0, 50.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn edges(&self) -> Result<Vec<f64>> {
        self.slots()?;
        Ok(self.search().values().to_vec())
    }

    /// The categories, if it has them.
    pub fn keys(&self) -> Option<&[Key]> {
        if let Kind::Categories { keys, .. } = &self.kind { Some(keys) } else { None }
    }

    fn search(&self) -> &Edges {
        self.search.get_or_init(|| {
            Edges::new(match self.kind {
                Kind::Regular { count, low, high } => {
                    // Between whole numbers only the division rounds, which gives the floats nearest to decimal edges.
                    let (width, parts) = (high - low, count as f64);
                    let is_finite = ((low.abs() + width) * parts).is_finite();
                    let edge =
                        |i: f64| if is_finite { (low * parts + width * i) / parts } else { low + width / parts * i };
                    let inner = (1..count).map(|i| edge(i as f64).clamp(low, high));
                    [low].into_iter().chain(inner).chain([high]).collect()
                }
                Kind::Variable(ref edges) => edges.to_vec(),
                Kind::Integer { low, high } => (low..=high).map(|edge| edge as f64).collect(),
                Kind::Categories { ref keys, .. } => (0..=keys.len()).map(|edge| edge as f64).collect(),
            })
        })
    }

    /// The number of bins, without underflow and overflow.
    pub(in crate::analysis) fn count(&self) -> usize {
        match &self.kind {
            Kind::Regular { count, .. } => *count,
            Kind::Variable(edges) => edges.len().saturating_sub(1),
            Kind::Integer { low, high } => usize::try_from(high.saturating_sub(*low)).unwrap_or(0),
            Kind::Categories { keys, .. } => keys.len(),
        }
    }

    /// Whether it has an underflow bin, and an overflow bin.
    pub(in crate::analysis) fn flows(&self) -> [bool; 2] {
        if let Kind::Categories { grows, .. } = self.kind { [false, !grows] } else { [true; 2] }
    }

    /// The number of bins, with underflow and overflow.
    pub(super) fn slots(&self) -> Result<usize> {
        const EXACT: Range<i64> = -(1 << f64::MANTISSA_DIGITS)..1 << f64::MANTISSA_DIGITS;
        let count = self.count();
        if count > MAX_BINS {
            fail!(Limit, "{count} bins are more than the limit of {MAX_BINS}");
        }
        let is_valid = match &self.kind {
            Kind::Regular { low, high, .. } => (count as f64 / (high - low)).is_normal() && low < high,
            Kind::Variable(edges) => {
                count > 0 && edges.iter().all(|edge| edge.is_finite()) && edges.is_sorted_by(|a, b| a < b)
            }
            Kind::Integer { low, high } if ![low, high].iter().all(|end| EXACT.contains(end)) => {
                fail!(Value, "the edges of integer bins must be within 2^53 of 0")
            }
            Kind::Integer { .. } => count > 0,
            Kind::Categories { keys, .. } => {
                let mut seen = FxHashSet::default();
                if let Some(key) = keys.iter().find(|key| !seen.insert(*key) || key.is_text() != keys[0].is_text()) {
                    fail!(Value, "categories must be distinct, and all strings or all integers, unlike {key:?}");
                }
                true
            }
        };
        if !is_valid {
            fail!(Value, "there must be at least one bin, and the edges must be finite and increase");
        }
        Ok(count + self.flows().iter().filter(|&&flow| flow).count())
    }

    /// Other bins with the same name and label.
    pub(super) fn with_kind(&self, kind: Kind) -> Bins {
        Bins { name: self.name.clone(), label: self.label.clone(), ..Bins::of(kind) }
    }

    pub(in crate::analysis) fn title(&self) -> &str {
        if self.label.is_empty() { &self.name } else { &self.label }
    }

    /// The int32 slot of each real number, for bins that [`Bins::slots`] has accepted. Strings have been replaced by
    /// their slots already.
    pub(super) fn slot_of(&self, numbers: &Node) -> Node {
        match self.keys() {
            None => self.search().slot_of(numbers),
            Some([Key::Text(_), ..]) => numbers.cast(crate::types::Storage::I32),
            Some(keys) => place_among(&keys.iter().filter_map(Key::integer).collect::<Vec<_>>(), numbers),
        }
    }
}

impl PartialEq for Bins {
    fn eq(&self, other: &Bins) -> bool {
        (&self.kind, &self.name, &self.label) == (&other.kind, &other.name, &other.label)
    }
}

impl fmt::Debug for Bins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bins").field("kind", &self.kind).field("name", &self.name).field("label", &self.label).finish()
    }
}
