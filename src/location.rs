//! Lines of the user's program.

use std::cell::Cell;
use std::fmt;

/// The line that called an operation. Errors, [`Explain`](crate::Explain) and [`Profile`](crate::Profile) name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    file: &'static str,
    line: u32,
    column: Option<u32>,
}

thread_local! {
    static ENTERED: Cell<Option<Location>> = const { Cell::new(None) };
}

impl Location {
    /// A line of a program in another language, for [`Location::enter`].
    pub fn new(file: &'static str, line: u32) -> Location {
        Location { file, line, column: None }
    }

    /// Runs `work` as if this line called every operation in it, on this thread. It is for a binding to another
    /// language, whose users would otherwise be shown the binding's own lines.
    ///
    /// ```
    /// use gawky::{Array, Location};
    ///
    /// let jets = Array::from_json("[[40], []]")?;
    /// let leading = Location::new("analysis.py", 12).enter(|| jets.slice(gawky::s![.., 0]));
    /// assert!(leading.to_json().unwrap_err().to_string().ends_with("called at analysis.py:12"));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn enter<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Location>);
        impl Drop for Restore {
            fn drop(&mut self) {
                ENTERED.set(self.0);
            }
        }
        let _outer = Restore(ENTERED.replace(Some(self)));
        work()
    }

    /// The source file.
    pub fn file(&self) -> &'static str {
        self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    #[track_caller]
    pub(crate) fn caller() -> Location {
        let rust = std::panic::Location::caller();
        ENTERED.get().unwrap_or(Location { file: rust.file(), line: rust.line(), column: Some(rust.column()) })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}
