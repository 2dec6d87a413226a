//! Reading correctionlib's JSON, schema 2.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::content::{Axis, Binning, Category, Content, Flow, Formula, HashPrng, Transform};
use super::formula::{Expression, Instruction, Number};
use super::hashprng::Distribution;
use super::{Compound, Correction, CorrectionSet, Definition, Variable, VariableType};
use crate::analysis::json::{self, Parsed, items, member, one_of, optional, refuse};
use crate::analysis::search::Edges;
use crate::plan::Binary;

pub(super) fn correction_set(file: &Value) -> Parsed<CorrectionSet> {
    member(file, "schema_version", |version| match json::integer(version)? {
        2 => Ok(()),
        other => refuse!("version {other} is not known; gawky reads version 2"),
    })?;
    let mut shared = Shared::default();
    let corrections = member(file, "corrections", |list| {
        named(list, |correction, inputs| {
            let mut parser = Parser { inputs, generic: Vec::new(), shared: &mut shared };
            let generic = optional(correction, "generic_formulas", |list| items(list, |it| parser.expression(it)))?;
            parser.generic = generic.unwrap_or_default();
            let content = member(correction, "data", |data| parser.content(data))?;
            let mut strings: Vec<(String, i64)> = shared.strings.drain().collect();
            strings.sort_unstable_by_key(|(_, place)| *place);
            Ok(Definition::Tree { content, strings: strings.into_iter().map(|(text, _)| text).collect() })
        })
    })?;
    let by_name = corrections.iter().map(|correction| (correction.name(), correction)).collect();
    let compounds =
        optional(file, "compound_corrections", |list| named(list, |it, inputs| compound(it, inputs, &by_name)))?;
    Ok(CorrectionSet { compounds: compounds.unwrap_or_default(), corrections })
}

/// Corrections with distinct names.
fn named(list: &Value, mut define: impl FnMut(&Value, &[Variable]) -> Parsed<Definition>) -> Parsed<Vec<Correction>> {
    let mut names = FxHashSet::default();
    items(list, |correction| {
        let name = member(correction, "name", json::text)?;
        if !names.insert(name) {
            refuse!("there are two corrections named {name:?}");
        }
        if member(correction, "output", variable)?.kind != VariableType::Real {
            refuse!("the output of {name:?} is not real");
        }
        let inputs = member(correction, "inputs", |list| items(list, variable))?;
        Ok(Correction {
            name: name.into(),
            description: description(correction)?,
            definition: Arc::new(define(correction, &inputs).map_err(|fault| fault.within(name))?),
            inputs,
        })
    })
}

fn description(value: &Value) -> Parsed<String> {
    Ok(optional(value, "description", json::text)?.unwrap_or_default().into())
}

fn variable(value: &Value) -> Parsed<Variable> {
    let kinds = [("real", VariableType::Real), ("int", VariableType::Integer), ("string", VariableType::Text)];
    Ok(Variable {
        name: member(value, "name", json::text)?.into(),
        kind: member(value, "type", |kind| one_of(kind, &kinds))?,
        description: description(value)?,
    })
}

/// The place of the input with this name, which has one of these types.
fn find_input(inputs: &[Variable], name: &str, allowed: &[VariableType]) -> Parsed<usize> {
    match inputs.iter().position(|input| input.name == name) {
        Some(place) if allowed.contains(&inputs[place].kind) => Ok(place),
        Some(place) => refuse!("the input {name:?} cannot be used here, since it is {}", inputs[place].kind),
        None => refuse!("there is no input {name:?}"),
    }
}

fn compound(value: &Value, inputs: &[Variable], corrections: &FxHashMap<&str, &Correction>) -> Parsed<Definition> {
    let ops = [("+", Some(Binary::Add)), ("*", Some(Binary::Mul)), ("/", Some(Binary::Div)), ("last", None)];
    let step = |name: &Value| {
        let Some(&correction) = corrections.get(json::text(name)?) else { refuse!("there is no correction {name}") };
        let places = correction.inputs.iter().map(|input| find_input(inputs, &input.name, &[input.kind]));
        Ok((correction.clone(), places.collect::<Parsed<_>>()?))
    };
    let updated = |name| find_input(inputs, json::text(name)?, &[VariableType::Real]);
    Ok(Definition::Compound(Compound {
        stack: member(value, "stack", |list| items(list, step))?,
        updated: member(value, "inputs_update", |list| items(list, updated))?,
        input_op: member(value, "input_op", |op| one_of(op, &ops[..3]))?.unwrap_or(Binary::Mul),
        output_op: member(value, "output_op", |op| one_of(op, &ops))?,
    }))
}

