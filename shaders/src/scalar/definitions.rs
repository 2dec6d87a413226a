//! The library's WGSL files, cut into definitions that a kernel includes one by one.
//!
//! WGSL has no generics, so a file is instantiated for each of its dtypes: `T` becomes the register type, `Bits` the
//! unsigned integer of that width, and a name's ending `_T` the dtype, as in `sin_f32`. A definition starts with `fn`
//! or `const` at the start of a line.

use std::sync::LazyLock;

use gawky_kernels::DType::{self, *};
use rustc_hash::FxHashMap;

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

static DEFINITIONS: LazyLock<FxHashMap<String, Definition>> = LazyLock::new(|| {
    let instances = FILES.iter().flat_map(|&(file, dtypes)| dtypes.iter().map(move |&dtype| instantiate(file, dtype)));
    instances.flat_map(|file| split(&file)).map(|definition| (definition.name.clone(), definition)).collect()
});

pub(super) struct Definition {
    pub name: String,
    pub text: String,
}

impl Definition {
    /// The definitions that it names.
    pub(super) fn uses(&self) -> impl Iterator<Item = &'static Definition> {
        self.text.split(|letter| !is_in_name(letter)).filter(|word| word.contains('_')).filter_map(definition)
    }
}

pub(super) fn definition(name: &str) -> Option<&'static Definition> {
    DEFINITIONS.get(name)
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

fn instantiate(file: &str, dtype: DType) -> String {
    let suffix = suffix(dtype);
    let mut text = String::with_capacity(2 * file.len());
    for piece in file.split_inclusive(|letter| !is_in_name(letter)) {
        let (word, rest) = piece.split_at(piece.find(|letter| !is_in_name(letter)).unwrap_or(piece.len()));
        text.extend(match word {
            "T" => [register_type(dtype), "", rest],
            "Bits" if dtype == F64 => ["u64", "", rest],
            "Bits" if dtype.size() == 8 => [register_type(U64), "", rest],
            "Bits" => ["u32", "", rest],
            _ if word.ends_with("_T") => [&word[..word.len() - 1], &suffix, rest],
            _ => [word, "", rest],
        });
    }
    text
}

fn split(file: &str) -> Vec<Definition> {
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
    definitions
}
