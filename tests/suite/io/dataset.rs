use std::path::PathBuf;

use gawky::{Array, Chunk, Compression, Dataset, Device, Result, Sample, SaveOptions, Writer};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::properties::WriterProperties;

use super::{Scratch, assert_fails_with};
use crate::support::test_devices;

/// Row `n` is `n % 4` copies of `n`.
fn write_rows(scratch: &Scratch, name: &str, rows: std::ops::Range<i64>, group_rows: usize) -> Result<PathBuf> {
    Array::from_iter(rows.map(|n| vec![n; n as usize % 4])).save(scratch.path("whole.parquet"))?;
    let whole =
        ParquetRecordBatchReaderBuilder::try_new(std::fs::File::open(scratch.path("whole.parquet")).unwrap()).unwrap();
    let small = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows)).set_write_batch_size(3);
    let (file, small) = (std::fs::File::create(scratch.path(name)).unwrap(), small.set_data_page_row_count_limit(3));
    let mut writer = ArrowWriter::try_new(file, whole.schema().clone(), Some(small.build())).unwrap();
    whole.build().unwrap().for_each(|batch| writer.write(&batch.unwrap()).unwrap());
    writer.close().unwrap();
    Ok(scratch.path(name))
}

fn sums(dataset: Dataset) -> Result<Vec<Vec<i64>>> {
    dataset.fold(Vec::new(), |chunk| chunk.sum(1).to_vec(), |chunks, chunk| Ok([chunks, vec![chunk]].concat()))
}

fn expected(rows: impl Iterator<Item = i64>) -> Vec<i64> {
    rows.map(|n| n * (n % 4)).collect()
}

#[test]
fn chunks_merge_in_order_on_any_device_and_any_number_of_threads() -> Result<()> {
    let scratch = Scratch::new();
    let paths = [write_rows(&scratch, "large.parquet", 0..50, 40)?, write_rows(&scratch, "small.parquet", 50..70, 4)?];
    for (device, threads) in test_devices().iter().zip([1, 2, 5].into_iter().cycle()) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let chunks = pool.install(|| sums(Dataset::new(&paths).device(device).chunk_rows(10)))?;
        assert_eq!(chunks.iter().map(Vec::len).collect::<Vec<_>>(), [10, 10, 10, 10, 10, 8, 8, 4], "on {device}");
        assert_eq!(chunks.concat(), expected(0..70), "on {device}");
    }
    Ok(())
}

#[test]
fn progress_rises_to_the_whole() -> Result<()> {
    let (scratch, mut reports) = (Scratch::new(), Vec::new());
    let path = write_rows(&scratch, "a.parquet", 0..20, 10)?;
    sums(Dataset::new([&path, &path]).chunk_rows(10).progress(|now| reports.push((now.rows, now.fraction))))?;
    reports.dedup();
    assert_eq!(reports, [(10, 0.25), (20, 0.5), (30, 0.75), (40, 1.0)]);
    Ok(())
}

#[test]
fn a_bad_file_stops_the_run_or_is_left_out_whole() -> Result<()> {
    let scratch = Scratch::new();
    let good = write_rows(&scratch, "good.parquet", 0..9, 3)?;
    let file = std::fs::File::open(&good).unwrap();
    let last_group =
        ParquetRecordBatchReaderBuilder::try_new(file).unwrap().metadata().row_group(2).column(0).byte_range();
    let mut bytes = std::fs::read(&good).unwrap();
    bytes[last_group.0 as usize..][..last_group.1 as usize].fill(0xff);
    let paths = [scratch.write("late.parquet", bytes), good, scratch.path("absent.parquet")];
    assert_fails_with(sums(Dataset::new(&paths).chunk_rows(3)), "late.parquet");

    let mut skipped = Vec::new();
    let chunks = sums(Dataset::new(&paths).chunk_rows(3).skip_bad_files(|path, _| skipped.push(path.to_owned())))?;
    assert_eq!(chunks.concat(), expected(0..9));
    assert_eq!(skipped, [paths[0].clone(), paths[2].clone()]);

    let tolerant = Dataset::new(&paths[1..2]).skip_bad_files(|_, error| panic!("the file is not at fault: {error}"));
    assert_fails_with(tolerant.fold((), |chunk| chunk.sum(5).check(), |(), ()| Ok(())), "axis");
    Ok(())
}

