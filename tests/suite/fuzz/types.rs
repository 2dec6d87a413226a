//! Type strings.

use fastrand::Rng;
use gawky::{Array, Type};

use super::{fuzz, mutated, word};

const LEAVES: &str = "int64|uint8|bool|float16|float32|complex64|unknown|string|bytes|string[3]|char|byte|datetime64|\
    datetime64[ms]|timedelta64[15m]";
const NAMES: &str = r#"x|y|_1|var|parameters|int8|"a b"|"\u00e9\n"|""|"😀""#;
const PARAMETERS: &str = r#"{"unit": "GeV"}|{"a": [1, {"b": null}], "c": 1e300}|{}|{"__record__": "P"}|{"__record__": "var"}|{"__record__": 1}|{"__array__": "string"}|{"__array__": "char"}|{"__categorical__": true}|{"__categorical__": 0}|{"__list__": "L"}"#;
const WORDS: &str = "?|*|[|]|(|)|{|}|,|:|\"|\\|=|var * |0|-1|2147483648|9223372036854775807|99999999999999999999|é|\0|\
    option[|union[|tuple[[|struct[|categorical[type=|parameters=|null";

fn item(rng: &mut Rng, depth: u32) -> String {
    let inner = |rng: &mut Rng| item(rng, depth - 1);
    let several = |rng: &mut Rng, named: bool| {
        let name = |rng: &mut Rng| if named { format!("{}: ", word(rng, NAMES)) } else { String::new() };
        Vec::from_iter((0..rng.u32(..4)).map(|_| name(rng) + &inner(rng))).join(", ")
    };
    let extra = format!("parameters={}", word(rng, PARAMETERS));
    match if depth == 0 { 0 } else { rng.u32(..16) } {
        0..3 => word(rng, LEAVES).into(),
        3..5 => format!("{} * {}", word(rng, "var|var|0|3"), inner(rng)),
        5 => format!("?{}", inner(rng)),
        6 => format!("option[{}, {extra}]", inner(rng)),
        7 => format!("{{{}}}", several(rng, true)),
        8 => format!("({})", several(rng, false)),
        9 => format!("union[{}, {}]", inner(rng), inner(rng)),
        10 => format!("categorical[type={}]", inner(rng)),
        11 => format!("[{}, {extra}]", inner(rng)),
        12 => format!("{}[{extra}]", word(rng, LEAVES)),
        13 => format!("struct[{{{}}}, {extra}]", several(rng, true)),
        14 => format!("tuple[[{}], {extra}]", several(rng, false)),
        _ => format!("Point[{}]", several(rng, depth.is_multiple_of(2))),
    }
}

#[test]
fn a_type_that_is_read_prints_as_text_that_reads_the_same() {
    fuzz("types", 20_000, |rng| {
        let valid = item(rng, 3);
        let text = mutated(rng, &valid, WORDS);
        let Ok(parsed) = text.parse::<Type>() else { return false };
        let printed = parsed.to_string();
        assert_eq!(printed.parse::<Type>().ok().map(|again| again.to_string()), Some(printed), "from {text}");
        if rng.u32(..8) == 0
            && let Ok(values) = Array::from_json("[]").unwrap().enforce_type(&parsed).to_json()
        {
            assert_eq!(values, "[]", "as {text}");
        }
        true
    });
}
