//! The rules of a stage and of its arguments.

use crate::DType::{Bool, I32, I64, U32};
use crate::{Arguments, DType, Domain, DomainId, Failure, InputId, Op, Output, ParamId, Result, Stage, Value, ValueId};

/// The rule that was broken.
type Rule<T = ()> = std::result::Result<T, &'static str>;

fn require(holds: bool, rule: &'static str) -> Rule {
    if holds { Ok(()) } else { Err(rule) }
}

fn one_of(dtype: DType, allowed: &[DType]) -> Rule {
    require(allowed.contains(&dtype), "an operand has the wrong dtype")
}

impl Stage {
    /// Checks the dtypes, domains and order of everything in the stage. A back end may assume that this passes.
    pub fn validate(&self) -> Result<()> {
        let broken = |part: String, rule| Failure::Invalid(format!("{part}: {rule}"));
        if self.domains.first() != Some(&Domain::Rows) {
            return Err(broken(DomainId::ROWS.to_string(), "the first domain must be the rows"));
        }
        for id in self.domain_ids().skip(1) {
            self.check_domain(id).map_err(|rule| broken(format!("{id} = {}", self[id]), rule))?;
        }
        for id in self.value_ids() {
            self.check_value(id).map_err(|rule| broken(format!("{id} = {}", self[id].op), rule))?;
        }
        let check = |output: &Output| self.check_output(*output).map_err(|rule| broken(output.to_string(), rule));
        self.outputs.iter().try_for_each(check)
    }

    fn check_domain(&self, id: DomainId) -> Rule {
        let parent = self[id].parent().ok_or("only the first domain is the rows")?;
        require(parent < id, "a domain must come after its parent")?;
        match self[id] {
            Domain::Rows => Ok(()),
            Domain::Stored { offsets, .. } => {
                require(self.is_addressable(parent), "stored lists need an addressable parent")?;
                one_of(self.input_dtype(offsets)?, &[I32, U32, I64])
            }
            Domain::Regular { size, .. } => one_of(self.param_dtype(size)?, &[I32]),
            Domain::Expand { counts, .. } => one_of(self.dtype_on(parent, counts)?, &[I32]),
            Domain::Choose { items, n, .. } => {
                require(n >= 1, "a tuple needs a slot")?;
                one_of(self.dtype_on(parent, items)?, &[I32])
            }
            Domain::Filter { mask, .. } => one_of(self.dtype_on(parent, mask)?, &[Bool]),
        }
    }

    fn check_value(&self, id: ValueId) -> Rule {
        let Value { domain, dtype, op } = self[id];
        self.known_domain(domain)?;
        require(op.operands().all(|operand| operand < id), "a value must come after its operands")?;
        let mut definers = self.lineage(domain).filter_map(|domain| self[domain].operand());
        require(definers.all(|definer| definer < id), "a value must come after those that define its domain")?;
        require(self.result_dtype(self[id])? == dtype, "the value has the wrong dtype")
    }

    fn result_dtype(&self, Value { domain, dtype, op }: Value) -> Rule<DType> {
        let here = |value| self.dtype_on(domain, value);
        let below = |value: ValueId| {
            require(self[self[value].domain].parent() == Some(domain), "the operand must be on a child domain")
                .map(|()| self[value].dtype)
        };
        let taking = |dtype, allowed| one_of(dtype, allowed).map(|()| dtype);
        let addressable = || require(self.is_addressable(domain), "the domain must be addressable");
        let in_lists = || require(domain != DomainId::ROWS, "the rows are not in a list");
        let above = |outer, inner| outer != inner && self.contains(outer, inner);
        Ok(match op {
            Op::Input(input) => addressable().and(self.input_dtype(input))?,
            Op::Param(param) => self.param_dtype(param)?,
            Op::Const(constant) => constant.dtype(),
            Op::Position => addressable().and(Ok(I64))?,
            Op::Local => in_lists().and(Ok(I32))?,
            Op::Count(child) => match self.known_domain(child)? {
                Domain::Stored { parent, .. } if parent == domain => I32,
                _ => return Err("only a stored child has counts"),
            },
            Op::Slot(slot) => match self[domain] {
                Domain::Choose { n, .. } if slot < n => I32,
                _ => return Err("the domain has no such slot"),
            },
            Op::Unary(op, x) => op.result(taking(here(x)?, op.dtypes())?),
            Op::Binary(op, x, y) => {
                one_of(here(y)?, &[here(x)?]).and(taking(here(x)?, op.dtypes())).map(|x| op.result(x))?
            }
            Op::Cast(x) => require(here(x)?.casts_to(dtype), "no single cast joins these dtypes").and(Ok(dtype))?,
            Op::Select { condition, then, otherwise } => {
                one_of(here(condition)?, &[Bool]).and(one_of(here(otherwise)?, &[here(then)?])).and(here(then))?
            }
            Op::Unrank { items, rank, n, slot } => {
                require(slot < n, "the tuple has no such slot")?;
                one_of(here(items)?, &[I32]).and(taking(here(rank)?, &[I32]))?
            }
            Op::Bin { value, .. } => one_of(here(value)?, DType::FLOATS).and(Ok(I32))?,
            Op::Spread(x) => {
                require(above(self[x].domain, domain), "the operand must be on a proper ancestor")?;
                self[x].dtype
            }
            Op::Pick { from, within, local } => {
                require(self.contains(within, domain), "`within` must be the domain or an ancestor")?;
                require(above(within, self[from].domain), "`within` must be a proper ancestor of the source")?;
                one_of(here(local)?, &[I32]).and(Ok(self[from].dtype))?
            }
            Op::Take { from, index } => one_of(here(index)?, &[I32, I64]).and(self.input_dtype(from))?,
            Op::Reduce { fold, value } => taking(below(value)?, fold.dtypes())?,
            Op::ArgReduce { value, mask, .. } => {
                one_of(below(value)?, DType::COMPUTE)?;
                mask.map_or(Ok(()), |mask| one_of(self.dtype_on(self[value].domain, mask)?, &[Bool])).and(Ok(I32))?
            }
            Op::Scan { fold, value } => in_lists().and(taking(here(value)?, fold.dtypes()))?,
            Op::ArgSort { key, .. } => in_lists().and(one_of(here(key)?, DType::COMPUTE)).and(Ok(I32))?,
        })
    }

