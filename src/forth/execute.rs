//! Runs bytecode.

use std::ops::Range;

use super::bytecode::{Choices, Format, InputWord, Instruction, OutputWord, Printed, Program, Reading, Slot};
use super::input::Input;
use super::output::Sink;
use super::stack::Stack;
use super::{Fault, Options, Output};

/// Everything that running changes.
#[derive(Clone, Debug)]
pub struct State {
    /// The place of the next instruction, or one past the instruction at fault.
    pub next: usize,
    pub stack: Stack,
    pub variables: Vec<i64>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub printed: String,
    calls: Vec<Call>,
    recursion_depth: usize,
    loops: Vec<Range<i64>>,
}

#[derive(Clone, Debug)]
struct Call {
    returns_to: usize,
    /// Whether the machine pauses on returning.
    from_outside: bool,
}

/// The instructions that may still run.
pub struct Fuel(pub u64);

impl Fuel {
    #[inline]
    fn spend(&mut self, amount: usize) -> Result<(), Fault> {
        self.0 = self.0.checked_sub(amount as u64).ok_or(Fault::InstructionLimit)?;
        Ok(())
    }
}

fn flag(truth: bool) -> i64 {
    -i64::from(truth)
}

/// The remainder and quotient, rounding towards minus infinity.
fn divide(a: i64, b: i64) -> [i64; 2] {
    let (rest, quotient) = (a.wrapping_rem(b), a.wrapping_div(b));
    if rest != 0 && (rest < 0) != (b < 0) { [rest + b, quotient - 1] } else { [rest, quotient] }
}

impl State {
    pub fn new(program: &Program, options: &Options) -> State {
        State {
            next: program.main,
            stack: Stack::new(options.stack_size, options.bits),
            variables: vec![0; program.variables.len()],
            inputs: vec![Input::default(); program.inputs.len()],
            outputs: program.outputs.iter().map(|(_, empty)| empty.clone()).collect(),
            printed: String::new(),
            calls: Vec::new(),
            recursion_depth: options.recursion_depth,
            loops: Vec::new(),
        }
    }

    pub fn restart(&mut self, program: &Program) {
        self.next = program.main;
        self.calls.clear();
        self.loops.clear();
    }

    #[inline]
    pub fn enter(&mut self, returns_to: usize, from_outside: bool) -> Result<(), Fault> {
        if self.calls.len() + 1 >= self.recursion_depth {
            return Err(Fault::RecursionDepthExceeded);
        }
        self.calls.push(Call { returns_to, from_outside });
        Ok(())
    }

    /// Leaves the words that have nothing left to do, and tells whether the program has ended.
    pub fn settle(&mut self, program: &Program) -> bool {
        while program.code[self.next] == Instruction::Return(0) {
            let Some(call) = self.calls.pop() else { return true };
            self.next = call.returns_to;
        }
        false
    }

    /// Runs to a pause or the end, or for one instruction.
    pub fn run<const ONCE: bool>(&mut self, program: &Program, mut fuel: Fuel) -> Result<(), Fault> {
        // A local stays in a register, which a field cannot.
        let mut next = self.next;
        let outcome = loop {
            match self.execute(program, &mut next, &mut fuel) {
                Ok(true) if !ONCE => {}
                outcome => break outcome,
            }
        };
        self.next = next;
        outcome.map(drop)
    }

