//! The subset of ROOT's TFormula that correctionlib takes, parsed into postfix code.
//!
//! Numbers are kept apart from the code, so that the formulas of many bins that differ only in them run as one.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::analysis::json::{Fault, Parsed};
use crate::analysis::real::Real;
use crate::plan::{Binary, Node, Unary};
use crate::types::Storage;

const MAX_NESTING: usize = 100;
const MAX_STEPS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Instruction {
    /// A place in [`Expression::numbers`].
    Number(usize),
    /// One of the correction's inputs.
    Input(usize),
    Unary(Unary),
    Erf,
    /// A comparison or a logical operation gives 1 or 0.
    Binary(Binary),
    /// With the operands exchanged.
    Reversed(Binary),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number {
    Literal(f64),
    Parameter(usize),
}

pub(super) struct Expression {
    pub code: Vec<Instruction>,
    pub numbers: Vec<Number>,
}

/// From the loosest binding to the tightest. Only the last, a power, groups to the right.
const OPERATORS: &[&[(&str, Instruction)]] = &[
    &[("||", Instruction::Binary(Binary::Or))],
    &[("&&", Instruction::Binary(Binary::And))],
    &[("==", Instruction::Binary(Binary::Eq)), ("!=", Instruction::Binary(Binary::Ne))],
    &[
        ("<=", Instruction::Binary(Binary::Le)),
        (">=", Instruction::Reversed(Binary::Le)),
        ("<", Instruction::Binary(Binary::Lt)),
        (">", Instruction::Reversed(Binary::Lt)),
    ],
    &[("+", Instruction::Binary(Binary::Add)), ("-", Instruction::Binary(Binary::Sub))],
    &[("*", Instruction::Binary(Binary::Mul)), ("/", Instruction::Binary(Binary::Div))],
    &[("^", Instruction::Binary(Binary::Pow))],
];

fn function(name: &str) -> Option<Instruction> {
    use Unary::*;
    let of_one = [Log, Log10, Exp, Sqrt, Abs, Cos, Sin, Tan, Acos, Asin, Atan, Cosh, Sinh, Tanh, Acosh, Asinh, Atanh];
    Some(match name {
        "erf" => Instruction::Erf,
        "atan2" => Instruction::Binary(Binary::Atan2),
        "pow" => Instruction::Binary(Binary::Pow),
        "max" => Instruction::Binary(Binary::Maximum),
        "min" => Instruction::Binary(Binary::Minimum),
        _ => Instruction::Unary(of_one.into_iter().find(|op| format!("{op:?}").to_lowercase() == name)?),
    })
}

impl Expression {
    /// `variables` has the inputs that `x`, `y`, `z` and `t`, or `x[0]` and so on, stand for.
    pub fn parse(text: &str, variables: &[usize]) -> Parsed<Expression> {
        let mut parser =
            Parser { text, rest: text, variables, found: Expression { code: Vec::new(), numbers: Vec::new() } };
        parser.expression(0, 0)?;
        if parser.rest.trim_start().is_empty() { Ok(parser.found) } else { Err(parser.fault("expected an operator")) }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    variables: &'a [usize],
    found: Expression,
}

impl<'a> Parser<'a> {
    fn fault(&self, message: &str) -> Fault {
        let (rest, shown) = (self.rest.trim_start(), |text: &str| text.chars().take(20).collect::<String>());
        let at = self.text[..self.text.len() - rest.len()].chars().count();
        Fault::new(format!("{message} at character {at} of the formula, before {:?}", shown(rest)))
    }

    fn skip(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.skip(token) { Ok(()) } else { Err(self.fault(&format!("expected {token:?}"))) }
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Operands joined by operators of at least this rank.
    fn expression(&mut self, least: usize, nesting: usize) -> Parsed<()> {
        if nesting > MAX_NESTING {
            return Err(self.fault(&format!("it is nested more than {MAX_NESTING} deep")));
        }
        self.operand(nesting)?;
        let ranked =
            || (least..OPERATORS.len()).flat_map(|rank| OPERATORS[rank].iter().map(move |operator| (rank, operator)));
        while let Some((rank, &(_, step))) = ranked().find(|(_, (token, _))| self.skip(token)) {
            self.expression((rank + 1).min(OPERATORS.len() - 1), nesting + 1)?;
            self.found.code.push(step);
        }
        Ok(())
    }

    /// As in correctionlib, a minus sign belongs to the operand, so `-x^2` is the square of `-x`.
    fn operand(&mut self, nesting: usize) -> Parsed<()> {
        if self.found.code.len() > MAX_STEPS {
            return Err(self.fault(&format!("it has more than {MAX_STEPS} terms")));
        }
        let is_negative = self.skip("-");
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.') {
            let literal = self.literal()?;
            self.push_number(Number::Literal(if is_negative { -literal } else { literal }));
            return Ok(());
        }
        if self.skip("(") {
            self.expression(0, nesting + 1)?;
            self.expect(")")?;
        } else if self.skip("[") {
            let parameter = self.index()?;
            self.push_number(Number::Parameter(parameter));
        } else {
            self.named(nesting)?;
        }
        self.found.code.extend(is_negative.then_some(Instruction::Unary(Unary::Neg)));
        Ok(())
    }

    fn named(&mut self, nesting: usize) -> Parsed<()> {
        let start = self.rest;
        let name = self.take_while(|letter| letter.is_ascii_alphanumeric());
        let variable = if name == "x" && self.skip("[") {
            Some(self.index()?)
        } else {
            ["x", "y", "z", "t"].iter().position(|&it| it == name)
        };
        let step = match variable {
            Some(variable) => self.variables.get(variable).map(|&input| Instruction::Input(input)),
            None => function(name),
        };
        let Some(step) = step else {
            self.rest = start;
            return Err(self.fault(if variable.is_some() {
                "there are too few variables"
            } else {
                "expected a number, a variable or a function"
            }));
        };
        if variable.is_none() {
            self.expect("(")?;
            self.expression(0, nesting + 1)?;
            if let Instruction::Binary(_) = step {
                self.expect(",")?;
                self.expression(0, nesting + 1)?;
            }
            self.expect(")")?;
        }
        self.found.code.push(step);
        Ok(())
    }

    fn literal(&mut self) -> Parsed<f64> {
        let start = self.rest;
        self.take_while(|letter| letter.is_ascii_digit() || letter == '.');
        if let Some(exponent) = self.rest.strip_prefix(['e', 'E']) {
            self.rest = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            self.take_while(|letter| letter.is_ascii_digit());
        }
        start[..start.len() - self.rest.len()].parse().map_err(|_| self.fault("a number is malformed"))
    }

    /// What follows an opening bracket.
    fn index(&mut self) -> Parsed<usize> {
        self.rest = self.rest.trim_start();
        let index =
            self.take_while(|letter| letter.is_ascii_digit()).parse().map_err(|_| self.fault("expected an index"))?;
        self.expect("]").map(|()| index)
    }

    /// A parameter that occurs again is looked up once.
    fn push_number(&mut self, number: Number) {
        let Expression { code, numbers } = &mut self.found;
        let known =
            matches!(number, Number::Parameter(_)).then(|| numbers.iter().position(|&it| it == number)).flatten();
        code.push(Instruction::Number(known.unwrap_or(numbers.len())));
        numbers.extend(known.is_none().then_some(number));
    }
}

/// Records parsed code in float64.
pub(super) fn run(code: &[Instruction], numbers: &[Node], inputs: &[Node]) -> Real {
    let mut stack: Vec<Real> = Vec::new();
    for &step in code {
        let mut pop = || stack.pop().expect("the parser gives each step its operands");
        let result = match step {
            Instruction::Number(place) => Real(numbers[place].clone()),
            Instruction::Input(input) => Real(inputs[input].cast(Storage::F64)),
            Instruction::Unary(op) => pop().apply(op),
            Instruction::Erf => erf(&pop()),
            Instruction::Binary(op) => {
                let right = pop();
                binary(op, &pop(), &right)
            }
            Instruction::Reversed(op) => binary(op, &pop(), &pop()),
        };
        stack.push(result);
    }
    stack.pop().expect("a formula has a value")
}

fn binary(op: Binary, a: &Real, b: &Real) -> Real {
    let truth = |x: &Real| x.0.cast(Storage::Bool);
    Real(match op {
        Binary::And | Binary::Or => truth(a).binary(op, &truth(b)).cast(Storage::F64),
        // As in C++, the first wins unless the second beats it, which NaN never does.
        Binary::Maximum => a.0.lt(&b.0).select(&b.0, &a.0),
        Binary::Minimum => b.0.lt(&a.0).select(&b.0, &a.0),
        Binary::Pow if b.0.known() == Some(2.0.into()) => a.square().0,
        _ => a.0.binary(op, &b.0).cast(Storage::F64),
    })
}

/// The error function, to about 1e-15.
fn erf(x: &Real) -> Real {
    const SPLIT: f64 = 2.0;
    // From 6 on, it rounds to 1.
    let size = x.abs().with(Binary::Minimum, &x.constant(6.0));
    let square = size.square();
    let scale = &size * (-square.clone()).apply(Unary::Exp) * FRAC_2_SQRT_PI;
    // Below the split, the series of (2x²)ⁿ / (2n + 1)!!, whose terms are all positive.
    let series = (1..=32).rev().fold(x.constant(1.0), |sum, n| sum * (&square * (2.0 / f64::from(2 * n + 1))) + 1.0);
    // Above it, the even part of Laplace's continued fraction for erfc.
    let denominator = |n: i32| &square + (2.0 * f64::from(n) + 0.5);
    let fraction = (1..=24)
        .rev()
        .fold(denominator(24), |rest, n| denominator(n - 1) - x.constant(f64::from(n * (2 * n - 1)) / 2.0) / rest);
    (&scale * series).when(&size.lt(SPLIT), &(x.constant(1.0) - scale * 0.5 / fraction)).with(Binary::CopySign, x)
}
