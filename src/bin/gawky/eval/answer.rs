//! The result of a case, in the protocol's JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use gawky::{Array, DType, Result};
use serde_json::{Map, Value, json};

pub enum Answer {
    Array(Array),
    Tuple(Vec<Array>),
    Plain(Value),
}

impl From<Array> for Answer {
    fn from(array: Array) -> Answer {
        Answer::Array(array)
    }
}

impl Answer {
    pub fn json(self) -> Result<Value> {
        match self {
            Answer::Array(array) => array_json(&array),
            Answer::Tuple(arrays) => Ok(json!({"tuple": arrays.iter().map(array_json).collect::<Result<Vec<_>>>()?})),
            Answer::Plain(value) => Ok(value),
        }
    }
}

fn array_json(array: &Array) -> Result<Value> {
    let Some(array) = array.to_option()? else { return Ok(Value::Null) };
    let (form, length, buffers) = array.to_buffers()?;
    let form: Value = serde_json::from_str(&form.to_json()).expect("a Form writes JSON");
    let encoded: Map<_, _> =
        buffers.iter().map(|(name, bytes)| (name.into(), BASE64_STANDARD.encode(bytes).into())).collect();
    if !array.is_scalar()? {
        return Ok(json!({"array": {"form": form, "length": length, "buffers": encoded}}));
    }
    let data = buffers.iter().find(|(name, _)| name.ends_with("-data")).map_or(&[][..], |(_, bytes)| bytes);
    Ok(match (form["primitive"].as_str(), form["parameters"]["__array__"].as_str()) {
        (Some(dtype), _) => json!({"scalar": {"type": dtype, "value": number(dtype.parse()?, data)}}),
        (_, Some("string")) => String::from_utf8_lossy(data).into(),
        (_, Some("bytestring")) => json!({"bytes": BASE64_STANDARD.encode(data)}),
        _ => json!({"record": {"form": form, "length": length, "buffers": encoded, "at": 0}}),
    })
}

fn number(dtype: DType, bytes: &[u8]) -> Value {
    let bits = bytes.iter().rev().fold(0, |bits: u64, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * bytes.len().min(8);
    let complex =
        |part| json!({"complex": bytes.chunks(bytes.len() / 2).map(|bytes| number(part, bytes)).collect::<Vec<_>>()});
    match dtype {
        DType::Bool => (bits != 0).into(),
        DType::UInt8 | DType::UInt16 | DType::UInt32 | DType::UInt64 => bits.into(),
        DType::Float16 => float(half::f16::from_bits(bits as u16).into()),
        DType::Float32 => float(f32::from_bits(bits as u32).into()),
        DType::Float64 => float(f64::from_bits(bits)),
        DType::Complex64 => complex(DType::Float32),
        DType::Complex128 => complex(DType::Float64),
        _ => ((bits << spare) as i64 >> spare).into(),
    }
}

fn float(value: f64) -> Value {
    if value.is_finite() { value.into() } else { json!({"float": value.to_string().to_lowercase()}) }
}
