use std::collections::BTreeMap;

use gawky::{Array, ArrayBuilder, Result, TypedBuilder};
use serde::{Deserialize, Serialize};

use super::{assert_fails_with, type_and_values};

const EVENTS: &str = r#"[{"id": 1, "tag": "a", "hits": [1.5, null]}, {"id": 2, "tag": null, "hits": []}]"#;

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Event {
    id: i64,
    tag: Option<String>,
    hits: Vec<Option<f64>>,
}

#[test]
fn every_builder_gives_what_json_gives() -> Result<()> {
    let parsed = Array::from_json(EVENTS)?;

    let mut dynamic = ArrayBuilder::new();
    dynamic.begin_record().field("id").integer(1).field("tag").string("a");
    dynamic.field("hits").begin_list().real(1.5).null().end_list().end_record();
    dynamic.begin_record().field("hits").begin_list().end_list().field("id").integer(2).end_record();

    let mut typed = TypedBuilder::<(i64, Option<&str>, Vec<Option<f64>>)>::with_form(&parsed.to_buffers()?.0)?;
    typed.push(&(1, Some("a"), vec![Some(1.5), None])).push(&(2, None, vec![]));

    let rows = parsed.to_rows::<Event>()?;
    assert_eq!(rows[1], Event { id: 2, tag: None, hits: vec![] });
    for built in [dynamic.finish()?, typed.finish(), Array::from_rows(&rows)?] {
        assert_eq!(type_and_values(&built)?, type_and_values(&parsed)?);
    }
    Ok(())
}

#[test]
fn kinds_that_json_lacks_are_kept_apart() -> Result<()> {
    let mut builder = ArrayBuilder::new();
    builder.begin_tuple(2).index(1).bytestring(b"\xff").index(0).integer(1).end_tuple();
    builder.begin_tuple(2).index(0).complex(0.0, 1.0).end_tuple();
    builder.begin_named_record("P").end_record().time(5, "datetime64[s]".parse()?);
    assert_eq!(builder.len(), 4);
    assert_eq!(builder.finish()?.array_type()?.to_string(), "4 * union[(complex128, ?bytes), P[], datetime64[s]]");
    Ok(())
}

#[test]
fn misuse_is_reported_when_finishing() {
    type Misuse = fn(&mut ArrayBuilder) -> &mut ArrayBuilder;
    let misuses: [(Misuse, &str); 5] = [
        (|builder| builder.end_list(), "no list to end"),
        (|builder| builder.begin_list().end_record(), "no record to end"),
        (|builder| builder.begin_list(), "begun and not ended"),
        (|builder| builder.begin_record().field("x").null().null(), "needs a `field` first"),
        (|builder| builder.begin_tuple(1).index(1), "no index 1"),
    ];
    for (misuse, cause) in misuses {
        assert_fails_with(misuse(&mut ArrayBuilder::new()).clone().finish(), cause);
    }
}

#[test]
fn collecting_gives_the_rust_type_even_without_values() -> Result<()> {
    let empty = Array::from_iter(Vec::<(Vec<[u8; 3]>, Option<String>)>::new());
    assert_eq!(empty.array_type()?.to_string(), "0 * (var * 3 * uint8, ?string)");
    let nested = vec![vec![vec![1i16], vec![]], vec![]];
    assert_eq!(Array::from_iter(nested.clone()).to_rows::<Vec<Vec<i16>>>()?, nested);
    assert_fails_with(TypedBuilder::<Vec<f32>>::with_form(&empty.to_buffers()?.0).map(drop), "where the Form has");
    Ok(())
}

#[test]
fn enums_and_maps_come_back() -> Result<()> {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    enum Shape {
        Dot,
        Circle(f32),
        Line(u64, u64),
        Tags { all: BTreeMap<String, i8> },
    }
    let tags = |key: &str| Shape::Tags { all: [(key.into(), -1)].into() };
    let shapes = [Shape::Circle(0.1), Shape::Dot, Shape::Line(0, u64::MAX), tags("a"), tags("b")];
    assert_eq!(Array::from_rows(&shapes)?.to_rows::<Shape>()?, shapes);
    assert_fails_with(Array::from_json("[1, 300]")?.to_rows::<u8>(), "row: 1");
    Ok(())
}

#[test]
fn an_option_of_an_option_is_one_option() -> Result<()> {
    let array = Array::from_iter([Some(Some(1)), Some(None), None]);
    assert_eq!(super::type_and_values(&array)?, ("3 * ?int32".into(), "[1,null,null]".into()));
    Ok(())
}
