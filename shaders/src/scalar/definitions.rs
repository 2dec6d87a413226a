//! The library's WGSL files, cut into definitions that a kernel includes one by one.
//!
//! WGSL has no generics, so a file is instantiated for each of its dtypes: `T` becomes the register type, `Bits` the
//! unsigned integer of that width, and a name's ending `_T` the dtype, as in `sin_f32`. A definition starts with `fn`
//! or `const` at the start of a line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gawky_kernels::DType::{self, *};
use rustc_hash::FxHashMap;

use super::software;

const FILES: &[(&str, &[DType])] = &[
    (include_str!("narrow.wgsl"), &[U32]),
    (include_str!("int32.wgsl"), &[I32, U32]),
    (include_str!("int64.wgsl"), &[I64, U64]),
    (include_str!("signed.wgsl"), &[I32, I64]),
    (include_str!("combinations.wgsl"), &[I32]),
    (include_str!("float32.wgsl"), &[F32]),
    (include_str!("float64.wgsl"), &[F64]),
    (include_str!("float.wgsl"), DType::FLOATS),
    (include_str!("double_word.wgsl"), DType::FLOATS),
    (include_str!("exponential.wgsl"), DType::FLOATS),
    (include_str!("trigonometric.wgsl"), DType::FLOATS),
];

type Definitions = LazyLock<FxHashMap<String, Definition>>;

static NATIVE: Definitions = LazyLock::new(|| {
    let instances = FILES.iter().flat_map(|&(file, dtypes)| dtypes.iter().map(move |&dtype| (file, dtype)));
    instances.flat_map(|(file, dtype)| split(&instantiate(file, dtype, register_type(dtype)))).collect()
});

/// On a device whose floats follow IEEE 754, these take the place of their namesakes.
static IEEE: Definitions = LazyLock::new(|| {
    let instance = |&dtype| split(&instantiate(include_str!("ieee.wgsl"), dtype, register_type(dtype)));
    DType::FLOATS.iter().flat_map(instance).collect()
});

/// On a device without float64, these take the place of the definitions that end in `_f64`.
static SOFTWARE: Definitions =
    LazyLock::new(|| split(&instantiate(include_str!("software.wgsl"), F64, register_type(U64))).collect());

/// And these of the remaining ones.
static REWRITTEN: Definitions = LazyLock::new(|| {
    let mut native = Selection::new(true, false);
    NATIVE.keys().filter(|name| name.ends_with("_f64")).for_each(|name| _ = native.add(name));
    split(&software::rewrite(&native.text())).collect()
});

struct Definition {
    name: String,
    text: String,
}

/// Some definitions, with all that they use.
pub(super) struct Selection {
    float64: bool,
    ieee_floats: bool,
    texts: BTreeMap<&'static str, &'static str>,
}

impl Selection {
    /// For a device with these [`Capabilities`](crate::Capabilities).
    pub fn new(float64: bool, ieee_floats: bool) -> Selection {
        Selection { float64, ieee_floats, texts: BTreeMap::new() }
    }

    /// Tells whether the library has the name.
    pub fn add(&mut self, name: &str) -> bool {
        let found = match name.ends_with("_f64") && !self.float64 {
            true => SOFTWARE.get(name).or_else(|| REWRITTEN.get(name)),
            false => IEEE.get(name).filter(|_| self.ieee_floats).or_else(|| NATIVE.get(name)),
        };
        if let Some(Definition { name, text }) = found
            && self.texts.insert(name, text).is_none()
        {
            self.add_used_by(text);
        }
        found.is_some()
    }

    pub fn add_used_by(&mut self, wgsl: &str) {
        wgsl.split(|letter| !is_in_name(letter)).filter(|word| word.contains('_')).for_each(|word| _ = self.add(word));
    }

    pub fn text(&self) -> String {
        self.texts.values().copied().collect()
    }
}

pub(super) fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub(super) fn suffix(dtype: DType) -> String {
    format!("{dtype:?}").to_lowercase()
}

pub(super) fn register_type(dtype: DType) -> &'static str {
    match dtype {
        Bool => "bool",
        I8 | I16 | I32 => "i32",
        U8 | U16 | U32 => "u32",
        I64 | U64 => "vec2<u32>",
        F16 | F32 => "f32",
        F64 => "f64",
    }
}

fn instantiate(file: &str, dtype: DType, register: &str) -> String {
    let suffix = suffix(dtype);
    let mut text = String::with_capacity(2 * file.len());
    for piece in file.split_inclusive(|letter| !is_in_name(letter)) {
        let (word, rest) = piece.split_at(piece.find(|letter| !is_in_name(letter)).unwrap_or(piece.len()));
        text.extend(match word {
            "T" => [register, "", rest],
            "Bits" if dtype == F64 => ["u64", "", rest],
            "Bits" if dtype.size() == 8 => [register_type(U64), "", rest],
            "Bits" => ["u32", "", rest],
            _ if word.ends_with("_T") => [&word[..word.len() - 1], &suffix, rest],
            _ => [word, "", rest],
        });
    }
    text
}

fn split(file: &str) -> impl Iterator<Item = (String, Definition)> + use<> {
    let mut definitions: Vec<Definition> = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with("//")) {
        if let Some(rest) = line.strip_prefix("fn ").or(line.strip_prefix("const ")) {
            let name = rest.chars().take_while(|&letter| is_in_name(letter)).collect();
            definitions.push(Definition { name, text: String::new() });
        }
        if let Some(definition) = definitions.last_mut() {
            definition.text.extend([line, "\n"]);
        }
    }
    definitions.into_iter().map(|definition| (definition.name.clone(), definition))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_library_is_valid_without_64_bit_types() {
        let mut selection = Selection::new(false, false);
        assert!(NATIVE.keys().filter(|name| name.starts_with(char::is_lowercase)).all(|name| selection.add(name)));
        let wgsl = selection.text() + "fn opaque_zero() -> u32 { return 0u; }";
        let module = naga::front::wgsl::parse_str(&wgsl).map_err(|error| error.emit_to_string(&wgsl));
        let mut validator = naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::empty());
        validator.validate(&module.unwrap()).map_err(|error| error.emit_to_string(&wgsl)).unwrap();
    }
}