    fn check_output(&self, output: Output) -> Rule {
        output.operands().try_for_each(|value| self.known_value(value).map(drop))?;
        match output {
            Output::Values(_) => Ok(()),
            Output::Offsets(counts) => one_of(self[counts].dtype, &[I32]),
            Output::Total { fold, value } => one_of(self[value].dtype, fold.dtypes()),
            Output::Scatter { fold, index, weight, length } => {
                one_of(self[index].dtype, &[I32, I64])?;
                one_of(self.param_dtype(length)?, &[I64])?;
                let dtype = weight.map_or(Ok(I64), |weight| self.dtype_on(self[index].domain, weight))?;
                one_of(dtype, fold.scattered_dtypes())
            }
        }
    }

    fn dtype_on(&self, domain: DomainId, value: ValueId) -> Rule<DType> {
        let value = self.known_value(value)?;
        require(value.domain == domain, "an operand is on the wrong domain").and(Ok(value.dtype))
    }

    fn known_value(&self, value: ValueId) -> Rule<Value> {
        self.values.get(value.index()).copied().ok_or("there is no such value")
    }

    fn known_domain(&self, domain: DomainId) -> Rule<Domain> {
        self.domains.get(domain.index()).copied().ok_or("there is no such domain")
    }

    fn input_dtype(&self, input: InputId) -> Rule<DType> {
        self.inputs.get(input.index()).copied().ok_or("there is no such input")
    }

    fn param_dtype(&self, param: ParamId) -> Rule<DType> {
        self.params.get(param.index()).copied().ok_or("there is no such parameter")
    }
}

impl Arguments {
    /// Checks what needs no data: that everything a valid stage names is here, with its dtype and in its range.
    pub fn validate(&self, stage: &Stage) -> Result<()> {
        self.check(stage).map_err(|rule| Failure::Invalid(rule.into()))
    }

    fn check(&self, stage: &Stage) -> Rule {
        let inputs = self.inputs.iter().map(|input| input.dtype());
        require(inputs.eq(stage.inputs.iter().copied()), "the inputs do not have the stage's dtypes")?;
        let params = self.params.iter().map(|param| param.dtype());
        require(params.eq(stage.params.iter().copied()), "the parameters do not have the stage's dtypes")?;
        let negative = |param: ParamId| self.params[param.index()].as_int() < 0;
        let bad_size = |domain: &Domain| matches!(*domain, Domain::Regular { size, .. } if negative(size));
        require(!stage.domains.iter().any(bad_size), "the size of regular lists is negative")?;
        let bad_length = |output: &Output| matches!(*output, Output::Scatter { length, .. } if negative(length));
        require(!stage.outputs.iter().any(bad_length), "the length of a scatter is negative")?;
        let lacks_bins = |value: &Value| matches!(value.op, Op::Bin { bins, .. } if bins.index() >= self.bins.len());
        require(!stage.values.iter().any(lacks_bins), "the bins of a histogram are missing")
    }
}
