//! The pieces of work that kernels are assembled from.

use std::fmt;

use gawky_kernels::{Domain, DomainId, InputId, Op, Stage, ValueId};

use crate::limits::Limits;

/// Something whose offsets are the running sum of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Counted {
    /// Its offsets run over the space of its parent. Those of a filter are the ranks of its positions.
    Domain(DomainId),
    Output(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Job {
    /// Computes a value into scratch.
    Store(ValueId),
    /// Stores a `Take`, a page of its input at a time.
    Page(ValueId),
    /// Stores the `Scan` of lists that are not long.
    Running(ValueId),
    /// Stores the `Scan` of long lists.
    Scan(ValueId),
    /// Folds long lists, all but the carries between workgroups, which the reader adds.
    Fold(ValueId),
    /// Sorts short lists, by counting ranks.
    Rank(ValueId),
    /// Sorts the lists that fit a tile. The kernel may be followed by a radix sort of the others.
    Sort(ValueId),
    /// Stores counts, and their sum in each chunk. The kernel is followed by a running sum.
    Count(Counted),
    /// Writes any output but offsets.
    Output(usize),
    /// Writes an output of offsets whose counts are of the survivors of a ranked filter.
    RankedOffsets(usize, DomainId),
}

/// The domain whose positions number this one's: a filter is not compacted, and keeps those of its parent.
pub(crate) fn space(stage: &Stage, domain: DomainId) -> DomainId {
    stage.lineage(domain).find(|&domain| !is_filter(stage, domain)).unwrap_or(DomainId::ROWS)
}

pub(crate) fn is_filter(stage: &Stage, domain: DomainId) -> bool {
    matches!(stage[domain], Domain::Filter { .. })
}

pub(crate) fn parent(stage: &Stage, domain: DomainId) -> DomainId {
    stage[domain].parent().unwrap_or(DomainId::ROWS)
}

/// The domain of the lists that a reduction, scan or sort runs over.
pub(crate) fn listed(stage: &Stage, value: ValueId) -> DomainId {
    stage[value].op.operands().next().map_or(stage[value].domain, |operand| stage[operand].domain)
}

pub(crate) fn output_domain(stage: &Stage, output: usize) -> DomainId {
    stage.outputs[output].operands().next().map_or(DomainId::ROWS, |value| stage[value].domain)
}

impl Counted {
    /// The filter, if it is one and its positions are counted a word of bits at a time.
    pub fn as_bits(self, stage: &Stage, limits: &Limits) -> Option<DomainId> {
        let Counted::Domain(domain) = self else { return None };
        (limits.subgroups && is_filter(stage, domain)).then_some(domain)
    }

    /// The domain that has a count at each position.
    pub fn over(self, stage: &Stage) -> DomainId {
        match self {
            Counted::Domain(domain) => space(stage, parent(stage, domain)),
            Counted::Output(output) => output_domain(stage, output),
        }
    }
}

impl Job {
    /// The domain at whose every position it works.
    pub fn domain(self, stage: &Stage) -> DomainId {
        match self {
            Job::Store(value) | Job::Page(value) | Job::Scan(value) | Job::Rank(value) | Job::Sort(value) => {
                stage[value].domain
            }
            Job::Running(value) => parent(stage, stage[value].domain),
            Job::Fold(value) => listed(stage, value),
            Job::Count(counted) => counted.over(stage),
            Job::Output(output) | Job::RankedOffsets(output, _) => output_domain(stage, output),
        }
    }

    /// The values of that domain that it starts from.
    pub fn operands(self, stage: &Stage) -> Vec<ValueId> {
        match self {
            Job::Store(value) => vec![value],
            Job::Page(value) | Job::Rank(value) | Job::Sort(value) => stage[value].op.operands().collect(),
            Job::Count(Counted::Output(output)) | Job::Output(output) => stage.outputs[output].operands().collect(),
            Job::Running(_) | Job::Scan(_) | Job::Fold(_) | Job::Count(Counted::Domain(_)) | Job::RankedOffsets(..) => {
                Vec::new()
            }
        }
    }

    pub fn output(self) -> Option<usize> {
        match self {
            Job::Count(Counted::Output(output)) | Job::Output(output) | Job::RankedOffsets(output, _) => Some(output),
            _ => None,
        }
    }

    /// Sorts every job after those that it can need.
    pub fn order(self, stage: &Stage) -> (u32, u32, usize) {
        match self {
            Job::Fold(value) => (value.0, 0, 0),
            Job::Store(value)
            | Job::Page(value)
            | Job::Running(value)
            | Job::Scan(value)
            | Job::Rank(value)
            | Job::Sort(value) => (value.0, 1, 0),
            Job::Count(Counted::Domain(domain)) => {
                let defined = stage.lineage(domain).filter_map(|domain| stage[domain].operand()).max();
                (defined.map_or(0, |value| value.0), 2, domain.index())
            }
            Job::Count(Counted::Output(output)) | Job::Output(output) | Job::RankedOffsets(output, _) => {
                (u32::MAX, 0, output)
            }
        }
    }

    pub fn paged_input(self, stage: &Stage) -> Option<InputId> {
        let Job::Page(value) = self else { return None };
        if let Op::Take { from, .. } = stage[value].op { Some(from) } else { None }
    }
}

impl fmt::Display for Counted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Counted::Domain(domain) => write!(f, "{domain}"),
            Counted::Output(output) => write!(f, "output {output}"),
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Job::Store(value) | Job::Page(value) | Job::Running(value) | Job::Scan(value) | Job::Fold(value) => {
                write!(f, "{value}")
            }
            Job::Rank(value) | Job::Sort(value) => write!(f, "order {value}"),
            Job::Count(counted) => write!(f, "counts of {counted}"),
            Job::Output(output) | Job::RankedOffsets(output, _) => write!(f, "output {output}"),
        }
    }
}
