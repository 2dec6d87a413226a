//! Scalar operations as AVX2 instructions on values that have no registers yet.
//!
//! All numbers in a formula have one width, except those that a cast widens, and a boolean is a mask of that width.

use gawky_kernels::{Binary, DType, Scalar, Unary};

use super::assembler::Opcode;

/// A place in [`Formula::steps`].
pub type Value = usize;

/// A place in the pointers that the loop is called with.
pub type Pointer = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Address {
    /// Elements of `size` bytes, one for each position.
    Elements { of: Pointer, size: usize },
    /// The same vector at every position.
    Uniform(Pointer),
    /// In lanes: the cell of a table that begins at the element that `rows` has for the position's cell.
    Cell { table: Pointer, rows: Pointer, size: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Memory(Address),
    /// These 64 bits, over and over.
    Constant(u64),
    Compute {
        opcode: Opcode,
        first: Option<Value>,
        second: Value,
        last: Last,
    },
    Store {
        to: Address,
        value: Value,
        is_bool: bool,
    },
}

/// What follows an instruction's operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Last {
    Nothing,
    Byte(u8),
    Mask(Value),
}

pub struct Formula {
    pub(super) width: usize,
    pub(super) steps: Vec<Step>,
    /// The numbers that it writes and that are not read again soon.
    pub streamed: Vec<Pointer>,
}

const AND: u8 = 0x54;
const AND_NOT: u8 = 0x55;
const OR: u8 = 0x56;
const XOR: u8 = 0x57;

impl Formula {
    /// For numbers of 4 or 8 bytes.
    pub fn new(width: usize) -> Formula {
        Formula { width, steps: Vec::new(), streamed: Vec::new() }
    }

    pub fn load(&mut self, from: Address, dtype: DType) -> Value {
        let value = self.add(Step::Memory(from));
        if dtype != DType::Bool {
            return value;
        }
        let widen = self.by_width((2, 0x31), (2, 0x32));
        let (number, zero) = (self.compute(widen, None, value, Last::Nothing), self.bits(0));
        self.greater(number, zero)
    }

    pub fn store(&mut self, to: Address, dtype: DType, value: Value) {
        self.steps.push(Step::Store { to, value, is_bool: dtype == DType::Bool });
    }

    /// Adds a float to a cell, in the lanes where all bits of `mask` are set. Nothing else may read that table.
    pub fn deposit(&mut self, to: Address, value: Value, mask: Value) {
        let (term, sum) = (self.float(AND, value, mask), self.add(Step::Memory(to)));
        let value = self.float(0x58, term, sum);
        self.steps.push(Step::Store { to, value, is_bool: false });
    }

    /// Like those below, it gives `None` for what takes more than a few instructions.
    pub fn unary(&mut self, op: Unary, dtype: DType, x: Value) -> Option<Value> {
        let (sign, round) = (self.sign(), self.by_width((3, 0x08), (3, 0x09)));
        Some(match op {
            Unary::Not => self.not(x),
            Unary::Neg if dtype.is_float() => self.float(XOR, x, sign),
            Unary::Neg => {
                let zero = self.bits(0);
                self.binary(Binary::Sub, dtype, zero, x)?
            }
            _ if !dtype.is_float() => return None,
            Unary::Abs => self.float(AND_NOT, sign, x),
            Unary::Sqrt => self.compute(self.float_opcode(0x51), None, x, Last::Nothing),
            Unary::Rint => self.compute(round, None, x, Last::Byte(8)),
            Unary::Floor => self.compute(round, None, x, Last::Byte(9)),
            Unary::Ceil => self.compute(round, None, x, Last::Byte(10)),
            Unary::Trunc => self.compute(round, None, x, Last::Byte(11)),
            Unary::IsNan => self.compare(3, x, x),
            Unary::IsInf => {
                let (size, infinity) = (self.float(AND_NOT, sign, x), self.bits(Scalar::highest(dtype).bits()));
                self.compare(0, size, infinity)
            }
            _ => return None,
        })
    }

    pub fn binary(&mut self, op: Binary, dtype: DType, x: Value, y: Value) -> Option<Value> {
        match op {
            Binary::And => Some(self.float(AND, x, y)),
            Binary::Or => Some(self.float(OR, x, y)),
            Binary::Xor => Some(self.float(XOR, x, y)),
            _ if dtype.is_float() => self.float_binary(op, x, y),
            _ => self.integer_binary(op, dtype, x, y),
        }
    }

    pub fn cast(&mut self, from: DType, to: DType, x: Value) -> Option<Value> {
        match (from, to) {
            (DType::Bool, _) => {
                let one = self.bits(Scalar::int(to, 1).bits());
                Some(self.float(AND, x, one))
            }
            (_, DType::Bool) => {
                let zero = self.bits(0);
                self.binary(Binary::Ne, from, x, zero)
            }
            (DType::I32, DType::U32) | (DType::U32, DType::I32) => Some(x),
            (DType::I32, DType::F32) => Some(self.compute(self.float_opcode(0x5b), None, x, Last::Nothing)),
            (DType::I32, DType::I64) => {
                Some(self.compute(Opcode { map: 2, prefixed: true, byte: 0x25 }, None, x, Last::Nothing))
            }
            (DType::F32, DType::F64) => {
                Some(self.compute(Opcode { map: 1, prefixed: false, byte: 0x5a }, None, x, Last::Nothing))
            }
            _ => None,
        }
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.compute(self.by_width((3, 0x4a), (3, 0x4b)), Some(otherwise), then, Last::Mask(condition))
    }

