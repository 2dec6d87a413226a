//! Where Awkward's machine crashes, loses data or strays from Forth, and this one does not.

use gawky::forth::{Fault, Machine, Options, Output};

use super::run;

fn stack(options: Options, source: &str, input: &[u8]) -> Vec<i64> {
    run(options, source, input).unwrap().stack().to_vec()
}

#[test]
fn a_64_bit_machine_keeps_64_bits() {
    assert_eq!(stack(Options::bits64(), "-1 40 lshift abs", b""), [1 << 40]);
    assert_eq!(stack(Options::bits64(), "4294967297 0xffffffff", b""), [4294967297, 4294967295]);
    assert_eq!(stack(Options::bits64(), "1 case 4294967297 of 7 endof 8 swap endcase", b""), [8]);
    assert_eq!(stack(Options::bits32(), "1 case 4294967297 of 7 endof 8 swap endcase", b""), [7]);
}

#[test]
fn division_wraps_and_does_not_overflow() {
    let source = "-2147483648 -1 /mod 2147483646 2147483647 mod";
    assert_eq!(stack(Options::bits32(), source, b""), [0, -2147483648, 2147483646]);
    assert_eq!(stack(Options::bits64(), "-9223372036854775808 -1 /", b""), [i64::MIN]);
}

#[test]
fn exit_leaves_one_word_from_within_any_structure() {
    let source = ": f 5 0 do i case 1 of exit endof endcase 9 loop 8 ; 2 0 do f i loop 1 if 7 exit then 6";
    assert_eq!(stack(Options::bits32(), source, b""), [9, 0, 9, 1, 7]);
}

#[test]
fn stepping_goes_through_a_loop() {
    let mut machine = Machine::new("3 0 do i loop").unwrap();
    machine.begin().unwrap();
    let steps = std::iter::from_fn(|| machine.step().ok()).take(100).count();
    assert_eq!((steps, machine.stack()), (9, &[0, 1, 2][..]));
}

#[test]
fn a_call_does_not_turn_a_paused_loop() {
    let mut machine = run(Options::bits32(), ": f 7 ; 3 0 do i pause loop", b"").unwrap();
    machine.call("f").and_then(|()| machine.resume()).unwrap();
    assert_eq!(machine.stack(), [0, 7, 1]);
}

#[test]
fn a_varint_may_use_all_64_bits() {
    assert_eq!(stack(Options::bits64(), "x zigzag-> stack", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), [i64::MIN]);
}

#[test]
fn wide_packed_integers_keep_their_bits() {
    assert_eq!(stack(Options::bits64(), "2 x #63bit-> stack", &[0xff; 16]), [i64::MAX; 2]);
}

#[test]
fn a_text_integer_never_wraps() {
    assert_eq!(stack(Options::bits64(), "x textint-> stack", b"-0009223372036854775808"), [i64::MIN]);
    let error = run(Options::bits64(), "x textint-> stack", b"9223372036854775808").unwrap_err();
    assert_eq!(error.fault(), Fault::VarintTooBig);
}

#[test]
fn a_text_float_is_rounded_correctly() {
    let mut rng = fastrand::Rng::with_seed(0);
    let texts: Vec<String> = (0..2000).map(|_| format!("{:.*}", rng.usize(..20), rng.f64() * 2e3 - 1e3)).collect();
    let machine = run(Options::bits32(), "output y float64 2000 x #textfloat-> y", texts.join(" ").as_bytes()).unwrap();
    assert_eq!(machine.output("y"), Some(&Output::Float64(texts.iter().map(|text| text.parse().unwrap()).collect())));
}

#[test]
fn a_string_may_be_long_and_have_surrogate_pairs() {
    let long = "a".repeat(5000);
    let text = format!(r#""{long}\ud83d\ude00""#);
    let machine = run(Options::bits32(), "output y uint8 x quotedstr-> y", text.as_bytes()).unwrap();
    assert_eq!(machine.output("y"), Some(&Output::UInt8(format!("{long}😀").into())));
}

#[test]
fn a_negative_rewind_is_refused() {
    let error = run(Options::bits32(), "output y int32 -2 y rewind", b"").unwrap_err();
    assert_eq!(error.fault(), Fault::RewindBeyond);
}

#[test]
fn a_comment_may_hold_any_word() {
    assert_eq!(stack(Options::bits32(), ": f ( ; then ) 1 ; f \\ s\" loop", b""), [1]);
}
