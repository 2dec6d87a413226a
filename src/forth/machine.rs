//! A compiled program and its state, under the user's control.

use bytes::Bytes;

use super::bytecode::{Name, Program};
use super::compile::compile;
use super::error::Location;
use super::execute::{Fuel, State};
use super::input::Input;
use super::{CompileError, Fault, Options, Output, RunError};

/// An AwkwardForth machine. It starts out not ready; once begun, it is paused or done.
///
/// ```
/// let mut machine = gawky::forth::Machine::new(": square dup * ;  3 pause square")?;
/// machine.run()?;
/// assert_eq!(machine.stack(), [3]);
/// machine.call("square")?;
/// machine.resume()?;
/// assert_eq!((machine.stack(), machine.is_done()), (&[81][..], true));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// After a fault, the stack and outputs can still be read, and the machine repeats the error until it begins again.
#[derive(Clone, Debug)]
pub struct Machine {
    program: Program,
    options: Options,
    state: State,
    /// Why it cannot resume, unless it is paused.
    stopped: Option<RunError>,
}

impl Machine {
    /// Compiles a program for a 64-bit machine with the default limits.
    pub fn new(source: &str) -> Result<Machine, CompileError> {
        Machine::with_options(source, Options::default())
    }

    /// Compiles a program.
    pub fn with_options(source: &str, options: Options) -> Result<Machine, CompileError> {
        let program = compile(source)?;
        let state = State::new(&program, &options);
        Ok(Machine { program, options, state, stopped: Some(RunError::new(Fault::NotReady)) })
    }

    /// Gives an input its bytes, without copying them, and moves to their start. Nothing else changes, so a paused
    /// program can be fed the next block of a file.
    pub fn set_input(&mut self, name: &str, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<(), RunError> {
        let Some(Name::Input(input)) = self.name(name) else { return Err(RunError::about(Fault::UnknownName, name)) };
        self.state.inputs[input] = Input { bytes: Bytes::from_owner(bytes), position: 0, is_set: true };
        Ok(())
    }

    /// Begins, and runs to the first `pause` or the end.
    pub fn run(&mut self) -> Result<(), RunError> {
        self.begin()?;
        self.resume()
    }

    /// Empties the stack, variables and outputs, moves to the start of each input, and pauses before the main code.
    pub fn begin(&mut self) -> Result<(), RunError> {
        let inputs = self.state.inputs.iter().map(|input| Input { position: 0, ..input.clone() }).collect();
        self.reset();
        self.state.inputs = inputs;
        self.restart()
    }

    /// Pauses before the main code, and keeps everything else. After [`set_input`](Machine::set_input), this is
    /// Awkward's `begin_again`.
    pub fn restart(&mut self) -> Result<(), RunError> {
        if let Some(input) = self.state.inputs.iter().position(|input| !input.is_set) {
            return Err(RunError::about(Fault::InputMissing, &self.program.inputs[input]));
        }
        self.state.restart(&self.program);
        self.stopped = None;
        Ok(())
    }

    /// Returns to the state of a new machine, and drops the inputs and outputs.
    pub fn reset(&mut self) {
        self.state = State::new(&self.program, &self.options);
        self.stopped = Some(RunError::new(Fault::NotReady));
    }

    /// Runs to the next `pause`, the end of a word started by [`call`](Machine::call), or the end of the program.
    pub fn resume(&mut self) -> Result<(), RunError> {
        self.advance(State::run::<false>)
    }

    /// Runs one instruction.
    pub fn step(&mut self) -> Result<(), RunError> {
        self.advance(State::run::<true>)
    }

    /// Runs a defined word, on a machine that is paused or done.
    pub fn call(&mut self, name: &str) -> Result<(), RunError> {
        let Some(Name::Word(word)) = self.name(name) else { return Err(RunError::about(Fault::UnknownName, name)) };
        if let Some(error) = self.stopped.as_ref().filter(|_| !self.is_done()) {
            return Err(error.clone());
        }
        self.state.enter(self.state.next, true).map_err(RunError::new)?;
        (self.state.next, self.stopped) = (self.program.entries[word], None);
        self.resume()
    }

    /// Whether it can resume.
    pub fn is_paused(&self) -> bool {
        self.stopped.is_none()
    }

    /// Whether the main code has reached its end.
    pub fn is_done(&self) -> bool {
        self.stopped.as_ref().is_some_and(|error| error.fault() == Fault::IsDone)
    }

    /// The stack, from bottom to top.
    pub fn stack(&self) -> &[i64] {
        &self.state.stack.cells
    }

    /// Pushes a number, wrapped to the machine's width.
    pub fn push(&mut self, number: i64) -> Result<(), RunError> {
        self.state.stack.push(number).map_err(RunError::new)
    }

    /// Pops the top of the stack.
    pub fn pop(&mut self) -> Option<i64> {
        self.state.stack.cells.pop()
    }

    /// The names of the inputs, in order of declaration.
    pub fn input_names(&self) -> impl Iterator<Item = &str> {
        self.program.inputs.iter().map(String::as_str)
    }

    /// The names of the outputs, in order of declaration.
    pub fn output_names(&self) -> impl Iterator<Item = &str> {
        self.program.outputs.iter().map(|(name, _)| name.as_str())
    }

    /// The names of the variables, in order of declaration.
    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.program.variables.iter().map(String::as_str)
    }

