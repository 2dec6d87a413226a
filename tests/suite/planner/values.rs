//! Random values of random types, and random encodings of one value.

use fastrand::Rng;
use gawky::{Array, BufferOptions, Buffers, Form};
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub enum Shape {
    Number(&'static str),
    List(Box<Shape>),
    Regular(usize, Box<Shape>),
    Optional(Box<Shape>),
    Record(Box<[Shape; 2]>),
}

const FIELDS: [&str; 2] = ["x", "y"];

impl Shape {
    pub fn random(rng: &mut Rng, depth: u32) -> Shape {
        let shape = match if depth == 0 { 0 } else { rng.u32(1..10) } {
            0 => Shape::Number(["int32", "int64", "float32"][rng.usize(..3)]),
            1 => Shape::Regular(rng.usize(..3), Shape::random(rng, depth - 1).into()),
            2 => Shape::Record([(); 2].map(|()| Shape::random(rng, depth - 1)).into()),
            _ => Shape::List(Shape::random(rng, depth - 1).into()),
        };
        if rng.u32(..5) == 0 { Shape::Optional(shape.into()) } else { shape }
    }

    /// Numbers are small whole ones, so that every device's arithmetic on them is exact.
    pub fn value(&self, rng: &mut Rng) -> Value {
        match self {
            Shape::Number(_) => rng.i32(-3..6).into(),
            Shape::List(item) => (0..[0, 0, 1, 2, 3, 3, 4, 7][rng.usize(..8)]).map(|_| item.value(rng)).collect(),
            Shape::Regular(size, item) => (0..*size).map(|_| item.value(rng)).collect(),
            Shape::Optional(_) if rng.u32(..4) == 0 => Value::Null,
            Shape::Optional(item) => item.value(rng),
            Shape::Record(fields) => json!({"x": fields[0].value(rng), "y": fields[1].value(rng)}),
        }
    }

    /// The same values, with an option at every level.
    pub fn optional_throughout(&self) -> Shape {
        let inner = |shape: &Shape| Box::new(shape.optional_throughout());
        Shape::Optional(Box::new(match self {
            Shape::Optional(item) => return item.optional_throughout(),
            Shape::Number(_) => self.clone(),
            Shape::List(item) => Shape::List(inner(item)),
            Shape::Regular(size, item) => Shape::Regular(*size, inner(item)),
            Shape::Record(fields) => Shape::Record(fields.each_ref().map(Shape::optional_throughout).into()),
        }))
    }

    /// The items in one of their many encodings, with unreachable junk wherever there is room for it.
    pub fn encode(&self, items: &[Value], rng: &mut Rng) -> Array {
        let (form, buffers) = self.buffers(items, rng, false);
        Array::from_buffers(&form, items.len(), &buffers).unwrap()
    }

    /// As a file holds them: every option is a byte mask, and nothing is read before a plan needs it.
    pub fn encode_lazily(&self, items: &[Value], rng: &mut Rng) -> Array {
        let (form, buffers) = self.buffers(items, rng, true);
        let fetch = move |name: &str| buffers.get(name).map(|bytes| bytes.to_vec()).ok_or("there is none");
        Array::from_lazy_buffers(&form, &[items.len()], fetch, &BufferOptions::new()).unwrap()
    }

    fn buffers(&self, items: &[Value], rng: &mut Rng, byte_masks: bool) -> (Form, Buffers) {
        let mut encoder = Encoder { rng, buffers: Buffers::new(), keys: 0, byte_masks };
        (Form::from_json(&encoder.node(self, items.to_vec()).to_string()).unwrap(), encoder.buffers)
    }
}

struct Encoder<'a> {
    rng: &'a mut Rng,
    buffers: Buffers,
    keys: usize,
    byte_masks: bool,
}

