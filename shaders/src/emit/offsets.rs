//! Counts, and the kernel that turns them into offsets.

use gawky_kernels::{DType, Result};

use super::cursor::At;
use super::{Argument, Array, Bound, Emitter, Tally, Word};
use crate::lower::{Counted, parent};

impl Emitter<'_> {
    /// Stores the count at a position, and adds it to its chunk's sum.
    pub(super) fn store_count(&mut self, at: At, counted: Counted) -> Result<()> {
        if let Some(filter) = counted.as_bits(self.stage, self.plan.limits) {
            return self.mark(at, filter);
        }
        let scope = self[at].scope;
        let count = self.module.variable(scope, "0u");
        match counted {
            Counted::Domain(domain) => {
                let list = self.enter(at, parent(self.stage, domain))?;
                let defined = self.defined_count(list, domain)?;
                let list = self.if_active(list);
                let inner = self[list].scope;
                self.module.line(inner, format!("{count} = {defined};"));
                self.module.close_within(scope, inner);
            }
            Counted::Output(output) => {
                let value = self.values(at, &self.stage.outputs[output].operands().collect::<Vec<_>>())?;
                self.module.line(scope, format!("{count} = u32(max({}, 0));", value[0]));
            }
        }
        let (outer, at) = (scope, self.if_active(at));
        let (scope, place) = (self[at].scope, self.rank(at)?);
        let place = self.module.bind(scope, place);
        self.module.store(scope, Array::Offsets(counted), DType::U32, &format!("{place} + 1u"), &count)?;

        // A thread's positions seldom cross into another chunk, so it makes few atomic additions.
        let (chunk, sum) = (self.module.private(DType::U32), self.module.private(DType::U64));
        let shift = self.module.argument(Argument::ChunkShift(counted));
        let (sums, state) = (self.module.argument(Argument::Tally(Tally::Sums(counted))), self.module.state());
        self.declare_once(include_str!("add_int64.wgsl").replace("ADD", "tally").replace("ARRAY", &state));
        let flush = format!("if any({sum} != vec2(0u)) {{ tally({sums} + {chunk}, {sum}); }}");
        let restart = format!("{sum} = vec2(0u); {chunk} = {place} >> {shift};");
        self.module.line(scope, format!("if ({place} >> {shift}) != {chunk} {{ {flush} {restart} }}"));
        self.module.line(scope, format!("{sum} += vec2({count}, u32({sum}.x + {count} < {count}));"));
        self.module.close_within(outer, scope);
        self.module.line(self.end, flush);
        Ok(())
    }

    /// The functions that `offsets.wgsl` calls.
    pub(super) fn offsets_kernel(&mut self, counted: Counted) -> Result<()> {
        let length = self.length(counted.over(self.stage))?;
        let (module, bits) = (&mut self.module, counted.as_bits(self.stage, self.plan.limits));
        let length = if bits.is_some() { format!("{length} / 32u + 1u") } else { length };
        module.expression_function("element_count() -> u32", &length);
        module.constant_function("chunk_shift", Argument::ChunkShift(counted));
        module.declare(format!("const RUN = {}u;", self.plan.limits.run()));
        let (sums, state) = (module.argument(Argument::Tally(Tally::Sums(counted))), module.state());
        let marks = bits.map(|filter| module.argument(Argument::Tally(Tally::Marks(filter))));
        let marks = marks.map(|marks| format!("atomicLoad(&{state}[2u * {marks} + position])"));
        let count = match &marks {
            Some(marks) => format!("countOneBits({marks})"),
            None => module.load(Array::Offsets(counted), DType::U32, "position + 1u")?,
        };
        module.expression_function("count_at(position: u32) -> u32", &count);
        let [low, high] = [0, 1].map(|word| format!("atomicLoad(&{state}[2u * ({sums} + chunk) + {word}u])"));
        module.expression_function("chunk_sum(chunk: u32) -> vec2<u32>", &format!("vec2({low}, {high})"));

        let publish = module.function("publish(total: vec2<u32>)");
        let set_stop = module.function("set_stop(position: u32, offset: vec2<u32>, total: vec2<u32>)");
        let total = module.argument(Argument::Tally(Tally::Total(counted)));
        module.line(publish, format!("atomicStore(&{state}[2u * {total}], total.x);"));
        module.line(publish, format!("atomicStore(&{state}[2u * {total} + 1u], total.y);"));
        match counted {
            // A domain that outgrows its room is left empty, so that later kernels stay in range.
            Counted::Domain(domain) => {
                let capacity = module.argument(Argument::Capacity(domain));
                let fits = format!("(total.y == 0u) & (total.x <= {capacity})");
                let overflowed = module.argument(Argument::Tally(Tally::Overflowed));
                module.line(publish, format!("atomicOr(&{state}[2u * {overflowed}], u32(!({fits})));"));
                module.store(
                    publish,
                    Array::Length(domain),
                    DType::U32,
                    "0u",
                    &format!("select(0u, total.x, {fits})"),
                )?;
                module.store(publish, Array::Offsets(counted), DType::U32, "0u", "0u")?;
                let offset = format!("select(0u, offset.x, {fits})");
                module.store(set_stop, Array::Offsets(counted), DType::U32, "position + 1u", &offset)?;
                // Plain loads of scratch are cached better than atomic ones of the state.
                if let Some(marks) = &marks {
                    module.store(set_stop, Array::Bits(domain), DType::U32, "position", marks)?;
                }
            }
            Counted::Output(output) => {
                let offsets = module.binding(Bound::Output(output), "vec2<u32>");
                let leads = module.argument(Argument::IsFirstBlock);
                let base = module.typed_argument(DType::I64, |word: Word| Argument::Base(output, word))?;
                module.line(publish, format!("if {leads} == 1u {{ {offsets}[0] = vec2(0u); }}"));
                module.line(set_stop, format!("{offsets}[position + {leads}] = plus({base}, offset);"));
            }
        }
        module.close(publish);
        module.close(set_stop);
        module.declare(include_str!("uniform.wgsl"));
        module.declare(include_str!("offsets.wgsl"));
        module.uses_subgroups = self.plan.limits.subgroups;
        module.declare(match module.uses_subgroups {
            true => include_str!("offsets_by_subgroup.wgsl"),
            false => include_str!("offsets_by_thread.wgsl"),
        });
        Ok(())
    }
}
