//! The arguments of a case.

use base64::prelude::{BASE64_STANDARD, Engine};
use gawky::{Array, Axis, Buffers, DType, Device, Form, Operand};
use serde_json::Value;

pub enum Refusal {
    /// The operation failed, as the case may expect.
    Error(String),
    /// The case is not one that this command can put to the library.
    Unsupported(String),
}

impl From<gawky::Error> for Refusal {
    fn from(error: gawky::Error) -> Refusal {
        Refusal::Error(format!("{error:#}"))
    }
}

type Result<T> = std::result::Result<T, Refusal>;

pub struct Case<'a> {
    pub op: &'a str,
    json: &'a Value,
    device: &'a Device,
}

/// One value of the protocol. An absent one is null.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub json: &'a Value,
    pub device: &'a Device,
}

impl<'a> Case<'a> {
    pub fn new(json: &'a Value, device: &'a Device) -> Case<'a> {
        Case { op: json["op"].as_str().unwrap_or_default(), json, device }
    }

    pub fn arg(&self, place: usize) -> Argument<'a> {
        Argument { json: &self.json["args"][place], device: self.device }
    }

    pub fn args(&self) -> Result<Vec<Argument<'a>>> {
        Argument { json: &self.json["args"], device: self.device }.list()
    }

    pub fn kwarg(&self, name: &str) -> Argument<'a> {
        Argument { json: &self.json["kwargs"][name], device: self.device }
    }

    /// The first argument.
    pub fn array(&self) -> Result<Array> {
        self.arg(0).array()
    }

    pub fn axis(&self) -> Result<Axis> {
        Ok(self.kwarg("axis").optional(Argument::int)?.map_or(Axis::All, Axis::At))
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.kwarg(name).bool()
    }
}

impl<'a> Argument<'a> {
    /// What is under a key, such as `tuple` in `{"tuple": [...]}`.
    pub fn get(self, key: &str) -> Option<Argument<'a>> {
        self.json.get(key).map(|json| Argument { json, ..self })
    }

    pub fn optional<T>(self, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        (!self.json.is_null()).then(|| read(self)).transpose()
    }

    pub fn expect<T>(self, what: &str, found: Option<T>) -> Result<T> {
        found.ok_or_else(|| Refusal::Unsupported(format!("expected {what}, not {:.80}", self.json.to_string())))
    }

    pub fn bool(self) -> Result<bool> {
        self.expect("a boolean", self.json.as_bool())
    }

    /// A plain integer, or one with a dtype.
    pub fn int(self) -> Result<i64> {
        self.expect("an integer", self.json.as_i64().or(self.json["scalar"]["value"].as_i64()))
    }

    pub fn float(self) -> Result<f64> {
        if let Some(value) = self.get("scalar").and_then(|scalar| scalar.get("value")) {
            return value.float();
        }
        self.expect("a number", self.json.as_f64().or_else(|| self.json["float"].as_str()?.parse().ok()))
    }

    pub fn str(self) -> Result<&'a str> {
        self.expect("a string", self.json.as_str())
    }

    /// A byte string, or a string's UTF-8.
    pub fn bytes(self) -> Result<Vec<u8>> {
        self.get("bytes").map_or_else(|| Ok(self.str()?.into()), Argument::base64)
    }

    pub fn dtype(self) -> Result<DType> {
        Ok(self.get("dtype").unwrap_or(self).str()?.parse()?)
    }

    /// The items of a list or a tuple.
    pub fn list(self) -> Result<Vec<Argument<'a>>> {
        let items = self.expect("a list", self.get("tuple").unwrap_or(self).json.as_array())?;
        Ok(items.iter().map(|json| Argument { json, ..self }).collect())
    }

    pub fn strings(self) -> Result<Vec<&'a str>> {
        self.list()?.into_iter().map(Argument::str).collect()
    }

    /// The names and values of a dict, if it is one.
    pub fn dict(self) -> Result<Option<Vec<(&'a str, Argument<'a>)>>> {
        let entry = |entry: Argument<'a>| match entry.list()?[..] {
            [name, value] => Ok((name.str()?, value)),
            _ => entry.expect("a name and a value", None),
        };
        self.get("dict").map(|dict| dict.list()?.into_iter().map(entry).collect()).transpose()
    }

    /// An array or a single record, on the device.
    pub fn array(self) -> Result<Array> {
        let body = self.expect("an array", self.get("array").or(self.get("record")))?;
        let mut buffers = Buffers::new();
        for (name, json) in self.expect("buffers", body.json["buffers"].as_object())? {
            buffers.insert(name, Argument { json, ..self }.base64()?);
        }
        let length = self.expect("a length", body.json["length"].as_u64())? as usize;
        let array = Array::from_buffers(&Form::from_json(&body.json["form"].to_string())?, length, &buffers)?;
        let array = array.to_device(self.device);
        body.get("at").map_or(Ok(array.clone()), |at| Ok(array.slice(at.int()?)))
    }

    /// An array, a record, a number or a string.
    pub fn operand(self) -> Result<Operand> {
        if let Some(scalar) = self.get("scalar") {
            let [dtype, value] = ["type", "value"].map(|key| self.expect("a scalar", scalar.get(key)));
            return Ok(value?.operand()?.typed(dtype?.dtype()?));
        }
        if let Some([real, imaginary]) = self.get("complex").map(Argument::list).transpose()?.as_deref() {
            return Ok(Operand::complex(real.float()?, imaginary.float()?));
        }
        Ok(match self.json {
            Value::Bool(value) => (*value).into(),
            Value::String(text) => text.as_str().into(),
            Value::Number(number) => number
                .as_i64()
                .map(Operand::from)
                .or(number.as_u64().map(Operand::from))
                .unwrap_or(self.float()?.into()),
            _ if self.get("float").is_some() => self.float()?.into(),
            _ if self.get("bytes").is_some() => self.bytes()?[..].into(),
            _ => self.array()?.into(),
        })
    }

    fn base64(self) -> Result<Vec<u8>> {
        self.expect("base64", BASE64_STANDARD.decode(self.str()?).ok())
    }
}
