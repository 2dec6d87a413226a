//! What goes wrong in compiling and running a program.

use std::fmt;

/// A place in the source, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    line: usize,
    column: usize,
}

impl Location {
    pub fn of(source: &str, offset: usize) -> Location {
        let before = &source[..offset];
        let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
        Location { line: before.matches('\n').count() + 1, column }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// Source that is not AwkwardForth.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    pub(super) location: Location,
    pub(super) cause: String,
}

impl CompileError {
    /// The line and column of the word at fault, counted from 1.
    pub fn position(&self) -> (usize, usize) {
        (self.location.line, self.location.column)
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Forth source, {}: {}", self.location, self.cause)
    }
}

impl std::error::Error for CompileError {}

macro_rules! faults {
    ($($fault:ident $name:literal $meaning:literal,)*) => {
        /// Why a machine stopped. Those that Awkward's machine has come first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Fault {
            $(#[doc = concat!("`", $name, "`: ", $meaning, ".")] $fault,)*
        }

        impl Fault {
            /// The name that Awkward gives it, such as `read beyond`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Fault::$fault => $name,)*
                }
            }

            fn meaning(self) -> &'static str {
                match self {
                    $(Fault::$fault => $meaning,)*
                }
            }
        }
    };
}

faults! {
    NotReady "not ready" "the machine has not begun",
    IsDone "is done" "the program has already ended",
    UserHalt "user halt" "the program said `halt`",
    RecursionDepthExceeded "recursion depth exceeded" "too many words are in progress",
    StackUnderflow "stack underflow" "the stack has too few numbers",
    StackOverflow "stack overflow" "the stack is full",
    ReadBeyond "read beyond" "the input ends too soon",
    SeekBeyond "seek beyond" "the position is outside the input",
    SkipBeyond "skip beyond" "the skip leads outside the input",
    RewindBeyond "rewind beyond" "the output does not have those items",
    DivisionByZero "division by zero" "the divisor is 0",
    VarintTooBig "varint too big" "the integer needs more than 64 bits",
    TextNumberMissing "text number missing" "the input has no number here",
    QuotedStringMissing "quoted string missing" "the input has no JSON string here",
    EnumerationMissing "enumeration missing" "the input has none of the strings here",
    InstructionLimit "instruction limit" "the program ran longer than `Options::instructions` allows",
    OutOfMemory "out of memory" "there is no room for the output",
    InputMissing "input missing" "a declared input has not been set",
    UnknownName "unknown name" "the program declares no such word or input",
}

/// A program that stopped short, or a request that a machine cannot meet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunError {
    fault: Fault,
    subject: Subject,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Subject {
    Machine,
    Word(Location),
    Name(String),
}

impl RunError {
    pub(super) fn new(fault: Fault) -> RunError {
        RunError { fault, subject: Subject::Machine }
    }

    pub(super) fn at(fault: Fault, location: Location) -> RunError {
        RunError { fault, subject: Subject::Word(location) }
    }

    pub(super) fn about(fault: Fault, name: &str) -> RunError {
        RunError { fault, subject: Subject::Name(name.into()) }
    }

    /// The kind of error.
    pub fn fault(&self) -> Fault {
        self.fault
    }

    /// The line and column of the word that was running, counted from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        if let Subject::Word(location) = self.subject { Some((location.line, location.column)) } else { None }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Subject::Machine => write!(f, "Forth machine"),
            Subject::Word(location) => write!(f, "Forth program, {location}"),
            Subject::Name(name) => write!(f, "Forth name {name:?}"),
        }?;
        write!(f, ": {}: {}", self.fault.name(), self.fault.meaning())
    }
}

impl std::error::Error for RunError {}
