//! Forms: how an array is laid out in buffers, in Awkward Array's JSON.

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{DType, FieldNames, MAX_TYPE_DEPTH, Parameters, Storage};
use crate::error::{Call, Result, error, fail};

/// How an array is laid out in named buffers. With its length and those buffers it gives the array back, here or in
/// Awkward Array: see [`Array::from_buffers`](crate::Array::from_buffers).
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub(crate) class: Class,
    pub(crate) parameters: Parameters,
    /// Its buffers are named `<key>-<role>`.
    pub(crate) key: Option<String>,
    pub(crate) contents: Vec<Form>,
}

/// The twelve encodings, without their contents.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Class {
    Empty,
    Numpy { dtype: DType, inner_shape: Vec<usize> },
    Regular { size: usize },
    ListOffset { index: Storage },
    List { index: Storage },
    Indexed { index: Storage },
    IndexedOption { index: Storage },
    ByteMasked { valid_when: bool },
    BitMasked { valid_when: bool, lsb_order: bool },
    Unmasked,
    Record { names: FieldNames },
    Union { index: Storage },
}

const INDEX_NAMES: [(&str, Storage); 5] =
    [("i8", Storage::I8), ("u8", Storage::U8), ("i32", Storage::I32), ("u32", Storage::U32), ("i64", Storage::I64)];

impl Class {
    pub fn name(&self) -> &'static str {
        match self {
            Class::Empty => "EmptyArray",
            Class::Numpy { .. } => "NumpyArray",
            Class::Regular { .. } => "RegularArray",
            Class::ListOffset { .. } => "ListOffsetArray",
            Class::List { .. } => "ListArray",
            Class::Indexed { .. } => "IndexedArray",
            Class::IndexedOption { .. } => "IndexedOptionArray",
            Class::ByteMasked { .. } => "ByteMaskedArray",
            Class::BitMasked { .. } => "BitMaskedArray",
            Class::Unmasked => "UnmaskedArray",
            Class::Record { .. } => "RecordArray",
            Class::Union { .. } => "UnionArray",
        }
    }

    /// The name and storage of each of its buffers.
    pub fn roles(&self) -> Vec<(&'static str, Storage)> {
        match *self {
            Class::Empty | Class::Regular { .. } | Class::Unmasked | Class::Record { .. } => vec![],
            Class::Numpy { dtype, .. } => vec![("data", dtype.storage())],
            Class::ListOffset { index } => vec![("offsets", index)],
            Class::List { index } => vec![("starts", index), ("stops", index)],
            Class::Indexed { index } | Class::IndexedOption { index } => vec![("index", index)],
            Class::ByteMasked { .. } => vec![("mask", Storage::I8)],
            Class::BitMasked { .. } => vec![("mask", Storage::U8)],
            Class::Union { index } => vec![("tags", Storage::I8), ("index", index)],
        }
    }
}

