//! Reads numbers and strings that are written as in JSON.

use super::Fault;
use super::input::Input;
use super::output::{Output, Sink};

impl Input {
    #[inline]
    pub fn skip_whitespace(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
    }

    /// Reads `count` things with whitespace allowed between them.
    #[inline(always)]
    pub fn each_word(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Input) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        for word in 0..count {
            if word > 0 {
                self.skip_whitespace();
            }
            if self.rest().is_empty() {
                return Err(Fault::ReadBeyond);
            }
            read(self)?;
        }
        Ok(())
    }

    pub fn text_int(&mut self) -> Result<i64, Fault> {
        let sign = if self.skip_one_of(b"-") { -1 } else { 1 };
        let add = |number: i64, digit: &u8| number.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'));
        self.digits()?.iter().try_fold(0, add).ok_or(Fault::VarintTooBig)
    }

    #[inline]
    pub fn text_float(&mut self) -> Result<f64, Fault> {
        let start = self.position;
        let sign = if self.skip_one_of(b"-") { -1.0 } else { 1.0 };
        let mut mantissa = 0u64;
        let mut add = |digits: &[u8]| {
            mantissa =
                digits.iter().fold(mantissa, |sum, digit| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()));
            digits.len()
        };
        let whole = add(self.digits()?);
        let decimals = if self.skip_one_of(b".") { add(self.digits()?) } else { 0 };
        if self.skip_one_of(b"eE") {
            self.skip_one_of(b"+-");
            self.digits()?;
        } else if whole + decimals <= f64::DIGITS as usize {
            // Both numbers are exact, so their quotient is rounded correctly.
            return Ok(sign * mantissa as f64 / 10u64.pow(decimals as u32) as f64);
        }
        let text = str::from_utf8(&self.bytes[start..self.position]).ok();
        text.and_then(|text| text.parse().ok()).ok_or(Fault::TextNumberMissing)
    }

    /// Appends the string's UTF-8, of which some may be written before a fault.
    pub fn quoted_string(&mut self, output: &mut Output) -> Result<(), Fault> {
        let mut write = |bytes: &[u8]| output.put_all(bytes.iter().map(|&byte| i64::from(byte)));
        if !self.skip_one_of(b"\"") {
            return Err(Fault::QuotedStringMissing);
        }
        loop {
            write(self.skip_while(|byte| byte != b'"' && byte != b'\\'))?;
            if self.skip_one_of(b"\"") {
                return Ok(());
            }
            write(self.escape().ok_or(Fault::QuotedStringMissing)?.encode_utf8(&mut [0; 4]).as_bytes())?;
        }
    }

    fn escape(&mut self) -> Option<char> {
        self.skip_one_of(b"\\").then_some(())?;
        let letter = match *self.rest().first()? {
            letter @ (b'"' | b'\\' | b'/') => letter,
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            _ => {
                let first = self.code_unit()?;
                return char::from_u32(first.into()).or_else(|| {
                    self.skip_one_of(b"\\").then_some(())?;
                    char::decode_utf16([first, self.code_unit()?]).next()?.ok()
                });
            }
        };
        self.position += 1;
        Some(letter.into())
    }

    /// A `u` and four hexadecimal digits.
    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.rest().strip_prefix(b"u")?.get(..4)?;
        let unit =
            digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)? as u16))?;
        self.position += 5;
        Some(unit)
    }

    #[inline]
    fn digits(&mut self) -> Result<&[u8], Fault> {
        Some(self.skip_while(|byte| byte.is_ascii_digit()))
            .filter(|digits| !digits.is_empty())
            .ok_or(Fault::TextNumberMissing)
    }

    #[inline]
    fn skip_one_of(&mut self, choices: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| choices.contains(byte));
        self.position += usize::from(found);
        found
    }

    #[inline]
    fn skip_while(&mut self, belongs: impl Fn(u8) -> bool) -> &[u8] {
        let start = self.position;
        self.position += self.rest().iter().take_while(|&&byte| belongs(byte)).count();
        &self.bytes[start..self.position]
    }
}
