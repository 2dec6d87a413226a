//! Where everything of one block lies in device memory, and whether that fits.

use std::ops::Range;

use gawky_kernels::{Buffer, DType, Domain, DomainId, Output};
use rustc_hash::FxHashMap;

use super::StageRun;
use super::extent::{Extent, len};
use crate::emit::{Argument, Array, Grid, RadixPhase, Source, Tally, columns, immediate_words, key_dtype};
use crate::limits::{MAX_POSITIONS, RADIX, SUBGROUP_SIZES};
use crate::lower::{Counted, RECORD_WORDS, is_filter, listed, output_domain, parent, space};
use crate::memory::Pool;

/// What earlier attempts at a block have shown of its computed domains.
#[derive(Clone, Default)]
pub(super) struct Capacities {
    pub needed: FxHashMap<DomainId, u64>,
    /// Whether to give a domain no room until it is known to need it.
    pub frugal: bool,
}

pub(super) struct Layout<'a> {
    run: &'a StageRun<'a>,
    pub extent: &'a Extent,
    /// For each domain, a bound on its positions that does not depend on earlier attempts.
    most: Vec<u64>,
    /// For each domain, the positions that it has room for.
    capacity: Vec<u64>,
    /// For each domain, the positions that it is known or guessed to have.
    pub likely: Vec<f64>,
    /// Whether a domain may outgrow its room.
    pub may_overflow: bool,
    /// In words, or in records.
    pub addresses: FxHashMap<Array, u64>,
    pub scratch_bytes: u64,
    pub records_bytes: u64,
    /// In pairs of words.
    pub tallies: FxHashMap<Tally, u64>,
    pub state_bytes: u64,
    /// The start of the state, which the host reads back.
    pub report_bytes: u64,
    /// For each output, the elements of this block's part.
    pub parts: Vec<u64>,
}

fn words(dtype: DType) -> u64 {
    dtype.size().div_ceil(4) as u64
}

