//! The one error type.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use gawky_kernels::Failure;

use crate::location::Location;

/// The result of evaluation or I/O.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in which operation, and on which line of the caller.
#[derive(Clone)]
pub struct Error(Arc<Report>);

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The array has no such axis.
    Axis,
    /// An index is out of range, or a slice does not fit the array.
    Index,
    /// There is no such field or column.
    Field,
    /// Arrays or lists whose lengths must agree do not.
    Broadcast,
    /// The operation is not defined for this type.
    Type,
    /// An argument or an element has a value that the operation does not take.
    Value,
    /// Buffers, text or a file's contents are malformed.
    Format,
    /// A file could not be read or written.
    Io,
    /// A device is missing or lost.
    Device,
    /// A device has no room.
    Memory,
    /// A size or a nesting depth is past a documented limit.
    Limit,
    /// The caller's own code failed: see [`Error::other`].
    Other,
    /// The work was stopped by a [`Cancellation`](crate::Cancellation).
    Cancelled,
}

/// A user's call: the operation's name and the line that called it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub operation: &'static str,
    pub location: Location,
}

impl Call {
    #[track_caller]
    pub fn here(operation: &'static str) -> Call {
        Call { operation, location: Location::caller() }
    }

    /// Names this call in an error, as [`Error::during`] does.
    pub fn blame<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.during(self))
    }

    /// The user's call that this thread is recording.
    pub fn current() -> Option<Call> {
        CURRENT.get()
    }

    /// Records on behalf of this call, or of the outer one that it is a part of.
    pub fn enter<T>(self, record: impl FnOnce(Call) -> T) -> T {
        struct Restore(Option<Call>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let outer = Restore(CURRENT.replace(CURRENT.get().or(Some(self))));
        record(outer.0.unwrap_or(self))
    }
}

thread_local! {
    static CURRENT: Cell<Option<Call>> = const { Cell::new(None) };
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}:{}", self.operation, self.location.file(), self.location.line())
    }
}

#[derive(Clone)]
struct Report {
    kind: ErrorKind,
    message: String,
    call: Option<Call>,
    column: Option<String>,
    io_kind: Option<std::io::ErrorKind>,
    notes: Vec<(&'static str, String)>,
}

impl Error {
    /// A failure of the caller's own, for a closure that must give a [`Result`], such as those of a
    /// [`Dataset`](crate::Dataset).
    ///
    /// ```
    /// let error = "x".parse::<u32>().map_err(gawky::Error::other).unwrap_err();
    /// assert_eq!(error.kind(), gawky::ErrorKind::Other);
    /// ```
    pub fn other(cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Other, cause.to_string())
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the operation that failed, such as `"sum"`.
    pub fn operation(&self) -> Option<&str> {
        self.0.call.map(|call| call.operation)
    }

    /// Where that operation was called.
    pub fn location(&self) -> Option<Location> {
        self.0.call.map(|call| call.location)
    }

    /// The name of the file's column that could not be read, if that is the cause.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// What the operating system said of a file, if it refused one.
    ///
    /// ```
    /// assert_eq!(gawky::open("absent.json").unwrap_err().io_kind(), Some(std::io::ErrorKind::NotFound));
    /// ```
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        self.0.io_kind
    }

    pub(crate) fn from_io(cause: &std::io::Error) -> Error {
        let mut error = Error::new(ErrorKind::Io, cause.to_string());
        Arc::make_mut(&mut error.0).io_kind = Some(cause.kind());
        error
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Arc::new(Report {
            kind,
            message: message.into(),
            call: None,
            column: None,
            io_kind: None,
            notes: Vec::new(),
        }))
    }

    /// Adds a line under the message, such as `help: ...`.
    pub(crate) fn note(mut self, label: &'static str, text: impl Into<String>) -> Error {
        Arc::make_mut(&mut self.0).notes.push((label, text.into()));
        self
    }

    pub(crate) fn in_column(mut self, name: &str) -> Error {
        Arc::make_mut(&mut self.0).column = Some(name.into());
        self.note("column", format!("{name:?}"))
    }

    pub(crate) fn has_note(&self, label: &str) -> bool {
        self.note_text(label).is_some()
    }

    pub(crate) fn note_text(&self, label: &str) -> Option<&str> {
        self.0.notes.iter().find(|(known, _)| *known == label).map(|(_, text)| text.as_str())
    }

    /// Names the user's call, unless an earlier one is already at fault.
    pub(crate) fn during(mut self, call: Call) -> Error {
        Arc::make_mut(&mut self.0).call.get_or_insert(call);
        self
    }

    /// Names the user's call even if an operation that it is built from has named itself.
    pub(crate) fn blamed_on(mut self, call: Call) -> Error {
        Arc::make_mut(&mut self.0).call = Some(call);
        self
    }
}

/// `error!(Kind, "format", ...)` makes an [`Error`].
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// `fail!(Kind, "format", ...)` returns an [`Error`].
macro_rules! fail {
    ($($arguments:tt)+) => {
        return Err($crate::error::error!($($arguments)+))
    };
}

pub(crate) use {error, fail};

/// Not a `From`, which would put a private crate's type in the public API.
pub(crate) fn from_backend(failure: Failure) -> Error {
    let kind = match failure {
        Failure::Unsupported(_) | Failure::Device(_) => ErrorKind::Device,
        Failure::Limit(_) => ErrorKind::Limit,
        Failure::OutOfMemory(_) => ErrorKind::Memory,
        Failure::Invalid(_) => ErrorKind::Value,
        Failure::Cancelled => ErrorKind::Cancelled,
    };
    Error::new(kind, failure.to_string())
}

/// The alternate form, `{:#}`, leaves out the caller's line.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(operation) = self.operation() {
            write!(f, "{operation}: ")?;
        }
        f.write_str(&self.0.message)?;
        for (label, text) in &self.0.notes {
            write!(f, "\n  {label}: {text}")?;
        }
        match self.location() {
            Some(location) if !f.alternate() => write!(f, "\n  called at {location}"),
            _ => Ok(()),
        }
    }
}

/// The same as `Display`, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::Call;

    #[test]
    fn a_panic_leaves_no_call_behind() {
        assert!(std::panic::catch_unwind(|| Call::here("sum").enter(|_| panic!("in the user's closure"))).is_err());
        assert!(Call::current().is_none());
    }
}
