//! TTrees of plain branches, from `stored/trees.C`.

use gawky::{Array, Dataset, ErrorKind, OpenOptions, Result, count_chunks, open, open_with, s};

use super::super::{Scratch, assert_fails_with, type_and_values};
use super::{assert_ranges_are_slices, open_bytes, table};

const SAMPLE: &str = "tests/suite/io/stored/trees.root";

fn tree(name: &str) -> Result<Array> {
    table(SAMPLE, name)
}

#[test]
fn every_kind_of_branch_is_read_from_written_and_unwritten_baskets() -> Result<()> {
    let events = open(SAMPLE)?;
    for (name, kind, values) in [
        ("run", "uint32", "[0,4294967295,4294967294,4294967293,4294967292]"),
        ("Jet_pt", "var * float32", "[[0.0,0.5],[],[2.0],[3.0,3.5],[]]"),
        ("Jet_tight", "var * bool", "[[false,true],[],[false],[false,true],[]]"),
        ("grid", "2 * 2 * int64", "[[[0,1],[2,3]],[[-1,0],[1,2]],[[-2,-1],[0,1]],[[-3,-2],[-1,0]],[[-4,-3],[-2,-1]]]"),
        ("label", "string", r#"["aa","","c","dd",""]"#),
        ("note", "string", &format!("{:?}", [300, 0, 150, 300, 0].map(|size| "n".repeat(size))).replace(' ', "")),
        ("weights", "var * float64", "[[-0.0,-0.5],[],[-2.0],[-3.0,-3.5],[]]"),
        ("hits", "var * var * int16", "[[[],[0]],[],[[]],[[],[-3]],[]]"),
        ("tags", "var * string", r#"[["","t"],[],[""],["","t"],[]]"#),
        ("flags", "var * uint8", "[[255,254],[],[255],[255,254],[]]"),
    ] {
        assert_eq!(type_and_values(&events.field(name))?, (format!("5 * {kind}"), values.into()), "{name}");
    }
    Ok(())
}

#[test]
fn branches_are_grouped_beside_one_that_cannot_be_read() -> Result<()> {
    // ROOT has no such class of leaf.
    let mut bytes = std::fs::read(SAMPLE).unwrap();
    let class = bytes.windows(7).position(|found| found == b"TLeafL\0").unwrap();
    bytes[class + 5] = b'Q';
    let events = open_bytes(&bytes, OpenOptions::new().group_by_prefix(true))?;
    assert_eq!(events.field("Jet").slice(s![2]).to_json()?, r#"[{"pt":2.0,"tight":false}]"#);
    assert_eq!(events.field("grid").item_type()?.to_string(), "?unknown");
    assert_eq!(events.field("grid").to_json().unwrap_err().column(), Some("grid"));
    assert_fails_with(events.to_json(), "column: \"grid\"");
    Ok(())
}

#[test]
fn a_range_of_rows_may_end_in_an_unwritten_basket() -> Result<()> {
    assert_ranges_are_slices(SAMPLE, "Events", &[1..3, 3..5, 4..5])
}

#[test]
fn every_compression_is_read_in_blocks() -> Result<()> {
    for codec in ["zlib", "lzma", "lz4", "zstd"] {
        assert_eq!(tree("more/codecs")?.field(codec).to_vec::<i32>()?, Vec::from_iter((0..1000).map(|n| n % 7)));
    }
    let values = tree("more/large")?.field("values").slice(s![0]).to_vec::<f64>()?;
    assert_eq!((values.len(), values[0], values[2_199_999], values.iter().sum()), (2_200_000, 1.0, 2.0, 3.0));
    Ok(())
}

#[test]
fn a_tree_that_was_written_twice_has_its_last_entries() -> Result<()> {
    assert_eq!(tree("more/twice")?.to_json()?, r#"[{"x":1.0},{"x":2.0}]"#);
    Ok(())
}

#[test]
fn chunks_are_whole_baskets() -> Result<()> {
    assert_eq!([1, 4, 5].map(|rows| count_chunks(SAMPLE, &OpenOptions::new(), rows).unwrap()), [3, 2, 1]);
    let chunks = Dataset::new([SAMPLE]).options(OpenOptions::new()).chunk_rows(1);
    let joined = chunks.reduce(Array::eval, |before, chunk| Ok(gawky::concatenate([before, chunk], 0)))?;
    assert_eq!(joined.to_json()?, open_with(SAMPLE, &OpenOptions::new())?.to_json()?);
    Ok(())
}

#[test]
fn a_file_without_the_tree_says_what_it_is() {
    let scratch = Scratch::new();
    assert_fails_with(tree("codecs"), "Events (TTree), more/codecs (TTree)");
    assert_fails_with(open(scratch.write("cut.root", &std::fs::read(SAMPLE).unwrap()[..500])), "cut short");
    assert_fails_with(open(scratch.write("text.root", "roots")), "not a ROOT file");
}

/// The description of `Events` is not compressed, so this reaches its counts.
#[test]
fn a_huge_number_anywhere_reserves_no_memory_and_never_panics() {
    let (scratch, whole, mut refusals) = (Scratch::new(), std::fs::read(SAMPLE).unwrap(), 0);
    for at in (0..whole.len() - 4).step_by(29) {
        let mut bytes = whole.clone();
        bytes[at..][..4].copy_from_slice(&i32::MAX.to_be_bytes());
        if let Err(error) =
            open_with(scratch.write("a.root", bytes), &OpenOptions::new()).and_then(|rows| rows.to_json())
        {
            assert!(error.kind() != ErrorKind::Memory && error.to_string().len() < 1000, "at byte {at}: {error}");
            refusals += 1;
        }
    }
    assert!(refusals > 80, "it was refused {refusals} times");
}
