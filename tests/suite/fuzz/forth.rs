//! Forth programs and the bytes that they read.

use fastrand::Rng;
use gawky::forth::{Fault, Machine, Options, RunError};

use super::{fuzz, mutated, one_of, word};

const NUMBERS: &str = "0|1|2|3|8|-1|64|0xff|2147483648|9223372036854775807|-9223372036854775808";
const WORDS: &str = "dup|drop|swap|over|rot|nip|tuck|+|-|*|/|mod|/mod|negate|1+|1-|abs|min|max|=|<|0=|invert|xor|lshift|\
    rshift|v !|v +!|v @|x len|x pos|x end|x seek|x skip|x skipws|x peek|y <- stack|y +<- stack|y dup|y rewind|y len|.|.s|cr|\
    .\" é\"|s\" a\"|x enum s\" 1\" s\" \\\"a\"|x enumonly s\" -\"|( a ( b ) )|\\ c\n|exit|pause|halt";
const CODES: &str = "b|h|i|q|n|?|B|H|I|Q|N|f|d|varint|zigzag|1bit|7bit|33bit|64bit|textint|textfloat|quotedstr";
const STRAY: &str = " : | ; | if | else | then | do | loop | i | k | begin | while | repeat | case | of | endof | recurse | f |\
    ( | ) |s\" |\"|\\|#|!|->|0bit|65bit|é|\0| variable | input | output |99999999999999999999";
const INPUTS: &[&[u8]] = &[
    b"12 -7 1.5e3 -0.1e-400 99999999999999999999 ",
    b"\"a\\n\\u00e9\\ud83d\\ude00\" \"\\ud83d\\u",
    b"-1.5e",
    b"\"\\",
    &[0xff; 11],
    &[0x80, 1, 0, 2, 0, 0, 0, 0x7f],
    b" \t\n",
];

fn code(rng: &mut Rng, depth: u32) -> String {
    let phrase = |rng: &mut Rng| {
        let inner = |rng: &mut Rng| code(rng, depth - 1);
        let number = word(rng, NUMBERS);
        match rng.u32(..if depth == 0 { 10 } else { 16 }) {
            0..3 => format!("{number} {}", word(rng, WORDS)),
            3..7 => word(rng, WORDS).into(),
            7..10 => {
                format!("{number} x {}{}-> {}", word(rng, "|||#|#|!|#!"), word(rng, CODES), word(rng, "y|y|stack"))
            }
            10 => format!("if {} else {} then", inner(rng), inner(rng)),
            11 => format!("{number} 0 do i {} {}", inner(rng), word(rng, "loop|+loop")),
            12 => format!("begin {} {}", inner(rng), word(rng, "again|until|while 1 repeat")),
            13 => format!("case {number} of {} endof {} endcase", inner(rng), inner(rng)),
            _ => "f".into(),
        }
    };
    Vec::from_iter((0..rng.u32(..5)).map(|_| phrase(rng))).join(" ")
}

/// Goes on until it is done or fails, and says how it ended. `None` if it has not.
fn ending(mut machine: Machine, advance: fn(&mut Machine) -> Result<(), RunError>, turns: usize) -> Option<String> {
    let fault = (0..turns).find_map(|_| advance(&mut machine).err().map(|error| (error.fault(), error.to_string())))?;
    let state = (machine.stack(), machine.variable("v"), machine.input_position("x"), machine.output("y"));
    (fault.0 != Fault::InstructionLimit).then(|| format!("{fault:?} {state:?} {:?}", machine.printed()))
}

#[test]
fn a_program_ends_alike_in_steps_and_at_once() {
    fuzz("forth", 5000, |rng| {
        let dtype = word(rng, "bool|int8|uint8|int32|int64|uint64|float32|float64");
        let valid = format!("input x output y {dtype} variable v : f {} ; 1 2 3 4 {}", code(rng, 1), code(rng, 2));
        let source = mutated(rng, &valid, STRAY);
        let options = if rng.bool() { Options::bits32() } else { Options::bits64() };
        let options = options.instructions(500).stack_size(rng.usize(..60)).recursion_depth(rng.usize(..20));
        let compiled = Machine::with_options(&source, options).map_err(|error| error.to_string());
        let Ok(mut machine) = compiled else { return false };
        let input = Vec::from_iter((0..rng.u32(..4)).flat_map(|_| one_of(rng, INPUTS)).copied());
        if machine.set_input("x", input).and_then(|()| machine.begin()).is_err() {
            return false;
        }
        let endings = (ending(machine.clone(), Machine::resume, 20), ending(machine.clone(), Machine::step, 500));
        if let (Some(at_once), Some(in_steps)) = endings {
            assert_eq!(at_once, in_steps, "{source}");
        }
        for _ in 0..4 {
            let advance =
                one_of(rng, &[Machine::step, Machine::resume, Machine::restart, |it: &mut Machine| it.call("f")]);
            _ = advance(&mut machine).map_err(|error| error.to_string());
        }
        true
    });
}
