//! Histograms as the elements of an SVG picture.

use super::frame::{RIGHT, Scale, TOP, escaped, framed};
use super::{Grid, GridAxis, Style, short};

/// Okabe and Ito's colours, which stay apart for readers who are colour-blind.
const COLOURS: [&str; 7] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"];

const LEGEND_LINE: f64 = 18.0;

/// A layer as it is drawn. For a stacked one, the heights and errors include those below it.
struct Series<'a> {
    style: Style,
    label: &'a str,
    colour: &'static str,
    edges: &'a [f64],
    heights: Vec<f64>,
    errors: Vec<f64>,
}

fn span(axis: &GridAxis) -> [f64; 2] {
    [axis.edges[0], axis.edges[axis.edges.len() - 1]]
}

/// There is at least one layer, and each has one axis.
pub(super) fn layered(layers: &[(Style, String, Grid)], title: &str, is_logarithmic: bool) -> String {
    let (mut stack, mut overlays, mut colours) = (Vec::<Series>::new(), Vec::new(), COLOURS.into_iter().cycle());
    for (style, label, grid) in layers {
        let below = stack.last().filter(|_| *style == Style::Stacked);
        let bins = 0..grid.bins(0);
        let heights = bins.clone().map(|bin| grid.value(bin, 0) + below.map_or(0.0, |it| it.heights[bin])).collect();
        let errors = bins.map(|bin| grid.variance(bin).sqrt().hypot(below.map_or(0.0, |it| it.errors[bin]))).collect();
        let is_first_points = *style == Style::Points && overlays.iter().all(|it: &Series| it.style != Style::Points);
        let colour = if is_first_points { None } else { colours.next() }.unwrap_or("black");
        let series = Series { style: *style, label, colour, edges: &grid.axes[0].edges, heights, errors };
        if *style == Style::Stacked { &mut stack } else { &mut overlays }.push(series);
    }
    // The top of the stack is painted first, and each lower layer over it.
    let all: Vec<&Series> = stack.iter().rev().chain(&overlays).collect();
    let ends = layers.iter().map(|(_, _, grid)| span(&grid.axes[0]));
    let x =
        Scale::across(&layers[0].2.axes[0], ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default());
    let y = Scale::heights(range(&all, is_logarithmic), is_logarithmic);

    let mut elements: String = stack.iter().rev().map(|series| series.draw(&x, &y)).collect();
    elements.extend(stack.last().map(|top| top.band(&x, &y)));
    elements.extend(overlays.iter().map(|series| series.draw(&x, &y)));
    let labelled = overlays.iter().chain(stack.iter().rev()).filter(|series| !series.label.is_empty());
    elements.extend(labelled.enumerate().map(|(line, series)| series.key(TOP + LEGEND_LINE * (line as f64 + 0.7))));
    framed(&x, &y, title, &elements)
}

/// Holds every error bar, with room above for the legend.
fn range(all: &[&Series], is_logarithmic: bool) -> [f64; 2] {
    let bars = || all.iter().flat_map(|series| series.heights.iter().zip(&series.errors));
    let high = bars().map(|(height, error)| height + error).fold(0.0, f64::max);
    let room = (0.05 + 0.07 * all.iter().filter(|series| !series.label.is_empty()).count() as f64).min(0.5);
    if is_logarithmic {
        let least = bars().map(|(&height, _)| height).filter(|&height| height > 0.0).fold(f64::INFINITY, f64::min);
        let (low, high) = if least.is_finite() { (least / 2.0, high.max(5.0 * least)) } else { (0.1, 1.0) };
        return [low, high * (high / low).powf(room)];
    }
    let low = bars().map(|(height, error)| height - error).fold(0.0, f64::min);
    [low, if high > low { high + room * (high - low) } else { 1.0 }]
}

