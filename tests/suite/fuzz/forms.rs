//! Forms with buffers. What is accepted must be one array, however it is computed and wherever it is sent.

use std::collections::BTreeMap;

use fastrand::Rng;
use gawky::{Array, BufferOptions, Buffers, Device, ErrorKind, Form, JsonOptions, Result, concatenate, s};
use serde_json::{Value, json};

use super::{fuzz, mutated, one_of, word};

const PRIMITIVES: &str = "bool|int8|uint8|int64|uint64|float16|float64|complex64|datetime64[s]";
const CLASSES: &str = "EmptyArray|NumpyArray|RegularArray|ListOffsetArray|ListArray|IndexedArray|IndexedOptionArray|\
    ByteMaskedArray|BitMaskedArray|UnmaskedArray|RecordArray|UnionArray";
const PARAMETERS: &str = r#"{"__array__":"string"}|{"__array__":"char"}|{"__array__":"categorical"}|{"__array__":"categorical"}|{"__record__":"P"}|{"__categorical__":true}|{"a":[1]}"#;
const WORDS: &str = r#"{|}|[|]|,|"|null|true|-1|0|9|2147483647|4294967296|1.5|{"class":"UnmaskedArray","content":"#;
const EXTREMES: [i64; 10] = [-1, 0, 1, 9, 127, 1 << 31, 1 << 32, 1 << 45, i64::MAX, i64::MIN];

struct Maker<'a> {
    rng: &'a mut Rng,
    buffers: BTreeMap<String, Vec<u8>>,
    keys: usize,
}

impl Maker<'_> {
    /// A node whose buffers hold `len` items, but for an occasional fault.
    fn node(&mut self, len: usize, depth: u32) -> Value {
        self.keys += 1;
        let class = if depth == 0 { "NumpyArray" } else { word(self.rng, CLASSES) };
        let mut form = json!({"class": class, "form_key": self.keys.to_string()});
        let (size, mut inner) = (self.rng.usize(..4), self.rng.usize(1..8));
        let mut below = |limit: usize| Vec::from_iter((0..=len).map(|_| self.rng.i64(0..limit as i64)));
        let (places, mut sorted, bits) = (below(inner), below(inner + 1), below(2));
        sorted.sort_unstable();
        let wide = word(self.rng, "i32|u32|i64|i64");
        match class {
            "EmptyArray" if len == 0 => return form,
            "EmptyArray" | "NumpyArray" => {
                (form["class"], form["primitive"]) = ("NumpyArray".into(), word(self.rng, PRIMITIVES).into());
                form["inner_shape"] = one_of(self.rng, &[json!([]), json!([]), json!([]), json!([size])]);
                let data = (0..len * 24).map(|_| self.rng.u8(..3)).collect();
                self.buffers.insert(format!("{}-data", self.keys), data);
            }
            "RegularArray" => (form["size"], inner) = (size.into(), len * size),
            "ListOffsetArray" => self.index(&mut form, "offsets", wide, &sorted),
            "ListArray" => {
                let (starts, stops) = places.iter().zip(&sorted).map(|(a, b)| (*a.min(b), *a.max(b))).unzip();
                for (role, index) in [("starts", starts), ("stops", stops)] as [(_, Vec<i64>); 2] {
                    self.index(&mut form, role, wide, &index);
                }
            }
            "IndexedArray" => self.index(&mut form, "index", wide, &places),
            "IndexedOptionArray" => self.index(&mut form, "index", wide, &Vec::from_iter(places.iter().map(|i| i - 1))),
            "ByteMaskedArray" | "BitMaskedArray" => {
                self.index(&mut form, "mask", "i8", if class == "BitMaskedArray" { &places } else { &bits });
                (form["valid_when"], form["lsb_order"], inner) = (self.rng.bool().into(), self.rng.bool().into(), len);
            }
            "UnmaskedArray" => inner = len,
            "RecordArray" => {
                form["fields"] = json!(self.rng.bool().then_some(&["x", "y", "z"][..size]));
                form["contents"] = (0..size).map(|_| self.node(len, depth - 1)).collect();
            }
            _ => {
                self.index(&mut form, "tags", "i8", &bits);
                self.index(&mut form, "index", wide, &places);
                form["contents"] = (0..size.max(2)).map(|_| self.node(inner, depth - 1)).collect();
            }
        }
        if class.contains("List") && size == 0 {
            form["parameters"] = json!({"__array__": "string"});
            form["content"] = self.node(inner, 0);
            form["content"]["parameters"] = json!({"__array__": "char"});
            (form["content"]["primitive"], form["content"]["inner_shape"]) = ("uint8".into(), json!([]));
        } else if form["primitive"].is_null() && form["contents"].is_null() {
            form["content"] = self.node(inner, depth - 1);
        }
        if self.rng.u32(..if class.starts_with("Indexed") { 4 } else { 30 }) == 0 {
            form["parameters"] = serde_json::from_str(word(self.rng, PARAMETERS)).unwrap();
        }
        form
    }

    fn index(&mut self, form: &mut Value, role: &str, storage: &str, values: &[i64]) {
        form[role] = storage.into();
        let width = storage[1..].parse::<usize>().unwrap() / 8;
        let mut element = |&value: &i64| if self.rng.u32(..40) == 0 { one_of(self.rng, &EXTREMES) } else { value };
        let mut bytes = Vec::from_iter(values.iter().flat_map(|i| element(i).to_le_bytes().into_iter().take(width)));
        if self.rng.u32(..40) == 0 {
            bytes.truncate(self.rng.usize(..bytes.len()));
        }
        self.buffers.insert(format!("{}-{role}", self.keys), bytes);
    }
}

