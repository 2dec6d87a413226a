//! Corrections in correctionlib's JSON format, recorded as look-ups and formulas.

mod content;
mod evaluate;
mod formula;
mod hashprng;
mod parse;

use std::fmt;
use std::sync::Arc;

use self::content::Content;
use self::evaluate::Evaluation;
use super::json;
use super::real::on_numbers;
use super::search::{holds_strings, place_among_strings};
use crate::array::{Array, Operand};
use crate::error::{Call, Result, error, fail};
use crate::layout::Missing;
use crate::plan::{Binary, Node};
use crate::types::Storage;

/// The corrections of one file in correctionlib's JSON format, version 2.
///
/// ```
/// let set = gawky::CorrectionSet::from_json(r#"{"schema_version": 2, "corrections": [{
///     "name": "scale", "version": 1, "output": {"name": "factor", "type": "real"},
///     "inputs": [{"name": "shift", "type": "string"}, {"name": "pt", "type": "real"}],
///     "data": {"nodetype": "category", "input": "shift", "default": 1.0, "content": [{"key": "up", "value":
///         {"nodetype": "binning", "input": "pt", "edges": [0, 50, 100], "content": [1.5, 1.25], "flow": "clamp"}}]}}]}"#)?;
/// let pt = gawky::Array::from_json("[[20, 300], [], [null]]")?;
/// assert_eq!(set.get("scale")?.evaluate(("up", &pt)).to_json()?, "[[1.5,1.25],[],[null]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CorrectionSet {
    corrections: Vec<Correction>,
    compounds: Vec<Correction>,
}

/// A function of some inputs, from a [`CorrectionSet`].
#[derive(Clone)]
pub struct Correction {
    name: String,
    description: String,
    inputs: Vec<Variable>,
    definition: Arc<Definition>,
}

enum Definition {
    /// The keys of its categories of strings are places in `strings`.
    Tree {
        content: Content,
        strings: Vec<String>,
    },
    Compound(Compound),
}

struct Compound {
    /// Each correction, with the places of its inputs among those of the whole.
    stack: Vec<(Correction, Vec<usize>)>,
    /// The inputs that each correction's result changes for the next, and how.
    updated: Vec<usize>,
    input_op: Binary,
    /// How the results combine. Without it, the last is the result.
    output_op: Option<Binary>,
}

/// One input of a [`Correction`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// What it takes.
    pub kind: VariableType,
    /// What the file says of it.
    pub description: String,
}

/// What an input of a [`Correction`] takes. It prints as the file has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VariableType {
    /// Floats or integers.
    Real,
    /// Integers or booleans.
    Integer,
    /// Strings.
    Text,
}

/// The arguments of [`Correction::evaluate`]. One array converts to it, and so does a tuple, an array or a vector of
/// whatever converts to an [`Operand`].
#[derive(Clone, Debug)]
pub struct Inputs(Vec<Array>);

impl CorrectionSet {
    /// Reads the text of a file. An error names the place in it.
    #[track_caller]
    pub fn from_json(text: &str) -> Result<CorrectionSet> {
        Call::here("CorrectionSet").blame(json::document(text, parse::correction_set))
    }

    /// The correction with this name, or else the compound one.
    #[track_caller]
    pub fn get(&self, name: &str) -> Result<&Correction> {
        let (call, all) = (Call::here("get"), || self.corrections.iter().chain(&self.compounds));
        all().find(|correction| correction.name == name).ok_or_else(|| {
            let missing = error!(Field, "there is no correction {name:?}").during(call);
            let nearest = all().min_by_key(|correction| strsim::levenshtein(&correction.name, name));
            nearest.into_iter().fold(missing, |error, it| error.note("help", format!("the nearest is {:?}", it.name)))
        })
    }

    /// All but the compound corrections, in the file's order.
    pub fn corrections(&self) -> &[Correction] {
        &self.corrections
    }

    /// The corrections that apply others in turn.
    pub fn compounds(&self) -> &[Correction] {
        &self.compounds
    }
}

impl Correction {
    /// Its name in its set.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the file says of it.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// What it takes, in order.
    pub fn inputs(&self) -> &[Variable] {
        &self.inputs
    }