/// What occurs many times in a file, and is stored once.
#[derive(Default)]
struct Shared {
    /// By the bits of the edges as they are written, and their number of bins if they are even.
    edges: FxHashMap<(Vec<u64>, Option<usize>), Arc<Edges>>,
    code: FxHashSet<Arc<[Instruction]>>,
    /// The keys of the correction that is being read.
    strings: FxHashMap<String, i64>,
}

struct Parser<'a> {
    inputs: &'a [Variable],
    generic: Vec<Template>,
    shared: &'a mut Shared,
}

/// A formula without its parameters.
#[derive(Clone)]
struct Template {
    code: Arc<[Instruction]>,
    numbers: Arc<[Number]>,
    parameters: usize,
}

const NUMBERS: &[VariableType] = &[VariableType::Real, VariableType::Integer];

impl Parser<'_> {
    fn input(&self, name: &Value, allowed: &[VariableType]) -> Parsed<usize> {
        find_input(self.inputs, json::text(name)?, allowed)
    }

    fn content(&mut self, node: &Value) -> Parsed<Content> {
        if !node.is_object() {
            return json::number(node).map(Content::Number);
        }
        Ok(match member(node, "nodetype", json::text)? {
            "binning" => self.binning(node, false)?,
            "multibinning" => self.binning(node, true)?,
            "category" => self.category(node)?,
            "formula" => bound(self.expression(node)?, node)?,
            "formularef" => match self.generic.get(member(node, "index", json::count)?) {
                Some(template) => bound(template.clone(), node)?,
                None => refuse!("the index is out of range for {} generic formulas", self.generic.len()),
            },
            "transform" => Content::Transform(Box::new(Transform {
                input: member(node, "input", |name| self.input(name, NUMBERS))?,
                rule: member(node, "rule", |rule| self.content(rule))?,
                content: member(node, "content", |content| self.content(content))?,
            })),
            "hashprng" => {
                let names = [
                    ("stdflat", Distribution::StdFlat),
                    ("stdnormal", Distribution::StdNormal),
                    ("normal", Distribution::Normal),
                ];
                let distribution = member(node, "distribution", |name| one_of(name, &names))?;
                Content::HashPrng(Box::new(HashPrng { inputs: self.some_inputs(node)?, distribution }))
            }
            "lwtnn" => Content::NeuralNetwork,
            other => refuse!("there is no node of type {other:?}"),
        })
    }

    fn some_inputs(&self, node: &Value) -> Parsed<Vec<usize>> {
        member(node, "inputs", |list| match items(list, |name| self.input(name, NUMBERS))? {
            none if none.is_empty() => refuse!("expected at least one input"),
            inputs => Ok(inputs),
        })
    }

    fn binning(&mut self, node: &Value, is_multiple: bool) -> Parsed<Content> {
        let mut content = member(node, "content", |list| items(list, |item| self.content(item)))?;
        let bins = content.len();
        let flow = member(node, "flow", |flow| match flow.is_string() && json::number(flow).is_err() {
            true => one_of(flow, &[("clamp", Flow::Clamp), ("error", Flow::Error), ("wrap", Flow::Wrap)]),
            false => self.content(flow).map(|value| content.push(value)).map(|()| Flow::Value),
        })?;
        let inputs = if is_multiple {
            self.some_inputs(node)?
        } else {
            vec![member(node, "input", |name| self.input(name, NUMBERS))?]
        };
        let mut read = |edges: &Value| self.edges(edges, bins, flow == Flow::Wrap);
        let edges =
            member(node, "edges", |edges| if is_multiple { items(edges, read) } else { Ok(vec![read(edges)?]) })?;
        if edges.len() != inputs.len() {
            refuse!("there are {} inputs, and edges for {}", inputs.len(), edges.len());
        }
        let axes: Vec<Axis> =
            inputs.into_iter().zip(edges).map(|(input, (edges, range))| Axis { input, edges, range }).collect();
        match axes.iter().fold(1usize, |all, axis| all.saturating_mul(axis.bins())) {
            expected if expected != bins => refuse!("the edges make {expected} bins, and there is content for {bins}"),
            _ => Ok(Content::Binning(Box::new(Binning { axes, content, flow }))),
        }
    }

    /// Edges for at most so many bins, and their range.
    ///
    /// correctionlib finds an even bin by arithmetic. Here each such edge is the least float that
    /// the arithmetic puts in the bin, so that comparisons alone agree with it, on every device.
    fn edges(&mut self, value: &Value, most: usize, wraps: bool) -> Parsed<(Arc<Edges>, [f64; 2])> {
        let (written, bins) = if value.is_object() {
            (
                vec![member(value, "low", json::number)?, member(value, "high", json::number)?],
                member(value, "n", json::count)?,
            )
        } else {
            let edges = items(value, json::number)?;
            (edges.clone(), edges.len().saturating_sub(1))
        };
        if bins == 0 || !written.is_sorted_by(|a, b| a < b) {
            refuse!("there must be at least one bin, and the edges must increase");
        }
        let (low, high, is_even) = (written[0], written[written.len() - 1], value.is_object());
        if bins > most {
            refuse!("there are {bins} bins, and content for only {most}");
        }
        if (is_even || wraps) && !(high - low).is_finite() {
            refuse!("the range of even or wrapped bins must be finite");
        }
        let key = (written.iter().map(|edge| edge.to_bits()).collect(), is_even.then_some(bins));
        let edges = self.shared.edges.entry(key).or_insert_with(|| {
            let start = |bin: usize| least_float(low, high, |x| bins as f64 * ((x - low) / (high - low)) >= bin as f64);
            Arc::new(Edges::new(if is_even {
                [low].into_iter().chain((1..bins).map(start)).chain([high]).collect()
            } else {
                written
            }))
        });
        Ok((edges.clone(), [low, high]))
    }

    fn category(&mut self, node: &Value) -> Parsed<Content> {
        let input = member(node, "input", |name| self.input(name, &[VariableType::Integer, VariableType::Text]))?;
        let mut seen = FxHashSet::default();
        let mut entries = member(node, "content", |list| {
            items(list, |entry| {
                let key = member(entry, "key", |key| {
                    let (strings, is_text) = (&mut self.shared.strings, self.inputs[input].kind == VariableType::Text);
                    let count = strings.len() as i64;
                    let number = if is_text {
                        *strings.entry(json::text(key)?.into()).or_insert(count)
                    } else {
                        json::integer(key)?
                    };
                    if seen.insert(number) { Ok(number) } else { refuse!("the key {key} occurs twice") }
                })?;
                Ok((key, member(entry, "value", |value| self.content(value))?))
            })
        })?;
        entries.sort_by_key(|(key, _)| *key);
        let (keys, mut content): (Vec<i64>, Vec<Content>) = entries.into_iter().unzip();
        content.extend(optional(node, "default", |default| self.content(default))?);
        Ok(Content::Category(Box::new(Category { input, keys, content })))
    }

    fn expression(&mut self, node: &Value) -> Parsed<Template> {
        member(node, "parser", |parser| one_of(parser, &[("TFormula", ())]))?;
        let variables = member(node, "variables", |list| items(list, |name| self.input(name, NUMBERS)))?;
        let Expression { code, numbers } =
            member(node, "expression", |text| Expression::parse(json::text(text)?, &variables))?;
        let code = self.shared.code.get(&code[..]).cloned().unwrap_or_else(|| code.into());
        self.shared.code.insert(code.clone());
        let needed = |number: &Number| if let Number::Parameter(place) = number { place.saturating_add(1) } else { 0 };
        Ok(Template { code, parameters: numbers.iter().map(needed).max().unwrap_or(0), numbers: numbers.into() })
    }
}

/// A formula with the parameters of a node.
fn bound(Template { code, numbers, parameters: needed }: Template, node: &Value) -> Parsed<Content> {
    let parameters = optional(node, "parameters", |list| items(list, json::number))?.unwrap_or_default();
    if parameters.len() < needed {
        refuse!("the formula needs {needed} parameters, and has {}", parameters.len());
    }
    Ok(Content::Formula(Box::new(Formula { code, numbers, parameters })))
}

/// The least float above `low` that holds, or else `high`. What holds for a float holds for all greater ones.
fn least_float(low: f64, high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    // Flipping all but the sign of a negative float's bits puts them in its order, and is its own inverse.
    let flipped = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let float = |rank: i64| f64::from_bits(flipped(rank) as u64);
    let [mut below, mut inside] = [low, high].map(|end| flipped(end.to_bits() as i64));
    while inside.abs_diff(below) > 1 {
        let middle = below.midpoint(inside);
        if holds(float(middle)) { inside = middle } else { below = middle }
    }
    float(inside)
}
