//! Writes values, totals and scatters to a stage's outputs.

use gawky_kernels::{DType, Fold, Output, Result, ValueId};

use super::cursor::At;
use super::module::Scope;
use super::values::narrowed;
use super::{Argument, Array, Bound, Emitter, Tally};
use crate::lower::{Counted, Job, is_filter};

impl Emitter<'_> {
    /// The storage array of an output that kernels write directly.
    pub(super) fn output_array(&mut self, output: usize) -> Option<String> {
        let dtype = self.stage.output_dtype(&self.stage.outputs[output]);
        let element = match self.stage.outputs[output] {
            Output::Scatter { .. } => self.atomic_type(dtype),
            Output::Values(_) if dtype.size() < 4 => "atomic<u32>",
            Output::Values(_) => self.module.library.storage_type(dtype),
            Output::Total { .. } | Output::Offsets(_) => return None,
        };
        Some(self.module.binding(Bound::Output(output), element))
    }

    /// The output that a scan or a sort writes directly, if there is one.
    pub(super) fn sole_array(&mut self, id: ValueId) -> Option<String> {
        self.plan.sole_output(id).and_then(|output| self.output_array(output))
    }

    /// Stores an element of a scan or a sort.
    pub(super) fn store_result(&mut self, scope: Scope, id: ValueId, position: &str, element: &str) -> Result<()> {
        match self.sole_array(id) {
            Some(array) => self.module.line(scope, format!("{array}[{position}] = {element};")),
            None => self.module.store(scope, Array::Value(id), self.stage[id].dtype, position, element)?,
        }
        Ok(())
    }

    pub(super) fn output(&mut self, at: At, output: usize) -> Result<()> {
        let (stage, scope) = (self.stage, self[at].scope);
        let operands = self.values(at, &Job::Output(output).operands(stage))?;
        let (dtype, array) =
            (stage.output_dtype(&stage.outputs[output]), self.output_array(output).unwrap_or_default());
        match stage.outputs[output] {
            Output::Values(_) if dtype.size() < 4 => self.narrow_value(at, &array, dtype, &operands[0])?,
            Output::Values(_) => {
                let place = self.rank(at)?;
                self.module.line(scope, format!("{array}[{place}] = {};", operands[0]));
            }
            Output::Total { fold, .. } => self.total(at, output, fold, dtype, &operands[0])?,
            Output::Scatter { fold, index, length, .. } => {
                let length = self.scatter_length(length);
                let (slot, inside) = narrowed(stage[index].dtype, &operands[0], &length);
                let add = self.scatter(output, fold, &array, &length, &slot, operands.get(1))?;
                self.module.line(scope, format!("if {inside} {{ {add} }}"));
            }
            Output::Offsets(_) => self.store_count(at, Counted::Output(output))?,
        }
        Ok(())
    }

    /// Plain writes to parts of one word would race. A thread that owns the word fills it and then writes it, and
    /// any other sets its bits in a word that starts at zero.
    fn narrow_value(&mut self, at: At, array: &str, dtype: DType, value: &str) -> Result<()> {
        let (scope, per_word, width) = (self[at].scope, 4 / dtype.size(), 8 * dtype.size());
        let (place, bits) = (self.rank(at)?, self.module.library.bits_of(dtype, value)?);
        let place = self.module.bind(scope, place);
        let bits = self.module.bind(scope, format!("{bits} << ({place} % {per_word}u * {width}u)"));
        let word = format!("&{array}[{place} / {per_word}u]");
        if self.owns_words {
            let filled = self.module.private(DType::U32);
            let is_full = format!("(({place} + 1u) % {per_word}u == 0u) | ({place} + 1u == position_count())");
            self.module.line(scope, format!("{filled} |= {bits};"));
            self.module.line(scope, format!("if {is_full} {{ atomicStore({word}, {filled}); {filled} = 0u; }}"));
        } else {
            let bits = self.gathered_word(at, &bits, &place, per_word);
            self.module.line(scope, format!("if {bits} != 0u {{ atomicOr({word}, {bits}); }}"));
        }
        Ok(())
    }

    /// The bits that a thread sets in its word. Lanes that are in step at consecutive places leave that to the first.
    fn gathered_word(&mut self, at: At, bits: &str, place: &str, per_word: usize) -> String {
        let (scope, Some(active)) = (self[at].scope, self[at].active.clone()) else { return bits.into() };
        let word = self.module.variable(scope, format!("select(0u, {bits}, {active})"));
        if is_filter(self.stage, self[at].domain) {
            return word;
        }
        for distance in (0..per_word.ilog2()).map(|step| 1 << step) {
            let later = self.shuffled_word(scope, &word, &format!("min(lane + {distance}u, lanes - 1u)"));
            let is_alike = format!("{place} % {per_word}u + {distance}u < {per_word}u");
            self.module.line(scope, format!("{word} |= select(0u, {later}, {is_alike});"));
        }
        self.module
            .bind(scope, format!("select(0u, {word}, {active} & ((lane == 0u) | ({place} % {per_word}u == 0u)))"))
    }

    fn total(&mut self, at: At, output: usize, fold: Fold, dtype: DType, item: &str) -> Result<()> {
        let (scope, end) = (self[at].scope, self.end);
        let (total, identity) = (self.module.private(dtype), self.module.library.literal(fold.identity(dtype))?);
        self.module.line(self.begin, format!("{total} = {identity};"));
        let sum = self.module.library.fold(fold, dtype, &total, item)?;
        self.module.line(scope, format!("{total} = {sum};"));
        if dtype == DType::Bool {
            let (flag, state) = (self.module.argument(Argument::Tally(Tally::Flag(output))), self.module.state());
            let store = format!("atomicStore(&{state}[2u * {flag}], u32({total}));");
            self.module.line(end, format!("if {total} != {identity} {{ {store} }}"));
            return Ok(());
        }
        if dtype.is_float() && fold == Fold::Sum {
            // Summing in batches keeps the error small however many items a thread takes.
            let (earlier, items) = (self.module.private(dtype), self.module.private(DType::U32));
            let sum = self.module.library.fold(fold, dtype, &earlier, &total)?;
            self.module.line(scope, format!("{items}++;"));
            self.module.line(scope, format!("if {items} % 64u == 0u {{ {earlier} = {sum}; {total} = {identity}; }}"));
            self.module.line(end, format!("{total} = {sum};"));
        }

        let tree = self.module.name("tree");
        self.module
            .declare(format!("var<workgroup> {tree}: array<{}, THREADS>;", self.module.library.register_type(dtype)));
        self.usage.workgroup_bytes += self.plan.limits.threads * dtype.size() as u64;
        let level = self.module.open(end, "for (var half = THREADS / 2u; half > 0u; half /= 2u)");
        let sum = self.module.library.fold(fold, dtype, &total, &format!("{tree}[thread + half]"))?;
        // Only the upper half writes, and no later level touches it, so one barrier is enough.
        self.module.line(level, format!("if thread / half == 1u {{ {tree}[thread] = {total}; }}"));
        self.module.line(level, "workgroupBarrier();");
        self.module.line(level, format!("if thread < half {{ {total} = {sum}; }}"));
        self.module.close(level);
        let first = self.module.open(end, "if thread == 0u");
        self.module.store(first, Array::Partials(output), dtype, "group", &total)?;
        self.module.close(first);
        Ok(())
    }
}
