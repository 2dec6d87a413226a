//! The JSON annotations on a node: record names, strings, and whatever users attach.

use std::sync::Arc;

use serde_json::{Map, Value};

/// Cheap to clone. A null value is the same as none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameters(Option<Arc<Map<String, Value>>>);

impl Parameters {
    /// What a node is: `string`, `char`, `bytestring`, `byte` or `categorical`.
    pub const ARRAY: &str = "__array__";
    /// A record's name.
    pub const RECORD: &str = "__record__";
    /// Marks the type of a categorical node.
    pub const CATEGORICAL: &str = "__categorical__";

    pub fn one(key: &str, value: impl Into<Value>) -> Parameters {
        Parameters::default().with(key, value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.as_ref()?.get(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter().flat_map(|map| map.iter())
    }

    pub fn to_map(&self) -> Map<String, Value> {
        self.0.as_deref().cloned().unwrap_or_default()
    }

    pub fn with(&self, key: &str, value: impl Into<Value>) -> Parameters {
        let mut map = self.to_map();
        map.insert(key.into(), value.into());
        map.into()
    }

    pub fn without(&self, key: &str) -> Parameters {
        self.with(key, Value::Null)
    }

    /// These and `other`'s, which win.
    pub fn overlaid(&self, other: &Parameters) -> Parameters {
        other.iter().fold(self.clone(), |all, (key, value)| all.with(key, value.clone()))
    }

    /// Those that both have, with equal values.
    pub fn shared_with(&self, other: &Parameters) -> Parameters {
        let mut map = self.to_map();
        map.retain(|key, value| other.get(key) == Some(value));
        map.into()
    }

    /// Those that all of several nodes have.
    pub fn shared<'a>(all: impl IntoIterator<Item = &'a Parameters>) -> Parameters {
        all.into_iter().cloned().reduce(|shared, next| shared.shared_with(&next)).unwrap_or_default()
    }

    /// Whether they mark a list as a string or a byte string.
    pub fn is_text(&self) -> bool {
        matches!(self.text(Parameters::ARRAY), Some("string" | "bytestring"))
    }

    /// Whether they mark an index as categorical.
    pub fn is_categorical(&self) -> bool {
        self.text(Parameters::ARRAY) == Some("categorical")
    }
}

impl From<Map<String, Value>> for Parameters {
    fn from(mut map: Map<String, Value>) -> Parameters {
        map.retain(|_, value| !value.is_null());
        Parameters((!map.is_empty()).then(|| Arc::new(map)))
    }
}
