//! Writes values, totals and scatters to a stage's outputs.

use gawky_kernels::{DType, Failure, Fold, Output, ParamId, Result};

use super::cursor::At;
use super::values::narrowed;
use super::{Argument, Array, Bound, Emitter, Tally, Word};
use crate::limits::THREADS;
use crate::lower::{Counted, Job};

impl Emitter<'_> {
    /// The storage array of an output that kernels write directly.
    pub(super) fn output_array(&mut self, output: usize) -> Option<String> {
        let dtype = self.stage.output_dtype(&self.stage.outputs[output]);
        let element = match self.stage.outputs[output] {
            Output::Scatter { .. } => atomic_type(dtype),
            Output::Values(_) if dtype.size() < 4 => "atomic<u32>",
            Output::Values(_) => self.module.library.storage_type(dtype),
            Output::Total { .. } | Output::Offsets(_) => return None,
        };
        Some(self.module.binding(Bound::Output(output), element))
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
            Output::Scatter { index, length, .. } => {
                let length = self.scatter_length(length);
                let (slot, inside) = narrowed(stage[index].dtype, &operands[0], &length);
                let add = self.scatter(output, dtype, &array, &length, &slot, operands.get(1))?;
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
        let (place, bits) = (self.rank(at)?, self.module.library.to_bits(dtype, value)?);
        let place = self.module.bind(scope, place);
        let bits = self.module.bind(scope, format!("{bits} << ({place} % {per_word}u * {width}u)"));
        let word = format!("&{array}[{place} / {per_word}u]");
        if self.owns_words {
            let filled = self.module.private(DType::U32);
            let is_full = format!("(({place} + 1u) % {per_word}u == 0u) | ({place} + 1u == position_count())");
            self.module.line(scope, format!("{filled} |= {bits};"));
            self.module.line(scope, format!("if {is_full} {{ atomicStore({word}, {filled}); {filled} = 0u; }}"));
        } else {
            self.module.line(scope, format!("if {bits} != 0u {{ atomicOr({word}, {bits}); }}"));
        }
        Ok(())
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
            .declare(format!("var<workgroup> {tree}: array<{}, 256>;", self.module.library.register_type(dtype)));
        self.usage.workgroup_bytes += THREADS * dtype.size() as u64;
        let level = self.module.open(end, "for (var half = 128u; half > 0u; half /= 2u)");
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

    /// The slots that a scatter may add to: none, if the block has overflowed and will be run again.
    fn scatter_length(&mut self, length: ParamId) -> String {
        let length = self.module.argument(Argument::Param(length, Word::Low));
        if self.plan.indexed.is_empty() {
            return length;
        }
        let (overflowed, state) = (self.module.argument(Argument::Tally(Tally::Overflowed)), self.module.state());
        let slots = self.module.private(DType::U32);
        let fits = format!("atomicLoad(&{state}[2u * {overflowed}]) == 0u");
        self.module.line(self.begin, format!("{slots} = select(0u, {length}, {fits});"));
        slots
    }

    /// The statement that adds a weight to a slot. A small target is first summed within each workgroup.
    fn scatter(
        &mut self,
        output: usize,
        dtype: DType,
        array: &str,
        length: &str,
        slot: &str,
        weight: Option<&String>,
    ) -> Result<String> {
        let add = self.adder(dtype, array)?;
        let slots = self.plan.strategy.private_slots[output];
        if slots == 0 {
            return Ok(format!("{add}({slot}, {});", weight.map_or("vec2(1u, 0u)", String::as_str)));
        }
        let bins = self.module.name("bins");
        let [own, low, high] = ["slot", "2u * slot", "2u * slot + 1u"].map(|at| format!("atomicLoad(&{bins}[{at}])"));
        let (elements, sum) = match (weight, dtype) {
            (None, _) => (slots, format!("vec2({own}, 0u)")),
            (_, DType::I64) => (2 * slots, format!("vec2({low}, {high})")),
            _ => (slots, own),
        };
        let atomic = atomic_type(dtype);
        self.module.declare(format!("var<workgroup> {bins}: array<{atomic}, {elements}>;"));
        self.usage.workgroup_bytes += elements * if dtype == DType::F64 { 8 } else { 4 };
        let zero = if dtype == DType::F64 { "0lu" } else { "0u" };
        let each = |stop: &str| format!("for (var slot = thread; slot < {stop}; slot += 256u)");
        self.module
            .line(self.begin, format!("{} {{ atomicStore(&{bins}[slot], {zero}); }}", each(&format!("{elements}u"))));
        self.module.line(self.begin, "workgroupBarrier();");

        self.module.line(self.end, "workgroupBarrier();");
        let flush = self.module.open(self.end, &each(length));
        let sum = self.module.bind(flush, sum);
        let statement = match dtype {
            DType::I64 => format!("if any({sum} != vec2(0u)) {{ {add}(slot, {sum}); }}"),
            _ => format!(
                "if {sum} != {zero} {{ {add}(slot, bitcast<{}>({sum})); }}",
                self.module.library.register_type(dtype)
            ),
        };
        self.module.line(flush, statement);
        self.module.close(flush);
        Ok(match weight {
            None => format!("atomicAdd(&{bins}[{slot}], 1u);"),
            Some(weight) => format!("{}({slot}, {weight});", self.adder(dtype, &bins)?),
        })
    }

    /// Declares a function that adds atomically to an array, and gives its name.
    fn adder(&mut self, dtype: DType, array: &str) -> Result<String> {
        let device = &self.plan.limits.device;
        if dtype == DType::F64 && !(device.float64 && device.atomic64) {
            return Err(Failure::Unsupported("the device cannot add float64 atomically".into()));
        }
        let name = self.module.name("add");
        let template = if dtype.is_float() { include_str!("add_float.wgsl") } else { include_str!("add_int64.wgsl") };
        let (float, bits) = if dtype == DType::F64 { ("f64", "u64") } else { ("f32", "u32") };
        self.module.instantiate(template, &[("ADD", &name), ("ARRAY", array), ("FLOAT", float), ("BITS", bits)]);
        Ok(name)
    }
}

fn atomic_type(dtype: DType) -> &'static str {
    if dtype == DType::F64 { "atomic<u64>" } else { "atomic<u32>" }
}
