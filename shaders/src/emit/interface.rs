//! What a kernel asks of the host: its bindings, and its arguments.

use std::sync::OnceLock;

use gawky_kernels::{BinsId, DType, Domain, DomainId, InputId, ParamId, Stage, ValueId};

use super::RadixPhase;
use crate::Program;
use crate::lower::Counted;

/// One kernel, and how to launch it.
#[derive(Clone)]
pub(crate) struct Step {
    pub summary: String,
    pub wgsl: String,
    pub grid: Grid,
    pub bindings: Vec<Bound>,
    /// The first are immediates, and any that do not fit are at the start of scratch.
    pub arguments: Vec<Argument>,
    pub program: OnceLock<Program>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grid {
    /// One launch, with a thread for about `run` positions.
    Map {
        host: DomainId,
        run: u64,
    },
    /// The same, with the lanes of each subgroup in step.
    Subgroups {
        host: DomainId,
        run: u64,
        /// Whether it walks medium lists, of which a subgroup may take fewer than one for each lane.
        walks_medium: bool,
    },
    /// Either of those, for a kernel over short lists that sorts tiles of positions by their work.
    Regrouped(DomainId),
    /// A launch for each page of an input.
    Pages {
        host: DomainId,
        input: InputId,
    },
    Fold(DomainId),
    /// A launch that finds the carries between workgroups, then one that uses them.
    Scan(DomainId),
    /// A workgroup for each tile of lists that it sorts.
    Sort(DomainId),
    /// One launch of a radix sort, unless no list can be longer than a tile.
    Radix {
        host: DomainId,
        phase: RadixPhase,
        pass: u64,
    },
    Offsets(Counted),
}

impl Grid {
    pub fn name(self) -> &'static str {
        match self {
            Grid::Map { .. } | Grid::Subgroups { .. } | Grid::Regrouped(_) => "map",
            Grid::Pages { .. } => "gather",
            Grid::Fold(_) => "reduce",
            Grid::Scan(_) => "scan",
            Grid::Sort(_) => "sort",
            Grid::Radix { phase: RadixPhase::Count, .. } => "radix count",
            Grid::Radix { phase: RadixPhase::Sum, .. } => "radix sum",
            Grid::Radix { phase: RadixPhase::Move, .. } => "radix move",
            Grid::Offsets(_) => "offsets",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    /// Holds every [`Array`] of a block but its records.
    Scratch,
    Records,
    /// Holds every [`Tally`] of a block.
    State,
    Source(Source),
    Page,
    Output(usize),
}

/// Data that kernels only read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The block's part of an input on a domain.
    Elements(InputId, DomainId),
    /// The block's part of the offsets of a `Stored` domain.
    Offsets(DomainId),
    Whole(InputId),
    Edges(BinsId),
}

impl Source {
    pub fn input(self, stage: &Stage) -> Option<InputId> {
        match self {
            Source::Elements(input, _) | Source::Whole(input) => Some(input),
            Source::Offsets(domain) => match stage[domain] {
                Domain::Stored { offsets, .. } => Some(offsets),
                _ => None,
            },
            Source::Edges(_) => None,
        }
    }

    pub fn dtype(self, stage: &Stage) -> DType {
        self.input(stage).map_or(DType::I32, |input| stage.inputs[input.index()])
    }
}

/// A temporary. An element takes one word, or two for a 64-bit dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Array {
    Value(ValueId),
    /// Several values side by side, of which this is the first. Its address counts records, in their own binding.
    Record(ValueId),
    /// A zero, then the counts, which the running sum turns into offsets in place.
    Offsets(Counted),
    /// A bit for each position of a filter's space. Its offsets then count the survivors of each word.
    Bits(DomainId),
    /// One word: the last offset.
    Length(DomainId),
    /// One column of a fold's total for each list, of the part that lies in the list's last chunk.
    Totals(ValueId, usize),
    /// One column of a fold's total for each chunk, of the list that is open at its end.
    Carries(ValueId, usize),
    /// A whole-array total for each workgroup.
    Partials(usize),
    /// The passes of a radix sort alternate between two sides. Side 0 of the places is the value itself.
    Keys(ValueId, usize),
    SparePlaces(ValueId),
    /// Two rows for each chunk of a radix sort, with a count for each digit.
    DigitCounts(ValueId),
    /// A source for which a kernel has no binding left.
    Copy(Source),
}

/// Atomic words that start at zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tally {
    /// Whether some domain outgrew the room that it was given.
    Overflowed,
    /// The total of a boolean output. It starts at the identity.
    Flag(usize),
    /// The 64-bit sum of all counts.
    Total(Counted),
    /// The 64-bit sum of the counts in each chunk.
    Sums(Counted),
    /// A filter's bits, while they are being set.
    Marks(DomainId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Argument {
    Zero,
    Groups,
    /// Which of a step's launches this is.
    Round,
    /// The block's positions in an addressable domain, and the first of them among all rows'.
    Length(DomainId),
    First(DomainId, Word),
    Param(ParamId, Word),
    /// The elements of a binding, or of a copy's first word, that come before the source's own.
    Skip(Source),
    CopySkip(Source),
    SourceLength(Source),
    /// The words in each offset of a stored domain.
    OffsetWords(DomainId),
    PageStart(Word),
    PageLength,
    PageSkip,
    /// In words of scratch.
    Address(Array),
    /// In pairs of words of the state.
    Tally(Tally),
    /// The room for a computed domain.
    Capacity(DomainId),
    /// The logarithm of the chunks that counts are summed in.
    ChunkShift(Counted),
    FoldGroups(DomainId),
    RadixChunks(DomainId),
    /// The most positions of a domain that a subgroup takes at a time.
    PositionsPerTurn(DomainId),
    /// What earlier blocks added to an output's offsets, and whether this block writes their leading zero.
    Base(usize, Word),
    IsFirstBlock,
    BinCount(BinsId),
    /// The bins' low edge and scale, as float64 and rounded to float32.
    BinLow(BinsId, DType, Word),
    BinScale(BinsId, DType, Word),
    /// How near the middle of a slot a float32 estimate must be to be right, in slots.
    BinCertainty(BinsId),
}
