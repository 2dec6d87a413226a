//! JSON, with and without a schema, against `serde_json`'s own reading.

use fastrand::Rng;
use gawky::{Array, JsonOptions};
use serde_json::{Value, json};

use super::{fuzz, mutated, word};

const LEAVES: &str = r#"null|true|false|0|-1|7|2.5|-0.0|1e308|5e-324|9007199254740993|9223372036854775807|-9223372036854775808|18446744073709551615|18446744073709551616|""|"a"|"b"|"é\n\ud83d\ude00"|[]|{}"#;
const WORDS: &str =
    "[|]|{|}|,|:|\"|\\|\\u|\\ud800|null|-|e999|.|\n|\r\n|\u{feff}|é|\0|{\"x\":|[[|]]|\"null\",|\"array\"";

/// Draws its structure from `shape`, so that items can be alike, and its sizes and values from `rng`.
fn item(rng: &mut Rng, mut shape: Rng, depth: u32) -> (String, Value) {
    if rng.u32(..16) == 0 {
        shape = rng.fork();
    }
    let (kind, inner) = (shape.u32(..if depth == 0 { 4 } else { 10 }), shape.fork());
    let (text, mut schema) = match kind {
        0 => (word(rng, LEAVES).into(), json!({"type": word(rng, "number|boolean|null")})),
        1 => (rng.i8(..).to_string(), json!({"type": word(rng, "integer|number")})),
        2 => (word(rng, r#""a"|"b""#).into(), json!({"type": "string", "enum": ["b", "a"]})),
        3 => (word(rng, r#""a"|"""#).into(), json!({"type": "string"})),
        4..7 => {
            let size = if kind == 4 { shape.usize(..3) } else { rng.usize(..4) };
            let (items, mut schemas): (Vec<_>, Vec<_>) =
                (0..=size).map(|_| item(rng, inner.clone(), depth - 1)).unzip();
            let least = if kind == 4 { size } else { 0 };
            let schema = json!({"type": "array", "items": schemas.pop(), "minItems": least, "maxItems": size + kind as usize - 4});
            (format!("[{}]", items[..size].join(", ")), schema)
        }
        _ => {
            let (mut fields, mut properties) = (Vec::new(), json!({}));
            for name in ["x", "y", ""] {
                let (value, schema) = item(rng, shape.fork(), depth - 1);
                fields.extend((rng.u32(..8) > 0).then(|| format!("{name:?}: {value}")));
                properties[name] = schema;
            }
            rng.shuffle(&mut fields);
            (format!("{{{}}}", fields.join(",")), json!({"type": "object", "properties": properties}))
        }
    };
    if rng.u32(..4) > 0 {
        schema["type"] = json!([schema["type"], "null"]);
    }
    (if rng.u32(..12) == 0 { "null".into() } else { text }, schema)
}

/// Absent fields are read as missing, and integers beside floats as floats. A schema skips fields.
fn agrees(read: &Value, given: &Value, has_schema: bool) -> bool {
    match (read, given) {
        (Value::Array(read), Value::Array(given)) => {
            read.len() == given.len() && read.iter().zip(given).all(|(read, given)| agrees(read, given, has_schema))
        }
        (Value::Object(fields), Value::Object(keys)) => {
            (has_schema || keys.keys().all(|key| fields.contains_key(key)))
                && fields.iter().all(|(name, field)| agrees(field, &given[name], has_schema))
        }
        _ if read.is_f64() => read.as_f64() == given.as_f64(),
        _ => read == given,
    }
}

#[test]
fn json_is_read_as_it_was_written_or_refused() {
    fuzz("json", 1500, |rng| {
        let (shape, lines, has_schema) = (rng.fork(), rng.bool(), rng.u32(..3) == 0);
        let (rows, schemas): (Vec<_>, Vec<_>) = (0..rng.u32(1..5)).map(|_| item(rng, shape.clone(), 3)).unzip();
        let valid = if lines && !has_schema { rows.join("\n") } else { format!("[{}]", rows.join(",")) };
        let mut options = JsonOptions::new().line_delimited(lines && !has_schema);
        let written = options.clone();
        // With a schema the first of a repeated key counts, and in `serde_json` the last, so that text stays whole.
        let text = if has_schema { valid } else { mutated(rng, &valid, WORDS) };
        if has_schema {
            options = options.schema(&mutated(rng, &json!({"type": "array", "items": schemas[0]}).to_string(), WORDS));
        }

        let documents = |text: &str| {
            let stream = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Value>();
            stream.collect::<Result<Value, serde_json::Error>>().map_err(|cause| cause.to_string())
        };
        let Ok(array) = Array::from_json_with(&text, &options) else { return false };
        let read = array.to_json_with(&written).unwrap();
        assert!(agrees(&documents(&read).unwrap(), &documents(&text).unwrap(), has_schema), "{text} gave {read}");
        true
    });
}
