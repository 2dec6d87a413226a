//! A stage: the unit of work that a back end is handed.
//!
//! Domains form a tree under [`Domain::Rows`]: each position of a domain owns a run of consecutive positions,
//! its *list*, in each child domain. A value has one element for each position of its domain.
//!
//! Every operation is *row-local*: what it gives under a row depends only on what is under that row, and on whole
//! inputs. So a back end may cut the rows into pieces as it likes, work with 32-bit positions inside a piece, and
//! merge the pieces' [`Output`]s in order. No value holds a position that depends on the cut.
//!
//! One row holds fewer than 2^31 positions of any domain, or the run fails with
//! [`Failure::Limit`](crate::Failure::Limit). All rows together may hold more.

use std::ops::Index;

use crate::{Binary, DType, Extreme, Fold, Scalar, Unary};

macro_rules! ids {
    ($($(#[$about:meta])* $name:ident;)*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A place in [`Stage::domains`].
    DomainId;
    /// A place in [`Stage::values`].
    ValueId;
    /// A place in [`Arguments::inputs`](crate::Arguments::inputs).
    InputId;
    /// A place in [`Arguments::params`](crate::Arguments::params).
    ParamId;
    /// A place in [`Arguments::bins`](crate::Arguments::bins).
    BinsId;
}

impl DomainId {
    pub const ROWS: DomainId = DomainId(0);
}

/// A set of positions. The value that defines a domain lives on its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Rows,
    /// Lists given by int32, uint32 or int64 offsets that start at 0 and never decrease. The parent is
    /// [addressable](Stage::is_addressable), and there is one offset more than it has positions.
    Stored {
        parent: DomainId,
        offsets: InputId,
    },
    /// Lists of one size, an int32 that is not negative.
    Regular {
        parent: DomainId,
        size: ParamId,
    },
    /// Lists with int32 counts. A negative count is 0.
    Expand {
        parent: DomainId,
        counts: ValueId,
    },
    /// The ways to choose `n >= 1` of `items` (int32), in lexicographic order: an `Expand` by
    /// [`Binary::Binomial`] that also offers [`Op::Slot`].
    Choose {
        parent: DomainId,
        items: ValueId,
        n: u32,
    },
    /// One position wherever the mask is true.
    Filter {
        parent: DomainId,
        mask: ValueId,
    },
}

impl Domain {
    pub fn parent(&self) -> Option<DomainId> {
        match *self {
            Domain::Rows => None,
            Domain::Stored { parent, .. }
            | Domain::Regular { parent, .. }
            | Domain::Expand { parent, .. }
            | Domain::Choose { parent, .. }
            | Domain::Filter { parent, .. } => Some(parent),
        }
    }

    /// The value that its lists are computed from.
    pub fn operand(&self) -> Option<ValueId> {
        match *self {
            Domain::Expand { counts: value, .. }
            | Domain::Choose { items: value, .. }
            | Domain::Filter { mask: value, .. } => Some(value),
            _ => None,
        }
    }
}

/// How a value is computed. Operands live on the value's own domain unless a variant says otherwise.
///
/// A gather whose index is out of range gives some value of its dtype, and never reads out of bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A buffer with at least one element for each position. The domain is addressable.
    Input(InputId),
    Param(ParamId),
    Const(Scalar),
    /// The position among all rows' positions, as int64. The domain is addressable.
    Position,
    /// The place of each position in its list, as int32.
    Local,
    /// The length of each list of a `Stored` child, as int32.
    Count(DomainId),
    /// On a `Choose` domain, the item in this slot of each tuple, as int32.
    Slot(u32),

    Unary(Unary, ValueId),
    Binary(Binary, ValueId, ValueId),
    /// To the value's dtype, as [`DType::casts_to`] allows and [`Scalar::cast`] defines.
    Cast(ValueId),
    /// Of any dtype.
    Select {
        condition: ValueId,
        then: ValueId,
        otherwise: ValueId,
    },
    /// The item in `slot` of the tuple at `rank`, among the ways to choose `n` of `items`. All are int32.
    Unrank {
        items: ValueId,
        rank: ValueId,
        n: u32,
        slot: u32,
    },
    /// The histogram slot of a float32 or float64, as int32.
    Bin {
        value: ValueId,
        bins: BinsId,
    },

    /// Gathers a value on a proper ancestor: each position gets its ancestor's element.
    Spread(ValueId),
    /// Gathers from another branch. `within` is this domain or an ancestor of it, and a proper ancestor of the
    /// domain of `from`. Of the elements of `from` under a position's ancestor in `within`, it gets number `local`
    /// (int32).
    Pick {
        from: ValueId,
        within: DomainId,
        local: ValueId,
    },
    /// Gathers from anywhere in an input, by an int32 or int64 index.
    Take {
        from: InputId,
        index: ValueId,
    },

    /// Folds each list of a value on a child domain. The dtype is kept.
    Reduce {
        fold: Fold,
        value: ValueId,
    },
    /// The int32 place of the best item in each list of a child domain, or -1. Only items where `mask` is true take
    /// part, but all are counted.
    ArgReduce {
        extreme: Extreme,
        value: ValueId,
        mask: Option<ValueId>,
    },
    /// The running fold of each list, each item included. The dtype is kept.
    Scan {
        fold: Fold,
        value: ValueId,
    },
    /// For each place in each list, the int32 place of the item that a stable sort puts there.
    ArgSort {
        first: Extreme,
        key: ValueId,
    },
}

impl Op {
    /// The values that it reads.
    pub fn operands(&self) -> impl Iterator<Item = ValueId> + use<> {
        let mut operands = [None; 3];
        let mut free = operands.iter_mut();
        self.map_operands(|operand| {
            *free.next().expect("no operation has more than three operands") = Some(operand);
            operand
        });
        operands.into_iter().flatten()
    }

    /// The same operation on other values.
    pub fn map_operands(mut self, mut replace: impl FnMut(ValueId) -> ValueId) -> Op {
        let mut visit = |operand: &mut ValueId| *operand = replace(*operand);
        match &mut self {
            Op::Input(_) | Op::Param(_) | Op::Const(_) | Op::Position | Op::Local | Op::Count(_) | Op::Slot(_) => {}
            Op::Unary(_, a)
            | Op::Cast(a)
            | Op::Bin { value: a, .. }
            | Op::Spread(a)
            | Op::Take { index: a, .. }
            | Op::Reduce { value: a, .. }
            | Op::Scan { value: a, .. }
            | Op::ArgSort { key: a, .. } => visit(a),
            Op::Binary(_, a, b) | Op::Unrank { items: a, rank: b, .. } | Op::Pick { from: a, local: b, .. } => {
                [a, b].into_iter().for_each(visit);
            }
            Op::ArgReduce { value, mask, .. } => std::iter::once(value).chain(mask).for_each(visit),
            Op::Select { condition, then, otherwise } => [condition, then, otherwise].into_iter().for_each(visit),
        }
        self
    }

    /// Whether each element depends only on its operands' elements at the same position, and on whole inputs.
    pub fn is_map(&self) -> bool {
        matches!(
            self,
            Op::Unary(..)
                | Op::Binary(..)
                | Op::Cast(_)
                | Op::Select { .. }
                | Op::Unrank { .. }
                | Op::Bin { .. }
                | Op::Take { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub domain: DomainId,
    pub dtype: DType,
    pub op: Op,
}

/// A result that can be merged from the results of pieces. Each is one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    /// Every element of a value.
    Values(ValueId),
    /// The int64 running sum of int32 counts, from 0, one longer than their domain. A negative count is 0.
    Offsets(ValueId),
    /// One element: the fold of a whole value.
    Total { fold: Fold, value: ValueId },
    /// `length` (int64) zeros, with each weight folded in at its int32 or int64 index. An index out of range changes
    /// nothing. The fold is a `Sum` of int64, float32 or float64, in which no weight means an int64 1; or a `Max` of
    /// uint32, which every GPU can do atomically.
    Scatter { fold: Fold, index: ValueId, weight: Option<ValueId>, length: ParamId },
}

impl Output {
    pub fn operands(&self) -> impl Iterator<Item = ValueId> + use<> {
        let (first, second) = match *self {
            Output::Values(value) | Output::Offsets(value) | Output::Total { value, .. } => (value, None),
            Output::Scatter { index, weight, .. } => (index, weight),
        };
        std::iter::once(first).chain(second)
    }
}

/// Row-local values that end in mergeable outputs. It holds no length, data or user's scalar, so it is the key of
/// kernel caches.
///
/// A value comes after its operands, and after the values that define its domain and that domain's ancestors.
/// A domain comes after its parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stage {
    pub domains: Vec<Domain>,
    pub values: Vec<Value>,
    pub outputs: Vec<Output>,
    pub inputs: Vec<DType>,
    pub params: Vec<DType>,
}

impl Default for Stage {
    fn default() -> Stage {
        Stage { domains: vec![Domain::Rows], values: vec![], outputs: vec![], inputs: vec![], params: vec![] }
    }
}

impl Stage {
    pub fn add_domain(&mut self, domain: Domain) -> DomainId {
        self.domains.push(domain);
        DomainId(self.domains.len() as u32 - 1)
    }

    pub fn add_value(&mut self, domain: DomainId, dtype: DType, op: Op) -> ValueId {
        self.values.push(Value { domain, dtype, op });
        ValueId(self.values.len() as u32 - 1)
    }

    pub fn add_input(&mut self, dtype: DType) -> InputId {
        self.inputs.push(dtype);
        InputId(self.inputs.len() as u32 - 1)
    }

    pub fn add_param(&mut self, dtype: DType) -> ParamId {
        self.params.push(dtype);
        ParamId(self.params.len() as u32 - 1)
    }

    pub fn value_ids(&self) -> impl DoubleEndedIterator<Item = ValueId> + use<> {
        (0..self.values.len() as u32).map(ValueId)
    }

    pub fn domain_ids(&self) -> impl DoubleEndedIterator<Item = DomainId> + use<> {
        (0..self.domains.len() as u32).map(DomainId)
    }

    /// A domain, its parent, and so on up to the rows.
    pub fn lineage(&self, domain: DomainId) -> impl Iterator<Item = DomainId> {
        std::iter::successors(Some(domain), |&domain| self[domain].parent())
    }

    /// Whether `inner` is `outer` or descends from it.
    pub fn contains(&self, outer: DomainId, inner: DomainId) -> bool {
        self.lineage(inner).any(|domain| domain == outer)
    }

    /// Whether the positions under any range of rows are known without computing a value.
    pub fn is_addressable(&self, domain: DomainId) -> bool {
        self.lineage(domain).all(|domain| self[domain].operand().is_none())
    }

    pub fn output_dtype(&self, output: &Output) -> DType {
        match *output {
            Output::Values(value) | Output::Total { value, .. } => self[value].dtype,
            Output::Scatter { weight: Some(weight), .. } => self[weight].dtype,
            Output::Offsets(_) | Output::Scatter { weight: None, .. } => DType::I64,
        }
    }
}

impl Index<ValueId> for Stage {
    type Output = Value;

    fn index(&self, id: ValueId) -> &Value {
        &self.values[id.index()]
    }
}

impl Index<DomainId> for Stage {
    type Output = Domain;

    fn index(&self, id: DomainId) -> &Domain {
        &self.domains[id.index()]
    }
}
