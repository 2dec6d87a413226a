//! Tests of the public API. Each module is one subject, and each test runs on every device that opens.

mod support;

mod buffers;
mod forth;
mod placement;
