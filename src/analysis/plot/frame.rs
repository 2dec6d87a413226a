//! The axes of an SVG picture, with their ticks and labels.

use super::{GridAxis, printable, short};

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 420.0;
const LEFT: f64 = 85.0;
pub(super) const RIGHT: f64 = WIDTH - 25.0;
pub(super) const TOP: f64 = 25.0;
const BOTTOM: f64 = HEIGHT - 55.0;

/// More categories than this are not all named.
const MAX_NAMED: usize = 12;

/// From values to pixels.
pub(super) struct Scale {
    values: [f64; 2],
    pixels: [f64; 2],
    is_logarithmic: bool,
    label: String,
    categories: Option<Vec<String>>,
}

impl Scale {
    pub fn across(axis: &GridAxis, values: [f64; 2]) -> Scale {
        Scale {
            values,
            pixels: [LEFT, RIGHT],
            is_logarithmic: false,
            label: axis.label.clone(),
            categories: axis.categories.clone(),
        }
    }

    pub fn up(axis: &GridAxis, values: [f64; 2]) -> Scale {
        Scale { pixels: [BOTTOM, TOP], ..Scale::across(axis, values) }
    }

    pub fn heights(values: [f64; 2], is_logarithmic: bool) -> Scale {
        Scale { values, pixels: [BOTTOM, TOP], is_logarithmic, label: "entries".into(), categories: None }
    }

    /// A value outside the range is at its end.
    pub fn at(&self, value: f64) -> f64 {
        let [low, high] = self.values;
        let [value, low, high] =
            [value.max(low).min(high), low, high].map(|it| if self.is_logarithmic { it.ln() } else { it });
        self.pixels[0] + (value - low) / (high - low) * (self.pixels[1] - self.pixels[0])
    }

    /// The middles of categories, powers of ten, or a handful of multiples of 1, 2 or 5 times a power of ten.
    fn ticks(&self) -> Vec<(f64, String)> {
        if let Some(names) = &self.categories {
            let middles = names.iter().enumerate().map(|(bin, name)| (bin as f64 + 0.5, name.clone()));
            return middles.step_by(names.len().div_ceil(MAX_NAMED)).collect();
        }
        let [low, high] = if self.is_logarithmic { self.values.map(f64::log10) } else { self.values };
        let least = ((high - low) / 8.0).max(if self.is_logarithmic { 1.0 } else { 0.0 });
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|&step| step >= least)
            .unwrap_or(10.0 * power);
        let ticks =
            (0..10).map(|n| ((low / step).ceil() + f64::from(n)) * step).filter(|&tick| tick <= high + 1e-9 * step);
        ticks
            .map(|tick| if self.is_logarithmic { 10f64.powf(tick) } else { tick })
            .map(|tick| (tick, short(tick)))
            .collect()
    }
}

/// Users' text, as the content of an element.
pub(super) fn escaped(label: &str) -> String {
    printable(label).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A whole picture around some elements.
pub(super) fn framed(x: &Scale, y: &Scale, title: &str, elements: &str) -> String {
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {HEIGHT}' font-family='sans-serif' font-size='13' \
         text-anchor='middle'>\n<rect width='100%' height='100%' fill='white'/>\n{elements}\
         <path d='M{LEFT} {TOP}V{BOTTOM}H{RIGHT}' fill='none' stroke='black'/>\n"
    );
    for (tick, text) in x.ticks() {
        let (at, below) = (x.at(tick), BOTTOM + 20.0);
        svg += &format!(
            "<path d='M{at:.1} {BOTTOM}v5' stroke='black'/><text x='{at:.1}' y='{below}'>{}</text>\n",
            escaped(&text)
        );
    }
    for (tick, text) in y.ticks() {
        let (at, beside) = (y.at(tick), LEFT - 8.0);
        svg += &format!("<path d='M{LEFT} {at:.1}h-5' stroke='black'/>");
        svg += &format!("<text x='{beside}' y='{:.1}' text-anchor='end'>{}</text>\n", at + 4.0, escaped(&text));
    }
    for (height, text) in [(TOP - 8.0, title), (HEIGHT - 12.0, &x.label)] {
        svg += &format!("<text x='{}' y='{height}'>{}</text>\n", LEFT.midpoint(RIGHT), escaped(text));
    }
    svg + &format!(
        "<text transform='translate(18 {}) rotate(-90)'>{}</text>\n</svg>\n",
        TOP.midpoint(BOTTOM),
        escaped(&y.label)
    )
}
