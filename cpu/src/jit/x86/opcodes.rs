//! Opcodes, by their names in Intel's manual. Those that end in `P` have a form for each width of float.

use crate::jit::formula::Op;

pub const ESCAPE: u8 = 0x0f;
pub const MOV_LOAD: u8 = 0x8b;
pub const MOV_STORE: u8 = 0x89;
pub const MOV_IMMEDIATE: u8 = 0xb8;
pub const ADD_BYTE: u8 = 0x83;
pub const CMP: u8 = 0x3b;
pub const JB: u8 = 0x82;
pub const PUSH: u8 = 0x50;
pub const POP: u8 = 0x58;
pub const RET: u8 = 0xc3;
pub const PREFETCH: u8 = 0x18;
/// In the place of a register operand.
pub const PREFETCH_T1: u8 = 2;
pub const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];

/// The escape bytes that a VEX prefix stands for.
#[derive(Clone, Copy)]
pub enum OpcodeMap {
    X0F = 1,
    X0F38 = 2,
    X0F3A = 3,
}
use OpcodeMap::*;

/// The legacy prefix that it stands for too.
#[derive(Clone, Copy)]
pub enum Prefix {
    None = 0,
    X66 = 1,
    XF3 = 2,
}

/// An instruction with a VEX or an EVEX prefix.
#[derive(Clone, Copy)]
pub struct Opcode {
    pub map: OpcodeMap,
    pub prefix: Prefix,
    pub byte: u8,
    /// The prefix's W bit, for lanes of 8 bytes. Most instructions ignore it in VEX.
    pub is_wide: bool,
}

/// For lanes of 4 bytes, and of 8.
#[derive(Clone, Copy)]
pub struct ByWidth(Opcode, Opcode);

impl ByWidth {
    pub fn of(self, width: usize) -> Opcode {
        if width == 4 { self.0 } else { self.1 }
    }
}

const fn plain(byte: u8) -> Opcode {
    Opcode { map: X0F, prefix: Prefix::None, byte, is_wide: false }
}

const fn prefixed(map: OpcodeMap, byte: u8) -> Opcode {
    Opcode { map, prefix: Prefix::X66, byte, is_wide: false }
}

const fn wide(map: OpcodeMap, byte: u8) -> Opcode {
    Opcode { is_wide: true, ..prefixed(map, byte) }
}

const fn floats(byte: u8) -> ByWidth {
    ByWidth(plain(byte), wide(X0F, byte))
}

/// Those whose W bit alone tells their lanes.
const fn lanes(prefix: Prefix, byte: u8) -> ByWidth {
    ByWidth(Opcode { prefix, ..prefixed(X0F38, byte) }, Opcode { prefix, ..wide(X0F38, byte) })
}

pub const VMOVUPS_LOAD: Opcode = plain(0x10);
pub const VMOVUPS_STORE: Opcode = plain(0x11);
pub const VMOVNTPS: Opcode = plain(0x2b);
pub const VMOVQ: Opcode = prefixed(X0F, 0x6e);
pub const VPBROADCASTQ: Opcode = prefixed(X0F38, 0x59);
pub const VMOVMSKP: ByWidth = floats(0x50);
const VSQRTP: ByWidth = floats(0x51);
const VANDP: ByWidth = floats(0x54);
const VANDNP: ByWidth = floats(0x55);
const VORP: ByWidth = floats(0x56);
const VXORP: ByWidth = floats(0x57);
const VADDP: ByWidth = floats(0x58);
const VMULP: ByWidth = floats(0x59);
const VSUBP: ByWidth = floats(0x5c);
const VMINP: ByWidth = floats(0x5d);
const VDIVP: ByWidth = floats(0x5e);
const VMAXP: ByWidth = floats(0x5f);
const VCMPP: ByWidth = floats(0xc2);
const VROUNDP: ByWidth = ByWidth(prefixed(X0F3A, 0x08), wide(X0F3A, 0x09));
const VBLENDVP: ByWidth = ByWidth(prefixed(X0F3A, 0x4a), prefixed(X0F3A, 0x4b));
const VPADD: ByWidth = ByWidth(prefixed(X0F, 0xfe), wide(X0F, 0xd4));
const VPSUB: ByWidth = ByWidth(prefixed(X0F, 0xfa), wide(X0F, 0xfb));
const VPCMPEQ: ByWidth = ByWidth(prefixed(X0F, 0x76), wide(X0F38, 0x29));
const VPCMPGT: ByWidth = ByWidth(prefixed(X0F, 0x66), wide(X0F38, 0x37));
const VPMOVZXB: ByWidth = ByWidth(prefixed(X0F38, 0x31), prefixed(X0F38, 0x32));
const VPSLLV: ByWidth = lanes(Prefix::X66, 0x47);
const VPSRLV: ByWidth = lanes(Prefix::X66, 0x45);
const VPMULLD: Opcode = prefixed(X0F38, 0x40);
const VPMOVSXDQ: Opcode = prefixed(X0F38, 0x25);
const VPMOVZXDQ: Opcode = prefixed(X0F38, 0x35);
const VCVTDQ2PD: Opcode = Opcode { map: X0F, prefix: Prefix::XF3, byte: 0xe6, is_wide: false };
const VCVTPS2PD: Opcode = plain(0x5a);
const VCVTDQ2PS: Opcode = plain(0x5b);

