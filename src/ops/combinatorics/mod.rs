//! Tuples of items. Each operation only records a domain and picks, so that tuples are never stored unless asked for.

mod cartesian;
mod combinations;

pub use cartesian::{Cartesian, argcartesian, cartesian};
pub use combinations::Combinations;

use crate::error::{Result, error, fail};
use crate::layout::{Context, Layout, MAX_LIST_LENGTH};
use crate::plan::Node;
use crate::types::FieldNames;

/// The most items in one tuple.
const MAX_TUPLE_WIDTH: usize = 1000;

/// What the tuples are called.
#[derive(Clone, Debug, Default)]
struct Naming {
    fields: FieldNames,
    /// Names, and values as JSON text.
    parameters: Vec<(String, String)>,
}

impl Naming {
    fn check(&self, width: usize) -> Result<()> {
        if width > MAX_TUPLE_WIDTH {
            fail!(Limit, "a tuple has at most {MAX_TUPLE_WIDTH} items, not {width}");
        }
        let Some(names) = &self.fields else { return Ok(()) };
        if names.len() != width {
            fail!(Value, "there are {} names for {width} fields", names.len());
        }
        match (1..width).find(|&place| names[..place].contains(&names[place])) {
            Some(place) => fail!(Value, "two fields are named {:?}", names[place]),
            None => Ok(()),
        }
    }

    fn tuples(&self, slots: Vec<Layout>) -> Result<Layout> {
        let tuples = Layout::record(&slots[0].domain().clone(), self.fields.clone(), slots);
        self.parameters.iter().try_fold(tuples, |tuples, (name, json)| tuples.with_parameter(name, json))
    }
}

/// The builder methods that set a [`Naming`].
macro_rules! naming_options {
    () => {
        /// Names the fields, which makes records instead of tuples.
        pub fn fields(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
            self.naming.fields = Some(names.into_iter().map(Into::into).collect());
            self
        }

        /// Names the records' type.
        pub fn with_name(self, name: &str) -> Self {
            self.with_parameter(crate::types::Parameters::RECORD, &serde_json::Value::from(name).to_string())
        }

        /// Gives the records a parameter, as [`Array::with_parameter`] does.
        pub fn with_parameter(mut self, name: &str, json: &str) -> Self {
            self.naming.parameters.push((name.into(), json.into()));
            self
        }
    };
}

use naming_options;

fn require_countable(cx: &Context, fits: &Node) -> Result<()> {
    cx.require(fits, &[], |culprit| {
        error!(Limit, "the list at {} gives more tuples than the limit of {MAX_LIST_LENGTH} in one list", culprit.path)
    })
}
