// Adds to a float by compare-and-swap. A thread tries again only because another has succeeded.
fn ADD(slot: u32, weight: FLOAT) {
    var seen = atomicLoad(&ARRAY[slot]);
    loop {
        let swap = atomicCompareExchangeWeak(&ARRAY[slot], seen, bitcast<BITS>(bitcast<FLOAT>(seen) + weight));
        if swap.exchanged {
            break;
        }
        seen = swap.old_value;
    }
}
