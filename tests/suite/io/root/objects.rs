//! TTrees of objects, from `stored/objects.C`.

use gawky::{OpenOptions, Result, open_with, s};

use super::super::assert_fails_with;
use super::{assert_fields, assert_ranges_are_slices, flipped, open_bytes, table};

const SAMPLE: &str = "tests/suite/io/stored/objects.root";

const POINT: &str = "{x: float32, y: int16}";
const POINTS: &str = r#"[{"x":0.5,"y":0},{"x":1.5,"y":1},{"x":2.5,"y":2},{"x":3.5,"y":3},{"x":4.5,"y":4}]"#;
const LORENTZ: &str = "{fP: {fX: float64, fY: float64, fZ: float64}, fE: float64}";
const HALVES: &str = "[[0.0,0.5],[],[2.0],[3.0,3.5],[]]";
const TEXTS: &str = r#"["aa","","c","dd",""]"#;

#[test]
fn an_object_is_the_same_record_whether_it_is_split_or_not() -> Result<()> {
    let bits = "[[false,false,false],[true,false,false],[false,true,false],[true,true,false],[false,false,true]]";
    let members = [
        ("tag", "int32", "[0,-1,-2,-3,-4]"),
        ("title", "string", r#"["tt","","t","tt",""]"#),
        ("words", "2 * string", r#"[["","0"],["","1"],["","2"],["","3"],["","4"]]"#),
        ("text", "string", TEXTS),
        ("vertex", POINT, POINTS),
        ("weights", "var * float64", HALVES),
        ("corners.y", "var * int16", "[[0,1],[],[0],[0,1],[]]"),
        ("hits.tag", "var * int32", "[[0,1],[],[20],[30,31],[]]"),
        ("hits.at.y", "var * int16", "[[0,1],[],[0],[0,1],[]]"),
        ("hits.charge", "var * float64", "[[0.5,0.5],[],[2.5],[3.5,3.5],[]]"),
        ("hits.label", "var * string", r#"[["","h"],[],[""],["","h"],[]]"#),
        ("hits.cells", "var * var * int32", "[[[0],[0,0]],[],[[2]],[[3],[3,3]],[]]"),
        ("cuts.first", "var * string", r#"[["c","cc"],[],["c"],["c","cc"],[]]"#),
        ("cuts.second", "var * var * int16", "[[[],[0]],[],[[]],[[],[3]],[]]"),
        ("ids", "var * int32", "[[-1,0],[],[2],[2,3],[]]"),
        ("bits", "var * bool", bits),
        ("samples", "var * float32", HALVES),
    ];
    for name in ["split", "whole", "lean"] {
        let event = table(SAMPLE, name)?.field("event");
        assert_fields(&event, &members)?;
        assert_eq!(event.field("hits").field("cov").slice(s![2]).to_json()?, "[[0,0,-1,0]]");
        assert_fails_with(event.field("maybe").is_none(0).to_json(), "Point*");
    }
    Ok(())
}

#[test]
fn a_clones_array_is_a_list_of_records() -> Result<()> {
    assert_fields(
        &table(SAMPLE, "split")?,
        &[
            ("dotted", POINT, POINTS),
            ("tracks.pt", "var * float32", HALVES),
            ("tracks.p4.fE", "var * float64", "[[0.0,0.0],[],[2.0],[3.0,3.0],[]]"),
            ("tracks.layers", "var * var * int16", "[[[],[7]],[],[[]],[[7],[7,8]],[]]"),
            ("tracks.fUniqueID", "var * uint32", "[[1,0],[],[0],[2,0],[]]"),
            ("tracks.parent.ref", "var * uint32", "[[0,1],[],[0],[0,2],[]]"),
            ("tracks.children.refs", "var * var * uint32", "[[[],[1]],[],[[]],[[],[2]],[]]"),
        ],
    )
}

#[test]
fn whole_objects_are_read_alone_and_in_containers() -> Result<()> {
    let rows = table(SAMPLE, "whole")?;
    let vectors = Vec::from_iter((0..5).map(|e| format!(r#"{{"fP":{{"fX":1.0,"fY":2.0,"fZ":3.0}},"fE":{e}.0}}"#)));
    let vectors = format!("[{}]", vectors.join(","));
    assert_eq!(rows.field("hits").to_json()?, rows.field("event").field("hits").to_json()?);
    assert_fields(
        &rows,
        &[
            ("p4", LORENTZ, &vectors),
            ("named", LORENTZ, &vectors),
            ("p4s.fE", "var * float64", "[[0.0,0.0],[],[2.0],[3.0,3.0],[]]"),
            ("nested.x", "var * var * float32", "[[[],[0.5]],[],[[]],[[],[3.5]],[]]"),
            ("maps.second", "var * var * var * int16", "[[[[],[0]]],[[]],[[[]]],[[[],[3]]],[[]]]"),
        ],
    )
}

#[test]
fn lists_of_leaves_and_packed_floats_are_read() -> Result<()> {
    assert_fields(
        &table(SAMPLE, "leaves")?,
        &[
            ("list.x", "float64", "[0.0,0.25,0.5,0.75,1.0]"),
            ("list.v", "var * int16", "[[0,-1],[],[0],[0,-1],[]]"),
            ("outside", "var * float32", HALVES),
            ("steps", "float64", "[-2.5,-1.5,-0.5,0.5,1.5]"),
            ("plain", "float64", "[0.25,1.25,2.25,3.25,4.25]"),
            ("many", "2 * float64", "[[-1.0,1.5],[-2.0,1.5],[-3.0,1.5],[-4.0,1.5],[-5.0,1.5]]"),
            ("half", "float32", "[0.0,-0.75,-1.5,-2.25,-3.0]"),
            ("coarse", "float32", "[0.0,1.0,2.0,3.0,4.0]"),
        ],
    )
}

#[test]
fn the_first_of_two_branches_with_one_name_is_read() -> Result<()> {
    assert_fields(&table(SAMPLE, "leaves")?, &[("twice", "int32", "[2,0,1,2,0]")])
}

/// The counter's baskets end elsewhere.
#[test]
fn baskets_without_offsets_are_measured_by_their_counter() -> Result<()> {
    assert_fields(&table(SAMPLE, "lean")?, &[("Jet_pt", "var * float32", HALVES), ("name", "string", TEXTS)])
}

#[test]
fn a_range_of_rows_may_start_and_end_inside_baskets() -> Result<()> {
    let ranges = [0..0, 1..2, 2..4, 3..5, 5..5];
    ["split", "whole", "leaves", "lean"].iter().try_for_each(|name| assert_ranges_are_slices(SAMPLE, name, &ranges))
}

#[test]
fn names_with_dots_are_grouped_at_the_dot() -> Result<()> {
    let rows = open_with(SAMPLE, &OpenOptions::new().tree("dots").group_by_prefix(true))?;
    let jets = format!("var * {{pt: float32, eta_raw: float32, link: var * {POINT}}}");
    assert_eq!(rows.item_type()?.to_string(), format!("{{JetsAuxDyn: {jets}, InfoAuxDyn: {{run_number: int32}}}}"));
    assert_eq!(rows.field("JetsAuxDyn").slice(s![2]).to_json()?, r#"[{"pt":2.0,"eta_raw":0.0,"link":[]}]"#);
    assert_eq!(rows.field("JetsAuxDyn").field("link").num(1).to_json()?, "[2,0,1,2,0]");
    Ok(())
}

#[test]
fn an_object_of_another_version_than_its_description_is_refused() -> Result<()> {
    // The byte count and the version of a `TVector3`, which then claims to be version 2.
    let rows = open_bytes(&flipped(SAMPLE, &[0x40, 0, 0, 0x24, 0, 3]), OpenOptions::new().tree("split"))?;
    assert_fails_with(rows.field("tracks").field("p4").to_json(), "version of its class");
    assert_fields(&rows, &[("tracks.pt", "var * float32", HALVES)])
}
