// Raises a word to a weight. Few weights are a new maximum, and the others need not queue to write.
fn ADD(slot: u32, weight: u32) {
    if weight > atomicLoad(&ARRAY[slot]) {
        atomicMax(&ARRAY[slot], weight);
    }
}
