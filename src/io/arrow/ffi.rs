//! The [Arrow C Data Interface](https://arrow.apache.org/docs/format/CDataInterface.html).

#![allow(unsafe_code)]

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{
    Array as _, ArrayReader as _, ArrayRef, RecordBatch, RecordBatchIterator, make_array, new_empty_array,
};
use arrow_schema::{Field, Schema};

use super::export::{Target, record_batch};
use super::import::{Place, table, unjoined};
use super::invalid;
use super::notes::{IS_OPTION, Notes};
use crate::error::{Call, Result, fail};
use crate::io::guard::guarded;
use crate::io::table::Table;
use crate::layout::Packing;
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
    /// host are shared.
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
            let exported = Target::Arrow.export(&self.to_host(Packing::Packed)?)?;
            let schema = FFI_ArrowSchema::try_from(exported.top_field()).map_err(invalid)?;
            Ok((ArrowSchema(schema), ArrowArray(FFI_ArrowArray::new(&exported.array.to_data()))))
        };
        Call::here("to_arrow").blame(export())
    }

    /// Evaluates it, and gives it as a table of one batch, like `ak.to_arrow_table`.
    #[track_caller]
    pub fn to_arrow_stream(&self) -> Result<ArrowArrayStream> {
        let export = || {
            let batch = record_batch(&self.to_host(Packing::Packed)?, self.is_scalar()?, Target::Arrow)?;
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
            let data = unsafe { from_ffi_and_data_type(array.0, field.data_type().clone()) }.map_err(invalid)?;
            rows(field, make_array(data))
        };
        imported(Call::here("from_arrow"), guarded(import))
    }

    /// Reads a stream of record batches, or of other arrays, to its end. One is shared, and several are joined in a copy.
    #[track_caller]
    pub fn from_arrow_stream(stream: ArrowArrayStream) -> Result<Array> {
        let import = || {
            let reader = ArrayStreamReader::try_new(stream.0).map_err(invalid)?;
            let field = Field::clone(reader.field());
            let parts = reader.collect::<Result<Vec<_>, _>>().map_err(invalid)?;
            let joined = match &parts.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
                [] => new_empty_array(field.data_type()),
                parts => arrow_select::concat::concat(parts).map_err(unjoined)?,
            };
            rows(field, joined)
        };
        imported(Call::here("from_arrow_stream"), guarded(import))
    }
}

fn rows(field: Field, array: ArrayRef) -> Result<Table> {
    let is_option = array.null_count() > 0 || field.metadata().get(IS_OPTION).is_some_and(|flag| flag == "True");
    match array.as_struct_opt().filter(|_| !is_option && field.extension_type_name().is_none()) {
        Some(records) => {
            let schema = Schema::new_with_metadata(records.fields().clone(), field.metadata().clone());
            table(&schema.into(), &[RecordBatch::from(records)])
        }
        None => {
            Ok(Table::in_memory(&Place::top(Notes::default()).child(0, &field.with_nullable(is_option), &array)?))
        }
    }
}

fn imported(call: Call, table: Result<Table>) -> Result<Array> {
    call.blame(table.and_then(|table| table.into_array(call, None, &OpenOptions::new())))
}