    /// The names of the words, in order of definition.
    pub fn word_names(&self) -> impl Iterator<Item = &str> {
        let mut words = vec![""; self.program.entries.len()];
        for (name, meaning) in &self.program.names {
            if let Name::Word(word) = *meaning {
                words[word] = name;
            }
        }
        words.into_iter()
    }

    /// The value of a declared variable.
    pub fn variable(&self, name: &str) -> Option<i64> {
        if let Name::Variable(variable) = self.name(name)? { Some(self.state.variables[variable]) } else { None }
    }

    /// The position in a declared input, in bytes.
    pub fn input_position(&self, name: &str) -> Option<usize> {
        if let Name::Input(input) = self.name(name)? { Some(self.state.inputs[input].position) } else { None }
    }

    /// A declared output.
    pub fn output(&self, name: &str) -> Option<&Output> {
        if let Name::Output(output) = self.name(name)? { Some(&self.state.outputs[output]) } else { None }
    }

    /// Moves out every output with its name, in order of declaration, and leaves them empty.
    ///
    /// ```
    /// use gawky::{Array, Buffers, Form, forth::Machine};
    ///
    /// let mut machine = Machine::new("input text  output x-data int32  3 text #textint-> x-data")?;
    /// machine.set_input("text", "4 8 15")?;
    /// machine.run()?;
    ///
    /// let mut buffers = Buffers::new();
    /// for (name, output) in machine.take_outputs() {
    ///     buffers.insert(name, output);
    /// }
    /// let form = Form::from_json(r#"{"class": "NumpyArray", "primitive": "int32", "form_key": "x"}"#)?;
    /// assert_eq!(Array::from_buffers(&form, 3, &buffers)?.to_vec::<i32>()?, [4, 8, 15]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn take_outputs(&mut self) -> Vec<(String, Output)> {
        let mut taken = self.program.outputs.clone();
        taken.iter_mut().zip(&mut self.state.outputs).for_each(|((_, empty), full)| std::mem::swap(empty, full));
        taken
    }

    /// A string of the source, by the number that `s"` pushes.
    pub fn string(&self, number: usize) -> Option<&str> {
        self.program.strings.get(number).map(String::as_str)
    }

    /// What `.`, `.s`, `."` and `cr` have printed since the machine began.
    pub fn printed(&self) -> &str {
        &self.state.printed
    }

    fn name(&self, name: &str) -> Option<Name> {
        self.program.names.get(name).copied()
    }

    fn advance(&mut self, run: fn(&mut State, &Program, Fuel) -> Result<(), Fault>) -> Result<(), RunError> {
        if let Some(error) = &self.stopped {
            return Err(error.clone());
        }
        let input_bytes = self.state.inputs.iter().map(|input| input.bytes.len() as u64).sum();
        if let Err(fault) = run(&mut self.state, &self.program, Fuel(self.options.allowance(input_bytes))) {
            let error =
                RunError::at(fault, Location::of(&self.program.source, self.program.offsets[self.state.next - 1]));
            self.stopped = Some(if fault == Fault::UserHalt { RunError::new(Fault::NotReady) } else { error.clone() });
            return Err(error);
        }
        self.stopped = self.state.settle(&self.program).then(|| RunError::new(Fault::IsDone));
        Ok(())
    }
}
