//! Scalar operations as operations on vectors, whose values have no registers yet.
//!
//! All numbers in a formula have one width, except those that a cast widens, and a boolean is a mask of that width.

use gawky_kernels::{Binary, DType, Scalar, Unary};

use crate::graph::TUPLE_LANES;
use crate::primitives::map::{FRAMES, HIGH_FRAME, LOW_FRAME};
use crate::processor::vector::LANES;

/// A place in [`Formula::instructions`].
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

/// What a target must have an instruction for, or a few. Those of one operand take the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    And,
    /// The second, where the first is not set.
    AndNot,
    Or,
    Xor,
    /// The second where the mask is set, and else the first.
    Blend,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    /// These two may give either operand if the first is NaN, and give the second if that is.
    FloatMin,
    FloatMax,
    Sqrt,
    RoundToEven,
    Floor,
    Ceil,
    Trunc,
    FloatEqual,
    FloatNotEqual,
    FloatLess,
    FloatLessOrEqual,
    IntAdd,
    IntSubtract,
    /// Of 32-bit lanes.
    IntMultiply,
    IntEqual,
    /// These two bring in zeros. The count is less than the width.
    ShiftLeft,
    ShiftRight,
    /// Signed.
    IntGreater,
    /// Of 32-bit lanes.
    IntToFloat,
    /// These read narrower elements: unsigned bytes, uint32, int32 (to int64 or to float64) and float32.
    WidenBytes,
    WidenUnsigned,
    WidenInt,
    WidenIntToFloat,
    WidenFloat,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Instruction {
    Memory(Address),
    /// These 64 bits, over and over.
    Constant(u64),
    Compute {
        op: Op,
        first: Option<Value>,
        second: Value,
        mask: Option<Value>,
    },
    Store {
        to: Address,
        value: Value,
        is_bool: bool,
    },
}

pub struct Formula {
    pub width: usize,
    pub instructions: Vec<Instruction>,
    /// The numbers that it writes and that are not read again soon.
    pub streamed: Vec<Pointer>,
    /// The columns that it reads and that may not be in the cache.
    pub inputs: Vec<Pointer>,
}

impl Formula {
    /// For numbers of 4 or 8 bytes.
    pub fn new(width: usize) -> Formula {
        Formula { width, instructions: Vec::new(), streamed: Vec::new(), inputs: Vec::new() }
    }

    /// The positions in one turn of its loop, unless a register holds more. A turn that reads tables takes one cell.
    pub fn step(&self) -> usize {
        let has_cells = self.instructions.iter().any(|it| matches!(it.address(), Some(Address::Cell { .. })));
        if has_cells { TUPLE_LANES } else { LANES }
    }

    pub fn load(&mut self, from: Address, dtype: DType) -> Value {
        let value = self.add(Instruction::Memory(from));
        if dtype != DType::Bool {
            return value;
        }
        let (number, zero) = (self.of_one(Op::WidenBytes, value), self.bits(0));
        self.of_two(Op::IntGreater, number, zero)
    }

    pub fn store(&mut self, to: Address, dtype: DType, value: Value) {
        self.instructions.push(Instruction::Store { to, value, is_bool: dtype == DType::Bool });
    }

    /// Adds a float to a cell, in the lanes where all bits of `mask` are set. Nothing else may read that table.
    pub fn deposit(&mut self, to: Address, value: Value, mask: Value) {
        let (term, sum) = (self.of_two(Op::And, value, mask), self.add(Instruction::Memory(to)));
        let value = self.of_two(Op::FloatAdd, term, sum);
        self.instructions.push(Instruction::Store { to, value, is_bool: false });
    }