impl Encoder<'_> {
    fn node(&mut self, shape: &Shape, items: Vec<Value>) -> Value {
        if matches!(shape, Shape::Optional(_)) || self.rng.u32(..5) > 0 {
            return self.plain(shape, items);
        }
        let (index, content) = self.scattered(shape, items.into_iter().map(|item| vec![item]).collect());
        let form = json!({"class": "IndexedArray", "content": self.plain(shape, content)});
        self.with(form, &[("index", index)])
    }

    fn plain(&mut self, shape: &Shape, items: Vec<Value>) -> Value {
        let lists = || items.iter().map(|list| list.as_array().unwrap().clone()).collect::<Vec<_>>();
        let present: Vec<bool> = items.iter().map(|item| !item.is_null()).collect();
        match shape {
            Shape::Number(dtype) => {
                let bytes = |number: i64| match *dtype {
                    "int32" => (number as i32).to_le_bytes().to_vec(),
                    "int64" => number.to_le_bytes().to_vec(),
                    _ => (number as f32).to_le_bytes().to_vec(),
                };
                let data = items.iter().flat_map(|item| bytes(item.as_i64().unwrap())).collect();
                self.with_bytes(json!({"class": "NumpyArray", "primitive": dtype}), "data", data)
            }
            Shape::Regular(size, item) => {
                json!({"class": "RegularArray", "size": size, "content": self.node(item, lists().concat())})
            }
            Shape::List(item) if self.rng.bool() => {
                let mut content = self.junk(item);
                let mut offsets = vec![content.len() as i64];
                for list in lists() {
                    content.extend(list);
                    offsets.push(content.len() as i64);
                }
                let form = json!({"class": "ListOffsetArray", "content": self.node(item, content)});
                self.with(form, &[("offsets", offsets)])
            }
            Shape::List(item) => {
                let (starts, content) = self.scattered(item, lists());
                let stops = starts.iter().zip(lists()).map(|(start, list)| start + list.len() as i64).collect();
                let form = json!({"class": "ListArray", "content": self.node(item, content)});
                self.with(form, &[("starts", starts), ("stops", stops)])
            }
            Shape::Optional(item) if !self.byte_masks && self.rng.bool() => {
                let runs = items.iter().map(|item| if item.is_null() { vec![] } else { vec![item.clone()] }).collect();
                let (starts, content) = self.scattered(item, runs);
                let index =
                    starts.iter().zip(present).map(|(&start, present)| if present { start } else { -1 }).collect();
                let form = json!({"class": "IndexedOptionArray", "content": self.plain(item, content)});
                self.with(form, &[("index", index)])
            }
            Shape::Optional(item) => {
                let filled =
                    items.iter().map(|old| if old.is_null() { item.value(self.rng) } else { old.clone() }).collect();
                let (valid_when, content) = (self.byte_masks || self.rng.bool(), self.plain(item, filled));
                let flags: Vec<u8> = present.iter().map(|&present| u8::from(present == valid_when)).collect();
                let bits =
                    flags.chunks(8).map(|byte| byte.iter().rev().fold(0, |bits, flag| bits << 1 | flag)).collect();
                let (class, mask) = if self.byte_masks || self.rng.bool() {
                    ("ByteMaskedArray", flags)
                } else {
                    ("BitMaskedArray", bits)
                };
                self.with_bytes(
                    json!({"class": class, "valid_when": valid_when, "lsb_order": true, "content": content}),
                    "mask",
                    mask,
                )
            }
            Shape::Record(fields) => {
                let column = |place: usize| items.iter().map(|item| item[FIELDS[place]].clone()).collect();
                let contents = [0, 1].map(|place| self.node(&fields[place], column(place)));
                json!({"class": "RecordArray", "fields": FIELDS, "contents": contents})
            }
        }
    }

    fn junk(&mut self, shape: &Shape) -> Vec<Value> {
        (0..self.rng.usize(..2)).map(|_| shape.value(self.rng)).collect()
    }

    /// Lays runs out in a random order, and says where each starts.
    fn scattered(&mut self, shape: &Shape, runs: Vec<Vec<Value>>) -> (Vec<i64>, Vec<Value>) {
        let mut order: Vec<usize> = (0..runs.len()).collect();
        self.rng.shuffle(&mut order);
        let (mut starts, mut content) = (vec![0; runs.len()], Vec::new());
        for run in order {
            content.extend(self.junk(shape));
            starts[run] = content.len() as i64;
            content.extend(runs[run].iter().cloned());
        }
        (starts, content)
    }

    fn with(&mut self, mut form: Value, indexes: &[(&str, Vec<i64>)]) -> Value {
        let (name, width) = [("i32", 4), ("i64", 8)][self.rng.usize(..2)];
        for (role, index) in indexes {
            form[*role] = name.into();
            form = self.with_bytes(
                form,
                role,
                index.iter().flat_map(|i| i.to_le_bytes().into_iter().take(width)).collect(),
            );
        }
        form
    }

    fn with_bytes(&mut self, mut form: Value, role: &str, bytes: Vec<u8>) -> Value {
        if form["form_key"].is_null() {
            self.keys += 1;
            form["form_key"] = self.keys.to_string().into();
        }
        self.buffers.insert(format!("{}-{role}", form["form_key"].as_str().unwrap()), bytes);
        form
    }
}
