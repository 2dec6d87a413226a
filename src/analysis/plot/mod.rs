//! Drawing evaluated histograms.

mod svg;
mod text;

/// One or two axes. Values include underflow and overflow, and the last axis varies fastest.
pub(super) struct Plot {
    /// Edges and a label.
    pub axes: Vec<(Vec<f64>, String)>,
    pub values: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Plot {
    /// The value in a bin of each axis. With one axis, `y` is 0.
    fn value(&self, x: usize, y: usize) -> f64 {
        let value = self
            .axes
            .get(1)
            .map_or_else(|| self.values[x + 1], |(edges, _)| self.values[(x + 1) * (edges.len() + 1) + y + 1]);
        if value.is_finite() { value } else { 0.0 }
    }

    fn bins(&self, axis: usize) -> usize {
        self.axes.get(axis).map_or(1, |(edges, _)| edges.len() - 1)
    }
}

/// At most six significant digits.
fn short(number: f64) -> String {
    let rounded: f64 = format!("{number:.5e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A label with control characters spelled out, since neither a terminal nor XML takes them as text.
fn printable(label: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    label.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() }).collect()
}
