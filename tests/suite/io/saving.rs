//! What a saved file holds, and what it must not.

use gawky::{Array, Result, open, s, zip};

use super::{Scratch, type_and_values};
use crate::support::test_devices;

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn nothing_that_is_hidden_is_saved() -> Result<()> {
    let (scratch, number) = (Scratch::new(), i64::from_le_bytes(*b"SECRET!!"));
    for device in test_devices() {
        let of = |json: &str| Array::from_json(&json.replace('#', &number.to_string())).map(|it| it.to_device(&device));
        let (names, second) = (of(r#"["SECRET", "bob"]"#)?, Array::from(vec![false, true]));
        let wholes = [
            of("[#, 1]")?,
            of("[[#], [1, null]]")?,
            of(r#"[{"a": #, "b": ["SECRET"]}, {"a": 1, "b": ["x"]}]"#)?,
            of("[[#], [1]]")?.to_regular(1),
            names.str().to_categorical(),
            zip([("name", names.str().to_categorical())]).singletons(0),
            names.clone(),
        ];
        for whole in wholes {
            for hidden in [whole.mask(&second), whole.slice(s![1..]), whole.mask(&second).eval()?.slice(s![..;-1])] {
                let expected = type_and_values(&hidden)?;
                assert_eq!(type_and_values(&hidden.to_compact()?)?, expected);
                assert!(!hidden.to_compact()?.to_buffers()?.2.iter().any(|(_, bytes)| holds(bytes, b"SECRET")));
                for path in ["a.arrow", "a.arrows", "a.parquet"].map(|name| scratch.path(name)) {
                    hidden.save(&path)?;
                    assert!(!holds(&std::fs::read(&path).unwrap(), b"SECRET"), "{expected:?} in {path:?}");
                    assert_eq!(open(&path)?.to_json()?, expected.1);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn times_keep_their_unit_and_nat() -> Result<()> {
    let scratch = Scratch::new();
    for dtype in ["datetime64[D]", "datetime64[s]", "datetime64[ns]", "timedelta64[s]"] {
        let times = Array::from_iter([vec![5, i64::MIN], vec![-7]]).values_astype(dtype.parse::<gawky::DType>()?);
        assert_eq!(times.to_json()?, "[[5,null],[-7]]");
        for rows in [times.flatten(1), zip([("t", &times)]), times] {
            for path in ["a.arrow", "a.parquet"].map(|name| scratch.path(name)) {
                rows.save(&path)?;
                assert_eq!(type_and_values(&open(&path)?)?, type_and_values(&rows)?, "{path:?}");
                assert!(open(&path)?.to_buffers()?.2.iter().any(|(_, bytes)| holds(bytes, &i64::MIN.to_le_bytes())));
            }
        }
    }
    Ok(())
}

#[test]
fn nan_and_its_name_are_told_apart_in_valid_json() -> Result<()> {
    let (scratch, options) = (Scratch::new(), gawky::JsonOptions::new().nan_string("?").neginf_string("-?"));
    for json in [
        r#"[1.5, "?", "-?"]"#,
        r#"["?"]"#,
        r#"["NaN", "Infinity"]"#,
        r#"[{"x": ["?", null], "name": "NaN"}, {"x": [], "name": "-Infinity"}]"#,
        r#"[1.5, "?", "NaN"]"#,
        r#"[1, "NaN"]"#,
    ] {
        let array = Array::from_json_with(json, &options)?;
        for path in ["a.json", "a.jsonl", "a.json.gz"].map(|name| scratch.path(name)) {
            array.save(&path)?;
            let back = open(&path)?;
            assert_eq!(
                (back.item_type()?, back.to_json_with(&options)?),
                (array.item_type()?, array.to_json_with(&options)?)
            );
        }
        let strictly = |text: String| serde_json::from_str::<serde_json::Value>(&text).unwrap();
        assert_eq!(strictly(std::fs::read_to_string(scratch.path("a.json")).unwrap()), strictly(array.to_json()?));
    }
    Ok(())
}
