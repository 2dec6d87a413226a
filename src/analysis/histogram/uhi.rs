//! The JSON format of scikit-hep's Unified Histogram Interface, schema 1.

use serde_json::{Map, Value, json};

use super::bins::Kind;
use super::{Bins, Histogram, Key, gridded, shape};
use crate::analysis::json::{self, Fault, Parsed, items, member, optional, refuse};
use crate::array::Array;
use crate::error::{Call, Result, fail};
use crate::plan::{HostBuffer, Node, Scalar};
use crate::types::Storage;

/// The schema has no integer axes and no growth. Under this name `hist` looks for both.
const WRITER: &str = "boost-histogram";

impl Histogram {
    /// Evaluates it, and gives it as UHI's JSON, which `hist` and others read. JSON has no NaN or infinity, so such a
    /// value becomes a string, which only gawky reads.
    ///
    /// ```
    /// use gawky::{Array, Bins, Histogram};
    ///
    /// let histogram = Histogram::weighted([(Array::from(vec![5]), Bins::regular(1, 0.0, 10.0).label("pt"))], 3);
    /// let back = Histogram::from_uhi(&histogram.to_uhi()?)?;
    /// assert_eq!((back.axes(), &*back.variances().to_json()?), (histogram.axes(), "[0.0,9.0,0.0]"));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_uhi(&self) -> Result<String> {
        Call::here("to_uhi").blame(self.to_value().map(|value| value.to_string()))
    }

    /// Reads UHI's JSON for one histogram of counts or weights. Missing underflow and overflow bins become empty ones.
    ///
    /// A storage without variances holds counts, so a fraction or a negative value in one is an error.
    #[track_caller]
    pub fn from_uhi(text: &str) -> Result<Histogram> {
        Call::here("from_uhi").blame(json::document(text, read_histogram))
    }

    /// The text of a file of histograms by name.
    pub(crate) fn all_to_uhi(named: &[(String, &Histogram)]) -> Result<String> {
        Histogram::eval_all(named.iter().map(|(_, histogram)| *histogram))?;
        let mut file = Map::new();
        for (name, histogram) in named {
            if ["", "uhi_schema"].contains(&&**name) || file.insert(name.clone(), histogram.to_value()?).is_some() {
                fail!(Value, "a histogram cannot be saved as {name:?}: the name is empty, reserved or taken");
            }
        }
        Ok(Value::Object(file).to_string())
    }

    /// The histograms of a file by name. One that is alone in it has the empty name.
    pub(crate) fn all_from_uhi(text: &str) -> Result<Vec<(String, Histogram)>> {
        json::document(text, |file| match file.get("uhi_schema") {
            Some(_) => Ok(vec![(String::new(), read_histogram(file)?)]),
            None => json::members(file, |name, value| Ok((name.into(), read_histogram(value)?))),
        })
    }

    fn to_value(&self) -> Result<Value> {
        let (sizes, [values, variances]) = (shape(&self.axes)?.0, self.read()?);
        let storage = if values.dtype() == Storage::I64 && values.scalars().eq(variances.scalars()) {
            json!({"type": "int", "values": nested(&values, &sizes)})
        } else {
            json!({"type": "weighted", "values": nested(&values, &sizes), "variances": nested(&variances, &sizes)})
        };
        let axes: Vec<Value> = self.axes.iter().map(write_axis).collect();
        let writer = json!({"gawky": {"version": env!("CARGO_PKG_VERSION")}});
        Ok(json!({"uhi_schema": 1, "writer_info": writer, "axes": axes, "storage": storage}))
    }
}

impl Bins {
    /// The axis as UHI's JSON. Bins that no histogram can have are an error.
    #[track_caller]
    pub fn to_uhi(&self) -> Result<String> {
        Call::here("to_uhi").blame(self.slots().map(|_| write_axis(self).to_string()))
    }
}

