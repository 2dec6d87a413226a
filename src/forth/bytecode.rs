//! A compiled program, and the words that are one instruction each.

use std::collections::HashMap;

use super::Output;

/// From the next instruction. Jumps are relative, so that a definition's code can be placed anywhere.
pub type Distance = isize;

/// A place among the declarations of one kind.
pub type Slot = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    Literal(i64),
    String(Slot),

    Jump(Distance),
    JumpIfZero(Distance),
    /// Pops a candidate, and jumps unless it matches the selector, which it then pops too.
    Of(Distance),
    /// A `case` whose candidates are all literals.
    Switch(Slot),
    /// Jumps past the loop if it has no turns.
    Do(Distance),
    Loop(Distance),
    StepLoop(Distance),
    /// The counter of the loop this many levels out.
    Counter(usize),
    Call(Slot),
    /// Leaves a word from within this many of its loops.
    Return(usize),
    Pause,
    Halt,

    Store(Slot),
    Increase(Slot),
    Fetch(Slot),

    Read {
        input: Slot,
        reading: Reading,
    },
    ReadInto {
        input: Slot,
        reading: Reading,
        output: Slot,
    },
    Enumerate {
        input: Slot,
        choices: Slot,
        must_match: bool,
    },
    Input(Slot, InputWord),
    Output(Slot, OutputWord),

    Dup,
    Drop,
    Swap,
    Over,
    Rot,
    Nip,
    Tuck,
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    DivMod,
    Negate,
    Increment,
    Decrement,
    Abs,
    Min,
    Max,
    Eq,
    Ne,
    Gt,
    Ge,
    Lt,
    Le,
    IsZero,
    Invert,
    And,
    Or,
    Xor,
    Shl,
    Shr,

    Print(Printed),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputWord {
    Peek,
    Len,
    Pos,
    End,
    Seek,
    Skip,
    SkipWhitespace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputWord {
    Write,
    AddAndWrite,
    Dup,
    Len,
    Rewind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Printed {
    String(Slot),
    Top,
    Stack,
    Newline,
}

/// A word that ends in `->`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub format: Format,
    /// Whether it pops the number of items.
    pub repeated: bool,
    pub big_endian: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Varint,
    Zigzag,
    Bits(u8),
    TextInt,
    TextFloat,
    QuotedString,
}

#[derive(Clone, Copy, Debug)]
pub enum Name {
    Word(Slot),
    Variable(Slot),
    Input(Slot),
    Output(Slot),
}

/// The arms of a `Switch`, in order of their values.
#[derive(Clone, Debug)]
pub struct Arms {
    pub arms: Vec<(i64, Distance)>,
    pub default: Distance,
}

/// The strings of an `enum`.
#[derive(Clone, Debug)]
pub struct Choices {
    strings: Vec<String>,
    /// For each first byte, how many of the strings to pass over.
    misses: [u8; 256],
}

impl Choices {
    pub fn new(strings: &[String]) -> Choices {
        let misses = std::array::from_fn(|byte| {
            let misses = |string: &&String| string.bytes().next().is_some_and(|first| usize::from(first) != byte);
            strings.iter().take(u8::MAX.into()).take_while(misses).count() as u8
        });
        Choices { strings: strings.to_vec(), misses }
    }

    /// The place and length of the first string that the text starts with.
    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<(usize, usize)> {
        let first = text.first().map_or(0, |&byte| self.misses[usize::from(byte)].into());
        // Keywords are too short to repay a call of `memcmp`.
        let matches = |string: &String| string.len() <= text.len() && string.bytes().zip(text).all(|(a, &b)| a == b);
        let place = first + self.strings[first..].iter().position(matches)?;
        Some((place, self.strings[place].len()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub source: String,
    /// The definitions, then the main code, which ends with a `Return`.
    pub code: Vec<Instruction>,
    /// Where in the source each instruction came from.
    pub offsets: Vec<usize>,
    pub main: usize,
    /// Where each defined word starts.
    pub entries: Vec<usize>,
    pub names: HashMap<String, Name>,
    pub variables: Vec<String>,
    pub inputs: Vec<String>,
    /// Empty, and of their declared types.
    pub outputs: Vec<(String, Output)>,
    pub strings: Vec<String>,
    pub enumerations: Vec<Choices>,
    pub switches: Vec<Arms>,
}

impl Instruction {
    /// The meaning of a word that needs no context.
    pub fn named(word: &str) -> Option<Instruction> {
        use Instruction::*;
        Some(match word {
            "true" => Literal(-1),
            "false" => Literal(0),
            "pause" => Pause,
            "halt" => Halt,
            "dup" => Dup,
            "drop" => Drop,
            "swap" => Swap,
            "over" => Over,
            "rot" => Rot,
            "nip" => Nip,
            "tuck" => Tuck,
            "+" => Add,
            "-" => Sub,
            "*" => Mul,
            "/" => Div,
            "mod" => Mod,
            "/mod" => DivMod,
            "negate" => Negate,
            "1+" => Increment,
            "1-" => Decrement,
            "abs" => Abs,
            "min" => Min,
            "max" => Max,
            "=" => Eq,
            "<>" => Ne,
            ">" => Gt,
            ">=" => Ge,
            "<" => Lt,
            "<=" => Le,
            "0=" => IsZero,
            "invert" => Invert,
            "and" => And,
            "or" => Or,
            "xor" => Xor,
            "lshift" => Shl,
            "rshift" => Shr,
            "." => Print(Printed::Top),
            ".s" => Print(Printed::Stack),
            "cr" => Print(Printed::Newline),
            _ => Literal(word.strip_prefix("0x").map_or(word.parse(), |hex| i64::from_str_radix(hex, 16)).ok()?),
        })
    }
}

impl InputWord {
    pub fn named(word: &str) -> Option<InputWord> {
        Some(match word {
            "peek" => InputWord::Peek,
            "len" => InputWord::Len,
            "pos" => InputWord::Pos,
            "end" => InputWord::End,
            "seek" => InputWord::Seek,
            "skip" => InputWord::Skip,
            "skipws" => InputWord::SkipWhitespace,
            _ => return None,
        })
    }
}

impl OutputWord {
    pub fn named(word: &str) -> Option<OutputWord> {
        Some(match word {
            "<-" => OutputWord::Write,
            "+<-" => OutputWord::AddAndWrite,
            "dup" => OutputWord::Dup,
            "len" => OutputWord::Len,
            "rewind" => OutputWord::Rewind,
            _ => return None,
        })
    }
}

impl Reading {
    pub fn named(word: &str) -> Option<Reading> {
        let code = word.strip_suffix("->")?;
        let (repeated, code) = code.strip_prefix('#').map_or((false, code), |code| (true, code));
        let (big_endian, code) = code.strip_prefix('!').map_or((false, code), |code| (true, code));
        let format = match code {
            "b" => Format::I8,
            "h" => Format::I16,
            "i" => Format::I32,
            "q" | "n" => Format::I64,
            "B" | "?" => Format::U8,
            "H" => Format::U16,
            "I" => Format::U32,
            "Q" | "N" => Format::U64,
            "f" => Format::F32,
            "d" => Format::F64,
            "varint" => Format::Varint,
            "zigzag" => Format::Zigzag,
            "textint" => Format::TextInt,
            "textfloat" => Format::TextFloat,
            "quotedstr" => Format::QuotedString,
            _ => Format::Bits(code.strip_suffix("bit")?.parse().ok().filter(|bits| (1..=64).contains(bits))?),
        };
        Some(Reading { format, repeated, big_endian })
    }
}
