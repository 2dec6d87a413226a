use std::ops::Range;

use super::{Grid, short};

const MAX_COLUMNS: usize = 64;
const BAR_ROWS: usize = 6;
const MAX_MAP_ROWS: usize = 20;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const SHADES: [char; 5] = [' ', '░', '▒', '▓', '█'];

/// Neighbouring bins share a cell until all fit.
fn cells(bins: usize, most: usize) -> Vec<Range<usize>> {
    let step = bins.div_ceil(most);
    (0..bins).step_by(step).map(|first| first..(first + step).min(bins)).collect()
}

impl Grid {
    /// Each column is as wide as any other, whatever its bins' widths.
    pub fn text(&self) -> String {
        let (columns, rows) = (cells(self.bins(0), MAX_COLUMNS), cells(self.bins(1), MAX_MAP_ROWS));
        let sum = |xs: &Range<usize>, ys: &Range<usize>| {
            xs.clone().flat_map(|x| ys.clone().map(move |y| self.value(x, y))).sum::<f64>()
        };
        let grid: Vec<Vec<f64>> = rows.iter().map(|ys| columns.iter().map(|xs| sum(xs, ys)).collect()).collect();
        let most = grid.iter().flatten().copied().fold(0.0, f64::max);
        let level = |value: f64, levels: usize| ((value / most * levels as f64).ceil() as usize).min(levels);
        let width = (MAX_COLUMNS / 2 / columns.len()).max(1);
        let line = |label: String, row: &[f64], mark: &dyn Fn(f64) -> char| {
            let marks: String = row.iter().flat_map(|&value| std::iter::repeat_n(mark(value), width)).collect();
            format!("{label:>10} │{}\n", marks.trim_end())
        };

        let across = &self.axes[0];
        let total = short(self.values.iter().sum());
        let mut text = match self.axes.get(1) {
            None => {
                let flow = |end: usize, slot: usize| short(if across.flows[end] { self.values[slot] } else { 0.0 });
                let (under, over) = (flow(0, 0), flow(1, self.values.len() - 1));
                let bar = |row: usize| {
                    let top = if row == BAR_ROWS - 1 { short(most) } else { String::new() };
                    line(top, &grid[0], &|value| BLOCKS[level(value, 8 * BAR_ROWS).saturating_sub(8 * row).min(8)])
                };
                format!("  {total} in all, {under} below and {over} above\n")
                    + &(0..BAR_ROWS).rev().map(bar).collect::<String>()
            }
            Some(up) => {
                let shaded = |(ys, row): (&Range<usize>, &Vec<f64>)| {
                    line(up.mark(ys.start), row, &|value| SHADES[level(value, 4)])
                };
                let map: String = rows.iter().zip(&grid).rev().map(shaded).collect();
                format!("  {total} in all, and █ is up to {}\n{:>10}\n{map}", short(most), up.label)
            }
        };
        let middle = columns.len() / 2;
        let [low, centre, high] = [0, columns[middle].start, self.bins(0)].map(|edge| across.mark(edge));
        let (left, right) = (middle * width, (columns.len() - middle) * width);
        let ticks =
            if middle == 0 { format!("{low:right$}{high}") } else { format!("{low:left$}{centre:right$}{high}") };
        text += &format!("{:10} └{}\n", "", "─".repeat(left + right));
        text + format!("{:12}{ticks}  {}", "", across.label).trim_end() + "\n"
    }
}
