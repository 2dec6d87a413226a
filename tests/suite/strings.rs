use gawky::{Array, DType, Pattern, Result, Strings};

use crate::support::{assert_gives, failure, private_gpus, test_devices};

const WORDS: &str = r#"[["αβγ", " é ", null], [], ["", "a𝄞ba"]]"#;

type Case = (fn(Strings) -> Array, &'static str);

const ON_THE_DEVICE: [Case; 9] = [
    (|s| s.length(), "[[3,3,null],[],[0,4]]"),
    (|s| s.slice(gawky::Span::from(..).step(-2)), r#"[["γα","  ",null],[],["","a𝄞"]]"#),
    (|s| s.trim("aγ "), r#"[["αβ","é",null],[],["","𝄞b"]]"#),
    (|s| s.center(4, "→"), r#"[["αβγ→"," é →",null],[],["→→→→","a𝄞ba"]]"#),
    (|s| s.split(" "), r#"[[["αβγ"],["","é",""],null],[],[[""],["a𝄞ba"]]]"#),
    (|s| s.replace_slice(2, 1, "|"), r#"[["αβ|γ"," é| ",null],[],["|","a𝄞|ba"]]"#),
    (|s| s.find_substring("ba"), "[[-1,-1,null],[],[-1,5]]"),
    (|s| s.join("+"), r#"["","","+a𝄞ba"]"#),
    (|s| s.index_in(Array::from_json(r#"[null, "x", "", ""]"#).unwrap()), "[[null,null,0],[],[2,null]]"),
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
fn a_group_that_takes_no_part_is_empty() {
    assert_gives(
        [r#"[["é=12", "none"], [], ["-", null, "xy="]]"#],
        |[words]| words.slice(gawky::s![..;-1]).str().extract_regex(r"(?P<key>.)=(?P<value>\d+)?"),
        r#"[[null, null, {"key": "y", "value": ""}], [], [{"key": "é", "value": "12"}, null]]"#,
        "3 * var * ?{key: ?string, value: ?string}",
    );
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

#[test]
fn iso_times_are_read_in_utc_and_rounded_down() -> Result<()> {
    let texts = ["1970-01-02", "1970-01-01T00:01", "1970-01-01 01:00:02+01:00", "1969-12-31T23:59:59.5Z", "NaT"];
    let read = |dtype: &str| Result::<_>::Ok(Array::from_iter(texts).strings_astype(dtype.parse()?));
    let ticks = |dtype| read(dtype)?.values_astype(DType::Int64).to_vec::<i64>();
    assert_eq!(ticks("datetime64[s]")?, [86_400, 60, 2, -1, i64::MIN]);
    assert_eq!(ticks("datetime64[ns]")?[3], -500_000_000);
    assert_eq!(ticks("datetime64[D]")?, [1, 0, 0, -1, i64::MIN]);
    assert!(failure(&read("datetime64")?).contains("needs a unit"));
    for text in ["1970-02-30", "3000-01-01"] {
        assert!(failure(&Array::from_iter([text]).strings_astype("datetime64[ns]".parse()?)).contains(text));
    }
    Ok(())
}

#[test]
fn short_and_long_needles_are_found_where_str_finds_them() -> Result<()> {
    let texts = ["", "a", "abab", &"ab".repeat(7), &format!("b{}c", "ab".repeat(9))];
    for device in test_devices() {
        let strings = Array::from_iter(texts).to_device(&device).str();
        for needle in ["b", "bab", &"ab".repeat(6), &format!("{}c", "ab".repeat(6))] {
            let places = texts.map(|text| text.find(needle).map_or(-1, |place| place as i64));
            assert_eq!(strings.find_substring(needle).to_vec::<i64>()?, places, "{needle} on {device}");
            assert_eq!(strings.ends_with(needle).to_vec::<bool>()?, texts.map(|text| text.ends_with(needle)));
        }
    }
    Ok(())
}

/// Every string of up to three of some characters.
fn short_strings(alphabet: &str) -> Vec<String> {
    let longer = |words: &Vec<String>| {
        Some(words.iter().flat_map(|word| alphabet.chars().map(move |c| format!("{word}{c}"))).collect())
    };
    std::iter::successors(Some(vec![String::new()]), longer).take(4).flatten().collect()
}

fn strings_of(texts: &[String]) -> Array {
    texts.iter().map(String::as_str).collect()
}

fn mapped<T>(texts: &[String], map: impl Fn(&str) -> T) -> Vec<T> {
    texts.iter().map(|text| map(text)).collect()
}

#[test]
fn a_literal_of_any_length_equals_only_itself() -> Result<()> {
    let texts = ["", "a", "ab", "abc", "abd", "abcdefghijkl", "abcdefghijkm", "abcdefghijklm", "é"].map(String::from);
    for device in test_devices() {
        let strings = strings_of(&texts).to_device(&device);
        for literal in &texts {
            let expected = mapped(&texts, |text| text == literal);
            assert_eq!(strings.eq(&literal[..]).to_vec::<bool>()?, expected, "{literal:?} on {device}");
        }
    }
    Ok(())
}

#[test]
fn few_and_many_characters_are_trimmed_as_str_trims_them() -> Result<()> {
    let texts = short_strings("aé→𝄞");
    for device in test_devices() {
        let strings = strings_of(&texts).to_device(&device).str();
        for set in ["", "a", "é→", "acegikmoqsuwy𝄞"] {
            let goes = |c| set.contains(c);
            let rows = |trimmed: Array| trimmed.to_rows::<String>();
            assert_eq!(rows(strings.trim(set))?, mapped(&texts, |text| text.trim_matches(goes).to_owned()));
            assert_eq!(rows(strings.ltrim(set))?, mapped(&texts, |text| text.trim_start_matches(goes).to_owned()));
            assert_eq!(rows(strings.rtrim(set))?, mapped(&texts, |text| text.trim_end_matches(goes).to_owned()));
        }
    }
    Ok(())
}

#[test]
fn testing_trimming_and_splitting_know_the_same_whitespace() -> Result<()> {
    let texts: Vec<String> = ('\0'..='\u{3100}').map(String::from).collect();
    let strings = strings_of(&texts).str();
    let is_space = strings.is_space().to_vec::<bool>()?;
    assert_eq!(is_space.iter().filter(|&&is_space| is_space).count(), 29);
    assert_eq!(mapped(&strings.trim_whitespace().to_rows()?, str::is_empty), is_space);
    assert_eq!(strings.split(Pattern::whitespace()).num(1).gt(1).to_vec::<bool>()?, is_space);
    Ok(())
}

#[test]
fn no_match_and_no_word_runs_into_the_next_string() -> Result<()> {
    for alphabet in ["aB", "aéÉ"] {
        let texts = short_strings(alphabet);
        let strings = strings_of(&texts).str();
        let capitalized = mapped(&texts, |text| {
            let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
            first.to_uppercase() + &rest.to_lowercase()
        });
        assert_eq!(strings.title().to_rows::<String>()?, capitalized);
        assert_eq!(strings.capitalize().to_rows::<String>()?, capitalized);
        for needle in ["aa", "Ba", "éa"] {
            let counts = mapped(&texts, |text| text.matches(needle).count() as i64);
            assert_eq!(strings.count_substring(needle).to_vec::<i64>()?, counts);
            let replaced = mapped(&texts, |text| text.replace(needle, "-"));
            assert_eq!(strings.replace_substring(needle, "-").to_rows::<String>()?, replaced);
            let parts = mapped(&texts, |text| text.split(needle).map(String::from).collect::<Vec<_>>());
            assert_eq!(strings.split(needle).to_rows::<Vec<String>>()?, parts);
        }
    }
    Ok(())
}

#[test]
fn a_set_gives_the_first_of_its_equal_strings() -> Result<()> {
    let (texts, set) = (short_strings("ab\0écd"), [short_strings("a\0éx"), short_strings("abxy")].concat());
    let places = mapped(&texts, |text| set.iter().position(|other| other == text).map(|place| place as i32));
    for device in test_devices() {
        let found = strings_of(&texts).to_device(&device).str().index_in(strings_of(&set));
        assert_eq!(found.to_rows::<Option<i32>>()?, places, "on {device}");
    }
    Ok(())
}

#[test]
fn strings_with_one_hash_stay_apart() -> Result<()> {
    // About ten pairs of so many have the same 32 bits.
    let distinct: Vec<String> = (0..300_000u64).map(|n| format!("{:x}", n * 0x9E37_79B9)).collect();
    let twice = [&distinct[..], &distinct].concat();
    let categorical = strings_of(&twice).str().to_categorical().eval()?;
    assert!(categorical.categories().to_rows::<String>()? == distinct);
    assert!(categorical.to_rows::<String>()? == twice);
    Ok(())
}

#[test]
fn an_empty_match_splits_no_character_and_counts_after_another() -> Result<()> {
    let words = Array::from_json(r#"["", "baaac", "é", "a"]"#)?.str();
    assert_eq!(words.replace_substring(Pattern::regex("a*"), "-").to_json()?, r#"["-","-b-c-","-é-","-"]"#);
    assert_eq!(words.count_substring(Pattern::regex("a*")).to_json()?, "[1,4,3,2]");
    Ok(())
}
