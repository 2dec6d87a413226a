//! A histogram as columns of block characters.

const ROWS: usize = 6;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// `counts` has underflow first and overflow last. Two bins share a column, so that a hundred fit a terminal.
pub fn draw(counts: &[i64], high: f64) -> String {
    let columns: Vec<i64> = counts[1..counts.len() - 1].chunks(2).map(|bins| bins.iter().sum()).collect();
    let tallest = columns.iter().copied().max().unwrap_or(0);
    let eighths = |count: i64| (count as u128 * 8 * ROWS as u128).div_ceil(tallest.max(1) as u128) as usize;

    let mut chart = String::new();
    for row in (0..ROWS).rev() {
        let label = if row == ROWS - 1 { tallest.to_string() } else { String::new() };
        let bars: String = columns.iter().map(|&count| BLOCKS[eighths(count).saturating_sub(8 * row).min(8)]).collect();
        chart += &format!("{label:>10} │{}\n", bars.trim_end());
    }
    let half = columns.len() / 2;
    chart + &format!("{:>10} └{}\n{:12}{:<half$}{:<half$}{high}\n", 0, "─".repeat(columns.len()), "", 0, high / 2.0)
}
