//! The JSON annotations on an array's nodes.

use serde_json::Value;

use super::categories::keeping_categories;
use crate::array::Array;
use crate::error::{Result, error, fail};
use crate::layout::{Kind, Layout};
use crate::types::Parameters;

impl Array {
    /// The parameters of the items, as the text of a JSON object, like `ak.parameters`. It runs nothing.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![1.5, 2.5]).with_parameter("unit", r#""GeV""#);
    /// assert_eq!(x.parameters()?, r#"{"unit":"GeV"}"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn parameters(&self) -> Result<String> {
        let layout = self.shaped()?.layout;
        let parameters = match layout.has_categories() {
            true => layout.parameters().with(Parameters::ARRAY, "categorical"),
            false => layout.parameters().clone(),
        };
        Ok(Value::from(parameters.to_map()).to_string())
    }

    /// Sets a parameter of the items to a value given as JSON text, like `ak.with_parameter`. `null` removes it.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![1.5, 2.5]).with_parameter("unit", r#""GeV""#);
    /// assert_eq!(x.item_type()?.to_string(), r#"float64[parameters={"unit": "GeV"}]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn with_parameter(&self, name: &str, json: &str) -> Array {
        self.record_items("with_parameter", |_, layout| layout.with_parameter(name, json))
    }

    /// Removes all parameters at every depth, like `ak.without_parameters`. Records lose their names, and strings
    /// become lists of uint8.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json(r#"["AB"]"#)?.without_parameters().to_json()?, "[[65,66]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn without_parameters(&self) -> Array {
        self.record_items("without_parameters", |_, layout| plain(layout))
    }

    /// Names the outermost records, or with `None` takes their name away, like `ak.with_name`.
    ///
    /// ```
    /// let jets = gawky::Array::from_json(r#"[[{"pt": 1.5}], []]"#)?;
    /// assert_eq!(jets.with_name("Jet").item_type()?.to_string(), "var * Jet[pt: float64]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn with_name<'a>(&self, name: impl Into<Option<&'a str>>) -> Array {
        self.record_items("with_name", |_, layout| named(layout, name.into()))
    }
}

fn plain(layout: &Layout) -> Result<Layout> {
    let bare = layout.clone().with_parameters(&Parameters::default()).with_categories(None);
    bare.map_raw_contents(plain)
}

fn named(layout: &Layout, name: Option<&str>) -> Result<Layout> {
    keeping_categories(layout, &mut |layout| match layout.kind() {
        Kind::Record(_) => Ok(layout.clone().with_parameters(&layout.parameters().with(Parameters::RECORD, name))),
        _ if layout.is_text() => Ok(layout.clone()),
        _ => layout.map_raw_contents(|content| named(content, name)),
    })
}

impl Layout {
    /// Sets one parameter from JSON text, if this layout can have it.
    pub(crate) fn with_parameter(&self, name: &str, json: &str) -> Result<Layout> {
        let value: Value =
            serde_json::from_str(json).map_err(|cause| error!(Format, "the value is not JSON: {cause}"))?;
        match (name, value.as_str()) {
            _ if matches!(self.kind(), Kind::Unknown) => return Ok(self.clone()),
            (Parameters::ARRAY, Some("categorical")) if self.has_categories() => return Ok(self.clone()),
            (Parameters::ARRAY | Parameters::RECORD, None) if !value.is_null() => {
                fail!(Type, "the parameter {name:?} must be a string, not {value}")
            }
            _ => {}
        }
        let changed = self.clone().with_parameters(&self.parameters().with(name, value));
        changed.item_type().check_possible()?;
        Ok(if name == Parameters::ARRAY { changed.with_categories(None) } else { changed })
    }
}
