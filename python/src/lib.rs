//! `gawky._native`: the public Rust API, with arguments that the Python package has already put in order.
//!
//! `gawky/_native.pyi` gives the signatures.

mod arguments;
mod array;
mod buffers;
mod call;
mod capsules;
mod chunks;
mod combine;
mod corrections;
mod device;
mod differentiate;
mod files;
mod fork;
mod forth;
mod histogram;
mod lookup;
mod operations;
mod sources;
mod strings;
mod vectors;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    // A panic reaches Python as an exception, so it need not be printed too. The hook is this module's alone.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    array::register(module)?;
    buffers::register(module)?;
    capsules::register(module)?;
    chunks::register(module)?;
    combine::register(module)?;
    corrections::register(module)?;
    device::register(module)?;
    differentiate::register(module)?;
    files::register(module)?;
    fork::register(module)?;
    forth::register(module)?;
    histogram::register(module)?;
    lookup::register(module)?;
    vectors::register(module)?;
    operations::register(module)?;
    sources::register(module)?;
    strings::register(module)
}

/// Defines `register`, which adds a file's classes and functions to the module.
macro_rules! exports {
    ($(class $class:ty;)* $(fn $($function:ident),+;)?) => {
        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
            $(module.add_class::<$class>()?;)*
            $($(module.add_function(wrap_pyfunction!($function, module)?)?;)+)?
            Ok(())
        }
    };
}

use exports;
