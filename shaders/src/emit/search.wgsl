// Finds the list that holds a position. It gallops from `floor`, so a near list costs few reads.
fn SEARCH(position: u32, floor: u32) -> u32 {
    var low = floor;
    var high = LISTS;
    var stride = 1u;
    while high - low > 1u {
        let probe = low + min(stride, (high - low) / 2u);
        if FIRST_OF_PROBE <= position {
            stride = 2u * min(stride, high - low);
            low = probe;
        } else {
            high = probe;
        }
    }
    return low;
}