#[test]
fn each_chunk_opens_by_itself() -> Result<()> {
    let (scratch, options) = (Scratch::new(), gawky::OpenOptions::new());
    let parquet = write_rows(&scratch, "a.parquet", 0..50, 20)?;
    assert_eq!(gawky::count_chunks(&parquet, &options, 10)?, 5);
    assert_eq!(gawky::open_chunk(&parquet, &options, 10, 3)?.sum(1).to_vec::<i64>()?, expected(30..40));

    let (arrow, rows) = (scratch.path("a.arrow"), (1 << 18) + 2);
    Array::from_json(r#"["a", "b"]"#)?
        .str()
        .to_categorical()
        .slice(Array::from_iter((0..rows).map(|n| n % 2)))
        .save(&arrow)?;
    assert_eq!(gawky::count_chunks(&arrow, &options, 10)?, 2);
    assert_eq!(gawky::open_chunk(&arrow, &options, 10, 1)?.to_json()?, r#"["a","b"]"#);

    let json = scratch.write("a.json", "[1, 2]");
    assert_eq!(gawky::count_chunks(&json, &options, 1)?, 1);
    for path in [parquet, arrow, json] {
        assert_fails_with(gawky::open_chunk(path, &options, 10, 5), "the file has no chunk 5");
    }
    Ok(())
}

#[test]
fn a_reduction_fails_with_its_callers_error_or_without_files() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.json");
    std::fs::write(&path, "[1, 2]").unwrap();
    let count = |paths: &[_]| Dataset::new(paths).reduce(Array::len, |a, b| Ok(a + b));
    assert_eq!(count(&[&path, &path, &path])?, 6);
    assert!(count(&[]).unwrap_err().to_string().contains("no file was read"));

    let skipping = Dataset::new([&path]).skip_bad_files(|_, _| panic!("the file is sound"));
    let error = skipping.reduce(|_| Err(gawky::Error::other("mine")), |(), ()| Ok(())).unwrap_err();
    assert!(error.kind() == gawky::ErrorKind::Other && error.to_string().contains("rows.json"), "{error}");
    Ok(())
}

#[test]
fn a_chunk_knows_its_sample_and_devices_take_turns() -> Result<()> {
    let scratch = Scratch::new();
    let [a, b] = [write_rows(&scratch, "a.parquet", 0..8, 4)?, write_rows(&scratch, "b.parquet", 8..11, 4)?];
    let samples = [Sample::new("data", [&a]).metadata(1), Sample::new("top", [&b]).metadata(2)];
    let (cpu, other) = (Device::cpu(), Device::open("interpreter")?);
    let origin = |chunk: &Chunk| {
        assert_fails_with(chunk.metadata::<f64>(), "f64");
        let device = chunk.array().device()?.to_string();
        Ok((chunk.sample().to_owned(), *chunk.metadata::<i32>()?, chunk.file().to_owned(), chunk.rows(), device))
    };
    let dataset = Dataset::samples(samples).devices([&cpu, &other]).chunk_rows(4);
    assert_eq!(
        dataset.fold_chunks(Vec::new(), origin, |all, one| Ok([all, vec![one]].concat()))?,
        [
            ("data".into(), 1, a.clone(), 0..4, cpu.to_string()),
            ("data".into(), 1, a, 4..8, other.to_string()),
            ("top".into(), 2, b, 0..3, cpu.to_string())
        ]
    );
    Ok(())
}

#[test]
fn a_skim_holds_the_chosen_rows_of_every_chunk_in_order() -> Result<()> {
    let scratch = Scratch::new();
    let source = write_rows(&scratch, "source.parquet", 0..30, 4)?;
    let chosen = |rows: &Array| rows.filter(rows.sum(1).gt(20)).eval();
    for (name, compression) in [("skim.parquet", Compression::Zstd), ("skim.json.gz", Compression::Gzip)] {
        let mut skim = Writer::create(scratch.path(name), &SaveOptions::new().compression(compression))?;
        Dataset::new([&source]).chunk_rows(4).fold((), chosen, |(), rows| skim.write(&rows))?;
        assert!(!scratch.path(name).exists());
        skim.finish()?;
        assert_eq!(gawky::open(scratch.path(name))?.to_json()?, chosen(&gawky::open(&source)?)?.to_json()?);
    }
    Ok(())
}
