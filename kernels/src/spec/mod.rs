//! One specification of each operation. The tests in `suite/` and `docs/kernels.md` are made from them.

mod lists;
mod maps;

use crate::{DType, DomainId, InputId, Op, Output, ParamId, Stage, ValueId};

/// Every specification. Those of the scalar operations come from the tables of `Unary` and `Binary`.
pub fn all() -> Vec<Spec> {
    [maps::specs(), lists::specs()].into_iter().flatten().collect()
}

pub struct Spec {
    pub primitive: Primitive,
    pub name: String,
    /// What the primitive's definition leaves unsaid.
    pub about: &'static str,
    /// Its specialisations: the dtypes of the parameters whose role does not fix one.
    pub dtypes: Vec<DType>,
    /// A parameter that follows lists has a value for each of their elements; any other, for each row.
    pub parameters: Vec<(&'static str, Role)>,
    pub tolerance: Tolerance,
    /// Each is `dtype: parameter | parameter -> output | output`, where lists are written as offsets.
    pub examples: &'static [&'static str],
    /// Adds the operation to a stage, which the [`Interpreter`](crate::Interpreter) runs by the definitions in
    /// [`primitives`](crate::primitives). Concatenation is not part of a stage, and adds nothing.
    pub record: Box<Record>,
}

pub type Record = dyn Fn(&mut Stage, &Operands) -> Vec<Output>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Map,
    Scan,
    Expand,
    Compact,
    Reduce,
    Argsort,
    Scatter,
    Concatenate,
}

impl Primitive {
    pub const ALL: &[Primitive] = {
        use Primitive::*;
        &[Map, Scan, Expand, Compact, Reduce, Argsort, Scatter, Concatenate]
    };
}

/// What a parameter means, which decides the samples that it is tested with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Lists,
    Offsets,
    Values,
    Keys,
    Terms,
    Factors,
    Mask,
    Counts,
    /// For tuples of this size.
    Choices(u32),
    Items,
    /// Among tuples of this size.
    Rank(u32),
    Place,
    Table,
    Length,
    Index(DType),
    Bins,
    Binned,
}

impl Role {
    pub fn about(self) -> &'static str {
        match self {
            Role::Lists => "Lists of any kind: stored, regular, expanded, chosen or filtered.",
            Role::Offsets => "Stored lists: int32, uint32 or int64 offsets that start at 0 and never decrease.",
            Role::Values => "Any values, with integer extremes, NaN, infinities, signed zeros and subnormals.",
            Role::Keys => "Values to compare, with ties, extremes and NaN.",
            Role::Terms => "Values whose float sum overflows in no order. Integers wrap.",
            Role::Factors => "Values whose float product overflows in no order. Integers wrap.",
            Role::Mask => "Booleans.",
            Role::Counts => "int32 lengths, whose sum may pass 2^32. A negative one is 0.",
            Role::Choices(_) => "int32 numbers of items, whose tuples are all listed.",
            Role::Items => "int32 numbers of items, whose tuples may be too many to list.",
            Role::Rank(_) => "The int32 place of a tuple among those of the items before it; may be out of range.",
            Role::Place => "An int32 place in a list; may be out of range.",
            Role::Table => "A whole buffer of any values.",
            Role::Length => "One int64 that is not negative.",
            Role::Index(_) => "An int32 or int64 index into the table or length before it; may be out of range.",
            Role::Bins => "Equal bins, written as count, low and high.",
            Role::Binned => "Floats in, around and on the edges of the bins before them.",
        }
    }

    /// The dtype of its elements in a specialisation.
    pub fn dtype(self, specialised: DType) -> DType {
        match self {
            Role::Values | Role::Keys | Role::Terms | Role::Factors | Role::Table | Role::Binned => specialised,
            Role::Mask => DType::Bool,
            Role::Counts | Role::Choices(_) | Role::Items | Role::Rank(_) | Role::Place => DType::I32,
            Role::Lists | Role::Offsets | Role::Length => DType::I64,
            Role::Index(dtype) => dtype,
            Role::Bins => DType::F64,
        }
    }
}

/// How far a back end's floats may be from the definition's. Integers are exact, and all NaNs are alike.
///
/// A GPU may take a subnormal operand or result of a scalar operation as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tolerance {
    /// Units in the last place. A zero has the right sign.
    Ulps(u32),
    /// Exact, but for the sign of a zero.
    EitherZero,
    /// Exact where the index is in range, and any value of the dtype elsewhere.
    InRange,
    /// One epsilon of the terms' total magnitude for each term, up to [`Tolerance::SUM_EPSILONS`].
    Sum,
    /// One epsilon of the terms' total magnitude for each term.
    UnorderedSum,
    /// One epsilon of the product for each factor.
    Product,
}

impl Tolerance {
    pub const EXACT: Tolerance = Tolerance::Ulps(0);

    /// A plain loop over a long list misses this; summing runs of a few thousand, and then the runs, meets it.
    pub const SUM_EPSILONS: u32 = 512;
}

/// A specification's parameters, as parts of a stage.
pub struct Operands {
    pub dtype: DType,
    /// The elements of the lists, or the rows if there are none.
    pub domain: DomainId,
    /// The parameters that have a value for each position, in order.
    pub values: Vec<ValueId>,
    pub table: InputId,
    pub length: ParamId,
}

fn store(stage: &mut Stage, domain: DomainId, dtype: DType, op: Op) -> Vec<Output> {
    vec![Output::Values(stage.add_value(domain, dtype, op))]
}

impl Spec {
    /// An exact operation, without examples yet.
    fn new(
        primitive: Primitive,
        name: impl Into<String>,
        dtypes: &[DType],
        parameters: &[(&'static str, Role)],
        record: impl Fn(&mut Stage, &Operands) -> Vec<Output> + 'static,
    ) -> Spec {
        let (name, dtypes, parameters, record) = (name.into(), dtypes.to_vec(), parameters.to_vec(), Box::new(record));
        Spec { primitive, name, about: "", dtypes, parameters, tolerance: Tolerance::EXACT, examples: &[], record }
    }

    fn about(self, about: &'static str) -> Spec {
        Spec { about: about.trim(), ..self }
    }

    fn within(self, tolerance: Tolerance) -> Spec {
        Spec { tolerance, ..self }
    }

    fn examples(self, examples: &'static [&'static str]) -> Spec {
        Spec { examples, ..self }
    }
}
