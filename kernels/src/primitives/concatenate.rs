use crate::{DType, HostBuffer};

/// Joins buffers of one dtype end to end. Every back end matches exactly.
pub fn concatenate(dtype: DType, parts: &[&HostBuffer]) -> HostBuffer {
    let bytes: Vec<&[u8]> = parts.iter().map(|part| &part.bytes()[..]).collect();
    HostBuffer::new(dtype, bytes.concat().into())
}