    fn float_binary(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        Some(match op {
            Binary::Add => self.float(0x58, x, y),
            Binary::Mul => self.float(0x59, x, y),
            Binary::Sub => self.float(0x5c, x, y),
            Binary::Div => self.float(0x5e, x, y),
            // The instructions give their second operand if either is NaN.
            Binary::Minimum | Binary::Maximum => {
                let extreme = self.float(if op == Binary::Minimum { 0x5d } else { 0x5f }, x, y);
                let is_nan = self.compare(3, x, x);
                self.select(is_nan, x, extreme)
            }
            Binary::CopySign => {
                let mask = self.sign();
                let (size, sign) = (self.float(AND_NOT, mask, x), self.float(AND, mask, y));
                self.float(OR, size, sign)
            }
            Binary::Eq => self.compare(0, x, y),
            Binary::Ne => self.compare(4, x, y),
            Binary::Lt => self.compare(0x11, x, y),
            Binary::Le => self.compare(0x12, x, y),
            _ => return None,
        })
    }

    fn integer_binary(&mut self, op: Binary, dtype: DType, x: Value, y: Value) -> Option<Value> {
        let opcode = match op {
            Binary::Add => self.by_width((1, 0xfe), (1, 0xd4)),
            Binary::Sub => self.by_width((1, 0xfa), (1, 0xfb)),
            Binary::Eq => self.by_width((1, 0x76), (2, 0x29)),
            Binary::Mul if self.width == 4 => Opcode { map: 2, prefixed: true, byte: 0x40 },
            Binary::Ne => return self.binary(Binary::Eq, dtype, x, y).map(|equal| self.not(equal)),
            _ if dtype == DType::Bool => return None,
            // Flipping the highest bit gives unsigned numbers the order of signed ones.
            Binary::Lt if !dtype.is_signed() => {
                let sign = self.sign();
                let (x, y) = (self.float(XOR, x, sign), self.float(XOR, y, sign));
                return Some(self.greater(y, x));
            }
            Binary::Lt => return Some(self.greater(y, x)),
            Binary::Le => return self.binary(Binary::Lt, dtype, y, x).map(|greater| self.not(greater)),
            Binary::Minimum => return self.binary(Binary::Lt, dtype, x, y).map(|less| self.select(less, x, y)),
            Binary::Maximum => return self.binary(Binary::Lt, dtype, x, y).map(|less| self.select(less, y, x)),
            _ => return None,
        };
        Some(self.compute(opcode, Some(x), y, Last::Nothing))
    }

    fn greater(&mut self, x: Value, y: Value) -> Value {
        self.compute(self.by_width((1, 0x66), (2, 0x37)), Some(x), y, Last::Nothing)
    }

    fn compare(&mut self, predicate: u8, x: Value, y: Value) -> Value {
        self.compute(self.float_opcode(0xc2), Some(x), y, Last::Byte(predicate))
    }

    fn not(&mut self, x: Value) -> Value {
        let ones = self.add(Step::Constant(u64::MAX));
        self.float(XOR, x, ones)
    }

    fn sign(&mut self) -> Value {
        self.bits(1 << (8 * self.width - 1))
    }

    /// The same number in every lane.
    fn bits(&mut self, bits: u64) -> Value {
        self.add(Step::Constant(if self.width == 4 { bits << 32 | bits } else { bits }))
    }

    fn float(&mut self, byte: u8, x: Value, y: Value) -> Value {
        self.compute(self.float_opcode(byte), Some(x), y, Last::Nothing)
    }

    pub(super) fn float_opcode(&self, byte: u8) -> Opcode {
        Opcode { map: 1, prefixed: self.width == 8, byte }
    }

    fn by_width(&self, narrow: (u8, u8), wide: (u8, u8)) -> Opcode {
        let (map, byte) = if self.width == 4 { narrow } else { wide };
        Opcode { map, prefixed: true, byte }
    }

    fn compute(&mut self, opcode: Opcode, first: Option<Value>, second: Value, last: Last) -> Value {
        self.add(Step::Compute { opcode, first, second, last })
    }

    fn add(&mut self, step: Step) -> Value {
        self.steps.iter().position(|&known| known == step).unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }
}

impl Step {
    pub(super) fn operands(self) -> impl Iterator<Item = Value> {
        let operands = match self {
            Step::Memory(_) | Step::Constant(_) => [None; 3],
            Step::Compute { first, second, last: Last::Mask(mask), .. } => [first, Some(second), Some(mask)],
            Step::Compute { first, second, .. } => [first, Some(second), None],
            Step::Store { value, .. } => [Some(value), None, None],
        };
        operands.into_iter().flatten()
    }
}