    /// Tells whether to go on.
    #[inline(always)]
    fn execute(&mut self, program: &Program, next: &mut usize, fuel: &mut Fuel) -> Result<bool, Fault> {
        use Instruction::*;
        let (instruction, stack) = (&program.code[*next], &mut self.stack);
        *next += 1;
        fuel.spend(1)?;
        let mut jump_if = |taken: bool, distance: isize| {
            if taken {
                *next = next.wrapping_add_signed(distance);
            }
        };
        match *instruction {
            Literal(number) => stack.push(number)?,
            String(string) => {
                stack.push(string as i64)?;
                stack.push(program.strings[string].len() as i64).inspect_err(|_| _ = stack.cells.pop())?;
            }

            Jump(distance) => jump_if(true, distance),
            JumpIfZero(distance) => jump_if(stack.pop()? == 0, distance),
            Of(distance) => {
                let [selector, candidate] = *stack.top()?;
                stack.cells.truncate(stack.cells.len() - 1 - usize::from(selector == candidate));
                jump_if(selector != candidate, distance);
            }
            Switch(switch) => {
                let (switch, [selector]) = (&program.switches[switch], *stack.top()?);
                let arm = switch.arms.binary_search_by_key(&selector, |&(value, _)| value);
                stack.cells.truncate(stack.cells.len() - usize::from(arm.is_ok()));
                jump_if(true, arm.map_or(switch.default, |arm| switch.arms[arm].1));
            }
            Do(distance) => {
                let [stop, start] = *stack.top()?;
                stack.cells.truncate(stack.cells.len() - 2);
                if start < stop {
                    self.loops.push(start..stop);
                }
                jump_if(start >= stop, distance);
            }
            Loop(distance) => jump_if(self.turn(1), distance),
            StepLoop(distance) => {
                let step = stack.pop()?;
                jump_if(self.turn(step), distance);
            }
            Counter(level) => stack.push(self.loops[self.loops.len() - 1 - level].start)?,
            Call(word) => {
                self.enter(*next, false)?;
                *next = program.entries[word];
            }
            Return(loops) => {
                self.loops.truncate(self.loops.len() - loops);
                let call = self.calls.pop();
                *next = call.as_ref().map_or(program.code.len() - 1, |call| call.returns_to);
                return Ok(call.is_some_and(|call| !call.from_outside));
            }
            Pause => return Ok(false),
            Halt => return Err(Fault::UserHalt),

            Store(variable) => self.variables[variable] = stack.pop()?,
            Increase(variable) => {
                let sum = self.variables[variable].wrapping_add(stack.pop()?);
                self.variables[variable] = stack.wrap(sum);
            }
            Fetch(variable) => stack.push(self.variables[variable])?,

            Read { input, reading } => fuel.spend(self.read(input, reading)?)?,
            ReadInto { input, reading, output } => fuel.spend(self.read_into(input, reading, output)?)?,
            Enumerate { input, choices, must_match } => {
                self.enumerate(input, &program.enumerations[choices], must_match)?;
            }
            Input(input, word) => self.input_word(input, word, fuel)?,
            Output(output, word) => self.output_word(output, word, fuel)?,
            Print(printed) => fuel.spend(self.print(program, printed)?)?,

            Dup => stack.top().copied().and_then(|[a]| stack.push(a))?,
            Drop => drop(stack.pop()?),
            Swap => stack.top::<2>()?.swap(0, 1),
            Over => stack.top().copied().and_then(|[a, _]| stack.push(a))?,
            Rot => stack.top().map(|top @ &mut [a, b, c]| *top = [b, c, a])?,
            Nip => stack.apply(|[_, b]| b)?,
            Tuck => {
                let [a, b] = *stack.top()?;
                stack.push(b)?;
                *stack.top()? = [b, a, b];
            }
            Add => stack.apply(|[a, b]| a.wrapping_add(b))?,
            Sub => stack.apply(|[a, b]| a.wrapping_sub(b))?,
            Mul => stack.apply(|[a, b]| a.wrapping_mul(b))?,
            Div | Mod if stack.top::<2>()?[1] == 0 => return stack.pop().and(Err(Fault::DivisionByZero)),
            Div => stack.apply(|[a, b]| divide(a, b)[1])?,
            Mod => stack.apply(|[a, b]| divide(a, b)[0])?,
            DivMod => match *stack.top()? {
                [_, 0] => return Err(Fault::DivisionByZero),
                [a, b] => *stack.top()? = divide(a, b).map(|part| stack.wrap(part)),
            },
            Negate => stack.apply(|[a]| a.wrapping_neg())?,
            Increment => stack.apply(|[a]| a.wrapping_add(1))?,
            Decrement => stack.apply(|[a]| a.wrapping_sub(1))?,
            Abs => stack.apply(|[a]| a.wrapping_abs())?,
            Min => stack.apply(|[a, b]| a.min(b))?,
            Max => stack.apply(|[a, b]| a.max(b))?,
            Eq => stack.apply(|[a, b]| flag(a == b))?,
            Ne => stack.apply(|[a, b]| flag(a != b))?,
            Gt => stack.apply(|[a, b]| flag(a > b))?,
            Ge => stack.apply(|[a, b]| flag(a >= b))?,
            Lt => stack.apply(|[a, b]| flag(a < b))?,
            Le => stack.apply(|[a, b]| flag(a <= b))?,
            IsZero => stack.apply(|[a]| flag(a == 0))?,
            Invert => stack.apply(|[a]| !a)?,
            And => stack.apply(|[a, b]| a & b)?,
            Or => stack.apply(|[a, b]| a | b)?,
            Xor => stack.apply(|[a, b]| a ^ b)?,
            Shl => {
                let mask = stack.shift_mask();
                stack.apply(|[a, b]| a << (b & mask))?;
            }
            Shr => {
                let mask = stack.shift_mask();
                stack.apply(|[a, b]| a >> (b & mask))?;
            }
        }
        Ok(true)
    }

