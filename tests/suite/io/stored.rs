//! Files that releases saved. They are never written again: a later release must open them as they are.

use gawky::Result;

use super::type_and_values;

#[test]
fn what_version_0_1_saved_opens_whole() -> Result<()> {
    let expected_type = concat!(
        "3 * ?{hits: var * Hit[x: float32, pair: (int64, ?string)], grid: 2 * uint8, when: datetime64[s], ",
        r#"length: [var * int64, parameters={"unit": "cm"}]}"#
    );
    let expected_values = concat!(
        r#"[{"hits":[{"x":1.5,"pair":{"0":1,"1":"a"}},{"x":2.5,"pair":{"0":2,"1":"é"}}],"grid":[0,1],"#,
        r#""when":0,"length":[1]},null,"#,
        r#"{"hits":[{"x":3.5,"pair":{"0":3,"1":null}}],"grid":[4,5],"when":5,"length":[]}]"#
    );
    for name in ["0.1.parquet", "0.1.arrow"] {
        let array = gawky::open(format!("tests/suite/io/stored/{name}"))?;
        let (found_type, found_values) = type_and_values(&array)?;
        assert_eq!((&found_type[..], &found_values[..]), (expected_type, expected_values), "{name}");
    }
    Ok(())
}