impl Series<'_> {
    /// The pixels of each bin's two edges, and of its height less its error, its height, and its height plus its error.
    fn bins<'a>(&'a self, x: &'a Scale, y: &'a Scale) -> impl Iterator<Item = ([f64; 2], [f64; 3])> + 'a {
        let bins = self.edges.windows(2).zip(&self.heights).zip(&self.errors);
        bins.map(|((ends, height), error)| {
            ([ends[0], ends[1]].map(|it| x.at(it)), [height - error, *height, height + error].map(|it| y.at(it)))
        })
    }

    fn draw(&self, x: &Scale, y: &Scale) -> String {
        let (colour, floor) = (self.colour, y.at(0.0));
        let steps: String =
            self.bins(x, y).map(|([_, right], [_, height, _])| format!("V{height:.1}H{right:.1}")).collect();
        let outline = format!("M{:.1} {floor:.1}{steps}V{floor:.1}", x.at(self.edges[0]));
        let bars = self
            .bins(x, y)
            .map(|([left, right], [low, _, high])| format!("M{:.1} {low:.1}V{high:.1}", left.midpoint(right)));
        let bars = format!("<path d='{}' stroke='{colour}'/>\n", bars.collect::<String>());
        match self.style {
            Style::Stacked => format!("<path d='{outline}' fill='{colour}'/>\n"),
            Style::Steps => format!("<path d='{outline}' fill='none' stroke='{colour}' stroke-width='1.5'/>\n{bars}"),
            Style::Points => {
                let filled = self.bins(x, y).filter(|(_, [low, _, high])| low != high);
                filled
                    .map(|([left, right], [_, height, _])| self.dot(left.midpoint(right), height))
                    .chain([bars])
                    .collect()
            }
        }
    }

    fn band(&self, x: &Scale, y: &Scale) -> String {
        let boxes = self
            .bins(x, y)
            .map(|([left, right], [low, _, high])| format!("M{left:.1} {low:.1}H{right:.1}V{high:.1}H{left:.1}"));
        format!("<path d='{}' fill='black' fill-opacity='0.25'/>\n", boxes.collect::<String>())
    }

    fn dot(&self, x: f64, y: f64) -> String {
        format!("<circle cx='{x:.1}' cy='{y:.1}' r='3' fill='{}'/>\n", self.colour)
    }

    /// Its line of the legend.
    fn key(&self, y: f64) -> String {
        let (left, colour) = (RIGHT - 24.0, self.colour);
        let sample = match self.style {
            Style::Points => self.dot(left + 10.0, y),
            style => format!(
                "<path d='M{left} {y}h20' stroke='{colour}' stroke-width='{}'/>",
                if style == Style::Stacked { 12 } else { 2 }
            ),
        };
        format!("{sample}<text x='{}' y='{}' text-anchor='end'>{}</text>\n", left - 6.0, y + 4.0, escaped(self.label))
    }
}

/// A map of two axes.
pub(super) fn shaded(grid: &Grid) -> String {
    let (x, y) = (Scale::across(&grid.axes[0], span(&grid.axes[0])), Scale::up(&grid.axes[1], span(&grid.axes[1])));
    let cells = || (0..grid.bins(0)).flat_map(|i| (0..grid.bins(1)).map(move |j| (i, j, grid.value(i, j))));
    let most = cells().map(|cell| cell.2).fold(0.0, f64::max);
    let cell = |(i, j, value): (usize, usize, f64)| {
        let ([left, right], [low, high]) =
            ([i, i + 1].map(|i| x.at(grid.axes[0].edges[i])), [j, j + 1].map(|j| y.at(grid.axes[1].edges[j])));
        format!(
            "<path d='M{left:.1} {low:.1}H{right:.1}V{high:.1}H{left:.1}' fill='{}' fill-opacity='{:.3}'/>\n",
            COLOURS[0],
            value / most
        )
    };
    let key = format!("<text x='{RIGHT}' y='{}' text-anchor='end'>darkest: {}</text>\n", TOP - 8.0, short(most));
    framed(&x, &y, "", &cells().filter(|cell| cell.2 > 0.0).map(cell).chain([key]).collect::<String>())
}
