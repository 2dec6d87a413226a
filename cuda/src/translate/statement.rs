//! C++ for naga's functions and statements.

use naga::{
    AtomicFunction, Block, CollectiveOperation, Expression, Function, GatherMode, Handle, Statement, SubgroupOperation,
};

use super::expression::Scope;
use super::{Translated, function_name, list};

type Id = Handle<Expression>;
type Written = Result<(), String>;

pub(super) fn function(scope: Scope, function: &Function, name: &str) -> Translated {
    let types = scope.types();
    let result = function.result.as_ref().map_or(Ok("void".into()), |result| types.name(result.ty))?;
    let arguments = function.arguments.iter().enumerate();
    let arguments =
        list(arguments.map(|(place, argument)| Ok(format!("{} argument{place}", types.name(argument.ty)?))))?;

    let mut writer = Writer { scope, text: String::new(), depth: 1, loops: Vec::new(), loops_begun: 0 };
    writer.open(&format!("INLINE {result} {name}({arguments})"));
    for (handle, local) in function.local_variables.iter() {
        let value = local.init.map_or(Ok("{}".into()), |init| writer.scope.value(init))?;
        writer.line(&format!("{} local{} = {value};", types.name(local.ty)?, handle.index()));
    }
    // The library hides floats behind this zero to forbid fast math. NVRTC is told so directly, and can fold it away.
    if function.name.as_deref() == Some("opaque_zero") {
        writer.line("return 0;");
    } else {
        writer.block(&function.body)?;
    }
    writer.close();
    Ok(writer.text)
}

struct Writer<'a> {
    scope: Scope<'a>,
    text: String,
    depth: usize,
    /// The numbers of the loops around the next statement.
    loops: Vec<u32>,
    loops_begun: u32,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("    ", self.depth).chain([line, "\n"]));
    }

    fn open(&mut self, heading: &str) {
        self.line(format!("{heading} {{").trim_start());
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn braced(&mut self, heading: &str, block: &Block) -> Written {
        self.open(heading);
        self.block(block)?;
        self.close();
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Written {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    /// Evaluates `value`, and keeps it if there is a result.
    fn evaluate(&mut self, result: Option<Id>, value: &str) -> Written {
        let line = result.map_or_else(|| Ok(format!("{value};")), |result| self.scope.assign(result, value))?;
        self.line(&line);
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Written {
        match *statement {
            Statement::Emit(ref range) => {
                for id in range.clone() {
                    if !self.scope.is_pointer(id) {
                        self.evaluate(Some(id), &self.scope.value(id)?)?;
                    }
                }
            }
            Statement::Block(ref block) => self.braced("", block)?,
            Statement::If { condition, ref accept, ref reject } => {
                self.braced(&format!("if ({})", self.scope.value(condition)?), accept)?;
                if !reject.is_empty() {
                    self.braced("else", reject)?;
                }
            }
            Statement::Loop { ref body, ref continuing, break_if: None } => self.repeat(body, continuing)?,
            Statement::Break => self.line("break;"),
            Statement::Continue => self.line(&format!("goto continuing{};", self.loops.last().unwrap_or(&0))),
            Statement::Return { value: None } => self.line("return;"),
            Statement::Return { value: Some(value) } => self.line(&format!("return {};", self.scope.value(value)?)),
            Statement::ControlBarrier(_) => self.line("__syncthreads();"),
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.line("__syncthreads();");
                self.evaluate(Some(result), &self.scope.place(pointer)?)?;
                self.line("__syncthreads();");
            }
            Statement::Store { pointer, value } => {
                self.line(&format!("{} = {};", self.scope.place(pointer)?, self.scope.value(value)?));
            }
            Statement::Atomic { pointer, fun, value, result } => self.atomic(pointer, fun, value, result)?,
            Statement::SubgroupBallot { result, predicate: Some(predicate) } => {
                let lanes = format!("ballot_words(__ballot_sync(~0u, {}))", self.scope.value(predicate)?);
                self.evaluate(Some(result), &lanes)?;
            }
            Statement::SubgroupGather { mode: GatherMode::Shuffle(lane), argument, result } => {
                let shuffled = format!("__shfl_sync(~0u, {}, {})", self.word(argument)?, self.scope.value(lane)?);
                self.evaluate(Some(result), &shuffled)?;
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                let combined = match (op, collective_op) {
                    (SubgroupOperation::Any, _) => format!("__ballot_sync(~0u, {}) != 0", self.scope.value(argument)?),
                    (SubgroupOperation::Add, CollectiveOperation::InclusiveScan) => {
                        format!("inclusive_sum({})", self.word(argument)?)
                    }
                    other => return Err(format!("the subgroup operation {other:?}")),
                };
                self.evaluate(Some(result), &combined)?;
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments = list(arguments.iter().map(|&argument| self.scope.value(argument)))?;
                self.evaluate(result, &format!("{}({arguments})", function_name(&self.scope.shader.module, function)))?;
            }
            ref other => return Err(format!("the statement {other:?}")),
        }
        Ok(())
    }

    /// Lanes hand each other only u32.
    fn word(&self, argument: Id) -> Translated {
        match self.scope.type_name(argument)?.as_str() {
            "u32" => self.scope.value(argument),
            other => Err(format!("a subgroup operation on {other}")),
        }
    }

    /// The continuing block shares the body's scope, since it may use the body's values.
    fn repeat(&mut self, body: &Block, continuing: &Block) -> Written {
        let number = self.loops_begun;
        self.loops_begun += 1;
        self.loops.push(number);
        self.open("for (;;)");
        self.block(body)?;
        self.line(&format!("continuing{number}:;"));
        self.block(continuing)?;
        self.close();
        self.loops.pop();
        Ok(())
    }

    fn atomic(&mut self, pointer: Id, function: AtomicFunction, operand: Id, result: Option<Id>) -> Written {
        let (place, value) = (self.scope.value(pointer)?, self.scope.value(operand)?);
        let name = match function {
            AtomicFunction::Add => "atomicAdd",
            AtomicFunction::Max => "atomicMax",
            AtomicFunction::InclusiveOr => "atomicOr",
            AtomicFunction::Exchange { compare: None } => "atomicExch",
            AtomicFunction::Exchange { compare: Some(expected) } => {
                let (result, expected) = (result.ok_or("an unread exchange")?, self.scope.value(expected)?);
                self.evaluate(Some(result), &format!("{{atomicCAS(&{place}, {expected}, {value}), false}}"))?;
                self.line(&format!("{0}.member1 = {0}.member0 == {expected};", self.scope.value(result)?));
                return Ok(());
            }
            other => return Err(format!("the atomic {other:?}")),
        };
        self.evaluate(result, &format!("{name}(&{place}, {value})"))
    }
}
