//! The text of one shader. Names are numbered in order of use, so that equal kernels have equal source.

use std::fmt::Write;

use gawky_kernels::{DType, DomainId, Result, Stage};
use rustc_hash::FxHashMap;

use super::{Argument, Array, Bound, Grid, Source, Step, Word};
use crate::Capabilities;
use crate::limits::Limits;
use crate::lower::Field;
use crate::scalar::Library;

pub(crate) fn immediate_words(device: &Capabilities) -> usize {
    device.immediates.min(256) as usize / 4
}

/// A block of statements. It can be added to until it is closed, which is how values are hoisted out of loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scope(usize);

struct Block {
    text: String,
    outer: Option<Scope>,
    depth: usize,
    last_statement: Option<String>,
}

pub(super) struct Module {
    pub library: Library,
    declarations: String,
    blocks: Vec<Block>,
    names: usize,
    bindings: Vec<Bound>,
    free_bindings: usize,
    arguments: Vec<Argument>,
    places: FxHashMap<Argument, usize>,
    immediates: usize,
    pub uses_subgroups: bool,
}

impl Module {
    pub fn new(limits: &Limits) -> Module {
        let device = &limits.device;
        let mut module = Module {
            library: Library::new(device),
            declarations: format!("const THREADS = {}u;\n", limits.threads),
            blocks: Vec::new(),
            names: 0,
            bindings: Vec::new(),
            free_bindings: limits.free_bindings(),
            arguments: Vec::new(),
            places: FxHashMap::default(),
            immediates: immediate_words(device),
            uses_subgroups: false,
        };
        module.constant_function("opaque_zero", Argument::Zero);
        module.constant_function("group_count", Argument::Groups);
        module
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn declare(&mut self, text: impl AsRef<str>) {
        self.declarations.extend([text.as_ref().trim_end(), "\n"]);
    }

    /// Declares a template from a `.wgsl` file, with its placeholders filled in.
    pub fn instantiate(&mut self, template: &str, fillings: &[(&str, &str)]) {
        self.declare(fillings.iter().fold(template.to_owned(), |text, (hole, filling)| text.replace(hole, filling)));
    }

    pub fn expression_function(&mut self, signature: &str, expression: &str) {
        self.declare(format!("fn {signature} {{ return {expression}; }}"));
    }

    pub fn constant_function(&mut self, name: &str, argument: Argument) {
        let word = self.argument(argument);
        self.expression_function(&format!("{name}() -> u32"), &word);
    }

    /// Opens a function, which closing declares.
    pub fn function(&mut self, signature: &str) -> Scope {
        self.blocks.push(Block { text: format!("fn {signature} {{\n"), outer: None, depth: 1, last_statement: None });
        Scope(self.blocks.len() - 1)
    }

    pub fn open(&mut self, outer: Scope, header: &str) -> Scope {
        let depth = self.blocks[outer.0].depth;
        let text = format!("{}{header} {{\n", "    ".repeat(depth));
        self.blocks.push(Block { text, outer: Some(outer), depth: depth + 1, last_statement: None });
        Scope(self.blocks.len() - 1)
    }

    pub fn end_with(&mut self, scope: Scope, statement: String) {
        self.blocks[scope.0].last_statement = Some(statement);
    }

    pub fn close(&mut self, scope: Scope) -> Option<Scope> {
        if let Some(statement) = self.blocks[scope.0].last_statement.take() {
            self.line(scope, statement);
        }
        let Block { text, outer, depth, .. } = &mut self.blocks[scope.0];
        let (text, outer) = (format!("{}{}}}\n", std::mem::take(text), "    ".repeat(*depth - 1)), *outer);
        match outer {
            Some(outer) => self.blocks[outer.0].text.push_str(&text),
            None => self.declare(text),
        }
        outer
    }

    /// Closes `inner` and the scopes around it that lie within `outer`.
    pub fn close_within(&mut self, outer: Scope, mut inner: Scope) {
        while inner != outer {
            inner = self.close(inner).unwrap_or(outer);
        }
    }

    pub fn line(&mut self, scope: Scope, statement: impl AsRef<str>) {
        let block = &mut self.blocks[scope.0];
        block.text.extend(std::iter::repeat_n("    ", block.depth).chain([statement.as_ref(), "\n"]));
    }

    /// Names the value of an expression.
    pub fn bind(&mut self, scope: Scope, expression: impl AsRef<str>) -> String {
        self.define(scope, "let", expression.as_ref())
    }

    pub fn variable(&mut self, scope: Scope, initial: impl AsRef<str>) -> String {
        self.define(scope, "var", initial.as_ref())
    }

    pub fn zero_variable(&mut self, scope: Scope, dtype: DType) -> String {
        self.variable(scope, format!("{}()", self.library.register_type(dtype)))
    }

    /// A variable that each thread keeps from one position to the next. It starts at zero.
    pub fn private(&mut self, dtype: DType) -> String {
        let name = self.name("kept");
        self.declare(format!("var<private> {name}: {};", self.library.register_type(dtype)));
        name
    }

    fn define(&mut self, scope: Scope, keyword: &str, expression: &str) -> String {
        let name = self.name("v");
        self.line(scope, format!("{keyword} {name} = {expression};"));
        name
    }

    pub fn argument(&mut self, argument: Argument) -> String {
        let place = *self.places.entry(argument).or_insert_with(|| {
            self.arguments.push(argument);
            self.arguments.len() - 1
        });
        match place.checked_sub(self.immediates) {
            None => format!("arguments.a{place}"),
            Some(place) => format!("{}[{place}]", self.scratch()),
        }
    }

    pub fn typed_argument(&mut self, dtype: DType, argument: impl Fn(Word) -> Argument) -> Result<String> {
        let low = self.argument(argument(Word::Low));
        let high = if dtype.size() == 8 { self.argument(argument(Word::High)) } else { String::new() };
        self.library.value_of(dtype, &low, &high)
    }

    pub fn scratch(&mut self) -> String {
        self.binding(Bound::Scratch, "u32")
    }

    pub fn state(&mut self) -> String {
        self.binding(Bound::State, "atomic<u32>")
    }

    /// The name of a storage array, which is declared on first use.
    pub fn binding(&mut self, bound: Bound, element: &str) -> String {
        let known = self.bindings.iter().position(|&known| known == bound);
        let place = known.unwrap_or(self.bindings.len());
        let (name, access) = match bound {
            Bound::Scratch => ("scratch".into(), "read_write"),
            Bound::Records => ("records".into(), "read_write"),
            Bound::State => ("state".into(), "read_write"),
            Bound::Output(_) => (format!("output{place}"), "read_write"),
            Bound::Source(_) | Bound::Page => (format!("input{place}"), "read"),
        };
        if known.is_none() {
            self.bindings.push(bound);
            self.free_bindings -= usize::from(!matches!(bound, Bound::Scratch | Bound::Records | Bound::State));
            self.declare(format!("@group(0) @binding({place}) var<storage, {access}> {name}: array<{element}>;"));
        }
        name
    }

    /// An element of a source: from a binding while there is one free, and otherwise from a copy in scratch.
    pub fn source(&mut self, stage: &Stage, source: Source, index: &str) -> Result<String> {
        let dtype = source.dtype(stage);
        if self.is_bound(source) {
            let array = self.binding(Bound::Source(source), self.library.storage_type(dtype));
            let skip = self.argument(Argument::Skip(source));
            return self.library.load(dtype, &array, &format!("{skip} + {index}"));
        }
        if dtype.size() >= 4 {
            return self.load(Array::Copy(source), dtype, index);
        }
        let address = self.argument(Argument::Address(Array::Copy(source)));
        let (skip, scratch) = (self.argument(Argument::CopySkip(source)), self.scratch());
        self.library.load(dtype, &scratch, &format!("{address} * {}u + {skip} + {index}", 4 / dtype.size()))
    }

    /// The low word of a stored offset, which is all that a block needs. How wide the offsets are is an argument, so that
    /// one kernel serves the 32-bit ones of a file and the 64-bit ones of a result.
    pub fn offset(&mut self, domain: DomainId, list: &str) -> String {
        let (source, words) = (Source::Offsets(domain), self.argument(Argument::OffsetWords(domain)));
        if self.is_bound(source) {
            let (array, skip) = (self.binding(Bound::Source(source), "u32"), self.argument(Argument::Skip(source)));
            return format!("{array}[({skip} + {list}) * {words}]");
        }
        let address = self.argument(Argument::Address(Array::Copy(source)));
        format!("{}[{address} + ({list}) * {words}]", self.scratch())
    }

    /// Whether a source has a binding, or can still get one.
    fn is_bound(&self, source: Source) -> bool {
        self.free_bindings > 0 || self.bindings.contains(&Bound::Source(source))
    }

    pub fn load(&mut self, array: Array, dtype: DType, index: &str) -> Result<String> {
        let address = self.argument(Argument::Address(array));
        self.load_at(&address, dtype, index)
    }

    pub fn load_at(&mut self, address: &str, dtype: DType, index: &str) -> Result<String> {
        let [low, high] = self.words_at(address, dtype, index);
        self.library.value_of(dtype, &low, &high)
    }

    pub fn store(&mut self, scope: Scope, array: Array, dtype: DType, index: &str, value: &str) -> Result<()> {
        let address = self.argument(Argument::Address(array));
        self.store_at(scope, &address, dtype, index, value)
    }

    pub fn store_at(&mut self, scope: Scope, address: &str, dtype: DType, index: &str, value: &str) -> Result<()> {
        let words = self.words_at(address, dtype, index);
        self.store_words(scope, words, dtype, value)
    }

    pub fn store_words(&mut self, scope: Scope, [low, high]: [String; 2], dtype: DType, value: &str) -> Result<()> {
        if dtype.size() == 8 {
            let words = self.library.words_of(dtype, value)?;
            let words = self.bind(scope, words);
            self.line(scope, format!("{low} = {words}.x;"));
            self.line(scope, format!("{high} = {words}.y;"));
        } else {
            let bits = self.library.bits_of(dtype, value)?;
            self.line(scope, format!("{low} = {bits};"));
        }
        Ok(())
    }

    /// The places of a field's low word and, if it has 64 bits, of its high one.
    pub fn field_words(&mut self, Field { record, word }: Field, index: &str) -> [String; 2] {
        let records = self.binding(Bound::Records, "vec4<u32>");
        let address = self.argument(Argument::Address(Array::Record(record)));
        [word, word + 1].map(|word| format!("{records}[{address} + {index}][{word}]"))
    }

    pub fn words_at(&mut self, address: &str, dtype: DType, index: &str) -> [String; 2] {
        let scratch = self.scratch();
        let at = if dtype.size() == 8 { format!("{address} + 2u * ({index})") } else { format!("{address} + {index}") };
        [format!("{scratch}[{at}]"), format!("{scratch}[{at} + 1u]")]
    }

    pub fn finish(self, grid: Grid, summary: String) -> Step {
        // WGSL can prove only that a whole workgroup is in step, and kernels keep just each subgroup so.
        let mut wgsl = String::from(if self.uses_subgroups { "diagnostic(off, subgroup_uniformity);\n" } else { "" });
        wgsl.push_str(&self.library.source());
        wgsl.push_str("struct Arguments {");
        for place in 0..self.arguments.len().min(self.immediates) {
            _ = write!(wgsl, " a{place}: u32,");
        }
        wgsl.extend([" }\nvar<immediate> arguments: Arguments;\n", &self.declarations]);
        let summary = format!("{} {summary}", grid.name());
        Step { summary, wgsl, grid, bindings: self.bindings, arguments: self.arguments, program: Default::default() }
    }
}
