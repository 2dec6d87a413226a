//! Drawing histograms.

mod frame;
mod svg;
mod text;

use super::Histogram;
use crate::error::{Call, Result, fail};

/// Several histograms of one axis in one picture, with a legend.
///
/// ```
/// use gawky::{Array, Bins, Histogram, Plot};
///
/// let of = |masses: Vec<f64>| Histogram::of([(Array::from(masses), Bins::regular(4, 0.0, 400.0).label("mass"))]);
/// let (top, other, data) = (of(vec![170.0, 175.0]), of(vec![90.0]), of(vec![91.0, 172.0, 173.0]));
/// let plot = Plot::new().stack("other", &other).stack("top pairs", &top).points("data", &data).log(true);
/// assert!(plot.to_svg()?.contains("top pairs"));
/// # Ok::<(), gawky::Error>(())
/// ```
#[must_use]
#[derive(Clone, Debug, Default)]
pub struct Plot {
    layers: Vec<(Style, String, Histogram)>,
    title: String,
    is_logarithmic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Stacked,
    Steps,
    Points,
}

impl Plot {
    /// With nothing in it, and a linear axis.
    pub fn new() -> Plot {
        Plot::default()
    }

    /// Adds a filled histogram on top of those stacked before, which have the same bins. The top of the stack has a band
    /// for the error of the sum.
    pub fn stack(self, label: &str, histogram: &Histogram) -> Plot {
        self.with(Style::Stacked, label, histogram)
    }

    /// Overlays a histogram as a line of steps, with error bars.
    pub fn steps(self, label: &str, histogram: &Histogram) -> Plot {
        self.with(Style::Steps, label, histogram)
    }

    /// Overlays a histogram as points with error bars, as is usual for data.
    pub fn points(self, label: &str, histogram: &Histogram) -> Plot {
        self.with(Style::Points, label, histogram)
    }

    /// Whether the vertical axis is logarithmic. Bins that are not positive are then empty.
    pub fn log(self, is_logarithmic: bool) -> Plot {
        Plot { is_logarithmic, ..self }
    }

    /// What is written above it.
    pub fn title(self, title: &str) -> Plot {
        Plot { title: title.into(), ..self }
    }

    /// Evaluates the histograms in one pass, and draws them.
    #[track_caller]
    pub fn to_svg(&self) -> Result<String> {
        let draw = || {
            Histogram::eval_all(self.layers.iter().map(|(_, _, histogram)| histogram))?;
            let read = |(style, label, histogram): &(Style, String, Histogram)| {
                Ok((*style, label.clone(), Grid::of(histogram, 1)?))
            };
            let layers = self.layers.iter().map(read).collect::<Result<Vec<_>>>()?;
            let Some((_, _, first)) = layers.first() else { fail!(Value, "the plot has no histogram") };
            let stacked: Vec<&Grid> = layers.iter().filter(|it| it.0 == Style::Stacked).map(|it| &it.2).collect();
            if stacked.iter().any(|grid| grid.axes[0].edges != stacked[0].axes[0].edges) {
                fail!(Value, "the stacked histograms have different bins");
            }
            if layers.iter().any(|(_, _, grid)| grid.axes[0].categories != first.axes[0].categories) {
                fail!(Value, "the histograms have different categories");
            }
            Ok(svg::layered(&layers, &self.title, self.is_logarithmic))
        };
        Call::here("to_svg").blame(draw())
    }

    fn with(mut self, style: Style, label: &str, histogram: &Histogram) -> Plot {
        self.layers.push((style, label.into(), histogram.clone()));
        self
    }
}

impl Histogram {
    /// Draws one or two axes in block characters, for a terminal.
    #[track_caller]
    pub fn to_text(&self) -> Result<String> {
        Ok(Call::here("to_text").blame(Grid::of(self, 2))?.text())
    }

    /// Draws one axis as steps with error bars, or two as a map of shades, in SVG. [`Plot`] draws several histograms.
    #[track_caller]
    pub fn to_svg(&self) -> Result<String> {
        let grid = Call::here("to_svg").blame(Grid::of(self, 2))?;
        Ok(if grid.axes.len() == 1 {
            svg::layered(&[(Style::Steps, String::new(), grid)], "", false)
        } else {
            svg::shaded(&grid)
        })
    }
}

/// An evaluated histogram of one or two axes. The last varies fastest.
struct Grid {
    axes: Vec<GridAxis>,
    values: Vec<f64>,
    variances: Vec<f64>,
}

struct GridAxis {
    edges: Vec<f64>,
    label: String,
    categories: Option<Vec<String>>,
    /// Whether it has an underflow bin, and an overflow bin.
    flows: [bool; 2],
}

impl Grid {
    fn of(histogram: &Histogram, most_axes: usize) -> Result<Grid> {
        let [values, variances] =
            histogram.read()?.map(|contents| contents.scalars().map(|it| it.as_float()).collect());
        let axes = histogram.axes();
        if !(1..=most_axes).contains(&axes.len()) || axes.iter().any(|bins| bins.count() == 0) {
            fail!(Value, "cannot draw {} axes, or one without bins; `project` or `pick` leaves fewer", axes.len());
        }
        let axis = |bins: &super::Bins| {
            let categories = bins.keys().map(|keys| keys.iter().map(|key| printable(&key.to_string())).collect());
            Ok(GridAxis { edges: bins.edges()?, label: printable(bins.title()), categories, flows: bins.flows() })
        };
        Ok(Grid { axes: axes.iter().map(axis).collect::<Result<_>>()?, values, variances })
    }

    /// The value in a bin of each axis. With one axis, `y` is 0.
    fn value(&self, x: usize, y: usize) -> f64 {
        finite(self.values[self.slot(x, y)])
    }

    fn variance(&self, x: usize) -> f64 {
        finite(self.variances[self.slot(x, 0)]).max(0.0)
    }

    fn slot(&self, x: usize, y: usize) -> usize {
        self.axes.iter().zip([x, y]).fold(0, |outer, (axis, bin)| {
            let [under, over] = axis.flows.map(usize::from);
            outer * (under + axis.edges.len() - 1 + over) + under + bin
        })
    }

    fn bins(&self, axis: usize) -> usize {
        self.axes.get(axis).map_or(1, |axis| axis.edges.len() - 1)
    }
}

impl GridAxis {
    /// What is written at the start of a bin, or at the end of the last.
    fn mark(&self, edge: usize) -> String {
        self.categories
            .as_ref()
            .map_or_else(|| short(self.edges[edge]), |names| names.get(edge).cloned().unwrap_or_default())
    }
}

fn finite(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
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
