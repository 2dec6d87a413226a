// Dtypes of under four bytes, to and from the low bits of a word. The word's other bits are ignored.

fn from_bits_bool(word: u32) -> bool { return (word & 0xffu) != 0u; }
fn from_bits_u8(word: u32) -> u32 { return word & 0xffu; }
fn from_bits_u16(word: u32) -> u32 { return word & 0xffffu; }
fn from_bits_i8(word: u32) -> i32 { return bitcast<i32>(word << 24u) >> 24u; }
fn from_bits_i16(word: u32) -> i32 { return bitcast<i32>(word << 16u) >> 16u; }

// The built-in float16 conversions may flush subnormal numbers and round either way.
fn from_bits_f16(word: u32) -> f32 {
    let size = word & 0x7fffu;
    let normal = (size << 13u) + select(112u << 23u, 224u << 23u, size >= 0x7c00u);
    let subnormal = bitcast<u32>(f32(size) * 0x1p-24f);
    return bitcast<f32>(select(normal, subnormal, size < 0x400u) | ((word & 0x8000u) << 16u));
}

// Rounds to the nearest float16, and halves to the even one.
fn to_bits_f16(x: f32) -> u32 {
    let size = magnitude_f32(x);
    var half = min((size - (112u << 23u) + 0xfffu + ((size >> 13u) & 1u)) >> 13u, 0x7c00u);
    if size < (113u << 23u) {
        half = u32(rint_f32(bitcast<f32>(size) * 0x1p24f));
    } else if is_nan_f32(x) {
        half = 0x7c00u | max((size >> 13u) & 0x3ffu, 1u);
    }
    return half | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}
