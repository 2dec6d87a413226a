//! The [Arrow C Data Interface](https://arrow.apache.org/docs/format/CDataInterface.html).

#![allow(unsafe_code)]

use std::ffi::CStr;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array as _, ArrayRef, RecordBatchIterator, make_array, new_empty_array};
use arrow_schema::{Field, Schema};

use super::export::{Target, record_batch};
use super::import::{Masks, Place, joined, table};
use super::invalid;
use super::notes::{IS_OPTION, Notes};
use crate::error::{Call, Result, error, fail};
use crate::io::file::printable;
use crate::io::guard::guarded;
use crate::io::table::Table;
use crate::{Array, OpenOptions};

macro_rules! c_structure {
    ($name:ident($inner:ident)) => {
        #[doc = concat!("The C structure `", stringify!($name), "`. A pointer to it may be cast to a pointer to any")]
        /// library's definition of the same. Dropping it releases what it still owns.
        #[repr(transparent)]
        #[derive(Debug)]
        pub struct $name($inner);

        impl $name {
            /// Moves a structure from another library, and marks the original as released.
            ///
            /// # Safety
            ///
            /// The pointer must be aligned and writable, and its structure must follow Arrow's specification.
            pub unsafe fn from_raw(structure: *mut $name) -> $name {
                // SAFETY: the two types have one layout, and the caller vouches for the pointer.
                $name(unsafe { $inner::from_raw(structure.cast()) })
            }
        }
    };
}

c_structure!(ArrowSchema(FFI_ArrowSchema));
c_structure!(ArrowArray(FFI_ArrowArray));
c_structure!(ArrowArrayStream(FFI_ArrowArrayStream));

impl Array {
    /// Evaluates it, and gives it as an Arrow array, like `ak.to_arrow`. Numbers, offsets, strings and bit masks on the
    /// host are shared, unless they must be [compacted](Array::to_compact).
    ///
    /// ```
    /// use gawky::Array;
    ///
    /// let (schema, array) = Array::from_json("[[1, null], []]")?.to_arrow()?;
    /// // SAFETY: the two were made together.
    /// assert_eq!(unsafe { Array::from_arrow(&schema, array) }?.to_json()?, "[[1,null],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_arrow(&self) -> Result<(ArrowSchema, ArrowArray)> {
        let export = || {
            let exported = Target::Arrow.export(&self.to_compact_host()?)?;
            let schema = FFI_ArrowSchema::try_from(exported.top_field()).map_err(invalid)?;
            Ok((ArrowSchema(schema), ArrowArray(FFI_ArrowArray::new(&exported.array.to_data()))))
        };
        Call::here("to_arrow").blame(export())
    }

    /// Evaluates it, and gives it as a table of one batch, like `ak.to_arrow_table`.
    #[track_caller]
    pub fn to_arrow_stream(&self) -> Result<ArrowArrayStream> {
        let export = || {
            let batch = record_batch(&self.to_compact_host()?, self.is_scalar()?, Target::Arrow)?;
            let schema = batch.schema();
            Ok(ArrowArrayStream(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)))))
        };
        Call::here("to_arrow_stream").blame(export())
    }

    /// Takes over an Arrow array or record batch, like `ak.from_arrow`, and shares its buffers where it can. The
    /// outermost items are optional only if some are null.
    ///
    /// # Safety
    ///
    /// The schema must be the array's, and nothing may change the array's buffers while the result is in use.
    #[track_caller]
    pub unsafe fn from_arrow(schema: &ArrowSchema, array: ArrowArray) -> Result<Array> {
        let import = || {
            if schema.0.release().is_none() || array.0.is_released() {
                fail!(Value, "the Arrow array has been released");
            }
            let field = Field::try_from(&schema.0).map_err(invalid)?;
            // SAFETY: the caller vouches that the array has this type.
            let array = unsafe { taken_over(array.0, &field) }?;
            rows(field, array)
        };
        imported(Call::here("from_arrow"), guarded(import))
    }

    /// Reads a stream of record batches, or of other arrays, to its end. One is shared, and several are joined in a copy.
    #[track_caller]
    pub fn from_arrow_stream(stream: ArrowArrayStream) -> Result<Array> {
        let import = || {
            let (field, parts) = drained(stream.0)?;
            let whole = if parts.is_empty() { new_empty_array(field.data_type()) } else { joined(&parts)? };
            rows(field, whole)
        };
        imported(Call::here("from_arrow_stream"), guarded(import))
    }
}

