//! The specification's examples as cases.

use std::rc::Rc;

use gawky_kernels::spec::{self, Role, Spec};
use gawky_kernels::{DType, DomainId, Scalar};

use super::builder::{Batch, Builder, ListKind};
use super::{Case, Family};

pub fn families() -> Vec<Family> {
    let of_spec = |spec: Rc<Spec>| {
        spec.examples.iter().map(move |&example| {
            let (name, spec) = (spec.name.clone(), spec.clone());
            Family { name, samples: vec![(example.into(), 0)], make: Box::new(move |_, _| case(&spec, example)) }
        })
    };
    spec::all().into_iter().map(Rc::new).flat_map(of_spec).collect()
}

pub fn parse(dtype: DType, column: &str) -> Vec<Scalar> {
    let number = |word: &str| {
        let scalar = match dtype.is_float() {
            true => word.parse().ok().map(|number| Scalar::float(dtype, number)),
            false => word.parse().ok().map(|number| Scalar::int(dtype, number)),
        };
        scalar.unwrap_or_else(|| panic!("an example has `{word}` for a {dtype}"))
    };
    column.split_whitespace().map(number).collect()
}

fn case(spec: &Rc<Spec>, example: &'static str) -> Case {
    let (dtype, rest) = example.split_once(':').expect("an example starts with its dtype");
    let (parameters, outputs) = rest.split_once("->").expect("an example has outputs");
    let dtype = *spec.dtypes.iter().find(|known| known.name() == dtype).expect("an example is of a specialisation");
    let column = |(&(_, role), text): (&(&str, Role), &str)| {
        let column = parse(role.dtype(dtype), text);
        let counts =
            || column.windows(2).map(|list| Scalar::from((list[1].as_int() - list[0].as_int()) as i64)).collect();
        (role, if matches!(role, Role::Lists | Role::Offsets) { counts() } else { column })
    };
    let columns: Vec<(Role, Vec<Scalar>)> = spec.parameters.iter().zip(parameters.split('|')).map(column).collect();
    let on_rows = columns.iter().find(|(role, _)| !matches!(role, Role::Table | Role::Length | Role::Bins));
    let mut builder = Builder::new(on_rows.map_or(0, |(_, column)| column.len()));
    let batch = Batch { specs: vec![spec.clone()], dtype, lists: Some(ListKind::STORED[0]), sources: &[] };
    let mut columns = columns.into_iter();
    builder.record(&batch, DomainId::ROWS, |_, _| columns.next().expect("an example has every parameter").1);
    Case { written: Some(outputs), ..builder.case }
}