/// A few bytes can declare any number of empty records, so the text has a bound.
fn text(array: &Array) -> Result<String> {
    let mut written = std::io::Cursor::new([0; 1 << 14]);
    array.write_json(&mut written, &JsonOptions::new())?;
    Ok(String::from_utf8_lossy(&written.get_ref()[..written.position() as usize]).into_owned())
}

#[test]
fn a_form_and_buffers_are_one_array_or_are_refused() {
    fuzz("forms", 1500, |rng| {
        let (mut maker, mut buffers) = (Maker { rng, buffers: BTreeMap::new(), keys: 0 }, Buffers::new());
        let mut length = maker.rng.usize(..10);
        let json = maker.node(length, 3).to_string();
        maker.buffers.into_iter().for_each(|(name, bytes)| buffers.insert(name, bytes));
        if rng.u32(..20) == 0 {
            length = one_of(rng, &EXTREMES) as usize;
        }
        let json = if rng.bool() { mutated(rng, &json, WORDS) } else { json };
        let Ok(form) = Form::from_json(&json) else { return false };
        assert_eq!(Form::from_json(&form.to_json()).unwrap(), form);

        let store = buffers.clone();
        let fetch = move |name: &str| store.get(name).map(<[u8]>::to_vec).ok_or("it is absent");
        let lazy = Array::from_lazy_buffers(&form, &[length], fetch, &BufferOptions::new());
        let Ok(array) = Array::from_buffers(&form, length, &buffers) else {
            _ = lazy.map(|lazy| lazy.slice(s![..;2]).to_string());
            return false;
        };
        assert!(!format!("{array:?}").contains("error"), "{array:?} from {json}");
        let (again, same_length, shared) = array.to_buffers().unwrap();
        let expected = match text(&Array::from_buffers(&again, same_length, &shared).unwrap()) {
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Limit) => return true,
            Err(error) if error.to_string().contains("not UTF-8") => return true,
            outcome => outcome.unwrap(),
        };
        let (split, fresh) = (rng.i64(0..4), lazy.unwrap());
        let other = match rng.u32(..4) {
            // A slice of characters is one string.
            _ if fresh.slice(..split).is_scalar().unwrap_or(false) => fresh,
            0 => fresh,
            1 => concatenate([fresh.slice(..split), fresh.slice(split..)], 0),
            2 => fresh.slice(s![..;-1]).to_packed().eval().unwrap().slice(s![..;-1]),
            _ => fresh.to_device(&Device::open("interpreter").unwrap()),
        };
        // Merging the members of a union may turn booleans and integers into wider numbers.
        if other.item_type().unwrap() == array.item_type().unwrap() {
            assert_eq!(text(&other).unwrap(), expected, "{json}");
        }
        assert_eq!(other.len().unwrap(), length, "{json}");
        #[cfg(feature = "arrow")]
        if let Ok(stream) = array.to_arrow_stream() {
            let returned = text(&Array::from_arrow_stream(stream).unwrap()).unwrap();
            let may_merge = array.item_type().unwrap().to_string().contains("union");
            assert!(may_merge || returned == expected, "{json} came through Arrow as {returned}, not {expected}");
        }
        true
    });
}