    /// Like those below, it gives `None` for what takes more than a few instructions.
    pub fn unary(&mut self, op: Unary, dtype: DType, x: Value) -> Option<Value> {
        let sign = self.sign();
        Some(match op {
            Unary::Not => self.not(x),
            Unary::Neg if dtype.is_float() => self.of_two(Op::Xor, x, sign),
            Unary::Neg => {
                let zero = self.bits(0);
                self.of_two(Op::IntSubtract, zero, x)
            }
            _ if !dtype.is_float() => return None,
            Unary::Abs => self.of_two(Op::AndNot, sign, x),
            Unary::Sqrt => self.of_one(Op::Sqrt, x),
            Unary::Rint => self.of_one(Op::RoundToEven, x),
            Unary::Floor => self.of_one(Op::Floor, x),
            Unary::Ceil => self.of_one(Op::Ceil, x),
            Unary::Trunc => self.of_one(Op::Trunc, x),
            Unary::IsNan => self.of_two(Op::FloatNotEqual, x, x),
            Unary::IsInf => {
                let (size, infinity) = (self.of_two(Op::AndNot, sign, x), self.bits(Scalar::highest(dtype).bits()));
                self.of_two(Op::FloatEqual, size, infinity)
            }
            Unary::Ordinal => {
                let zero = self.bits(0);
                let (is_negative, is_nan) =
                    (self.of_two(Op::IntGreater, zero, x), self.of_two(Op::FloatNotEqual, x, x));
                let flipped = self.of_two(Op::Or, is_negative, sign);
                let ordinal = self.of_two(Op::Xor, flipped, x);
                self.of_two(Op::AndNot, is_nan, ordinal)
            }
            _ => return None,
        })
    }

    pub fn binary(&mut self, op: Binary, dtype: DType, x: Value, y: Value) -> Option<Value> {
        match op {
            Binary::And => Some(self.of_two(Op::And, x, y)),
            Binary::Or => Some(self.of_two(Op::Or, x, y)),
            Binary::Xor => Some(self.of_two(Op::Xor, x, y)),
            _ if dtype.is_float() => self.float_binary(op, x, y),
            _ => self.integer_binary(op, dtype, x, y),
        }
    }

    /// By a number of bits that is known, as those that take a word apart are.
    pub fn shift(&mut self, op: Binary, dtype: DType, x: Value, count: i128) -> Option<Value> {
        let count = (0..8 * self.width as i128).contains(&count).then(|| self.bits(count as u64))?;
        match op {
            Binary::Shl => Some(self.of_two(Op::ShiftLeft, x, count)),
            _ => (!dtype.is_signed()).then(|| self.of_two(Op::ShiftRight, x, count)),
        }
    }

    pub fn cast(&mut self, from: DType, to: DType, x: Value) -> Option<Value> {
        match (from, to) {
            (DType::Bool, _) => {
                let one = self.bits(Scalar::int(to, 1).bits());
                Some(self.of_two(Op::And, x, one))
            }
            (_, DType::Bool) => {
                let zero = self.bits(0);
                self.binary(Binary::Ne, from, x, zero)
            }
            (DType::I32, DType::U32) | (DType::U32, DType::I32) => Some(x),
            (DType::I32, DType::F32) => Some(self.of_one(Op::IntToFloat, x)),
            (DType::I32, DType::I64) => Some(self.of_one(Op::WidenInt, x)),
            (DType::U8, DType::U32) => Some(self.of_one(Op::WidenBytes, x)),
            (DType::U32, DType::I64 | DType::U64) => Some(self.of_one(Op::WidenUnsigned, x)),
            (DType::I32, DType::F64) => Some(self.of_one(Op::WidenIntToFloat, x)),
            (DType::I64, DType::U64) | (DType::U64, DType::I64) => Some(x),
            (DType::I64, DType::F64) => {
                let [low_bits, low_frame, high_frame, frames, half] =
                    [u32::MAX.into(), LOW_FRAME, HIGH_FRAME, FRAMES, 32].map(|bits| self.bits(bits));
                let (low, high) = (self.of_two(Op::And, x, low_bits), self.of_two(Op::ShiftRight, x, half));
                let (low, high) = (self.of_two(Op::Or, low, low_frame), self.of_two(Op::Xor, high, high_frame));
                let high = self.of_two(Op::FloatSubtract, high, frames);
                Some(self.of_two(Op::FloatAdd, high, low))
            }
            (DType::F32, DType::F64) => Some(self.of_one(Op::WidenFloat, x)),
            _ => None,
        }
    }

    /// The remainder of floats, and a mask of where that is right: within one period of the range, as angles are.
    pub fn wrapped(&mut self, x: Value, y: Value) -> (Value, Value) {
        let (zero, sign) = (self.bits(0), self.sign());
        let (is_below, is_above) = (self.of_two(Op::FloatLess, x, zero), self.of_two(Op::FloatLessOrEqual, y, x));
        let (below, above) = (self.of_two(Op::And, is_below, y), self.of_two(Op::And, is_above, y));
        let (lowered, size) = (self.of_two(Op::FloatSubtract, x, above), self.of_two(Op::AndNot, sign, x));
        let excess = self.of_two(Op::FloatSubtract, size, above);
        (self.of_two(Op::FloatAdd, lowered, below), self.of_two(Op::FloatLess, excess, y))
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.add(Instruction::Compute { op: Op::Blend, first: Some(otherwise), second: then, mask: Some(condition) })
    }

