use gawky::forth::{Fault, Machine, Options};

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

#[test]
fn no_sequence_of_words_panics() {
    let phrases = ": f|: g|;|f|g|recurse|exit|if|else|then|3 0 do|loop|+loop|i|j|begin|again|until|while|repeat|case|of|endof|\
        endcase|1 of 2 endof|pause|halt|0|1|-1|9223372036854775807|dup|drop|tuck|/mod|lshift|(|)|s\" é\"|s\"|x|y|x seek|\
        x #q-> y|x #7bit-> stack|x quotedstr-> y|x textfloat-> y|x zigzag-> y|y dup|y rewind|y +<- stack";
    let (phrases, mut rng): (Vec<&str>, _) = (phrases.split('|').collect(), fastrand::Rng::with_seed(0));
    let mut compiled = 0;
    for _ in 0..20_000 {
        let words: Vec<&str> = (0..rng.usize(..7)).map(|_| phrases[rng.usize(..phrases.len())]).collect();
        let source = format!("input x output y float32 1 2 3 {}", words.join(" "));
        let Ok(mut machine) = Machine::with_options(&source, Options::default().instructions(500)) else { continue };
        compiled += 1;
        machine.set_input("x", [&b"\"a\\ud83d\\u"[..], b"-1.5e", b""][rng.usize(..3)]).unwrap();
        let outcomes = [machine.run(), machine.call("f"), machine.step(), machine.resume()];
        assert!(outcomes.iter().any(Result::is_ok) || !machine.is_paused(), "{source}");
    }
    assert!(compiled > 2000);
}
