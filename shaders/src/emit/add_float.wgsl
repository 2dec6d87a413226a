// Adds to a float: takes the total out, puts the sum back, and goes on with whatever others put there meanwhile.
//
// The first to put a sum back after any taking is done, however many threads compete. With compare-and-swap only one of
// them all would succeed in each trip to memory.
fn ADD(slot: u32, weight: FLOAT) {
    var held = bitcast<BITS>(weight);
    while held != 0 {
        let taken = atomicExchange(&ARRAY[slot], 0);
        held = atomicExchange(&ARRAY[slot], bitcast<BITS>(bitcast<FLOAT>(taken) + bitcast<FLOAT>(held)));
    }
}
