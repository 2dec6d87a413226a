//! The few x86-64 instruction forms that loops need, encoded as in Intel's manual, volume 2, chapter 2.

/// The number of a general or a vector register.
pub type Register = u8;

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

/// An instruction with a VEX prefix.
#[derive(Clone, Copy, PartialEq)]
pub struct Opcode {
    /// 1, 2 or 3, for the escapes 0F, 0F 38 and 0F 3A.
    pub map: u8,
    /// Whether it has the prefix 66.
    pub prefixed: bool,
    pub byte: u8,
}

#[derive(Default)]
pub struct Assembler {
    pub code: Vec<u8>,
}

impl Assembler {
    /// On 256 bits. An instruction without a first source wants 0 for it.
    pub fn vector(&mut self, opcode: Opcode, to: Register, first: Register, second: Operand) {
        self.vex(opcode, !first << 3 & 0x78 | 4, to, second);
    }

    /// Moves a general register into the low end of a vector.
    pub fn move_to_vector(&mut self, to: Register, from: Register) {
        self.vex(Opcode { map: 1, prefixed: true, byte: 0x6e }, 0xf8, to, Operand::Register(from));
    }

    pub fn load(&mut self, bytes: usize, to: Register, from: Operand) {
        self.general(bytes, 0x8b, to, from);
    }

    pub fn store(&mut self, bytes: usize, to: Operand, from: Register) {
        self.general(bytes, 0x89, from, to);
    }

    /// Into the second-level cache.
    pub fn prefetch(&mut self, from: Operand) {
        self.code.extend([0x40 | high_bits(0, from), 0x0f, 0x18]);
        self.operands(2, from);
    }

    pub fn set(&mut self, to: Register, value: u64) {
        self.code.extend([0x48 | to >> 3, 0xb8 | to & 7]);
        self.code.extend(value.to_le_bytes());
    }

    pub fn add(&mut self, to: Register, step: i8) {
        self.general(8, 0x83, 0, Operand::Register(to));
        self.code.push(step as u8);
    }

    /// Jumps back to a place in the code.
    pub fn repeat_while_less(&mut self, counter: Register, limit: Register, start: usize) {
        self.general(8, 0x3b, counter, Operand::Register(limit));
        let distance = start as i32 - (self.code.len() + 6) as i32;
        self.code.extend([0x0f, 0x82]);
        self.code.extend(distance.to_le_bytes());
    }

    pub fn push(&mut self, register: Register) {
        self.code.extend([0x40 | register >> 3, 0x50 | register & 7]);
    }

    pub fn pop(&mut self, register: Register) {
        self.code.extend([0x40 | register >> 3, 0x58 | register & 7]);
    }

    /// Clears the vectors' upper halves first, which would otherwise slow the caller's SSE instructions.
    pub fn leave(&mut self) {
        self.code.extend([0xc5, 0xf8, 0x77, 0xc3]);
    }

    /// `fields` are the prefix's W, vvvv and L.
    fn vex(&mut self, opcode: Opcode, fields: u8, register: Register, operand: Operand) {
        let extensions = !high_bits(register, operand) << 5;
        self.code.extend([0xc4, extensions | opcode.map, fields | u8::from(opcode.prefixed), opcode.byte]);
        self.operands(register, operand);
    }

    fn general(&mut self, bytes: usize, opcode: u8, register: Register, operand: Operand) {
        self.code.extend([0x40 | u8::from(bytes == 8) << 3 | high_bits(register, operand), opcode]);
        self.operands(register, operand);
    }

    /// Memory always gets an index byte and a displacement, so that no base register is a special case.
    fn operands(&mut self, register: Register, operand: Operand) {
        const NO_INDEX: (Register, usize) = (4, 1);
        let register = (register & 7) << 3;
        match operand {
            Operand::Register(other) => self.code.push(0xc0 | register | other & 7),
            Operand::Memory { base, index, displacement } => {
                let ((index, scale), is_near) = (index.unwrap_or(NO_INDEX), displacement < 128);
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
