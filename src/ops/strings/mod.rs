//! `ak.str`: operations on strings and byte strings.

mod astype;
mod case;
mod classify;
mod edit;
mod host;
mod join;
mod lookup;
mod matches;
mod pattern;
mod rewrite;
mod search;
mod text;

pub use lookup::ValueSet;
pub use pattern::Pattern;

pub(super) use self::text::MAX_UNROLLED_LENGTH;
use self::text::Text;
use crate::array::Array;
use crate::error::Result;
use crate::layout::{Context, Layout};

/// The string operations of an array: see [`Array::str`].
#[must_use]
#[derive(Clone, Debug)]
pub struct Strings(Array);

impl Array {
    /// Operations on the strings and byte strings in it, like `ak.str`. Whatever else it holds is left as it is.
    ///
    /// Strings count in characters and byte strings in bytes, where only ASCII has case and classes. Operations that
    /// say "on the host" need Unicode tables or a sequential search: they run at once, and on a GPU array they count
    /// as a fallback.
    ///
    /// ```
    /// let words = gawky::Array::from_json(r#"[["été", null], ["ok"]]"#)?;
    /// assert_eq!(words.str().length().to_json()?, "[[3,null],[2]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn str(&self) -> Strings {
        Strings(self.clone())
    }
}

impl Strings {
    /// Records an operation that replaces each string by itself.
    #[track_caller]
    fn each(&self, operation: &'static str, change: impl Fn(&Context, &Text) -> Result<Layout>) -> Array {
        self.0.record_items(operation, |cx, layout| at_strings(layout, &|text| change(cx, text)))
    }
}

fn at_strings(layout: &Layout, change: &dyn Fn(&Text) -> Result<Layout>) -> Result<Layout> {
    match Text::of(layout) {
        Some(text) => change(&text),
        None => layout.map_contents(|content| at_strings(content, change)),
    }
}

/// Documentation whose example applies one call to an array of strings.
macro_rules! example {
    ($input:literal, $call:literal, $output:literal) => {
        concat!(
            "\n```\n# use gawky::Pattern;\nlet words = gawky::Array::from_json(r#\"",
            $input,
            "\"#)?;\n",
            "assert_eq!(words.str().",
            $call,
            ".to_json()?, r#\"",
            $output,
            "\"#);\n",
            "# Ok::<(), gawky::Error>(())\n```"
        )
    };
}

use example;
