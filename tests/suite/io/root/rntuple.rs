//! RNTuples, from `stored/ntuples.C`.

use gawky::{OpenOptions, Result, count_chunks, open, open_with};

use super::super::assert_fails_with;
use super::{assert_fields, assert_ranges_are_slices, flipped, open_bytes, table};

const SAMPLE: &str = "tests/suite/io/stored/ntuples.root";

const PTS: &str = "[[0.0,0.5],[],[2.0],[3.0,3.5],[],[5.0],[6.0,6.5]]";

#[test]
fn every_kind_of_field_is_read_across_clusters() -> Result<()> {
    let grids = format!("{:?}", Vec::from_iter((0..7).map(|entry| [[1, 2], [-entry, 3]]))).replace(' ', "");
    let bits = Vec::from_iter((0..7).map(|entry| [1, 2, 4].map(|bit| entry & bit != 0)));
    let nested = "[[[false],[false,false]],[],[[false]],[[true],[true,true]],[],[[true]],[[false],[false,false]]]";
    let events = table(SAMPLE, "Events")?;
    assert_fails_with(events.field("opaque").count(0).to_json(), "\"TList\"");
    assert_eq!(events.field("cuts").item_type()?.to_string(), "var * (string, float64)");
    assert_fields(
        &events,
        &[
            ("muons.tag", "var * int32", "[[0,1],[],[20],[30,31],[],[50],[60,61]]"),
            ("muons.label", "var * string", r#"[["","m"],[],[""],["","m"],[],[""],["","m"]]"#),
            ("nested", "var * var * bool", nested),
            ("grid", "2 * 2 * int16", &grids),
            ("bits", "3 * bool", &format!("{bits:?}").replace(' ', "")),
            ("maybe", "?string", r#"["a",null,"","d",null,"","g"]"#),
            ("either", "var * union[?int32, ?string]", r#"[[0,"0"],[],[2],["3",3],[],["5"],[6,"6"]]"#),
            ("cuts.1", "var * float64", "[[0.0,0.0],[],[2.0],[3.0,3.0],[],[5.0],[6.0,6.0]]"),
            ("streamed.tag", "int32", "[0,1,2,3,4,5,6]"),
            ("colour", "int16", "[4,-1,4,-1,4,-1,4]"),
            ("atomic", "uint32", "[0,4294967295,4294967294,4294967293,4294967292,4294967291,4294967290]"),
        ],
    )
}

#[test]
fn projected_late_and_changing_columns_are_read() -> Result<()> {
    assert_fields(
        &table(SAMPLE, "Events")?,
        &[
            ("nMuon", "uint32", "[2,0,1,2,0,1,2]"),
            ("Muon_pt", "var * float32", PTS),
            ("changing", "float32", "[0.25,1.25,2.25,3.25,4.25,5.25,6.25]"),
            ("late", "int32", "[0,0,0,0,4,5,6]"),
            ("lateList", "var * int32", "[[],[],[],[],[],[5],[6,6]]"),
        ],
    )
}

/// `pieces` has blobs that are longer than its keys may be.
#[test]
fn every_type_of_column_is_read_with_every_compression() -> Result<()> {
    for (name, count) in [("zstd", 25), ("zlib", 3), ("lzma", 3), ("lz4", 3), ("pieces", 3)] {
        let rows = table(SAMPLE, name)?;
        assert_eq!(rows.fields()?.len(), count);
        for column in rows.fields()? {
            let value = |entry: usize| match (entry % 7, entry as i64 % 7 - 3) {
                (size, _) if column.contains("Index") => format!("\"{}\"", "x".repeat(size)),
                (unsigned, _) if column.contains("UInt") => unsigned.to_string(),
                (_, signed) => format!("{signed}{}", if column.contains("Real") { ".0" } else { "" }),
            };
            let values = format!("[{}]", Vec::from_iter((0..150).map(value)).join(","));
            assert_eq!(rows.field(&column).to_json()?, values, "{column} of {name}");
        }
    }
    Ok(())
}

#[test]
fn events_is_chosen_over_a_tree_beside_it() -> Result<()> {
    assert_eq!(open(SAMPLE)?.field("Muon_pt").to_json()?, PTS);
    assert_eq!(table(SAMPLE, "Runs")?.to_json()?, r#"[{"run":1}]"#);
    Ok(())
}

#[test]
fn a_range_of_rows_may_start_and_end_inside_clusters_and_pages() -> Result<()> {
    assert_eq!([1, 4, 7].map(|rows| count_chunks(SAMPLE, &OpenOptions::new(), rows).unwrap()), [3, 2, 1]);
    assert_ranges_are_slices(SAMPLE, "Events", &[0..0, 1..2, 2..4, 3..6, 4..7, 5..6, 7..7])?;
    assert_ranges_are_slices(SAMPLE, "zstd", &[3..5, 61..131, 149..150])
}

#[test]
fn a_damaged_page_fails_only_the_rows_and_the_column_that_it_holds() -> Result<()> {
    // The first page of 64 in the last RNTuple, which is not compressed.
    let start = [-3f64, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, -3.0].map(f64::to_le_bytes).concat();
    let (bytes, options) = (flipped(SAMPLE, &start), OpenOptions::new().tree("pieces"));
    let rows = open_bytes(&bytes, options.clone())?;
    assert_fails_with(rows.field("Real64").to_json(), "checksum of the RNTuple's page");
    assert_eq!(rows.field("SplitInt64").sum(0).to_json()?, "-6");
    assert_eq!(open_bytes(&bytes, options.rows(64..66))?.field("Real64").to_json()?, "[-2.0,-1.0]");
    Ok(())
}

#[test]
fn a_damaged_description_is_refused() {
    for (bytes, part) in [(&b"std::bitset"[..], "header"), (b"lateList", "footer")] {
        assert_fails_with(open_bytes(&flipped(SAMPLE, bytes), OpenOptions::new()), part);
    }
}

#[test]
fn lists_are_counted_without_their_items() -> Result<()> {
    let mut bytes = std::fs::read(SAMPLE).unwrap();
    let characters = bytes.windows(100).position(|found| found == [b'x'; 100]).expect("they are not compressed");
    bytes[characters] = b'y';
    let rows = open_bytes(&bytes, OpenOptions::new().tree("pieces"))?;
    assert_fails_with(rows.field("SplitIndex64").to_json(), "checksum");
    assert_eq!(rows.field("SplitIndex64").num(1).sum(0).to_json()?, "444");
    let grouped = open_with(SAMPLE, &OpenOptions::new().group_by_prefix(true))?;
    assert_eq!(grouped.field("Muon").num(1).to_json()?, "[2,0,1,2,0,1,2]");
    Ok(())
}
