//! A filter as bits and ranks, which takes a quarter of a byte for each position whatever the lengths of the lists.

use gawky_kernels::{Binary, DType, Domain, DomainId, Result};

use super::cursor::At;
use super::{Argument, Array, Bound, Emitter, Tally};
use crate::lower::{Counted, Job, parent};

impl Emitter<'_> {
    /// Whether the position at a cursor is active and passes a filter. Ranks take in all the filters above theirs, and
    /// any other filter is the cursor's child.
    pub(super) fn survives(&mut self, at: At, filter: DomainId) -> Result<String> {
        let test = match self.stage[filter] {
            Domain::Filter { mask, .. } if !self.plan.indexed.contains(&filter) => self.value(at, mask)?,
            _ if self.plan.limits.subgroups => {
                let (position, bits) = (self.position(at)?, self.bits(filter));
                format!("survives({bits}, {position})")
            }
            _ => {
                let position = self.position(at)?;
                let [before, after] = [position.clone(), position + " + 1u"].map(|at| self.first_of(filter, &at));
                format!("({} != {})", before?, after?)
            }
        };
        Ok(self[at].active.as_ref().map_or(test.clone(), |active| format!("{active} & {test}")))
    }

    pub(super) fn survivors_before(&mut self, filter: DomainId, position: &str) -> String {
        let ranks = self.module.argument(Argument::Address(Array::Offsets(Counted::Domain(filter))));
        format!("survivors_before({ranks}, {}, {position})", self.bits(filter))
    }

    /// The address of a filter's bits.
    fn bits(&mut self, filter: DomainId) -> String {
        self.need(Job::Count(Counted::Domain(filter)));
        self.module.scratch();
        self.declare_once(include_str!("ranks.wgsl").into());
        self.module.argument(Argument::Address(Array::Bits(filter)))
    }

    /// Sets the bit of a position that survives, and adds it to its chunk's sum.
    pub(super) fn mark(&mut self, at: At, filter: DomainId) -> Result<()> {
        let (scope, counted) = (self[at].scope, Counted::Domain(filter));
        let survives = self.module.variable(scope, "false");
        let above = self.enter(at, parent(self.stage, filter))?;
        let (count, active) = (self.defined_count(above, filter)?, self[above].active.clone().unwrap_or_default());
        self.module.line(self[above].scope, format!("{survives} = {active} & ({count} == 1u);"));
        self.module.close_within(scope, self[above].scope);

        let [mark, flush, held] = ["mark", "flush", "held"].map(|name| self.module.name(name));
        let arguments = [Tally::Marks(filter), Tally::Sums(counted)].map(Argument::Tally);
        let [words, sums, shift] =
            [arguments[0], arguments[1], Argument::ChunkShift(counted)].map(|argument| self.module.argument(argument));
        self.module.state();
        let fillings = [
            ("MARK", &mark),
            ("FLUSH", &flush),
            ("HELD", &held),
            ("WORDS", &words),
            ("SUMS", &sums),
            ("CHUNK_SHIFT", &shift),
        ];
        self.module.instantiate(include_str!("mark.wgsl"), &fillings.map(|(hole, text)| (hole, text.as_str())));
        let position = self.position(at)?;
        self.module.line(scope, format!("{mark}({position}, {survives});"));
        self.module.line(self.end, format!("{flush}();"));
        Ok(())
    }

    /// Writes the offsets of masked lists, which are the ranks of the offsets that the lists had.
    pub(super) fn ranked_offsets(&mut self, at: At, output: usize, filter: DomainId) -> Result<()> {
        let offsets = self.module.binding(Bound::Output(output), "vec2<u32>");
        let (position, place) = (self.position(at)?, self.rank(at)?);
        let stop = self.first_of(parent(self.stage, filter), &format!("{position} + 1u"))?;
        let survivors = format!("vec2({}, 0u)", self.first_of(filter, &stop)?);
        let base = self.module.typed_argument(DType::I64, |word| Argument::Base(output, word))?;
        let offset = self.module.library.binary(Binary::Add, DType::I64, &base, &survivors)?;
        let leads = self.module.argument(Argument::IsFirstBlock);
        self.module.line(self[at].scope, format!("{offsets}[{place} + {leads}] = {offset};"));

        let first = self.module.open(self.end, "if (group == 0u) & (thread == 0u)");
        let (total, state) = (Tally::Total(Counted::Output(output)), self.module.state());
        let (total, survivors) = (self.module.argument(Argument::Tally(total)), self.length(filter)?);
        self.module.line(first, format!("atomicStore(&{state}[2u * {total}], {survivors});"));
        self.module.line(first, format!("if {leads} == 1u {{ {offsets}[0] = vec2(0u); }}"));
        self.module.close(first);
        Ok(())
    }
}
