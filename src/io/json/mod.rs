//! JSON text, to and from arrays.

mod file;
mod non_finite;
mod read;
mod schema;
mod write;

pub(super) use self::file::{FileWriter, decoded, open};
use self::non_finite::StandIns;
use self::read::Documents;
use self::write::Text;
use self::write::write;
use crate::array::{Array, Shaped};
use crate::error::{Call, Result};
use crate::layout::Packing;

/// How JSON is read or written.
///
/// ```
/// use gawky::{Array, JsonOptions};
///
/// let options = JsonOptions::new().line_delimited(true).nan_string("?");
/// let array = Array::from_json_with("[1.5]\n[\"?\", 2]\n", &options)?;
/// assert_eq!(array.array_type()?.to_string(), "2 * var * float64");
/// assert_eq!(array.to_json_with(&options)?, "[1.5]\n[\"?\",2.0]\n");
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct JsonOptions {
    line_delimited: bool,
    /// For NaN, infinity and minus infinity.
    non_finite: [Option<String>; 3],
    complex_fields: Option<[String; 2]>,
    schema: Option<String>,
    tuples_as_lists: bool,
    /// Set while a file is read.
    stand_ins: StandIns,
    /// Set while a file is written in which the plain spellings would not tell numbers from strings.
    escapes_non_finite: bool,
}

impl JsonOptions {
    /// One document, whose type is discovered.
    pub fn new() -> JsonOptions {
        JsonOptions::default()
    }

    /// One document for each item, as in JSON Lines.
    pub fn line_delimited(self, line_delimited: bool) -> JsonOptions {
        JsonOptions { line_delimited, ..self }
    }

    /// The string that stands for NaN. Without one, `"NaN"` is written, and only a file's reader takes it for a number.
    pub fn nan_string(self, text: &str) -> JsonOptions {
        self.spelling(0, text)
    }

    /// The string that stands for infinity. Without one, `"Infinity"` is written.
    pub fn posinf_string(self, text: &str) -> JsonOptions {
        self.spelling(1, text)
    }

    /// The string that stands for minus infinity. Without one, `"-Infinity"` is written.
    pub fn neginf_string(self, text: &str) -> JsonOptions {
        self.spelling(2, text)
    }

    /// The fields of the objects that stand for complex numbers. Without them, `real` and `imag` are written.
    pub fn complex_record_fields(self, real: &str, imaginary: &str) -> JsonOptions {
        JsonOptions { complex_fields: Some([real.into(), imaginary.into()]), ..self }
    }

    /// A JSON Schema that gives the type, for reading. Fields that it does not name are skipped.
    ///
    /// It may use `type` (one, with or without `"null"`), `items`, `properties`, `enum` of strings (a categorical),
    /// and equal `minItems` and `maxItems` (regular lists).
    pub fn schema(self, schema: &str) -> JsonOptions {
        JsonOptions { schema: Some(schema.into()), ..self }
    }

    /// Writes a tuple as a list, and not as an object with the keys `"0"`, `"1"` and so on.
    pub fn tuples_as_lists(self, tuples_as_lists: bool) -> JsonOptions {
        JsonOptions { tuples_as_lists, ..self }
    }

    fn spelling(mut self, place: usize, text: &str) -> JsonOptions {
        self.non_finite[place] = Some(text.into());
        self
    }

    /// The number that a string stands for.
    fn number_named(&self, text: &str) -> Option<f64> {
        let place = self.non_finite.iter().position(|spelling| spelling.as_deref() == Some(text));
        place.map(|place| non_finite::VALUES[place]).or_else(|| self.stand_ins.number(text))
    }
}

impl Array {
    /// Reads JSON, like `ak.from_json`. A list gives an array, and anything else a scalar.
    ///
    /// The type is discovered as by [`ArrayBuilder`](crate::ArrayBuilder). Integers are exact and floats are
    /// correctly rounded. An error gives the line and column.
    ///
    /// ```
    /// let array = gawky::Array::from_json("[[1, 2.5], null, []]")?;
    /// assert_eq!(array.array_type()?.to_string(), "3 * option[var * float64]");
    /// assert_eq!(array.to_json()?, "[[1.0,2.5],null,[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn from_json(text: &str) -> Result<Array> {
        Array::from_json_with(text, &JsonOptions::new())
    }

    /// Like [`Array::from_json`], with options.
    #[track_caller]
    pub fn from_json_with(text: &str, options: &JsonOptions) -> Result<Array> {
        let call = Call::here("from_json");
        let array = read::parse(text, options, Documents::of(options)).and_then(|(host, scalar)| {
            let array = Array::from_host(call, &host)?;
            Ok(if scalar { Array::of(Shaped::scalar(array.shaped()?.layout)) } else { array })
        });
        array.map_err(|error| error.during(call))
    }

    /// Evaluates it, and writes it as JSON without spaces, like `ak.to_json`.
    ///
    /// A time is its count of ticks, or null if it is NaT, a byte string is hexadecimal digits, and a float32 is its exact value.
    #[track_caller]
    pub fn to_json(&self) -> Result<String> {
        self.to_json_with(&JsonOptions::new())
    }

    /// Like [`Array::to_json`], with options.
    #[track_caller]
    pub fn to_json_with(&self, options: &JsonOptions) -> Result<String> {
        let mut text = Text::default();
        self.write_json(&mut text, options)?;
        Ok(String::from_utf8(text.0).expect("JSON is UTF-8"))
    }

    /// Like [`Array::to_json_with`], into a writer, which should be buffered.
    #[track_caller]
    pub fn write_json(&self, mut writer: impl std::io::Write, options: &JsonOptions) -> Result<()> {
        let call = Call::here("to_json");
        let host = self.to_host(Packing::Packed);
        host.and_then(|host| write(&host, self.is_scalar()?, options, &mut writer)).map_err(|error| error.during(call))
    }
}
