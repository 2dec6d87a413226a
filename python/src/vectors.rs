//! Vectors. Operations with the same arguments share a method, and are chosen by name.

use gawky::{Array, Axis, Operand, P4, Reduce, Zip, zip};
use pyo3::prelude::*;

use crate::arguments::Arg;
use crate::array::Handle;
use crate::call::{record, record_all, run, unknown};
use crate::operations::named;

crate::exports! {
    class Vectors;
}

#[pyclass(frozen, module = "gawky._native")]
struct Vectors(P4);

#[pymethods]
impl Vectors {
    #[new]
    fn new(py: Python, records: Handle) -> PyResult<Vectors> {
        run(py, || P4::checked(records).map(Vectors))
    }

    fn value(&self, py: Python, name: &str) -> PyResult<Handle> {
        let value: fn(&P4) -> Array = named!(name, P4: px py pz pt pt2 phi eta theta costheta cottheta p p2 energy energy2
            mass mass2 mt mt2 et et2 beta gamma rapidity norm norm2);
        record(py, || Ok(value(&self.0)))
    }

    fn between(&self, py: Python, name: &str, other: &Vectors) -> PyResult<Handle> {
        let value: fn(&P4, &P4) -> Array = named!(name, P4: dot eq delta_phi delta_eta delta_r delta_r2 delta_angle
            delta_rapidity_phi delta_rapidity_phi2);
        record(py, || Ok(value(&self.0, &other.0)))
    }

    fn converted(&self, py: Python, name: &str) -> PyResult<Handle> {
        let convert: fn(&P4) -> P4 = named!(name, P4: unit to_2d to_3d to_4d to_beta3);
        record(py, || Ok(convert(&self.0).to_records()))
    }

    fn moved(&self, py: Python, name: &str, by: Arg<Operand>) -> PyResult<Handle> {
        let change: fn(&P4, Operand) -> P4 = match name {
            "divide" => |vectors, divisor| vectors / divisor,
            _ => named!(name, P4: scale rotate_x rotate_y rotate_z boost_x boost_y boost_z),
        };
        record(py, || Ok(change(&self.0, by.0).to_records()))
    }

    fn combined(&self, py: Python, name: &str, other: &Vectors) -> PyResult<Handle> {
        let combine: fn(&P4, &P4) -> P4 = match name {
            "add" => |a, b| a + b,
            "subtract" => |a, b| a - b,
            _ => named!(name, P4: boost boost_to_rest_of cross),
        };
        record(py, || Ok(combine(&self.0, &other.0).to_records()))
    }

    /// Boosts along `x`, `y` or `z` by a signed βγ, which unlike β tells high speeds apart.
    fn boosted_along(&self, py: Python, axis: &str, beta_gamma: Arg<Operand>) -> PyResult<Handle> {
        record(py, || {
            let along = self.0.p2().ones_like(None) * beta_gamma.0;
            let momentum =
                ["x", "y", "z"].map(|name| (name, if name == axis { along.clone() } else { along.zeros_like(None) }));
            let fields = momentum.into_iter().chain([("tau", along.ones_like(None))]);
            Ok(self.0.boost(&P4::of(zip(Zip::new(fields).optiontype_outside_record(true)))).to_records())
        })
    }

    fn rotate_axis(&self, py: Python, axis: &Vectors, angle: Arg<Operand>) -> PyResult<Handle> {
        record(py, || Ok(self.0.rotate_axis(&axis.0, angle.0).to_records()))
    }

    fn sum(&self, py: Python, axis: Arg<Axis>, keepdims: bool, mask_identity: bool) -> PyResult<Handle> {
        record(py, || Ok(self.0.sum(Reduce::axis(axis.0).keepdims(keepdims).mask_identity(mask_identity)).to_records()))
    }

    /// The table of a Python function of two handles, or else the nearest records and their metrics.
    fn matched(&self, py: Python, others: &Vectors, metric: Py<PyAny>, nearest: bool) -> PyResult<Vec<Handle>> {
        let mut raised = None;
        let metric = |a: &P4, b: &P4| {
            let pair = (Handle(a.to_records()), Handle(b.to_records()));
            Python::attach(|py| Ok(metric.call1(py, pair)?.extract::<Handle>(py)?.0)).unwrap_or_else(|error: PyErr| {
                raised = Some(error);
                b.phi()
            })
        };
        let results = record_all(py, || {
            Ok(if nearest {
                self.0.nearest(&others.0, metric).into()
            } else {
                vec![self.0.metric_table(&others.0, metric)]
            })
        });
        raised.map_or(results, Err)
    }
}
