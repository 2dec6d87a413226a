use gawky::{Result, open};

use super::{Scratch, assert_fails_with};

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

#[test]
fn a_file_that_would_be_too_deep_to_read_is_not_written() -> Result<()> {
    let (scratch, nested) = (Scratch::new(), |depth: usize| "[".repeat(depth) + "1" + &"]".repeat(depth));
    for name in ["a.parquet", "a.arrow", "a.arrows"] {
        assert_eq!(open(scratch.save(name, &nested(60))?)?.to_json()?, nested(60));
        assert_fails_with(scratch.save(name, &nested(61)), "nested more than 60 deep");
    }
    Ok(())
}

/// The shell limits the size of files. Going past that fails the write if the signal is ignored, and else kills.
#[cfg(all(unix, feature = "cli"))]
#[test]
fn a_write_that_is_interrupted_leaves_the_old_file_whole() -> Result<()> {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let large = scratch.save("large.json", &format!("{:?}", Vec::from_iter((0..20_000).map(|_| random.i32(..)))))?;
    for name in ["a.parquet", "a.arrow", "a.jsonl"] {
        for (trap, status) in [("trap '' XFSZ", Some(1)), (":", None)] {
            let (old, files) = (scratch.save(name, "[1, 2]")?, || std::fs::read_dir(scratch.path("")).unwrap().count());
            let (before, script) = (files(), format!("{trap}; ulimit -c 0; ulimit -f 20; exec \"$0\" convert \"$@\""));
            let mut shell = std::process::Command::new("sh");
            let ended = shell.args(["-c", &script, env!("CARGO_BIN_EXE_gawky")]).args([&large, &old]).output().unwrap();
            assert_eq!(ended.status.code(), status, "{name}: {ended:?}");
            assert_eq!(open(&old)?.to_json()?, "[1,2]");
            if status.is_some() {
                assert!(String::from_utf8_lossy(&ended.stderr).contains(name) && files() == before, "{ended:?}");
            }
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_tiny_file_of_more_nulls_than_memory_holds_is_refused() {
    let nulls = std::sync::Arc::new(arrow_array::NullArray::new(1 << 45)) as arrow_array::ArrayRef;
    let batch = arrow_array::RecordBatch::try_from_iter([("x", nulls)]).unwrap();
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    let error = open(Scratch::new().write("a.arrows", writer.into_inner().unwrap()));
    let error = error.and_then(|rows| rows.eval()).unwrap_err();
    assert_eq!(error.kind(), gawky::ErrorKind::Memory, "{error}");
}

#[cfg(target_os = "linux")]
#[test]
fn views_that_repeat_more_bytes_than_memory_holds_are_refused() {
    let mut views = arrow_array::builder::BinaryViewBuilder::new();
    let block = views.append_block(vec![7u8; 1 << 25].into());
    (0..1 << 20).for_each(|_| views.try_append_view(block, 0, 1 << 25).unwrap());
    assert_fails_with(super::arrow::imported(&views.finish()), "free on the host");
}

#[cfg(target_os = "linux")]
#[test]
fn overlapping_lists_of_empty_records_are_saved_without_being_unpacked() -> Result<()> {
    let form = r#"{"class": "ListArray", "starts": "i32", "stops": "i32", "form_key": "x",
                   "content": {"class": "RecordArray", "contents": []}}"#;
    let mut buffers = gawky::Buffers::new();
    buffers.insert("x-starts", [0; 40_000]);
    buffers.insert("x-stops", i32::MAX.to_le_bytes().repeat(10_000));
    let lists = gawky::Array::from_buffers(&gawky::Form::from_json(form)?, 10_000, &buffers)?;
    let scratch = Scratch::new();
    lists.save(scratch.path("a.arrow"))?;
    assert_eq!(open(scratch.path("a.arrow"))?.num(1).to_vec::<i64>()?, [i64::from(i32::MAX); 10_000]);
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn missing_items_of_a_fixed_size_that_no_memory_holds_are_refused() {
    use arrow_schema::{DataType, Field, Schema};
    use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
    use parquet::data_type::FixedLenByteArrayType;
    use parquet::file::{properties::WriterProperties, writer::SerializedFileWriter};

    let lists = DataType::new_fixed_size_list(DataType::FixedSizeBinary(1), i32::MAX, false);
    for kind in [DataType::FixedSizeBinary(i32::MAX), lists] {
        let (schema, mut properties) = (Schema::new(vec![Field::new("x", kind, true)]), WriterProperties::new());
        add_encoded_arrow_schema_to_metadata(&schema, &mut properties);
        let stored = ArrowSchemaConverter::new().convert(&schema).unwrap().root_schema_ptr();
        let mut writer = SerializedFileWriter::new(Vec::new(), stored, properties.into()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let (mut column, levels) = (group.next_column().unwrap().unwrap(), Some(&[0; 4096][..]));
        column.typed::<FixedLenByteArrayType>().write_batch(&[], levels, levels).unwrap();
        column.close().and_then(|()| group.close()).unwrap();

        let scratch = Scratch::new();
        let error = open(scratch.write("a.parquet", writer.into_inner().unwrap())).and_then(|rows| rows.to_json());
        assert_eq!(error.unwrap_err().kind(), gawky::ErrorKind::Memory);
    }
}
