//! Element-wise nodes. Operands share a domain and a storage type: promotion is the business of operations.

use gawky_kernels::{Binary, RegularBins, Scalar, Unary};

use super::Node;
use super::node::Op;
use crate::types::Storage;

macro_rules! binary_methods {
    ($($name:ident => $op:ident),*) => {
        $(pub fn $name(&self, other: &Node) -> Node {
            self.binary(Binary::$op, other)
        })*
    };
}

impl Node {
    /// A constant with this node's domain and storage.
    pub fn like(&self, value: i64) -> Node {
        Node::constant(self.domain(), Scalar::int(self.storage(), value.into()))
    }

    /// A constant with this node's domain and storage, which is a float type.
    pub fn like_real(&self, value: f64) -> Node {
        Node::constant(self.domain(), Scalar::float(self.storage(), value))
    }

    /// Between any two storage types. A float saturates into a 32- or 64-bit integer, and all else wraps.
    pub fn cast(&self, to: Storage) -> Node {
        let from = self.storage();
        if from == to {
            return self.clone();
        }
        if !from.casts_to(to) {
            return self.cast(if from.carrier() != from { from.carrier() } else { to.carrier() }).cast(to);
        }
        match self.widened_int32() {
            // Few processors convert int64 to floats in vectors.
            Some(narrow) if to == Storage::I32 || to.is_float() => narrow.cast(to),
            _ => Node::map(to, Op::Cast, &[self], |values| values[0].cast(to)),
        }
    }

    /// Narrow types compute in their carrier and are cast back, which wraps and rounds as NumPy does.
    pub fn unary(&self, op: Unary) -> Node {
        let (storage, x) = (self.storage(), self.cast(self.storage().carrier()));
        debug_assert!(op.dtypes().contains(&x.storage()), "{op:?} of {storage}");
        Node::map(op.result(x.storage()), Op::Unary(op), &[&x], |values| op.apply(values[0])).cast(op.result(storage))
    }

    pub fn binary(&self, op: Binary, other: &Node) -> Node {
        let storage = self.storage();
        debug_assert!(storage == other.storage(), "{op:?} of {storage} and {}", other.storage());
        debug_assert!(op.dtypes().contains(&storage.carrier()), "{op:?} of {storage}");
        if let Some(simpler) = self.simplified(op, other) {
            return simpler;
        }
        let operands = [&self.cast(storage.carrier()), &other.cast(storage.carrier())];
        let apply = |values: &[Scalar]| op.apply(values[0], values[1]);
        Node::map(op.result(storage.carrier()), Op::Binary(op), &operands, apply).cast(op.result(storage))
    }

    binary_methods!(add => Add, sub => Sub, mul => Mul, div => Div, floor_div => FloorDiv, modulo => Mod);
    binary_methods!(and => And, or => Or, minimum => Minimum, maximum => Maximum);
    binary_methods!(equal => Eq, not_equal => Ne, lt => Lt, le => Le);

    pub fn gt(&self, other: &Node) -> Node {
        other.lt(self)
    }

    pub fn ge(&self, other: &Node) -> Node {
        other.le(self)
    }

    pub fn not(&self) -> Node {
        match (self.op(), self.operands()) {
            (Op::Unary(Unary::Not), [inner]) => inner.clone(),
            _ => self.unary(Unary::Not),
        }
    }

    /// Raises values below `floor` to it.
    pub fn max_int(&self, floor: i64) -> Node {
        self.maximum(&self.like(floor))
    }

    /// False for anything but a float.
    pub fn is_nan(&self) -> Node {
        if self.storage().is_float() { self.unary(Unary::IsNan) } else { Node::constant(self.domain(), false) }
    }

    /// `then` where this mask is true, and `otherwise` elsewhere.
    pub fn select(&self, then: &Node, otherwise: &Node) -> Node {
        debug_assert_eq!((self.storage(), then.storage()), (Storage::Bool, otherwise.storage()));
        debug_assert!(self.domain() == then.domain() && self.domain() == otherwise.domain());
        match self.known() {
            Some(condition) => if condition.as_bool() { then } else { otherwise }.clone(),
            None if then == otherwise => then.clone(),
            None => Node::new(self.domain(), then.storage(), Op::Select, &[self, then, otherwise]),
        }
    }