/// # Safety
///
/// The array must be of the field's type.
unsafe fn taken_over(mut array: FFI_ArrowArray, field: &Field) -> Result<ArrayRef> {
    /// The start of the C structure, as the specification fixes it.
    #[repr(C)]
    struct Head {
        length_null_count_and_offset: [i64; 3],
        n_buffers: i64,
        n_children: i64,
        buffers: *const *const u8,
        children: *const *mut Head,
        dictionary: *mut Head,
    }

    // Polars gives an array of the `Null` type one null pointer for a buffer, and Arrow's crate refuses it.
    let schema = FFI_ArrowSchema::try_from(field).map_err(invalid)?;
    let mut pending = vec![((&raw mut array).cast::<Head>(), &schema)];
    while let Some((head, schema)) = pending.pop() {
        // SAFETY: this side owns the structures now, and the producer made each pointer valid or null.
        let Some(head) = (unsafe { head.as_mut() }) else { continue };
        if schema.format() == "n" {
            head.n_buffers = 0;
        }
        for (place, child) in schema.children().enumerate().take(head.n_children as usize) {
            // SAFETY: it has `n_children` children.
            pending.push((unsafe { head.children.add(place).read() }, child));
        }
        pending.extend(schema.dictionary().map(|values| (head.dictionary, values)));
    }
    // SAFETY: the caller vouches for the type.
    unsafe { from_ffi_and_data_type(array, field.data_type().clone()) }.map(make_array).map_err(invalid)
}

/// The field and the arrays of a stream. Arrow's own reader gives no chance to mend an array before it is checked.
fn drained(mut stream: FFI_ArrowArrayStream) -> Result<(Field, Vec<ArrayRef>)> {
    let callbacks = (stream.release(), stream.get_schema(), stream.get_next(), stream.get_last_error());
    let (Some(_), Some(get_schema), Some(get_next), Some(get_last_error)) = callbacks else {
        fail!(Value, "the Arrow stream has been released");
    };
    let stream = &raw mut stream;
    let checked = |status: i32| {
        // SAFETY: the stream is live, its last call has failed, and it gives null or a string that lasts until the next.
        let text = (status != 0).then(|| unsafe { get_last_error(stream).as_ref().map(|text| CStr::from_ptr(text)) });
        let Some(text) = text else { return Ok(()) };
        Err(error!(Format, "the Arrow stream has failed: {}", printable(&text.unwrap_or_default().to_string_lossy())))
    };
    let (mut schema, mut arrays) = (FFI_ArrowSchema::empty(), Vec::new());
    // SAFETY: the stream is live, and is given an empty structure to fill.
    checked(unsafe { get_schema(stream, &raw mut schema) })?;
    let field = Field::try_from(&schema).map_err(invalid)?;
    loop {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: as above.
        checked(unsafe { get_next(stream, &raw mut array) })?;
        if array.is_released() {
            return Ok((field, arrays));
        }
        // SAFETY: a stream's arrays have its schema.
        arrays.push(unsafe { taken_over(array, &field) }?);
    }
}

fn rows(field: Field, array: ArrayRef) -> Result<Table> {
    let is_option = array.null_count() > 0 || field.metadata().get(IS_OPTION).is_some_and(|flag| flag == "True");
    match array.as_struct_opt().filter(|_| !is_option && field.extension_type_name().is_none()) {
        Some(records) => {
            let schema = Schema::new_with_metadata(records.fields().clone(), field.metadata().clone());
            table(&schema, records)
        }
        None => {
            let top = Place::top(&Notes::default(), Masks::AsFound);
            Ok(Table::in_memory(&top.child(0, &field.with_nullable(is_option), &array)?))
        }
    }
}

fn imported(call: Call, table: Result<Table>) -> Result<Array> {
    call.blame(table.and_then(|table| table.into_array(call, None, &OpenOptions::new())))
}
