// A reduction takes one launch of the fold: whoever reads a list's total adds the carries.
fn carry_into(group: u32, chunk: u32) -> Totals { return nothing(); }
fn saves_carry() -> bool { return true; }
fn revisit(start: u32, stop: u32, floor: u32, before: Totals) {}