fn write_axis(bins: &Bins) -> Value {
    let regular =
        |count: usize, low: Value, high: Value| json!({"type": "regular", "bins": count, "lower": low, "upper": high});
    let mut axis = match &bins.kind {
        &Kind::Regular { count, low, high } => regular(count, low.into(), high.into()),
        &Kind::Integer { low, high } => regular(bins.count(), low.into(), high.into()),
        Kind::Variable(edges) => json!({"type": "variable", "edges": edges[..]}),
        Kind::Categories { keys, grows } => {
            let kind = if keys.iter().all(Key::is_text) { "category_str" } else { "category_int" };
            let keys: Vec<Value> =
                keys.iter().map(|key| key.integer().map_or(key.to_string().into(), Value::from)).collect();
            json!({"type": kind, "categories": keys, "flow": !grows})
        }
    };
    if bins.keys().is_none() {
        (axis["underflow"], axis["overflow"], axis["circular"]) = (true.into(), true.into(), false.into());
    }
    match bins.kind {
        Kind::Integer { .. } => axis["writer_info"][WRITER]["orig_type"] = "Integer".into(),
        Kind::Categories { grows: true, .. } => axis["writer_info"][WRITER]["growth"] = true.into(),
        _ => {}
    }
    if !bins.title().is_empty() {
        axis["metadata"] = json!({"name": bins.name, "label": bins.label});
    }
    axis
}

fn nested(flat: &HostBuffer, sizes: &[usize]) -> Value {
    let number = |number: Scalar| match number.as_float() {
        _ if number.dtype().is_integer() => Value::from(number.as_int() as i64),
        float if float.is_finite() => float.into(),
        float => float.to_string().into(),
    };
    let mut level: Vec<Value> = flat.scalars().map(number).collect();
    for (axis, &size) in sizes.iter().enumerate().rev() {
        let mut items = level.into_iter();
        level = (0..sizes[..axis].iter().product()).map(|_| items.by_ref().take(size).collect()).collect();
    }
    level.swap_remove(0)
}

/// An axis as a file has it, which may lack a flow bin that its [`Bins`] have.
struct StoredAxis {
    bins: Bins,
    /// The slot of the first stored bin.
    first: usize,
    size: usize,
}

fn read_axis(axis: &Value) -> Parsed<StoredAxis> {
    let flag = |name| member(axis, name, json::boolean);
    let categories = |key: fn(&Value) -> Parsed<Key>| {
        let keys = member(axis, "categories", |list| items(list, key))?;
        Ok((Bins::categories(keys).growth(!flag("flow")?), [false, flag("flow")?]))
    };
    let (mut bins, flows) = match member(axis, "type", json::text)? {
        "regular" => {
            let (low, high) = (member(axis, "lower", json::number)?, member(axis, "upper", json::number)?);
            let (count, integer) = (member(axis, "bins", json::count)?, Bins::integer(low as i64, high as i64));
            let is_integer = axis["writer_info"][WRITER]["orig_type"] == "Integer" && integer.count() == count;
            (
                if is_integer { integer } else { Bins::regular(count, low, high) },
                [flag("underflow")?, flag("overflow")?],
            )
        }
        "variable" => {
            let edges = member(axis, "edges", |list| items(list, json::number))?;
            (Bins::variable(edges), [flag("underflow")?, flag("overflow")?])
        }
        "category_str" => categories(|key| json::text(key).map(Key::from))?,
        "category_int" => categories(|key| json::integer(key).map(Key::from))?,
        "boolean" => (Bins::integer(0, 2), [false; 2]),
        other => refuse!("there is no axis of type {other:?}"),
    };
    let note = |key: &str| axis["metadata"][key].as_str().unwrap_or_default().to_owned();
    (bins.name, bins.label) = (note("name"), note("label"));
    bins.slots().map_err(|error| Fault::new(error.to_string()))?;
    let (first, size) =
        (usize::from(bins.flows()[0] && !flows[0]), bins.count() + flows.iter().filter(|&&it| it).count());
    Ok(StoredAxis { bins, first, size })
}

