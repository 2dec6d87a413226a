use super::{Plot, printable, short};

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 420.0;
const LEFT: f64 = 85.0;
const RIGHT: f64 = WIDTH - 25.0;
const TOP: f64 = 25.0;
const BOTTOM: f64 = HEIGHT - 55.0;
const INK: &str = "#1f5fa8";

/// From values to pixels.
struct Scale {
    values: (f64, f64),
    pixels: (f64, f64),
}

impl Scale {
    fn at(&self, value: f64) -> f64 {
        self.pixels.0 + (value - self.values.0) / (self.values.1 - self.values.0) * (self.pixels.1 - self.pixels.0)
    }

    /// A handful of multiples of 1, 2 or 5 times a power of ten.
    fn ticks(&self) -> impl Iterator<Item = f64> {
        let (low, high) = self.values;
        let least = (high - low) / 8.0;
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|&step| step >= least)
            .unwrap_or(10.0 * power);
        (0..10)
            .map(move |n| ((low / step).ceil() + f64::from(n)) * step)
            .filter(move |&tick| tick <= high + 1e-9 * step)
    }
}

fn escaped(label: &str) -> String {
    printable(label).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Plot {
    pub fn svg(&self) -> String {
        let span = |edges: &[f64]| (edges[0], edges[edges.len() - 1]);
        let x = Scale { values: span(&self.axes[0].0), pixels: (LEFT, RIGHT) };
        let (values, y_label) =
            self.axes.get(1).map_or_else(|| (self.heights(), "entries"), |(edges, label)| (span(edges), &**label));
        let y = Scale { values, pixels: (BOTTOM, TOP) };

        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {HEIGHT}' font-family='sans-serif' font-size='13' \
             text-anchor='middle'>\n<rect width='100%' height='100%' fill='white'/>\n"
        );
        svg += &if self.axes.len() == 1 { self.steps(&x, &y) } else { self.shades(&x, &y) };
        svg += &format!("<path d='M{LEFT} {TOP}V{BOTTOM}H{RIGHT}' fill='none' stroke='black'/>\n");
        for tick in x.ticks() {
            let (at, below) = (x.at(tick), BOTTOM + 20.0);
            svg += &format!(
                "<path d='M{at:.1} {BOTTOM}v5' stroke='black'/><text x='{at:.1}' y='{below}'>{}</text>\n",
                short(tick)
            );
        }
        for tick in y.ticks() {
            let (at, beside) = (y.at(tick), LEFT - 8.0);
            svg += &format!("<path d='M{LEFT} {at:.1}h-5' stroke='black'/>");
            svg += &format!("<text x='{beside}' y='{:.1}' text-anchor='end'>{}</text>\n", at + 4.0, short(tick));
        }
        svg +=
            &format!("<text x='{}' y='{}'>{}</text>\n", (LEFT + RIGHT) / 2.0, HEIGHT - 12.0, escaped(&self.axes[0].1));
        svg + &format!(
            "<text transform='translate(18 {}) rotate(-90)'>{}</text>\n</svg>\n",
            (TOP + BOTTOM) / 2.0,
            escaped(y_label)
        )
    }

    /// The ends of a bin's error bar.
    fn bar(&self, bin: usize) -> (f64, f64) {
        let error = Some(self.variances[bin + 1].sqrt()).filter(|error| error.is_finite()).unwrap_or(0.0);
        (self.value(bin, 0) - error, self.value(bin, 0) + error)
    }

    fn heights(&self) -> (f64, f64) {
        let (low, high) = (0..self.bins(0))
            .map(|bin| self.bar(bin))
            .fold((0f64, 0f64), |all, bar| (all.0.min(bar.0), all.1.max(bar.1)));
        (low, if high > low { high + 0.05 * (high - low) } else { 1.0 })
    }

    fn steps(&self, x: &Scale, y: &Scale) -> String {
        let (edges, floor) = (&self.axes[0].0, y.at(0.0));
        let (mut outline, mut bars) = (format!("M{LEFT} {floor:.1}"), String::new());
        for (bin, ends) in edges.windows(2).enumerate() {
            let (low, high) = self.bar(bin);
            outline += &format!("V{:.1}H{:.1}", y.at(self.value(bin, 0)), x.at(ends[1]));
            bars += &format!("M{:.1} {:.1}V{:.1}", x.at(ends[0].midpoint(ends[1])), y.at(low), y.at(high));
        }
        format!(
            "<path d='{outline}V{floor:.1}' fill='{INK}' fill-opacity='0.2' stroke='{INK}'/>\n<path d='{bars}' stroke='{INK}'/>\n"
        )
    }

    fn shades(&self, x: &Scale, y: &Scale) -> String {
        let cells = || (0..self.bins(0)).flat_map(|i| (0..self.bins(1)).map(move |j| (i, j, self.value(i, j))));
        let most = cells().map(|cell| cell.2).fold(0.0, f64::max);
        let cell = |(i, j, value): (usize, usize, f64)| {
            let ([left, right], [low, high]) =
                ([i, i + 1].map(|i| x.at(self.axes[0].0[i])), [j, j + 1].map(|j| y.at(self.axes[1].0[j])));
            format!(
                "<path d='M{left:.1} {low:.1}H{right:.1}V{high:.1}H{left:.1}' fill='{INK}' fill-opacity='{:.3}'/>\n",
                value / most
            )
        };
        let key = format!("<text x='{RIGHT}' y='{}' text-anchor='end'>darkest: {}</text>\n", TOP - 8.0, short(most));
        cells().filter(|cell| cell.2 > 0.0).map(cell).chain([key]).collect()
    }
}
