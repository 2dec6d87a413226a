// Sets a bit for each survivor of a filter, in words that start at zero, and adds them to their chunks' sums.
//
// The active lanes are at consecutive positions, which need not start a word. Word w waits in lane w % lanes until a
// lane is needed again, and then all lanes write theirs at once, which fills whole sectors.

// The number of the word, and its bits.
var<private> HELD: vec2<u32>;

fn FLUSH() {
    if HELD.y != 0u {
        atomicOr(&state[2u * WORDS + HELD.x], HELD.y);
        atomicAdd(&state[2u * (SUMS + (HELD.x >> CHUNK_SHIFT))], countOneBits(HELD.y));
        HELD.y = 0u;
    }
}

fn MARK(position: u32, survives: bool) {
    let first = subgroupShuffle(position, 0u);
    let ballot = subgroupBallot(survives).xy;
    // The ballot, moved to the first position's bit, spans up to three words.
    let low = ballot << vec2(first % 32u);
    let high = (ballot >> vec2(1u)) >> vec2(31u - first % 32u);
    let ahead = (lane - first / 32u) % lanes;
    let bits = select(0u, low.x, ahead == 0u) | select(0u, low.y | high.x, ahead == 1u) | select(0u, high.y, ahead == 2u);
    let word = first / 32u + ahead;
    if subgroupAny((bits != 0u) & (HELD.y != 0u) & (HELD.x != word)) {
        FLUSH();
    }
    if bits != 0u {
        HELD = vec2(word, HELD.y | bits);
    }
}
