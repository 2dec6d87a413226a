//! Measurements as a table with a group of columns for each device.

use super::{Contender, Measurement};

pub fn head(contenders: &[Contender]) -> String {
    let describe = |Contender { device, bandwidth }: &Contender| {
        let caveat = if device.is_software() { " (software: these are not a GPU's times)" } else { "" };
        format!("{device}: {}{caveat}, copying at {:.1} GB/s\n", device.model(), bandwidth / 1e9)
    };
    let names = contenders.iter().map(|contender| format!(" | {:32}", contender.device));
    let columns = format!(" | {:>8} {:>5} {:>8} {:>8}", "run", "copy", "compile", "transfer");
    format!(
        "{}\nTimes are in ms. \"copy\" is the share of copy bandwidth reached, and * marks a fallback to the CPU.\n\n{:29}{}\n{:13}{:8}{:8}{}",
        contenders.iter().map(describe).collect::<String>(),
        "",
        names.collect::<String>().trim_end(),
        "operation",
        "lists",
        "dtype",
        columns.repeat(contenders.len()),
    )
}

pub fn row(row: &[Measurement]) -> String {
    let cells = row.iter().map(|measured| {
        let [run, compile, transfer] =
            [measured.seconds, measured.compile_seconds, measured.transfer_seconds].map(|s| 1e3 * s);
        let share = measured.bandwidth_share.map_or(String::new(), |share| format!("{:.0}%", 100.0 * share));
        let mark = if measured.fallbacks > 0 { '*' } else { ' ' };
        format!(" | {run:8.2}{mark}{share:>5} {compile:8.1} {transfer:8.1}")
    });
    format!("{:13}{:8}{:8}{}", row[0].operation, row[0].lists, row[0].dtype, cells.collect::<String>())
}
