use gawky::forth::{Fault, Options};

use super::run;

#[test]
fn the_instruction_limit_is_exact() {
    // The end of the program is an instruction too.
    assert!(run(Options::default().instructions(4), "1 2 +", b"").is_ok());
    assert_eq!(run(Options::default().instructions(3), "1 2 +", b"").unwrap_err().fault(), Fault::InstructionLimit);
}

#[test]
fn work_on_many_items_counts_against_the_limit() {
    for body in ["1 y <- stack 900 y dup", "0 x seek 900 x #B-> y", "0 x seek x skipws", ".s .s .s .s .s .s"] {
        let error =
            run(Options::default().instructions(500), &format!("output y int8 9 0 do {body} loop"), &[b' '; 900]);
        assert_eq!(error.unwrap_err().fault(), Fault::InstructionLimit, "{body}");
    }
}

#[test]
fn a_huge_count_is_refused_before_it_is_allocated() {
    for (options, body, fault) in [
        (Options::default(), "x #q-> y", Fault::ReadBeyond),
        (Options::default(), "x #1bit-> y", Fault::ReadBeyond),
        (Options::default(), "y dup", Fault::InstructionLimit),
        (Options::default().instructions(u64::MAX), "y dup", Fault::OutOfMemory),
        (Options::default(), "x skip", Fault::SkipBeyond),
    ] {
        let source = format!("output y int64 x B-> y 9223372036854775807 {body}");
        assert_eq!(run(options, &source, b"ab").unwrap_err().fault(), fault, "{body}");
    }
}

#[test]
fn deep_nesting_and_recursion_use_no_native_stack() {
    let nested = format!("{} 7 {}", "1 if ".repeat(50_000), "then ".repeat(50_000));
    assert_eq!(run(Options::default(), &nested, b"").unwrap().stack(), [7]);
    let recursive = ": down dup if 1- down then ; 100000 down";
    assert_eq!(run(Options::default().recursion_depth(usize::MAX), recursive, b"").unwrap().stack(), [0]);
}
