// Whether a slot has its line of the workgroup's bins. The first slot to come keeps the line, and that is likeliest to
// be one that many items share, which would otherwise queue for one word of the target.
fn CLAIM(slot: u32, line: u32) -> bool {
    var owner = atomicLoad(&OWNERS[line]);
    if owner == 0u {
        let swap = atomicCompareExchangeWeak(&OWNERS[line], 0u, slot + 1u);
        owner = select(swap.old_value, slot + 1u, swap.exchanged);
    }
    return owner == slot + 1u;
}