    /// Its float64 value for each element of the inputs, which are broadcast. It is missing where any input is.
    ///
    /// It only records, so it fuses with what is around it, runs on the inputs' device, and has the derivatives of its
    /// formulas. Evaluation fails, naming the correction and the row, for a value outside bins whose flow is `error`,
    /// and for a key that has neither a category nor a default.
    #[track_caller]
    pub fn evaluate(&self, inputs: impl Into<Inputs>) -> Array {
        let Inputs(inputs) = inputs.into();
        Array::compose("evaluate", &[], || {
            if inputs.len() != self.inputs.len() {
                let names: Vec<&str> = self.inputs.iter().map(|input| &*input.name).collect();
                fail!(
                    Value,
                    "the correction {:?} takes the inputs {names:?}, and was given {}",
                    self.name,
                    inputs.len()
                );
            }
            for (variable, input) in self.inputs.iter().zip(&inputs) {
                let is_float = input.dtype()?.is_some_and(|dtype| dtype.storage().is_float());
                let is_text = holds_strings(&input.shaped()?.layout);
                if is_text != (variable.kind == VariableType::Text)
                    || is_float && variable.kind == VariableType::Integer
                {
                    let (name, given) = (&variable.name, input.item_type()?);
                    fail!(
                        Type,
                        "in the correction {:?}, {name:?} is {}, and was given {given}",
                        self.name,
                        variable.kind
                    );
                }
            }
            match &*self.definition {
                Definition::Tree { content, strings } => self.look_up(content, strings, inputs),
                Definition::Compound(compound) => Ok(compound.apply(inputs)),
            }
        })
    }

    fn look_up(&self, content: &Content, keys: &[String], inputs: Vec<Array>) -> Result<Array> {
        let numbered = |(variable, input): (&Variable, Array)| match variable.kind {
            VariableType::Text => place_among_strings(keys, &input),
            _ => Ok((input, None)),
        };
        let (mut inputs, strings): (Vec<Array>, Vec<_>) =
            self.inputs.iter().zip(inputs).map(numbered).collect::<Result<_>>()?;
        // Without any input, there is still one value.
        inputs.push(Operand::from(0).array);
        let [values] = on_numbers("evaluate", &inputs.iter().collect::<Vec<_>>(), Missing::Skipped, |cx, leaves| {
            let typed = |(variable, values): (&Variable, &Node)| match variable.kind {
                VariableType::Real if !values.storage().is_float() => values.cast(Storage::F64),
                _ => values.clone(),
            };
            let inputs: Vec<Node> =
                self.inputs.iter().zip(leaves.iter().map(|leaf| leaf.values())).map(typed).collect();
            let (domain, evaluation) =
                (leaves[0].values().domain(), Evaluation { cx, correction: self, strings: strings.clone() });
            Ok([evaluation.value(vec![content], Node::constant(domain, 0), &Node::constant(domain, true), &inputs)?.0])
        });
        Ok(values)
    }
}

impl Compound {
    fn apply(&self, mut inputs: Vec<Array>) -> Array {
        let combined = |op: Binary, a: &Array, b: &Array| match op {
            Binary::Add => a + b,
            Binary::Div => a / b,
            _ => a * b,
        };
        let mut total = None;
        for (correction, places) in &self.stack {
            let value = correction.evaluate(places.iter().map(|&place| &inputs[place]).collect::<Vec<_>>());
            for &place in &self.updated {
                inputs[place] = combined(self.input_op, &inputs[place], &value);
            }
            total = Some(self.output_op.zip(total).map_or(value.clone(), |(op, total)| combined(op, &total, &value)));
        }
        // Every input gives the result its structure, even one that no correction uses.
        let total = total.unwrap_or(Operand::from(0.0).array);
        let shape = |input: &Array| {
            if input.dtype().is_ok_and(|it| it.is_some()) { input.clone() } else { input.str().length() }
        };
        let shapes: Vec<Array> = inputs.iter().filter(|input| !input.is_scalar().unwrap_or(true)).map(shape).collect();
        let operands: Vec<&Array> = std::iter::once(&total).chain(&shapes).collect();
        let [total] = on_numbers("evaluate", &operands, Missing::Masked, |_, leaves| Ok([leaves[0].values().clone()]));
        total
    }
}

impl fmt::Debug for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Correction").field("name", &self.name).field("inputs", &self.inputs).finish_non_exhaustive()
    }
}

impl fmt::Display for VariableType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            VariableType::Real => "real",
            VariableType::Integer => "int",
            VariableType::Text => "string",
        })
    }
}

impl<T: Into<Operand>> From<Vec<T>> for Inputs {
    fn from(inputs: Vec<T>) -> Inputs {
        Inputs(inputs.into_iter().map(|input| input.into().array).collect())
    }
}

impl<T: Into<Operand>, const N: usize> From<[T; N]> for Inputs {
    fn from(inputs: [T; N]) -> Inputs {
        Vec::from(inputs).into()
    }
}

impl From<Array> for Inputs {
    fn from(input: Array) -> Inputs {
        Inputs(vec![input])
    }
}

impl From<&Array> for Inputs {
    fn from(input: &Array) -> Inputs {
        input.clone().into()
    }
}

/// For a tuple of these types, and for each shorter one.
macro_rules! from_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Into<Operand>, $($rest: Into<Operand>),*> From<($first, $($rest),*)> for Inputs {
            #[allow(non_snake_case)]
            fn from(($first, $($rest),*): ($first, $($rest),*)) -> Inputs {
                Inputs(vec![$first.into().array, $($rest.into().array),*])
            }
        }

        from_tuples!($($rest)*);
    };
}

from_tuples!(A B C D E F G H);