    /// Advances the innermost loop, and tells whether it has another turn.
    #[inline]
    fn turn(&mut self, step: i64) -> bool {
        let turns = self.loops.last_mut().expect("the compiler pairs `loop` with `do`");
        turns.start = turns.start.saturating_add(step);
        let goes_on = turns.start < turns.end;
        if !goes_on {
            self.loops.pop();
        }
        goes_on
    }

    /// Gives the number of bytes read, as does `read_into`.
    #[inline(always)]
    fn read(&mut self, input: Slot, reading: Reading) -> Result<usize, Fault> {
        let count = if reading.repeated { self.stack.pop_count()? } else { 1 };
        let input = &mut self.inputs[input];
        let start = input.position;
        input.read(reading, count, &mut self.stack)?;
        Ok(input.position - start)
    }

    #[inline(always)]
    fn read_into(&mut self, input: Slot, reading: Reading, output: Slot) -> Result<usize, Fault> {
        let count = if reading.repeated { self.stack.pop_count()? } else { 1 };
        let (input, output) = (&mut self.inputs[input], &mut self.outputs[output]);
        let start = input.position;
        if reading.format == Format::QuotedString {
            input.each_word(count, |input| {
                let before = output.len();
                let read = input.quoted_string(output).and_then(|()| self.stack.push((output.len() - before) as i64));
                read.inspect_err(|_| output.truncate(before))
            })?;
        } else {
            input.read(reading, count, output)?;
        }
        Ok(input.position - start)
    }

    #[inline]
    fn enumerate(&mut self, input: Slot, choices: &Choices, must_match: bool) -> Result<(), Fault> {
        let input = &mut self.inputs[input];
        match choices.find(input.rest()) {
            Some((choice, len)) => {
                input.position += len;
                self.stack.push(choice as i64)
            }
            None if must_match => Err(Fault::EnumerationMissing),
            None => self.stack.push(-1),
        }
    }

    #[inline(always)]
    fn input_word(&mut self, input: Slot, word: InputWord, fuel: &mut Fuel) -> Result<(), Fault> {
        let (input, stack) = (&mut self.inputs[input], &mut self.stack);
        let position = input.position;
        match word {
            InputWord::Peek => {
                let byte = usize::try_from(stack.pop()?).ok().and_then(|ahead| input.rest().get(ahead));
                stack.push((*byte.ok_or(Fault::ReadBeyond)?).into())
            }
            InputWord::Len => stack.push(input.bytes.len() as i64),
            InputWord::Pos => stack.push(position as i64),
            InputWord::End => stack.push(flag(input.rest().is_empty())),
            InputWord::Seek => input.seek(Some(stack.pop()?), Fault::SeekBeyond),
            InputWord::Skip => input.seek(stack.pop()?.checked_add(position as i64), Fault::SkipBeyond),
            InputWord::SkipWhitespace => {
                input.skip_whitespace();
                fuel.spend(input.position - position)
            }
        }
    }

    #[inline(always)]
    fn output_word(&mut self, output: Slot, word: OutputWord, fuel: &mut Fuel) -> Result<(), Fault> {
        let (output, stack) = (&mut self.outputs[output], &mut self.stack);
        match word {
            OutputWord::Write => output.put(stack.pop()?),
            OutputWord::AddAndWrite => stack.pop().map(|number| output.put_sum(number)),
            OutputWord::Dup => {
                let count = stack.pop_count()?;
                fuel.spend(count).and_then(|()| output.repeat_last(count))
            }
            OutputWord::Len => stack.push(output.len() as i64),
            OutputWord::Rewind => {
                let len = usize::try_from(stack.pop()?).ok().and_then(|count| output.len().checked_sub(count));
                len.map(|len| output.truncate(len)).ok_or(Fault::RewindBeyond)
            }
        }
    }

    /// Gives the number of bytes printed.
    #[cold]
    fn print(&mut self, program: &Program, printed: Printed) -> Result<usize, Fault> {
        let text = match printed {
            Printed::String(string) => program.strings[string].clone(),
            Printed::Top => format!("{} ", self.stack.pop()?),
            Printed::Stack => {
                let cells: String = self.stack.cells.iter().map(|cell| format!("{cell} ")).collect();
                format!("<{}> {cells}<- top ", self.stack.cells.len())
            }
            Printed::Newline => "\n".into(),
        };
        self.printed += &text;
        Ok(text.len())
    }
}