fn read_histogram(histogram: &Value) -> Parsed<Histogram> {
    member(histogram, "uhi_schema", |version| match json::integer(version)? {
        1 => Ok(()),
        other => refuse!("version {other} is not known; gawky reads version 1"),
    })?;
    let stored = member(histogram, "axes", |axes| items(axes, read_axis))?;
    let axes: Vec<Bins> = stored.iter().map(|axis| axis.bins.clone()).collect();
    let (sizes, slots) = shape(&axes).map_err(|error| Fault::new(error.to_string()))?;

    member(histogram, "storage", |storage| {
        let kinds = [
            ("int", (Storage::I64, "values")),
            ("double", (Storage::F64, "values")),
            ("weighted", (Storage::F64, "variances")),
        ];
        let (dtype, variances) = member(storage, "type", |name| json::one_of(name, &kinds))?;
        let index = optional(storage, "index", |index| sparse_slots(index, &stored, &sizes))?;
        let read = |name: &str| {
            let mut flat = vec![Scalar::zero(dtype); slots];
            let mut put = |slot: usize, value: &Value| {
                flat[slot] =
                    if dtype == Storage::I64 { json::integer(value)?.into() } else { json::number(value)?.into() };
                let number = flat[slot].as_float();
                if variances == "values" && (number < 0.0 || number.floor() < number) {
                    refuse!("{value} is no count, and the storage has no variances; weights need a weighted storage");
                }
                Ok(())
            };
            // A storage with nothing but its type is empty.
            if storage.as_object().is_some_and(|members| members.len() > 1) {
                member(storage, name, |values| match &index {
                    Some(index) => each_of(values, index.len(), &mut |entry, value| put(index[entry], value)),
                    None => dense(values, &stored, &sizes, 0, &mut put),
                })?;
            }
            Ok(Array::of(gridded(&Node::from_host(HostBuffer::from_scalars(dtype, flat)), &sizes)))
        };
        Ok(Histogram::from_parts(axes.clone(), read("values")?, read(variances)?.abs()))
    })
}

type Visit<'a> = &'a mut dyn FnMut(usize, &Value) -> Parsed<()>;

/// Visits the items of a list that must have so many, with their places.
fn each_of(list: &Value, count: usize, visit: Visit) -> Parsed<()> {
    if let Some(found) = list.as_array().map(Vec::len).filter(|&found| found != count) {
        refuse!("expected {count} items, not {found}");
    }
    let mut places = 0..;
    items(list, |item| visit(places.next().unwrap_or_default(), item)).map(drop)
}

/// Visits nested lists with the slot of each number. `outer` is the slot among the axes before these.
fn dense(values: &Value, axes: &[StoredAxis], sizes: &[usize], outer: usize, visit: Visit) -> Parsed<()> {
    let Some((axis, inner)) = axes.split_first() else { return visit(outer, values) };
    each_of(values, axis.size, &mut |bin, item| {
        dense(item, inner, &sizes[1..], outer * sizes[0] + axis.first + bin, visit)
    })
}

/// The slot of each entry of a sparse storage, whose index has a list for each axis.
fn sparse_slots(index: &Value, axes: &[StoredAxis], sizes: &[usize]) -> Parsed<Vec<usize>> {
    let mut slots = vec![0; index[0].as_array().map_or(0, Vec::len)];
    each_of(index, axes.len(), &mut |axis, bins| {
        each_of(bins, slots.len(), &mut |entry, bin| match json::count(bin)? {
            bin if bin >= axes[axis].size => refuse!("bin {bin} is out of range for an axis of {}", axes[axis].size),
            bin => {
                slots[entry] = slots[entry] * sizes[axis] + axes[axis].first + bin;
                Ok(())
            }
        })
    })?;
    Ok(slots)
}
