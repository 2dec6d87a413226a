use gawky::{Array, DType, Pattern, Result, Strings};

use crate::support::{failure, private_gpus, test_devices};

const WORDS: &str = r#"[["αβγ", " é ", null], [], ["", "a𝄞ba"]]"#;

type Case = (fn(Strings) -> Array, &'static str);

const ON_THE_DEVICE: [Case; 8] = [
    (|s| s.length(), "[[3,3,null],[],[0,4]]"),
    (|s| s.slice(-1, None, -2), r#"[["γα","  ",null],[],["","a𝄞"]]"#),
    (|s| s.trim("aγ "), r#"[["αβ","é",null],[],["","𝄞b"]]"#),
    (|s| s.center(4, "→"), r#"[["αβγ→"," é →",null],[],["→→→→","a𝄞ba"]]"#),
    (|s| s.replace_slice(2, 1, "|"), r#"[["αβ|γ"," é| ",null],[],["|","a𝄞|ba"]]"#),
    (|s| s.find_substring("ba"), "[[-1,-1,null],[],[-1,5]]"),
    (|s| s.join("+"), r#"["","","+a𝄞ba"]"#),
    (|s| s.index_in(&Array::from_json(r#"[null, "x", "", ""]"#).unwrap(), false), "[[null,null,0],[],[2,null]]"),
];

#[test]
fn strings_count_in_characters() -> Result<()> {
    for device in test_devices() {
        for (operation, expected) in ON_THE_DEVICE {
            assert_eq!(
                operation(Array::from_json(WORDS)?.to_device(&device).str()).to_json()?,
                expected,
                "on {device}"
            );
        }
    }
    Ok(())
}

#[test]
fn only_work_on_the_host_counts_as_a_fallback() -> Result<()> {
    for device in private_gpus() {
        let words = Array::from_json(WORDS)?.to_device(&device).str();
        for (operation, _) in ON_THE_DEVICE {
            operation(words.clone()).eval().map(drop)?;
        }
        assert_eq!(device.counters().fallbacks, 0, "on {device}");
        assert_eq!(words.upper().to_json()?, r#"[["ΑΒΓ"," É ",null],[],["","A𝄞BA"]]"#);
        assert_eq!(device.counters().fallbacks, 1, "on {device}");
    }
    Ok(())
}

#[test]
fn a_split_from_the_end_finds_overlapping_separators_from_the_end() -> Result<()> {
    let parts = Array::from_json(r#"["xaaay"]"#)?.str().split(Pattern::literal("aa").reverse(true));
    assert_eq!(parts.to_json()?, r#"[["xa","y"]]"#);
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let words = Array::from_json(r#"["1", "x"]"#)?;
    assert!(failure(&words.str().match_substring(Pattern::regex("("))).contains(r#""(" is not a valid pattern"#));
    assert!(failure(&words.str().lpad(3, "ab")).contains("must be one character"));
    assert!(failure(&words.str().repeat(i64::MAX)).contains("cannot have over 2147483647 bytes"));
    assert!(failure(&words.strings_astype(DType::Int8)).contains(r#"string 1, "x", is not a valid int8"#));
    Ok(())
}