    /// The int32 histogram slot of each float32 or float64.
    pub fn bin(&self, bins: RegularBins) -> Node {
        let op = Op::Bin { count: bins.count, low: bins.low.into(), scale: bins.scale.into() };
        Node::new(self.domain(), Storage::I32, op, &[self])
    }

    /// Those that [`Node::bin`] was given.
    pub(in crate::plan) fn bins(&self) -> Option<RegularBins> {
        let Op::Bin { count, low, scale } = *self.op() else { return None };
        Some(RegularBins { count, low: low.as_float(), scale: scale.as_float() })
    }

    /// Folds known operands at once.
    fn map(storage: Storage, op: Op, operands: &[&Node], apply: impl Fn(&[Scalar]) -> Scalar) -> Node {
        let domain = operands[0].domain();
        debug_assert!(operands.iter().all(|operand| operand.domain() == domain), "operands on different domains");
        match operands.iter().map(|operand| operand.known()).collect::<Option<Vec<_>>>() {
            Some(values) if operands.iter().all(|x| matches!(x.op(), Op::Const(_))) => {
                Node::constant(domain, apply(&values))
            }
            Some(values) => Node::scalar(domain, apply(&values)),
            None => Node::new(domain, storage, op, operands),
        }
    }

    /// Identities that are exact, which rules out floats.
    fn simplified(&self, op: Binary, other: &Node) -> Option<Node> {
        if self.storage().is_float() {
            return None;
        }
        let is = |node: &Node, value| matches!(node.op(), Op::Const(constant) if constant.as_int() == value);
        let truth = |node: &Node, value| node.storage() == Storage::Bool && node.known() == Some(Scalar::from(value));
        match op {
            Binary::Add | Binary::Sub if is(other, 0) => Some(self.clone()),
            Binary::Add if is(self, 0) => Some(other.clone()),
            Binary::Mul | Binary::FloorDiv if is(other, 1) => Some(self.clone()),
            Binary::And | Binary::Or | Binary::Minimum | Binary::Maximum if self == other => Some(self.clone()),
            Binary::And if truth(other, true) || truth(self, false) => Some(self.clone()),
            Binary::And if truth(self, true) || truth(other, false) => Some(other.clone()),
            Binary::Or if truth(other, false) || truth(self, true) => Some(self.clone()),
            Binary::Or if truth(self, false) || truth(other, true) => Some(other.clone()),
            Binary::Eq | Binary::Le if self == other => Some(Node::constant(self.domain(), true)),
            Binary::Ne | Binary::Lt if self == other => Some(Node::constant(self.domain(), false)),
            // Counts and places are int64 only to the user: comparing them needs half the lanes.
            Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le if self.storage() == Storage::I64 => {
                let narrowed = |narrow: fn(&Node) -> Option<Node>| Some(narrow(self)?.binary(op, &narrow(other)?));
                narrowed(Node::as_int32).or_else(|| narrowed(Node::as_uint32))
            }
            _ => None,
        }
    }

    fn widened_int32(&self) -> Option<&Node> {
        match (self.op(), self.operands()) {
            (Op::Cast, [narrow]) if (narrow.storage(), self.storage()) == (Storage::I32, Storage::I64) => Some(narrow),
            _ => None,
        }
    }

    /// The same int64 values as uint32, if they are sure to fit, as the sum of two counts is.
    fn as_uint32(&self) -> Option<Node> {
        let count = |wide: &Node| Some(wide.widened_int32().filter(|narrow| narrow.is_count())?.cast(Storage::U32));
        match (self.op(), self.operands(), self.known()) {
            (_, _, Some(value)) => u32::try_from(value.as_int()).is_ok().then(|| self.cast(Storage::U32)),
            (Op::Binary(Binary::Add), [a, b], _) => Some(count(a)?.add(&count(b)?)),
            _ => count(self),
        }
    }

    fn is_count(&self) -> bool {
        match (self.op(), self.operands()) {
            (Op::Spread, [inner]) => inner.is_count(),
            (op, _) => matches!(op, Op::Count(_)),
        }
    }

    /// The same values as int32, if they are sure to fit.
    pub fn as_int32(&self) -> Option<Node> {
        let fits = self.known().is_some_and(|value| i32::try_from(value.as_int()).is_ok());
        let narrow = self.storage().carrier() == Storage::I32 || self.widened_int32().is_some();
        (self.storage().is_integer() && (fits || narrow)).then(|| self.cast(Storage::I32))
    }
}
