//! Stages as text, for `explain` and for test failures.

use std::fmt::{self, Display, Formatter};

use crate::{BinsId, Domain, DomainId, Fold, InputId, Op, Output, ParamId, Stage, ValueId};

macro_rules! prefixes {
    ($($id:ty => $prefix:literal),*) => {
        $(impl Display for $id {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        })*
    };
}

prefixes!(DomainId => "d", ValueId => "v", InputId => "input", ParamId => "param", BinsId => "bins");

pub(crate) fn lower(name: impl fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}

fn after(word: &str, value: Option<ValueId>) -> String {
    value.map(|value| format!(" {word} {value}")).unwrap_or_default()
}

impl Display for Domain {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Domain::Rows => write!(f, "rows"),
            Domain::Stored { parent, offsets } => write!(f, "lists of {parent} at {offsets}"),
            Domain::Regular { parent, size } => write!(f, "lists of {parent} of size {size}"),
            Domain::Expand { parent, counts } => write!(f, "expand {parent} by {counts}"),
            Domain::Choose { parent, items, n } => write!(f, "choose {n} of {items} in {parent}"),
            Domain::Filter { parent, mask } => write!(f, "filter {parent} by {mask}"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Input(input) => write!(f, "{input}"),
            Op::Param(param) => write!(f, "{param}"),
            Op::Const(value) => write!(f, "{value}"),
            Op::Position => write!(f, "position"),
            Op::Local => write!(f, "local"),
            Op::Count(domain) => write!(f, "count {domain}"),
            Op::Slot(slot) => write!(f, "slot {slot}"),
            Op::Unary(op, x) => write!(f, "{} {x}", lower(op)),
            Op::Binary(op, x, y) => write!(f, "{} {x} {y}", lower(op)),
            Op::Cast(x) => write!(f, "cast {x}"),
            Op::Select { condition, then, otherwise } => write!(f, "if {condition} then {then} else {otherwise}"),
            Op::Unrank { items, rank, n, slot } => write!(f, "slot {slot} of tuple {rank} of {n} in {items}"),
            Op::Bin { value, bins } => write!(f, "bin {value} in {bins}"),
            Op::Spread(x) => write!(f, "spread {x}"),
            Op::Pick { from, within, local } => write!(f, "pick {from}[{local}] within {within}"),
            Op::Take { from, index } => write!(f, "take {from}[{index}]"),
            Op::Reduce { fold, value } => write!(f, "{} {value}", lower(fold)),
            Op::ArgReduce { extreme, value, mask } => write!(f, "arg{} {value}{}", lower(extreme), after("if", mask)),
            Op::Scan { fold, value } => write!(f, "running {} {value}", lower(fold)),
            Op::ArgSort { first, key } => write!(f, "argsort {key}, {} first", lower(first)),
        }
    }
}

impl Display for Output {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Output::Values(value) => write!(f, "store {value}"),
            Output::Offsets(counts) => write!(f, "offsets of {counts}"),
            Output::Total { fold, value } => write!(f, "total {} {value}", lower(fold)),
            Output::Scatter { fold, index, weight, length } => {
                let verb = if fold == Fold::Sum { "adding" } else { "raising to" };
                write!(f, "scatter into {length} at {index}{}", after(verb, weight))
            }
        }
    }
}

impl Display for Stage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for id in self.domain_ids() {
            writeln!(f, "{id} = {}", self[id])?;
        }
        for id in self.value_ids() {
            writeln!(f, "{id}: {} on {} = {}", self[id].dtype, self[id].domain, self[id].op)?;
        }
        self.outputs.iter().try_for_each(|output| writeln!(f, "{output}"))
    }
}
