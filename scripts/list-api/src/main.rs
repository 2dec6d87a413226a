//! Prints the public items in rustdoc's JSON, one a line.

use std::collections::BTreeSet;

/// Traits that stable Rust cannot name.
const UNSTABLE: [&str; 3] = ["Freeze", "StructuralPartialEq", "UnsafeUnpin"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: list-api RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // Sorted as text, so that moving a method to another `impl` block changes nothing.
    let lines: BTreeSet<String> = api.items().map(ToString::to_string).collect();
    let is_stable = |line: &&String| !UNSTABLE.iter().any(|name| line.contains(&format!("core::marker::{name} for")));
    lines.iter().filter(is_stable).for_each(|line| println!("{line}"));
    Ok(())
}
