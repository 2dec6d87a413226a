//! Files that change, ranges of rows, and sources of the caller's own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gawky::{Array, ByteSource, Cancellation, Dataset, ErrorKind, OpenOptions, Result, open, open_with, s, zip};

use super::{Scratch, assert_fails_with};

/// A small file that is newer than a tick of the clock is read at once.
fn let_it_age() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

#[test]
fn a_file_that_is_rewritten_replaced_or_removed_says_so() -> Result<()> {
    let scratch = Scratch::new();
    for name in ["a.parquet", "a.arrow", "a.arrows"] {
        let other = std::fs::read(scratch.save(name, r#"[{"a": 7, "b": 7}]"#)?).unwrap();
        let rewrite = || {
            let modified = scratch.path(name).metadata().unwrap().modified().unwrap();
            let file = std::fs::File::options().write(true).open(scratch.write(name, &other));
            file.unwrap().set_modified(modified).unwrap();
        };
        let replace = || drop(scratch.save(name, r#"[{"a": 7, "b": 7}]"#).unwrap());
        let remove = || std::fs::remove_file(scratch.path(name)).unwrap();
        for change in [&rewrite as &dyn Fn(), &replace, &remove].into_iter().skip(usize::from(cfg!(not(unix)))) {
            let path = scratch.save(name, r#"[{"a": 1, "b": 1}]"#)?;
            let_it_age();
            let rows = open(path)?;
            assert_eq!(rows.field("a").to_json()?, "[1]");
            change();
            assert_fails_with(rows.field("b").to_json(), "has changed");
            assert_eq!(rows.field("a").to_json()?, "[1]");
        }
    }
    Ok(())
}

#[test]
fn a_file_that_is_rewritten_at_once_never_gives_the_new_values() -> Result<()> {
    let scratch = Scratch::new();
    let [old, new] = ["[1]", "[7]"].map(|json| std::fs::read(scratch.save("a.arrow", json).unwrap()).unwrap());
    for _ in 0..20 {
        let rows = open(scratch.write("a.arrow", &old))?;
        scratch.write("a.arrow", &new);
        assert_ne!(rows.to_json().ok().as_deref(), Some("[7]"));
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_file_keeps_no_descriptor() -> Result<()> {
    let scratch = Scratch::new();
    let paths = ["a.parquet", "a.arrow"].map(|name| scratch.save(name, r#"[{"a": 1, "b": 2}]"#).unwrap());
    let_it_age();
    let opened = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
    gawky::eval(opened.iter().map(|rows| rows.field("a")))?;
    let mut descriptors = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
    assert!(!descriptors.any(|it| std::fs::read_link(it.path()).is_ok_and(|target| paths.contains(&target))));
    Ok(())
}

#[test]
fn any_range_of_rows_is_a_slice_of_the_whole() -> Result<()> {
    let scratch = Scratch::new();
    let json = r#"[{"a": [1, null], "s": "x"}, null, {"a": [], "s": null}, {"a": [4], "s": "yz"}]"#;
    for name in ["a.parquet", "a.arrow", "a.arrows", "a.json"] {
        let (path, whole) = (scratch.save(name, json)?, Array::from_json(json)?);
        for (start, stop) in [(0, 0), (0, 1), (1, 3), (2, 9), (4, 4), (7, 9)] {
            let part = open_with(&path, &OpenOptions::new().rows(start..stop))?;
            assert_eq!(part.item_type()?, whole.item_type()?, "{name}");
            assert_eq!(part.to_json()?, whole.slice(s![start as i64..stop as i64]).to_json()?, "{name}");
        }
    }
    Ok(())
}

struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl ByteSource for Counted {
    fn size(&self) -> std::io::Result<u64> {
        self.0.size()
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        self.1.fetch_add(buffer.len(), Relaxed);
        self.0.read_at(start, buffer)
    }
}

#[test]
fn a_range_reads_only_its_own_batches_of_its_own_columns() -> Result<()> {
    let (scratch, rows) = (Scratch::new(), (1 << 18) + 1000);
    let numbers = Array::from_iter(0..rows);
    for name in ["a.parquet", "a.arrow"] {
        zip([("a", &numbers), ("b", &numbers)]).save(scratch.path(name))?;
        let (bytes, read) = (std::fs::read(scratch.path(name)).unwrap(), Arc::new(AtomicUsize::new(0)));
        let (size, counter) = (bytes.len(), read.clone());
        let options = OpenOptions::new().opener(move |_| Ok(Counted(bytes.clone(), counter.clone())));
        let last = open_with("no extension", &options.clone().rows(rows as usize - 2..))?;
        assert_eq!(last.field("b").to_vec::<i32>()?, [rows - 2, rows - 1]);
        assert!(read.swap(0, Relaxed) < size / 20, "{name}");
        let across = open_with("no extension", &options.rows((1 << 18) - 1..=1 << 18))?;
        assert_eq!(across.field("a").to_vec::<i32>()?, [(1 << 18) - 1, 1 << 18]);
        assert!(read.load(Relaxed) < size * 6 / 10, "{name}");
    }
    Ok(())
}

#[test]
fn reading_can_be_cancelled_and_that_is_no_bad_file() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.save("a.parquet", r#"[{"a": 1, "b": 2}]"#)?;
    let (rows, cancellation) = (open(&path)?, Cancellation::new());
    let dataset = Dataset::new([&path, &path]).skip_bad_files(|_, error| panic!("it was skipped: {error}"));
    let cancel_and_read = |chunk: &Array| {
        cancellation.cancel();
        chunk.eval()
    };
    assert_eq!(
        cancellation.run(|| dataset.reduce(cancel_and_read, |a, _| Ok(a))).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
    assert_eq!(cancellation.run(|| rows.eval()).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(rows.to_json()?, r#"[{"a":1,"b":2}]"#);
    Ok(())
}