/// These are AVX-512's. Its `VRNDSCALEP` is encoded as `VROUNDP` is.
pub const VPBROADCASTQ_GENERAL: Opcode = wide(X0F38, 0x7c);
pub const VBLENDMP: ByWidth = lanes(Prefix::X66, 0x65);
pub const VPMOVM2: ByWidth = lanes(Prefix::XF3, 0x38);
pub const VPMOV2M: ByWidth = lanes(Prefix::XF3, 0x39);
pub const VPABSB: Opcode = prefixed(X0F38, 0x1c);
pub const VPMOVM2B: Opcode = Opcode { prefix: Prefix::XF3, ..prefixed(X0F38, 0x28) };
pub const VMOVQ_STORE: Opcode = wide(X0F, 0xd6);
pub const KANDW: Opcode = plain(0x41);
pub const KANDNW: Opcode = plain(0x42);
pub const KNOTW: Opcode = plain(0x44);
pub const KORW: Opcode = plain(0x45);
pub const KXORW: Opcode = plain(0x47);

/// The predicates of `VCMPP`.
const EQ_OQ: u8 = 0x00;
const NEQ_UQ: u8 = 0x04;
const LT_OQ: u8 = 0x11;
const LE_OQ: u8 = 0x12;

/// The modes of `VROUNDP`, with exceptions suppressed.
const TO_NEAREST: u8 = 8;
const DOWN: u8 = 9;
const UP: u8 = 10;
const TOWARD_ZERO: u8 = 11;

/// An operation's instruction, and the byte that follows its operands.
pub fn select(op: Op, width: usize) -> (Opcode, Option<u8>) {
    let (opcodes, immediate) = match op {
        Op::And => (VANDP, None),
        Op::AndNot => (VANDNP, None),
        Op::Or => (VORP, None),
        Op::Xor => (VXORP, None),
        Op::Blend => (VBLENDVP, None),
        Op::FloatAdd => (VADDP, None),
        Op::FloatSubtract => (VSUBP, None),
        Op::FloatMultiply => (VMULP, None),
        Op::FloatDivide => (VDIVP, None),
        Op::FloatMin => (VMINP, None),
        Op::FloatMax => (VMAXP, None),
        Op::Sqrt => (VSQRTP, None),
        Op::RoundToEven => (VROUNDP, Some(TO_NEAREST)),
        Op::Floor => (VROUNDP, Some(DOWN)),
        Op::Ceil => (VROUNDP, Some(UP)),
        Op::Trunc => (VROUNDP, Some(TOWARD_ZERO)),
        Op::FloatEqual => (VCMPP, Some(EQ_OQ)),
        Op::FloatNotEqual => (VCMPP, Some(NEQ_UQ)),
        Op::FloatLess => (VCMPP, Some(LT_OQ)),
        Op::FloatLessOrEqual => (VCMPP, Some(LE_OQ)),
        Op::IntAdd => (VPADD, None),
        Op::IntSubtract => (VPSUB, None),
        Op::IntEqual => (VPCMPEQ, None),
        Op::IntGreater => (VPCMPGT, None),
        Op::ShiftLeft => (VPSLLV, None),
        Op::ShiftRight => (VPSRLV, None),
        Op::WidenBytes => (VPMOVZXB, None),
        Op::IntMultiply => return (VPMULLD, None),
        Op::IntToFloat => return (VCVTDQ2PS, None),
        Op::WidenInt => return (VPMOVSXDQ, None),
        Op::WidenUnsigned => return (VPMOVZXDQ, None),
        Op::WidenIntToFloat => return (VCVTDQ2PD, None),
        Op::WidenFloat => return (VCVTPS2PD, None),
    };
    (opcodes.of(width), immediate)
}
