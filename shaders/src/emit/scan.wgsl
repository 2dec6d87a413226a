// A scan takes two launches of the fold. The first finds the carries, and the second writes the running totals.
fn saves_carry() -> bool { return round_number() == 0u; }
fn save_list(list: u32, totals: Totals) {}

fn carry_into(group: u32, chunk: u32) -> Totals {
    if saves_carry() {
        return nothing();
    }
    return carried(first_of(list_at(group * chunk, 0u)) / chunk, group);
}

fn revisit(start: u32, stop: u32, floor: u32, before: Totals) {
    var list = floor;
    for (var position = start; (position < stop) & !saves_carry();) {
        list = list_at(position, list);
        let first = first_of(list);
        let next = first_of(list + 1u);
        var earlier = nothing();
        if first < start {
            earlier = before;
        }
        scan_list(list, position - first, min(next, stop) - first, earlier);
        position = next;
    }
}