    fn float_binary(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let op = match op {
            Binary::Add => Op::FloatAdd,
            Binary::Sub => Op::FloatSubtract,
            Binary::Mul => Op::FloatMultiply,
            Binary::Div => Op::FloatDivide,
            Binary::Eq => Op::FloatEqual,
            Binary::Ne => Op::FloatNotEqual,
            Binary::Lt => Op::FloatLess,
            Binary::Le => Op::FloatLessOrEqual,
            Binary::Minimum | Binary::Maximum => {
                let extreme = self.of_two(if op == Binary::Minimum { Op::FloatMin } else { Op::FloatMax }, x, y);
                let is_nan = self.of_two(Op::FloatNotEqual, x, x);
                return Some(self.select(is_nan, x, extreme));
            }
            Binary::CopySign => {
                let mask = self.sign();
                let (size, sign) = (self.of_two(Op::AndNot, mask, x), self.of_two(Op::And, mask, y));
                return Some(self.of_two(Op::Or, size, sign));
            }
            _ => return None,
        };
        Some(self.of_two(op, x, y))
    }

    fn integer_binary(&mut self, op: Binary, dtype: DType, x: Value, y: Value) -> Option<Value> {
        let op = match op {
            Binary::Add => Op::IntAdd,
            Binary::Sub => Op::IntSubtract,
            Binary::Eq => Op::IntEqual,
            Binary::Mul if self.width == 4 => Op::IntMultiply,
            Binary::Ne => return self.binary(Binary::Eq, dtype, x, y).map(|equal| self.not(equal)),
            _ if dtype == DType::Bool => return None,
            // Flipping the highest bit gives unsigned numbers the order of signed ones.
            Binary::Lt if !dtype.is_signed() => {
                let sign = self.sign();
                let (x, y) = (self.of_two(Op::Xor, x, sign), self.of_two(Op::Xor, y, sign));
                return Some(self.of_two(Op::IntGreater, y, x));
            }
            Binary::Lt => return Some(self.of_two(Op::IntGreater, y, x)),
            Binary::Le => return self.binary(Binary::Lt, dtype, y, x).map(|greater| self.not(greater)),
            Binary::Minimum => return self.binary(Binary::Lt, dtype, x, y).map(|less| self.select(less, x, y)),
            Binary::Maximum => return self.binary(Binary::Lt, dtype, x, y).map(|less| self.select(less, y, x)),
            _ => return None,
        };
        Some(self.of_two(op, x, y))
    }

    fn not(&mut self, x: Value) -> Value {
        let ones = self.add(Instruction::Constant(u64::MAX));
        self.of_two(Op::Xor, x, ones)
    }

    fn sign(&mut self) -> Value {
        self.bits(1 << (8 * self.width - 1))
    }

    /// The same number in every lane.
    fn bits(&mut self, bits: u64) -> Value {
        self.add(Instruction::Constant(if self.width == 4 { bits << 32 | bits } else { bits }))
    }

    fn of_one(&mut self, op: Op, x: Value) -> Value {
        self.add(Instruction::Compute { op, first: None, second: x, mask: None })
    }

    fn of_two(&mut self, op: Op, x: Value, y: Value) -> Value {
        self.add(Instruction::Compute { op, first: Some(x), second: y, mask: None })
    }

    fn add(&mut self, instruction: Instruction) -> Value {
        self.instructions.iter().position(|&known| known == instruction).unwrap_or_else(|| {
            self.instructions.push(instruction);
            self.instructions.len() - 1
        })
    }
}

impl Instruction {
    pub fn operands(self) -> impl Iterator<Item = Value> {
        let operands = match self {
            Instruction::Memory(_) | Instruction::Constant(_) => [None; 3],
            Instruction::Compute { first, second, mask, .. } => [first, Some(second), mask],
            Instruction::Store { value, .. } => [Some(value), None, None],
        };
        operands.into_iter().flatten()
    }

    /// The memory that it reads or writes.
    pub fn address(self) -> Option<Address> {
        match self {
            Instruction::Memory(address) | Instruction::Store { to: address, .. } => Some(address),
            Instruction::Constant(_) | Instruction::Compute { .. } => None,
        }
    }
}
