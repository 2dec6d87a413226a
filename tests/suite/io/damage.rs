use gawky::{Result, open};

use super::Scratch;

const ROWS: &str = r#"[{"id": 1, "tag": "abc", "jets": [{"pt": 1.5, "hits": [1, null]}, null], "ok": true},
                      {"id": 2, "tag": null, "jets": [], "ok": false}, {"id": 3, "tag": "", "jets": null, "ok": true}]"#;

#[test]
fn a_file_that_is_cut_short_is_refused_by_name() -> Result<()> {
    let scratch = Scratch::new();
    for name in ["a.parquet", "a.arrow", "a.json"] {
        let bytes = std::fs::read(scratch.save(name, ROWS)?).unwrap();
        for length in (0..bytes.len() - 1).step_by(37) {
            let error = open(scratch.write(name, &bytes[..length])).and_then(|rows| rows.to_json()).unwrap_err();
            assert!(error.to_string().contains(name), "{error}");
        }
    }
    Ok(())
}

/// These files have no checksums, so some damage gives other values.
#[test]
fn damage_never_panics() -> Result<()> {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    for name in ["a.parquet", "a.arrow", "a.arrows"] {
        let (whole, mut refusals) = (std::fs::read(scratch.save(name, ROWS)?).unwrap(), 0);
        for _ in 0..300 {
            let (mut bytes, at) = (whole.clone(), random.usize(..whole.len() - 4));
            bytes[at..][..random.usize(1..=4)].fill(random.choice([0, 1, 0x7f, 0x80, 0xff]).unwrap());
            refusals += usize::from(open(scratch.write(name, bytes)).and_then(|rows| rows.to_json()).is_err());
        }
        assert!(refusals > 30, "{name} was refused {refusals} times");
    }
    Ok(())
}
