//! Measures the error of a back end's float functions.

use fastrand::Rng;
use gawky_kernels::{Backend, Binary, DType, DomainId, Interpreter, Op, Result, Scalar, Unary};

use super::builder::Builder;
use super::compare::ulps_between;
use super::samples::is_subnormal;
use super::verdict::execute;

/// The worst that one function did.
#[derive(Clone, Debug)]
pub struct Accuracy {
    pub name: String,
    /// The specification's tolerance.
    pub allowed: u32,
    /// Units in the last place from the definition; `u64::MAX` for a wrong NaN or infinity.
    pub ulps: u64,
    pub at: Vec<Scalar>,
}

/// Tries one in `one_in` of the functions that are not exact, each on `count` arguments. Subnormal arguments and
/// results are left out.
pub fn measure(backend: &dyn Backend, dtype: DType, count: usize, one_in: u64) -> Result<Vec<Accuracy>> {
    let mut rng = Rng::with_seed(0);
    let mut builder = Builder::new(count);
    let columns = [(); 2].map(|()| (0..count).map(|_| argument(dtype, &mut rng)).collect::<Vec<_>>());
    let [x, y] = columns.clone().map(|column| builder.column(DomainId::ROWS, dtype, column));
    let unary = Unary::ALL.iter().map(|&op| (format!("{op:?}").to_lowercase(), op.ulps(), Op::Unary(op, x)));
    let binary = Binary::ALL.iter().map(|&op| (format!("{op:?}").to_lowercase(), op.ulps(), Op::Binary(op, x, y)));
    let measure = |(name, allowed, op): (String, u32, Op)| {
        let mut stage = builder.stage().clone();
        stage.outputs = vec![gawky_kernels::Output::Values(stage.add_value(DomainId::ROWS, dtype, op))];
        let actual = execute(backend, &stage, &builder.case.arguments)?.remove(0);
        let expected = execute(&Interpreter::default(), &stage, &builder.case.arguments)?.remove(0);
        let normal = (0..count).filter(|&place| !is_subnormal(expected.get(place)));
        let errors =
            normal.map(|place| (ulps_between(expected.get(place), actual.get(place)).unwrap_or(u64::MAX), place));
        let (ulps, place) = errors.max().unwrap_or_default();
        let at = op.operands().zip(&columns).map(|(_, column)| column[place]).collect();
        Ok(Accuracy { name, allowed, ulps, at })
    };
    unary.chain(binary).filter(|&(_, allowed, _)| allowed > 0).step_by(one_in as usize).map(measure).collect()
}

/// From the ranges where approximations are weakest, and from all floats.
fn argument(dtype: DType, rng: &mut Rng) -> Scalar {
    let signed = rng.f64() * 2.0 - 1.0;
    let argument = match rng.u32(..8) {
        0 => Scalar::from_bits(dtype, rng.u64(..)),
        1 => Scalar::float(dtype, 1f64.copysign(signed) + (rng.f64() - 0.5) * 2f64.powi(-rng.i32(0..30))),
        2 => Scalar::float(dtype, (signed * 2f64.powi(rng.i32(1..24))).round() * std::f64::consts::FRAC_PI_2),
        3 => Scalar::float(dtype, signed * 2f64.powi(rng.i32(-40..40))),
        range => Scalar::float(dtype, signed * [1.0, 8.0, 100.0, 750.0][range as usize - 4]),
    };
    if is_subnormal(argument) { Scalar::zero(dtype) } else { argument }
}
