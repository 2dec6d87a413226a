//! The JSON annotations on a node: record names, strings, and whatever users attach.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::error::Error;

/// Cheap to clone. A null value is the same as none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parameters(Option<Arc<Map<String, Value>>>, Option<Arc<Origin>>);

/// What a file said of a column, and Awkward's types cannot. It travels with a leaf's parameters, but is not one of
/// them: types that differ only in it are equal, and no Form's JSON holds it.
#[derive(Debug)]
#[cfg_attr(not(feature = "parquet"), allow(dead_code))]
pub(crate) enum Origin {
    /// The zone of timestamps, which are held in UTC. It is written to files again.
    TimeZone(Arc<str>),
    /// Timestamps in microseconds, since some may be too far from 1970 for nanoseconds.
    FarTimes,
    /// The column cannot be read, for this reason.
    Unreadable(Error),
}

impl PartialEq for Parameters {
    fn eq(&self, other: &Parameters) -> bool {
        self.0 == other.0
    }
}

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
        Parameters(Parameters::from(map).0, self.1.clone())
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.1.as_deref()
    }

    pub fn with_origin(&self, origin: Origin) -> Parameters {
        Parameters(self.0.clone(), Some(origin.into()))
    }

    pub fn unreadable(&self) -> Option<&Error> {
        if let Some(Origin::Unreadable(cause)) = self.origin() { Some(cause) } else { None }
    }

    /// Whether they are equal, and have the same origin too.
    pub fn is_identical(&self, other: &Parameters) -> bool {
        self == other && self.1.as_ref().map(Arc::as_ptr) == other.1.as_ref().map(Arc::as_ptr)
    }

    pub fn without(&self, key: &str) -> Parameters {
        self.with(key, Value::Null)
    }

    /// These and `other`'s, which win.
    pub fn overlaid(&self, other: &Parameters) -> Parameters {
        let own = Parameters(self.0.clone(), other.1.as_ref().or(self.1.as_ref()).cloned());
        other.iter().fold(own, |all, (key, value)| all.with(key, value.clone()))
    }

    /// Those that both have, with equal values.
    pub fn shared_with(&self, other: &Parameters) -> Parameters {
        let mut map = self.to_map();
        map.retain(|key, value| other.get(key) == Some(value));
        let origin = match (self.origin(), other.origin()) {
            (Some(Origin::Unreadable(_)), _) | (Some(Origin::FarTimes), Some(Origin::FarTimes)) => self.1.clone(),
            (_, Some(Origin::Unreadable(_))) => other.1.clone(),
            (Some(Origin::TimeZone(own)), Some(Origin::TimeZone(others))) if own == others => self.1.clone(),
            // Instants are the same in any zone, and without one they would be taken for local times.
            (Some(Origin::TimeZone(_)), Some(Origin::TimeZone(_))) => Some(Origin::TimeZone("UTC".into()).into()),
            _ => None,
        };
        Parameters(Parameters::from(map).0, origin)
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
        Parameters((!map.is_empty()).then(|| Arc::new(map)), None)
    }
}