impl<'a> Layout<'a> {
    pub fn new(run: &'a StageRun<'a>, extent: &'a Extent, room: &Capacities) -> Layout<'a> {
        let mut layout = Layout {
            run,
            extent,
            most: Vec::new(),
            capacity: Vec::new(),
            likely: Vec::new(),
            may_overflow: false,
            addresses: FxHashMap::default(),
            scratch_bytes: 0,
            records_bytes: 0,
            tallies: FxHashMap::default(),
            state_bytes: 0,
            report_bytes: 0,
            parts: Vec::new(),
        };
        layout.size_domains(room);
        layout.size_parts();

        let arguments = run.lowering.steps.iter().map(|step| step.arguments.len()).max().unwrap_or(0);
        let mut address = arguments.saturating_sub(immediate_words(&run.gpu.limits.device)) as u64;
        let mut record_address = 0;
        for &array in &run.lowering.arrays {
            let (next, unit) =
                if let Array::Record(_) = array { (&mut record_address, RECORD_WORDS) } else { (&mut address, 1) };
            layout.addresses.insert(array, *next / unit as u64);
            *next = next.saturating_add(layout.words(array));
        }
        [layout.scratch_bytes, layout.records_bytes] = [address, record_address].map(|words| words.saturating_mul(4));
        for &tally in &run.lowering.tallies {
            layout.tallies.insert(tally, layout.state_bytes / 8);
            match tally {
                Tally::Sums(counted) => layout.state_bytes += 8 * layout.groups(Grid::Offsets(counted)),
                Tally::Marks(filter) => layout.state_bytes += 8 * layout.counts(Counted::Domain(filter)).div_ceil(2),
                _ => {
                    layout.state_bytes += 8;
                    layout.report_bytes = layout.state_bytes;
                }
            }
        }
        layout
    }

    /// A computed domain that holds data gets twice the room that it probably needs; any other, all that it may.
    fn size_domains(&mut self, room: &Capacities) {
        let StageRun { stage, estimates, lowering, .. } = self.run;
        let mut holds_data = vec![false; stage.domains.len()];
        let arrays = lowering.arrays.iter().filter_map(|&array| self.domain_of(array));
        let outputs = (0..stage.outputs.len()).filter(|&output| matches!(stage.outputs[output], Output::Values(_)));
        for domain in arrays.chain(outputs.map(|output| output_domain(stage, output))) {
            holds_data[space(stage, domain).index()] = true;
        }
        let mut likely: Vec<f64> = Vec::new();
        for id in stage.domain_ids() {
            let (above, exact) = (parent(stage, id).index(), len(&self.extent[id.index()]));
            let (most, capacity, guess) = if is_filter(stage, id) {
                (self.most[above], self.capacity[above], likely[above])
            } else if stage.is_addressable(id) {
                (exact, exact, exact as f64)
            } else {
                let (longest, guess) = (estimates.longest(id), likely[above] * estimates.mean(id));
                let bound = self.capacity[above].saturating_mul(longest);
                let wanted = match room.needed.get(&id) {
                    Some(&needed) => needed,
                    None if !holds_data[id.index()] => bound,
                    None if room.frugal => 0,
                    None if matches!(stage[id], Domain::Regular { .. }) => bound,
                    None => (2.0 * guess + 64.0) as u64,
                };
                // A guess may be far too low, so a domain that is counted also gets no more room than there is time for.
                let (needed, is_counted) =
                    (room.needed.get(&id), lowering.tallies.contains(&Tally::Total(Counted::Domain(id))));
                let affordable = if is_counted && needed.is_none() { self.run.work.affordable(id) } else { u64::MAX };
                let capacity = wanted.min(bound).min(affordable).min(MAX_POSITIONS);
                let guess = needed.map_or(guess, |&needed| needed as f64);
                self.may_overflow |= capacity < bound && is_counted;
                (self.most[above].saturating_mul(longest).min(MAX_POSITIONS), capacity, guess.min(capacity as f64))
            };
            self.most.push(most);
            self.capacity.push(capacity);
            likely.push(guess);
        }
        self.likely = likely;
    }

    fn size_parts(&mut self) {
        let StageRun { stage, lowering, .. } = self.run;
        let part = |(output, kind): (usize, &Output)| match kind {
            Output::Values(_) => self.capacity(output_domain(stage, output)),
            Output::Offsets(_) => self.capacity(output_domain(stage, output)) + u64::from(self.is_first()),
            Output::Total { .. } => 1,
            Output::Scatter { .. } => 0,
        };
        self.parts = stage.outputs.iter().enumerate().map(part).collect();
        for step in &lowering.steps {
            for argument in &step.arguments {
                if let Argument::Address(Array::Partials(output)) = *argument {
                    self.parts[output] = self.groups(step.grid);
                }
            }
        }
    }

    pub fn is_first(&self) -> bool {
        self.extent[0].start == 0
    }

    pub fn is_last(&self) -> bool {
        self.extent[0].end == self.run.arguments.rows
    }

    pub fn capacity(&self, domain: DomainId) -> u64 {
        self.capacity[domain.index()]
    }

    /// The domain at each of whose positions an array has an element.
    fn domain_of(&self, array: Array) -> Option<DomainId> {
        let stage = self.run.stage;
        match array {
            Array::Value(id)
            | Array::Record(id)
            | Array::Keys(id, _)
            | Array::SparePlaces(id)
            | Array::Totals(id, _) => Some(stage[id].domain),
            Array::Offsets(counted) => Some(counted.over(stage)),
            Array::Bits(filter) => Some(space(stage, filter)),
            Array::Length(_) | Array::Carries(..) | Array::Partials(_) | Array::DigitCounts(_) | Array::Copy(_) => None,
        }
    }

    fn words(&self, array: Array) -> u64 {
        let stage = self.run.stage;
        let positions = self.domain_of(array).map_or(0, |domain| self.capacity(domain));
        let moved = |id| if self.radix_chunks(listed(stage, id)) > 0 { positions } else { 0 };
        let column = |id, column: usize| words(columns(stage, id)[column].dtype());
        match array {
            Array::Value(id) => positions.saturating_mul(words(stage[id].dtype)),
            Array::Record(_) => positions.saturating_mul(RECORD_WORDS as u64),
            Array::Offsets(counted) => self.counts(counted).saturating_add(1),
            Array::Bits(filter) => self.counts(Counted::Domain(filter)),
            Array::Length(_) => 1,
            Array::Totals(id, place) => positions.saturating_mul(column(id, place)),
            Array::Carries(id, place) => self.groups(Grid::Fold(listed(stage, id))) * column(id, place),
            Array::Partials(output) => self.parts[output] * words(stage.output_dtype(&stage.outputs[output])),
            Array::Keys(id, _) => moved(id).saturating_mul(words(key_dtype(stage, id))),
            Array::SparePlaces(id) => moved(id),
            Array::DigitCounts(id) => 2 * RADIX * self.radix_chunks(stage[id].domain),
            Array::Copy(source) => {
                let (_, bytes) = self.window(source);
                bytes.end.div_ceil(4) - bytes.start / 4
            }
        }
    }

    /// The buffer behind a source, and the bytes of it that this block reads.
    pub fn window(&self, source: Source) -> (&'a Buffer, Range<u64>) {
        let (stage, buffer) = (self.run.stage, self.run.buffer(source));
        let elements = match source {
            Source::Elements(_, domain) => self.extent[domain.index()].clone(),
            Source::Offsets(domain) => {
                let lists = &self.extent[parent(stage, domain).index()];
                lists.start..lists.end + 1
            }
            Source::Whole(_) | Source::Edges(_) => 0..buffer.len() as u64,
        };
        let size = buffer.dtype().size() as u64;
        (buffer, elements.start * size..elements.end * size)
    }

    /// The chunks that a radix sort shares a domain out in: none, if a tile has room for all its elements.
    pub fn radix_chunks(&self, domain: DomainId) -> u64 {
        /// A chunk's counts take as much memory as a quarter of a tile's keys, so it is several tiles long.
        const TILES: u64 = 4;
        let (limits, elements) = (&self.run.gpu.limits, self.capacity(domain));
        if elements > limits.sort_tile() { limits.groups(elements, TILES * limits.sort_run()) } else { 0 }
    }

    /// The most counts that are summed into offsets. Words of bits go on past the last position, which has a rank too.
    fn counts(&self, counted: Counted) -> u64 {
        let positions = self.capacity(counted.over(self.run.stage));
        if counted.as_bits(self.run.stage, &self.run.gpu.limits).is_some() { positions / 32 + 1 } else { positions }
    }

    /// A subgroup takes a position for each lane, unless that would leave much of the device idle while a few subgroups
    /// go through long lists.
    pub fn positions_per_turn(&self, host: DomainId) -> u64 {
        /// Elements that are worth a turn, and the subgroups that keep a device busy, for each workgroup of a full grid.
        const ELEMENTS: f64 = 1024.0;
        const SUBGROUPS: u64 = 4;
        let StageRun { gpu, stage, estimates, .. } = self.run;
        let below = stage.domain_ids().filter(|&id| stage.contains(host, id)).map(|id| estimates.positions(id));
        let mean = below.fold(0.0, f64::max) / estimates.positions(host).max(1.0);
        let spread = self.capacity(host) / (SUBGROUPS * u64::from(gpu.limits.device.workgroups));
        1 << spread.max((ELEMENTS / mean) as u64).clamp(1, u64::from(*SUBGROUP_SIZES.end())).ilog2()
    }

    pub fn chunk_shift(&self, counted: Counted) -> u32 {
        let limits = &self.run.gpu.limits;
        let share = self.counts(counted).div_ceil(limits.device.workgroups.into());
        share.clamp(limits.threads * limits.run(), 1 << 31).next_power_of_two().ilog2()
    }

    /// Zero if there is nothing to do.
    pub fn groups(&self, grid: Grid) -> u64 {
        let StageRun { gpu, stage, .. } = self.run;
        let limits = &gpu.limits;
        match grid {
            Grid::Map { host, run } | Grid::Subgroups { host, run, walks_medium: false } => {
                limits.groups(self.most[host.index()], run)
            }
            // Tiles differ in their work, which more workgroups even out.
            Grid::Regrouped(host) => {
                let (positions, few) = (self.most[host.index()], u64::from(limits.device.workgroups));
                limits.groups(positions, 1).max(positions.div_ceil(limits.threads * limits.run()).min(4 * few))
            }
            Grid::Subgroups { host, run, walks_medium: true } => {
                let threads_per_position = (limits.lanes() / self.positions_per_turn(host)).max(1);
                limits.groups(self.most[host.index()].saturating_mul(threads_per_position), run)
            }
            Grid::Pages { host, .. } => limits.groups(self.capacity(host), limits.run()),
            Grid::Sort(host) => limits.groups(self.capacity(host), limits.sort_run()),
            // No list crosses into another chunk if there is only one. A workgroup sums eight digits at a time.
            Grid::Radix { host, phase: RadixPhase::Sum, .. } => match self.radix_chunks(host) {
                0 | 1 => 0,
                _ => (RADIX / 8).min(limits.device.workgroups.into()),
            },
            Grid::Radix { host, .. } => self.radix_chunks(host),
            Grid::Fold(host) | Grid::Scan(host) => limits.groups(self.most[host.index()], limits.fold_run(stage, host)),
            Grid::Offsets(counted) => self.counts(counted).div_ceil(1 << self.chunk_shift(counted)).max(1),
        }
    }

    pub fn part_bytes(&self, output: usize) -> u64 {
        let stage = self.run.stage;
        self.parts[output].saturating_mul(stage.output_dtype(&stage.outputs[output]).size() as u64)
    }

    /// A domain with more positions than a block can number.
    pub fn oversize_domain(&self) -> Option<DomainId> {
        self.run.stage.domain_ids().find(|&domain| self.capacity(domain) > MAX_POSITIONS)
    }

    /// The bytes of the largest binding, and of all the memory that the block takes.
    pub fn demand(&self) -> (u64, u64) {
        let sources = self.run.lowering.sources.iter().map(|&source| self.window(source));
        let sources = sources.map(|(buffer, bytes)| (len(&bytes), matches!(buffer, Buffer::Host(_))));
        let parts = (0..self.parts.len()).map(|output| (self.part_bytes(output), true));
        let (mut largest, mut memory) = (0, Pool::rounded(self.state_bytes));
        let temporaries = [(self.scratch_bytes, true), (self.records_bytes, self.run.lowering.has_records())];
        for (bytes, is_leased) in sources.chain(parts).chain(temporaries) {
            largest = largest.max(bytes);
            memory += if is_leased { Pool::rounded(bytes.min(1 << 40)) } else { 0 };
        }
        (largest, memory)
    }
}
