//! The few x86-64 instruction forms that loops need, encoded as in Intel's manual, volume 2, chapter 2.

use super::opcodes::{self, Opcode};

/// The number of a general or a vector register.
pub type Register = u8;

pub const RAX: Register = 0;
pub const RCX: Register = 1;
pub const RDX: Register = 2;
pub const RBX: Register = 3;
/// As an index, it means that there is none.
const RSP: Register = 4;
pub const RBP: Register = 5;
pub const RSI: Register = 6;
pub const RDI: Register = 7;
pub const R8: Register = 8;
pub const R9: Register = 9;
pub const R10: Register = 10;
pub const R11: Register = 11;
pub const R12: Register = 12;
pub const R13: Register = 13;
pub const R14: Register = 14;
pub const R15: Register = 15;

/// The prefix that selects 64-bit operands and the registers from 8 on, before its bits are set.
const REX: u8 = 0x40;
const REX_W: u8 = 0x48;
const THREE_BYTE_VEX: u8 = 0xc4;
const EVEX: u8 = 0x62;

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    /// `base + index * scale + displacement`
    Memory {
        base: Register,
        index: Option<(Register, usize)>,
        displacement: usize,
    },
}

/// The bits of an EVEX instruction's vectors.
#[derive(Clone, Copy)]
pub enum Length {
    Bits128 = 0,
    Bits512 = 2,
}

#[derive(Default)]
pub struct Assembler {
    pub code: Vec<u8>,
}

impl Assembler {
    /// On 256 bits. An instruction without a first source wants 0 for it.
    pub fn vector(&mut self, opcode: Opcode, to: Register, first: Register, second: Operand) {
        self.vex(opcode, u8::from(opcode.is_wide) << 7 | !first << 3 & 0x78 | 4, to, second);
    }

    /// On mask registers. The bit for the length tells whether there is a first source.
    pub fn masks(&mut self, opcode: Opcode, to: Register, first: Option<Register>, second: Register) {
        self.vex(opcode, first.map_or(0x78, |first| !first << 3 & 0x78 | 4), to, Operand::Register(second));
    }

    /// With any of 32 registers, and under a mask register unless that is 0.
    pub fn evex(&mut self, opcode: Opcode, length: Length, [to, first, mask]: [Register; 3], second: Operand) {
        let extensions = match second {
            Operand::Register(other) => (to >> 3 & 1) << 2 | other >> 3,
            Operand::Memory { .. } => high_bits(to & 15, second),
        };
        self.code.extend([
            EVEX,
            !(extensions << 1 | to >> 4) << 4 | opcode.map as u8,
            u8::from(opcode.is_wide) << 7 | !first << 3 & 0x78 | 4 | opcode.prefix as u8,
            (length as u8) << 5 | !first >> 1 & 8 | mask,
            opcode.byte,
        ]);
        // A displacement of one byte would be scaled by the operand's size.
        self.operands_within(0, to, second);
    }

    /// Moves a general register into the low end of a vector.
    pub fn move_to_vector(&mut self, to: Register, from: Register) {
        self.vex(opcodes::VMOVQ, 0xf8, to, Operand::Register(from));
    }

    pub fn load(&mut self, bytes: usize, to: Register, from: Operand) {
        self.general(bytes, opcodes::MOV_LOAD, to, from);
    }

    pub fn store(&mut self, bytes: usize, to: Operand, from: Register) {
        self.general(bytes, opcodes::MOV_STORE, from, to);
    }

    /// Into the second-level cache.
    pub fn prefetch(&mut self, from: Operand) {
        self.code.extend([REX | high_bits(0, from), opcodes::ESCAPE, opcodes::PREFETCH]);
        self.operands(opcodes::PREFETCH_T1, from);
    }

    pub fn set(&mut self, to: Register, value: u64) {
        self.code.extend([REX_W | to >> 3, opcodes::MOV_IMMEDIATE | to & 7]);
        self.code.extend(value.to_le_bytes());
    }

    pub fn add(&mut self, to: Register, step: i8) {
        self.general(8, opcodes::ADD_BYTE, 0, Operand::Register(to));
        self.code.push(step as u8);
    }

    /// Jumps back to a place in the code.
    pub fn repeat_while_less(&mut self, counter: Register, limit: Register, start: usize) {
        self.general(8, opcodes::CMP, counter, Operand::Register(limit));
        let distance = start as i32 - (self.code.len() + 6) as i32;
        self.code.extend([opcodes::ESCAPE, opcodes::JB]);
        self.code.extend(distance.to_le_bytes());
    }

    pub fn push(&mut self, register: Register) {
        self.code.extend([REX | register >> 3, opcodes::PUSH | register & 7]);
    }

    pub fn pop(&mut self, register: Register) {
        self.code.extend([REX | register >> 3, opcodes::POP | register & 7]);
    }

    /// Clears the vectors' upper halves first, which would otherwise slow the caller's SSE instructions.
    pub fn leave(&mut self) {
        self.code.extend(opcodes::VZEROUPPER);
        self.code.push(opcodes::RET);
    }

    /// `fields` are the prefix's W, vvvv and L.
    fn vex(&mut self, opcode: Opcode, fields: u8, register: Register, operand: Operand) {
        let extensions = !high_bits(register, operand) << 5;
        self.code.extend([THREE_BYTE_VEX, extensions | opcode.map as u8, fields | opcode.prefix as u8, opcode.byte]);
        self.operands(register, operand);
    }

    fn general(&mut self, bytes: usize, opcode: u8, register: Register, operand: Operand) {
        self.code.extend([REX | u8::from(bytes == 8) << 3 | high_bits(register, operand), opcode]);
        self.operands(register, operand);
    }

    /// Memory always gets an index byte and a displacement, so that no base register is a special case.
    fn operands(&mut self, register: Register, operand: Operand) {
        self.operands_within(i8::MAX as usize, register, operand);
    }

    /// A displacement of up to `near` takes one byte.
    fn operands_within(&mut self, near: usize, register: Register, operand: Operand) {
        const NO_INDEX: (Register, usize) = (RSP, 1);
        let register = (register & 7) << 3;
        match operand {
            Operand::Register(other) => self.code.push(0xc0 | register | other & 7),
            Operand::Memory { base, index, displacement } => {
                let ((index, scale), is_near) = (index.unwrap_or(NO_INDEX), displacement <= near);
                self.code.push(if is_near { 0x44 } else { 0x84 } | register);
                self.code.push((scale.ilog2() as u8) << 6 | (index & 7) << 3 | base & 7);
                self.code.extend(&(displacement as u32).to_le_bytes()[..if is_near { 1 } else { 4 }]);
            }
        }
    }
}

/// The bits R, X and B, which reach the registers from 8 to 15.
fn high_bits(register: Register, operand: Operand) -> u8 {
    let (index, base) = match operand {
        Operand::Register(other) => (0, other),
        Operand::Memory { base, index, .. } => (index.map_or(0, |(index, _)| index), base),
    };
    (register >> 3) << 2 | (index >> 3) << 1 | base >> 3
}
