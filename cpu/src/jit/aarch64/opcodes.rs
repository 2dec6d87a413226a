//! Encodings, by their names in Arm's architecture reference manual, with every operand 0. Those on vectors work on
//! 128 bits.

pub const ADD_IMMEDIATE: u32 = 0x9100_0000;
pub const ADD_SHIFTED: u32 = 0x8b00_0000;
pub const CMP: u32 = 0xeb00_001f;
pub const B_LO: u32 = 0x5400_0003;
pub const RET: u32 = 0xd65f_03c0;
pub const MOVZ: u32 = 0xd280_0000;
pub const MOVK: u32 = 0xf280_0000;
/// With an offset in units of what they move.
pub const LDR_X: u32 = 0xf940_0000;
pub const LDR_Q: u32 = 0x3dc0_0000;
pub const STR_Q: u32 = 0x3d80_0000;
/// With an index, times 4.
pub const LDR_W_INDEXED: u32 = 0xb860_7800;

/// Stores the low 2, 4, 8 or 16 bytes of a vector register, with an offset in bytes.
pub const fn stur(bytes: usize) -> u32 {
    if bytes == 16 { 0x3c80_0000 } else { 0x3c00_0000 | bytes.ilog2() << 30 }
}

pub const fn ldur(bytes: usize) -> u32 {
    stur(bytes) | 1 << 22
}

pub const DUP_X: u32 = 0x4e08_0c00;
pub const AND: u32 = 0x4e20_1c00;
pub const BIC: u32 = 0x4e60_1c00;
pub const ORR: u32 = 0x4ea0_1c00;
pub const EOR: u32 = 0x6e20_1c00;
pub const BSL: u32 = 0x6e60_1c00;
pub const NOT: u32 = 0x6e20_5800;

/// These take [`float_lanes`].
pub const FADD: u32 = 0x4e20_d400;
pub const FSUB: u32 = 0x4ea0_d400;
pub const FMUL: u32 = 0x6e20_dc00;
pub const FDIV: u32 = 0x6e20_fc00;
pub const FSQRT: u32 = 0x6ea1_f800;
pub const FRINTN: u32 = 0x4e21_8800;
pub const FRINTM: u32 = 0x4e21_9800;
pub const FRINTP: u32 = 0x4ea1_8800;
pub const FRINTZ: u32 = 0x4ea1_9800;
pub const FCMEQ: u32 = 0x4e20_e400;
pub const FCMGE: u32 = 0x6e20_e400;
pub const FCMGT: u32 = 0x6ea0_e400;
pub const SCVTF: u32 = 0x4e21_d800;

pub const fn float_lanes(width: usize) -> u32 {
    (width.ilog2() - 2) << 22
}

/// These take [`integer_lanes`]: for `XTN`, those of its result.
pub const ADD: u32 = 0x4e20_8400;
pub const SUB: u32 = 0x6e20_8400;
pub const MUL: u32 = 0x4e20_9c00;
pub const CMEQ: u32 = 0x6e20_8c00;
pub const CMGT: u32 = 0x4e20_3400;
pub const NEG: u32 = 0x6e20_b800;
pub const USHL: u32 = 0x6e20_4400;
pub const XTN: u32 = 0x0e21_2800;

pub const fn integer_lanes(width: usize) -> u32 {
    width.ilog2() << 22
}

/// Doubles the width of unsigned lanes.
pub const fn uxtl(width: usize) -> u32 {
    0x2f00_a400 | (width as u32) << 19
}

/// These widen 32-bit lanes.
pub const SXTL: u32 = 0x0f20_a400;
pub const FCVTL: u32 = 0x0e61_7800;
/// Of eight bytes.
pub const USHR_BY_7: u32 = 0x2f09_0400;
