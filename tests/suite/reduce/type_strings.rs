use gawky::{ErrorKind, Result, Type};

#[test]
fn a_type_reads_back_as_it_prints() -> Result<()> {
    for text in [
        "3 * var * ?float32",
        "option[var * unknown]",
        "union[?int8, ?string, option[2 * bytes[4]]]",
        r#"{x: datetime64[25s], "a b\u00e9": (bool, complex64), var: ()}"#,
        "Jet[pt: float16, parameters: char]",
        r#"Pair[uint8, uint8, parameters={"a": [1, {"b": "]"}]}]"#,
        r#"[var * timedelta64[ms][parameters={"a": 1}], parameters={"b": true}]"#,
        r#"struct[{x: int64}, parameters={"a": 1.5}]"#,
        r#"tuple[[int64], parameters={"a": 1}]"#,
        r#"option[int64, parameters={"a": 1}]"#,
        "?categorical[type=string]",
    ] {
        assert_eq!(text.parse::<Type>()?.to_string(), text);
    }
    assert_eq!(" ?var\n*{ x :int8 } ".parse::<Type>()?.to_string(), "option[var * {x: int8}]");
    Ok(())
}

#[test]
fn a_malformed_or_impossible_type_is_refused() {
    for (text, message) in [
        ("", "expected a type at character 1"),
        ("var * flaot32", r#"expected a type at character 7 of the type, not "flaot32""#),
        ("var int64", r#"expected "*" at character 5"#),
        ("int64 é", "expected the end at character 7"),
        ("{x: int64", r#"expected "," or "}" at character 10"#),
        ("99999999999999999999 * int64", "expected a size"),
        ("int64[parameters={]", "expected JSON"),
        ("datetime64[eons]", r#""eons" is not a unit of time"#),
        ("datetime64[9]", r#""9" is not a unit of time"#),
        ("{x: int64, x: bool}", "each field of a record needs a name of its own"),
        ("??int64", "an option cannot hold an option"),
        ("union[int64]", "a union has 2 to 128 members, not 1"),
        ("union[?int64, string]", "either all members of a union are options"),
        (r#"[var * int64, parameters={"__array__": "string"}]"#, "a string must be a list of char"),
    ] {
        let error = text.parse::<Type>().expect_err(text).to_string();
        assert!(error.starts_with(message), "{text}: {error}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    assert!(("var * ".repeat(100) + "int64").parse::<Type>().is_ok());
    for opening in ["var * ", "(", "{x: ", "[", "option[", "categorical[type="] {
        assert_eq!(opening.repeat(100_000).parse::<Type>().map_err(|error| error.kind()), Err(ErrorKind::Limit));
    }
}
