//! What a machine tells its user.

use gawky::forth::{Fault, Machine, Options};

use super::run;

#[test]
fn a_compile_error_names_the_word_and_its_place() {
    let message = |source| Machine::new(source).unwrap_err().to_string();
    assert_eq!(message("1 2\n( é ) plus"), "Forth source, line 2, column 7: `plus` is not a word that can stand here");
    assert_eq!(
        message("1 if 3 0 do then"),
        "Forth source, line 1, column 13: `then` does not belong here, within `do`"
    );
    assert_eq!(message("\u{1b}[2J"), "Forth source, line 1, column 1: `\\u{1b}[2J` is not a word that can stand here");
    assert_eq!(Machine::new("1\n  begin").unwrap_err().position(), (2, 3));
}

#[test]
fn a_fault_names_its_place_and_lasts_until_the_machine_begins_again() {
    let mut machine = Machine::new(": f\n  drop ; f").unwrap();
    let error = machine.run().unwrap_err();
    assert_eq!(error.to_string(), "Forth program, line 2, column 3: stack underflow: the stack has too few numbers");
    assert_eq!((error.position(), machine.resume(), machine.call("f")), (Some((2, 3)), Err(error.clone()), Err(error)));
    machine.begin().and_then(|()| machine.push(1)).and_then(|()| machine.resume()).unwrap();
    assert!(machine.is_done());
}

#[test]
fn a_halted_or_reset_machine_is_not_ready() {
    let mut machine = Machine::new("1 2 halt").unwrap();
    assert_eq!(machine.run().unwrap_err().fault(), Fault::UserHalt);
    assert_eq!((machine.resume().unwrap_err().fault(), machine.pop()), (Fault::NotReady, Some(2)));
    machine.begin().unwrap();
    machine.reset();
    assert_eq!((machine.resume().unwrap_err().fault(), machine.pop()), (Fault::NotReady, None));
}

#[test]
fn names_are_checked() {
    let mut machine = Machine::new("input data variable v").unwrap();
    assert_eq!(
        machine.run().unwrap_err().to_string(),
        "Forth name \"data\": input missing: a declared input has not been set"
    );
    assert_eq!(machine.set_input("v", b"").unwrap_err().fault(), Fault::UnknownName);
    assert_eq!(machine.call("data").unwrap_err().fault(), Fault::UnknownName);
    assert_eq!((machine.variable("data"), machine.output("v")), (None, None));
}

#[test]
fn printing_words_write_what_awkwards_do() {
    let machine = run(Options::default(), r#"0 1 2 ." say \"hi\"" cr . .s"#, b"").unwrap();
    assert_eq!(machine.printed(), "say \"hi\"\n2 <2> 0 1 <- top ");
    assert_eq!(machine.string(0), Some("say \"hi\""));
}
