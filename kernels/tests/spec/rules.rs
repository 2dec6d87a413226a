use gawky_kernels::DType::*;
use gawky_kernels::*;

const ROWS: DomainId = DomainId::ROWS;
const STORED: DomainId = DomainId(1);
const KEPT: DomainId = DomainId(2);
const COUNT: ValueId = ValueId(0);
const X: ValueId = ValueId(1);
const MASK: ValueId = ValueId(2);
const LOCAL: ValueId = ValueId(3);

/// Stored lists of float32, filtered.
fn valid() -> Stage {
    let mut stage = Stage::default();
    let (offsets, content) = (stage.add_input(I64), stage.add_input(F32));
    stage.add_param(I32);
    stage.add_domain(Domain::Stored { parent: ROWS, offsets });
    stage.add_value(ROWS, I32, Op::Count(STORED));
    stage.add_value(STORED, F32, Op::Input(content));
    stage.add_value(STORED, Bool, Op::Unary(Unary::IsNan, X));
    stage.add_domain(Domain::Filter { parent: STORED, mask: MASK });
    stage.add_value(KEPT, I32, Op::Local);
    assert_eq!(stage.validate(), Ok(()));
    stage
}

#[track_caller]
fn assert_breaks(rule: &str, change: impl FnOnce(&mut Stage)) {
    let mut stage = valid();
    change(&mut stage);
    let failure = stage.validate().expect_err(rule).to_string();
    assert!(failure.contains(rule), "{failure}");
}

#[test]
fn a_value_that_breaks_a_rule_is_refused() {
    let fold = Fold::Sum;
    for (domain, dtype, op, rule) in [
        (DomainId(9), I32, Op::Local, "no such domain"),
        (ROWS, I32, Op::Unary(Unary::Neg, ValueId(4)), "after its operands"),
        (ROWS, I64, Op::Unary(Unary::Neg, COUNT), "the value has the wrong dtype"),
        (ROWS, I32, Op::Unary(Unary::Sin, COUNT), "an operand has the wrong dtype"),
        (STORED, F32, Op::Binary(Binary::Add, X, MASK), "an operand has the wrong dtype"),
        (STORED, I32, Op::Binary(Binary::Add, COUNT, COUNT), "wrong domain"),
        (STORED, I8, Op::Cast(X), "no single cast"),
        (STORED, F32, Op::Select { condition: X, then: X, otherwise: X }, "an operand has the wrong dtype"),
        (KEPT, F32, Op::Input(InputId(1)), "addressable"),
        (KEPT, I64, Op::Position, "addressable"),
        (ROWS, F32, Op::Input(InputId(2)), "no such input"),
        (ROWS, I32, Op::Param(ParamId(1)), "no such parameter"),
        (ROWS, I32, Op::Local, "not in a list"),
        (ROWS, I32, Op::Scan { fold, value: COUNT }, "not in a list"),
        (ROWS, I32, Op::ArgSort { first: Extreme::Min, key: COUNT }, "not in a list"),
        (STORED, I32, Op::Count(KEPT), "only a stored child"),
        (KEPT, I32, Op::Slot(0), "no such slot"),
        (ROWS, I32, Op::Unrank { items: COUNT, rank: COUNT, n: 2, slot: 2 }, "no such slot"),
        (STORED, F32, Op::Spread(X), "proper ancestor"),
        (ROWS, F32, Op::Pick { from: X, within: STORED, local: COUNT }, "the domain or an ancestor"),
        (KEPT, F32, Op::Pick { from: X, within: STORED, local: LOCAL }, "proper ancestor of the source"),
        (STORED, F32, Op::Take { from: InputId(1), index: X }, "an operand has the wrong dtype"),
        (ROWS, I32, Op::Reduce { fold, value: LOCAL }, "child domain"),
        (ROWS, Bool, Op::Reduce { fold, value: MASK }, "an operand has the wrong dtype"),
        (STORED, I32, Op::ArgReduce { extreme: Extreme::Max, value: LOCAL, mask: Some(MASK) }, "wrong domain"),
    ] {
        assert_breaks(rule, |stage| stage.values.push(Value { domain, dtype, op }));
    }
}

#[test]
fn a_domain_that_breaks_a_rule_is_refused() {
    for (domain, rule) in [
        (Domain::Rows, "only the first"),
        (Domain::Expand { parent: DomainId(3), counts: COUNT }, "after its parent"),
        (Domain::Stored { parent: KEPT, offsets: InputId(0) }, "addressable"),
        (Domain::Stored { parent: ROWS, offsets: InputId(1) }, "wrong dtype"),
        (Domain::Expand { parent: STORED, counts: COUNT }, "wrong domain"),
        (Domain::Choose { parent: ROWS, items: COUNT, n: 0 }, "needs a slot"),
        (Domain::Filter { parent: STORED, mask: X }, "wrong dtype"),
    ] {
        assert_breaks(rule, |stage| stage.domains.push(domain));
    }
    assert_breaks("first domain", |stage| stage.domains.clear());
    assert_breaks("those that define its domain", |stage| stage.values[0] = stage[LOCAL]);
}

#[test]
fn an_output_that_breaks_a_rule_is_refused() {
    for (output, rule) in [
        (Output::Values(ValueId(4)), "no such value"),
        (Output::Offsets(X), "wrong dtype"),
        (Output::Total { fold: Fold::Product, value: MASK }, "wrong dtype"),
        (Output::Scatter { fold: Fold::Sum, index: COUNT, weight: None, length: ParamId(0) }, "wrong dtype"),
    ] {
        assert_breaks(rule, |stage| stage.outputs.push(output));
    }
}
