use std::path::Path;

use gawky::{OpenOptions, Result, open, open_with};
use oxyroot::{RootFile, WriterTree};

use super::{Scratch, assert_fails_with, type_and_values};

fn write_trees(path: &Path, names: &[&str]) {
    let mut file = RootFile::create(path).unwrap();
    for &name in names {
        let mut tree = WriterTree::new(name);
        tree.new_branch("run", [7u32, 8, u32::MAX].into_iter());
        tree.new_branch("Jet_pt", [vec![1.5f32, 2.5], vec![], vec![3.5]].into_iter());
        tree.new_branch("Jet_id", [vec![-1i16, 2], vec![], vec![3]].into_iter());
        tree.new_branch("label", ["a", "b", "c"].map(String::from).into_iter());
        tree.write(&mut file).unwrap();
    }
    file.close().unwrap();
}

#[test]
fn numbers_and_vectors_are_read_beside_a_branch_that_is_not() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.path("a.root");
    write_trees(&path, &["T"]);
    let events = open_with(&path, &OpenOptions::new().group_by_prefix(true))?;
    assert_eq!(events.field("run").to_vec::<u32>()?, [7, 8, u32::MAX]);
    let jets = r#"[[{"pt":1.5,"id":-1},{"pt":2.5,"id":2}],[],[{"pt":3.5,"id":3}]]"#;
    assert_eq!(type_and_values(&events.field("Jet"))?, ("3 * var * {pt: float32, id: int16}".into(), jets.into()));
    assert_fails_with(events.to_json(), "column: \"label\"");
    Ok(())
}

#[test]
fn a_file_that_is_not_one_whole_tree_says_what_it_is() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.path("a.root");
    write_trees(&path, &["A", "B"]);
    assert_fails_with(open(&path), "A (TTree), B (TTree)");
    assert_eq!(open_with(&path, &OpenOptions::new().tree("B"))?.len()?, 3);
    assert_fails_with(open(scratch.write("cut.root", &std::fs::read(&path).unwrap()[..500])), "cut short");
    assert_fails_with(open(scratch.write("text.root", "roots")), "not a ROOT file");
    Ok(())
}

#[test]
fn a_basket_that_announces_a_huge_table_is_refused() {
    let scratch = Scratch::new();
    let path = scratch.path("a.root");
    write_trees(&path, &["T"]);
    let mut bytes = std::fs::read(&path).unwrap();
    let names = b"\x07TBasket\x03run\x01T";
    let flag = bytes.windows(names.len()).position(|window| window == names).unwrap() + names.len() + 18;
    bytes[flag..][..5].copy_from_slice(&[1, 0x7f, 0xff, 0xff, 0xff]);
    assert_fails_with(
        open(scratch.write("a.root", bytes)).and_then(|rows| rows.field("run").to_json()),
        "the basket at",
    );
}