impl Form {
    /// Reads the JSON that Awkward Array's `form.to_json()` writes.
    ///
    /// ```
    /// let form = gawky::Form::from_json(r#"{"class": "NumpyArray", "primitive": "float32", "form_key": "x"}"#)?;
    /// assert_eq!(gawky::Form::from_json(&form.to_json())?, form);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn from_json(text: &str) -> Result<Form> {
        let call = Call::here("Form::from_json");
        let whole = serde_json::from_str(text).map_err(|cause| error!(Format, "{cause}"));
        call.blame(whole.and_then(|whole| Form::parse(&deep_json(whole, 0)?, 0)))
    }

    /// Writes the JSON that Awkward Array's `ak.forms.from_json` reads.
    pub fn to_json(&self) -> String {
        self.json().to_string()
    }

    fn parse(json: &Value, depth: usize) -> Result<Form> {
        if depth > MAX_TYPE_DEPTH {
            fail!(Limit, "the Form is nested more than {MAX_TYPE_DEPTH} deep");
        }
        if let Some(primitive) = json.as_str() {
            return Form::parse(&json!({"class": "NumpyArray", "primitive": primitive}), depth);
        }
        let name = json["class"].as_str().ok_or_else(|| error!(Format, "a node of the Form has no \"class\""))?;
        let bad = |key: &str| error!(Format, "a {name} cannot have {} as its {key:?}", json[key]);
        let flag = |key: &str| json[key].as_bool().ok_or_else(|| bad(key));
        let size = |value: &Value| value.as_u64().filter(|&size| size <= i32::MAX as u64).map(|size| size as usize);
        let index = |key: &str| {
            let wide = INDEX_NAMES[2..].iter().find(|(text, _)| json[key] == *text);
            wide.map(|(_, storage)| *storage).ok_or_else(|| bad(key))
        };

        let class = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_' || c == 'U') {
            "EmptyArray" => Class::Empty,
            "NumpyArray" => Class::Numpy {
                dtype: json["primitive"].as_str().ok_or_else(|| bad("primitive"))?.parse()?,
                inner_shape: (json["inner_shape"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(size)
                    .collect::<Option<Vec<_>>>())
                .filter(|shape| depth + shape.len() <= MAX_TYPE_DEPTH)
                .ok_or_else(|| bad("inner_shape"))?,
            },
            "RegularArray" => Class::Regular { size: size(&json["size"]).ok_or_else(|| bad("size"))? },
            "ListOffsetArray" => Class::ListOffset { index: index("offsets")? },
            "ListArray" if json["starts"] != json["stops"] => return Err(bad("stops")),
            "ListArray" => Class::List { index: index("starts")? },
            "IndexedArray" => Class::Indexed { index: index("index")? },
            "IndexedOptionArray" => Class::IndexedOption { index: index("index")? },
            "ByteMaskedArray" => Class::ByteMasked { valid_when: flag("valid_when")? },
            "BitMaskedArray" => Class::BitMasked { valid_when: flag("valid_when")?, lsb_order: flag("lsb_order")? },
            "UnmaskedArray" => Class::Unmasked,
            "RecordArray" => Class::Record { names: field_names(json).ok_or_else(|| bad("fields"))? },
            "UnionArray" => Class::Union { index: index("index")? },
            _ => fail!(Format, "{name:?} is not a class of Form"),
        };
        let contents: Vec<&Value> = match (&class, &json["contents"]) {
            (Class::Empty | Class::Numpy { .. }, _) => vec![],
            (Class::Record { .. } | Class::Union { .. }, Value::Array(contents)) => contents.iter().collect(),
            (Class::Record { .. }, Value::Object(contents)) => contents.values().collect(),
            (Class::Record { .. } | Class::Union { .. }, _) => return Err(bad("contents")),
            _ => vec![json.get("content").ok_or_else(|| bad("content"))?],
        };
        Ok(Form {
            class,
            parameters: json["parameters"].as_object().cloned().unwrap_or_default().into(),
            key: json["form_key"].as_str().map(str::to_owned),
            contents: contents.into_iter().map(|content| Form::parse(content, depth + 1)).collect::<Result<_>>()?,
        })
    }

    fn json(&self) -> Value {
        let mut map = Map::new();
        let mut put = |key: &str, value: Value| map.insert(key.into(), value);
        put("class", self.class.name().into());
        for (role, storage) in self.class.roles().into_iter().filter(|(role, _)| *role != "data") {
            put(role, INDEX_NAMES.iter().find(|name| name.1 == storage).map(|name| name.0).into());
        }
        match &self.class {
            Class::Numpy { dtype, inner_shape } => {
                put("primitive", dtype.to_string().into());
                put("inner_shape", json!(inner_shape))
            }
            Class::Regular { size } => put("size", json!(size)),
            Class::ByteMasked { valid_when } => put("valid_when", json!(valid_when)),
            Class::BitMasked { valid_when, lsb_order } => {
                put("valid_when", json!(valid_when));
                put("lsb_order", json!(lsb_order))
            }
            Class::Record { names } => put("fields", json!(names.as_deref())),
            _ => None,
        };
        match &self.class {
            Class::Record { .. } | Class::Union { .. } => {
                put("contents", self.contents.iter().map(Form::json).collect())
            }
            _ => self.contents.first().and_then(|content| put("content", content.json())),
        };
        put("parameters", self.parameters.to_map().into());
        put("form_key", json!(self.key));
        map.into()
    }
}

/// `serde_json` stops at 128 levels, and each nested record takes two, so levels are peeled off until the rest parses.
fn deep_json(raw: &RawValue, depth: usize) -> Result<Value> {
    let cause = match serde_json::from_str(raw.get()) {
        Ok(value) => return Ok(value),
        Err(_) if depth > MAX_TYPE_DEPTH => fail!(Limit, "the Form is nested more than {MAX_TYPE_DEPTH} deep"),
        Err(cause) => cause,
    };
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(raw.get()) {
        return items.into_iter().map(|item| deep_json(item, depth + 1)).collect();
    }
    let entries = serde_json::from_str::<rustc_hash::FxHashMap<String, &RawValue>>(raw.get());
    let mut entries = Vec::from_iter(entries.map_err(|_| error!(Format, "{cause}"))?);
    entries.sort_by_key(|(_, value)| value.get().as_ptr());
    entries.into_iter().map(|(key, value)| Ok((key, deep_json(value, depth + 1)?))).collect()
}

/// `None` unless there is one distinct name for each content, or no names at all.
fn field_names(record: &Value) -> Option<FieldNames> {
    match (&record["contents"], &record["fields"]) {
        (Value::Object(contents), _) => Some(Some(contents.keys().cloned().collect())),
        (_, Value::Null) => Some(None),
        (contents, fields) => {
            let names = fields.as_array()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
            let distinct = names.iter().collect::<rustc_hash::FxHashSet<_>>().len();
            (distinct == names.len() && distinct == contents.as_array()?.len())
                .then(|| Some(names.into_iter().map(str::to_owned).collect()))
        }
    }
}
