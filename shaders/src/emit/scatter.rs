//! Folds weights into a target. Each workgroup first folds them in lines of its own memory, and those at its end.

use gawky_kernels::{DType, Fold, ParamId, Result};

use super::{Argument, Emitter, Tally, Word};
use crate::limits::EXACT_SUM_DIGITS;

/// The lines for a target that does not fit in a workgroup. With their owners they take at most 6 KiB.
const CLAIMED_LINES: u64 = 512;

impl Emitter<'_> {
    /// The slots that a scatter may add to: none, if the block has overflowed and will be run again.
    pub(super) fn scatter_length(&mut self, length: ParamId) -> String {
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

    /// The statement that folds a weight into a slot.
    pub(super) fn scatter(
        &mut self,
        output: usize,
        fold: Fold,
        target: &str,
        length: &str,
        slot: &str,
        weight: Option<&String>,
    ) -> Result<String> {
        let dtype = self.stage.output_dtype(&self.stage.outputs[output]);
        let private_slots = self.plan.strategy.private_slots[output];
        let lines = private_slots.unwrap_or(CLAIMED_LINES);
        if let Some(weight) = weight.filter(|_| self.plan.limits.sums_exactly(dtype)) {
            let add = self.exact_adder(target, length, lines.min(CLAIMED_LINES));
            return Ok(format!("{add}({slot}, {});", self.module.library.words_of(dtype, weight)?));
        }
        let bins = self.zeroed(dtype, if weight.is_some() && dtype == DType::I64 { 2 * lines } else { lines });
        let (add, add_to_bins) = (self.adder(fold, dtype, target), weight.map(|_| self.adder(fold, dtype, &bins)));
        let add_to_line = |line: &str| match add_to_bins.as_ref().zip(weight) {
            Some((add, weight)) => format!("{add}({line}, {weight});"),
            None => format!("atomicAdd(&{bins}[{line}], 1u);"),
        };
        let (statement, stop, stride, owner) = if private_slots.is_some() {
            // Neighbouring threads take different copies of a few slots. An odd stride puts those in different banks.
            let (stride, copy) = (format!("({length} | 1u)"), self.module.private(DType::U32));
            self.module.line(self.begin, format!("{copy} = thread % max({lines}u / {stride}, 1u) * {stride};"));
            (add_to_line(&format!("{copy} + {slot}")), length.to_owned(), stride, "line".into())
        } else {
            let (claim, owners) = self.claims(lines);
            let line = format!("{slot} % {lines}u");
            let past_lines = format!("{add}({slot}, {});", weight.map_or("vec2(1u, 0u)", String::as_str));
            let statement = format!("if {claim}({slot}, {line}) {{ {} }} else {{ {past_lines} }}", add_to_line(&line));
            (statement, format!("{lines}u"), format!("{lines}u"), format!("atomicLoad(&{owners}[line]) - 1u"))
        };
        self.module.line(self.begin, "workgroupBarrier();");

        self.module.line(self.end, "workgroupBarrier();");
        let flush = self.module.open(self.end, &format!("for (var line = thread; line < {stop}; line += THREADS)"));
        let sum = self.module.zero_variable(flush, dtype);
        let [word, low, high] = ["copy", "2u * copy", "2u * copy + 1u"].map(|at| format!("atomicLoad(&{bins}[{at}])"));
        let library = &mut self.module.library;
        let item = match (weight, dtype) {
            (None, _) => format!("vec2({word}, 0u)"),
            (_, DType::I64) => format!("vec2({low}, {high})"),
            _ => format!("bitcast<{}>({word})", library.register_type(dtype)),
        };
        let (added, is_nonzero) = (library.fold(fold, dtype, &sum, &item)?, library.cast(dtype, DType::Bool, &sum)?);
        self.module
            .line(flush, format!("for (var copy = line; copy < {lines}u; copy += {stride}) {{ {sum} = {added}; }}"));
        self.module.line(flush, format!("if {is_nonzero} {{ {add}({owner}, {sum}); }}"));
        self.module.close(flush);
        Ok(statement)
    }

    /// Declares a function that adds a float64 to an exact sum, and gives its name.
    fn exact_adder(&mut self, target: &str, length: &str, lines: u64) -> String {
        let (name, sums, (claim, owners)) =
            (self.module.name("add"), self.zeroed(DType::U32, 3 * lines), self.claims(lines));
        let [digits, lines] = [EXACT_SUM_DIGITS, lines].map(|count| format!("{count}u"));
        let arrays = [("TARGET", target), ("SUMS", &sums), ("OWNERS", &owners)];
        let sizes = [("LENGTH", length), ("DIGITS", &digits), ("LINES", &lines)];
        let functions = [("ADD", name.as_str()), ("CLAIM", &claim)];
        self.module.instantiate(include_str!("add_exact.wgsl"), &[&arrays[..], &sizes, &functions].concat());
        self.module.line(self.begin, "workgroupBarrier();");
        self.module.line(self.end, "workgroupBarrier();");
        self.module.line(
            self.end,
            format!("for (var line = thread; line < {lines}; line += THREADS) {{ {name}_flush(line); }}"),
        );
        name
    }

    /// Declares a function that claims one of these lines, and gives its name and that of their owners.
    fn claims(&mut self, lines: u64) -> (String, String) {
        let (claim, owners) = (self.module.name("claim"), self.zeroed(DType::U32, lines));
        self.module.instantiate(include_str!("claim.wgsl"), &[("CLAIM", &claim), ("OWNERS", &owners)]);
        (claim, owners)
    }

    /// Declares atomic words in workgroup memory, which are zero after the next barrier, and gives their name.
    fn zeroed(&mut self, dtype: DType, words: u64) -> String {
        let name = self.module.name("shared");
        self.module.declare(format!("var<workgroup> {name}: array<{}, {words}>;", self.atomic_type(dtype)));
        self.usage.workgroup_bytes += words * if dtype == DType::F64 { 8 } else { 4 };
        let each = format!("for (var word = thread; word < {words}u; word += THREADS)");
        self.module.line(self.begin, format!("{each} {{ atomicStore(&{name}[word], 0); }}"));
        name
    }

    /// Declares a function that folds a weight atomically into an array, and gives its name.
    fn adder(&mut self, fold: Fold, dtype: DType, array: &str) -> String {
        let name = self.module.name("add");
        let template = match fold {
            Fold::Max => include_str!("raise.wgsl"),
            _ if dtype.is_float() => include_str!("add_float.wgsl"),
            _ => include_str!("add_int64.wgsl"),
        };
        let (float, bits) = if dtype == DType::F64 { ("f64", "u64") } else { ("f32", "u32") };
        self.module.instantiate(template, &[("ADD", &name), ("ARRAY", array), ("FLOAT", float), ("BITS", bits)]);
        name
    }

    pub(super) fn atomic_type(&self, dtype: DType) -> &'static str {
        if dtype == DType::F64 && !self.plan.limits.sums_exactly(dtype) { "atomic<u64>" } else { "atomic<u32>" }
    }
}
