// The third launch of a pass of radix.wgsl. Each tile is put in order of its digits in workgroup memory, so that the
// items of one digit are stored side by side.

// For each digit, a bit for each thread whose item has it. Once the tile is ranked, its slots in order.
// It is zero between uses.
var<workgroup> marks: array<atomic<u32>, MARK_WORDS>;
const MARK_WORDS = THREADS / 32u * DIGITS;
// For each slot, its digit, and above that the number of earlier slots with the same digit.
var<workgroup> ranks: array<u32, TILE>;
// For each digit, where its next item goes in the list, and where its first is among the tile's ordered slots.
var<workgroup> cursors: array<u32, DIGITS>;
var<workgroup> digit_starts: array<u32, DIGITS>;
var<workgroup> sums_of_16: array<u32, 16>;

fn begin(group: u32, thread: u32) {
    for (var word = thread; word < MARK_WORDS; word += THREADS) {
        atomicStore(&marks[word], 0u);
    }
}

// The running sum of the counts, before each digit.
fn find_digit_starts(thread: u32) {
    if thread < 16u {
        var sum = 0u;
        for (var digit = 16u * thread; digit < 16u * thread + 16u; digit++) {
            digit_starts[digit] = sum;
            sum += atomicLoad(&digit_counts[digit]);
        }
        sums_of_16[thread] = sum;
    }
    workgroupBarrier();
    for (var digit = thread; digit < DIGITS; digit += THREADS) {
        for (var earlier = 0u; earlier < digit / 16u; earlier++) {
            digit_starts[digit] += sums_of_16[earlier];
        }
    }
    workgroupBarrier();
}

// Ranks one slot for each thread, and adds them to the counts.
fn rank_slots(thread: u32, slot: u32, size: u32) {
    var digit = 0u;
    let bit = 1u << (thread % 32u);
    if slot < size {
        digit = ranks[slot];
        atomicOr(&marks[thread / 32u * DIGITS + digit], bit);
    }
    workgroupBarrier();
    var rank = atomicLoad(&digit_counts[digit]);
    var through_all = rank;
    for (var word = 0u; word < THREADS / 32u; word++) {
        let alike = atomicLoad(&marks[word * DIGITS + digit]);
        let earlier = select(select(0u, bit - 1u, word == thread / 32u), 0xffffffffu, word < thread / 32u);
        rank += countOneBits(alike & earlier);
        through_all += countOneBits(alike);
    }
    workgroupBarrier();
    if slot < size {
        ranks[slot] = digit + DIGITS * rank;
        atomicStore(&marks[thread / 32u * DIGITS + digit], 0u);
        atomicStore(&digit_counts[digit], through_all);
    }
    workgroupBarrier();
}

fn move_tile(thread: u32, first: u32, start: u32, size: u32) {
    for (var slot = thread; slot < size; slot += THREADS) {
        ranks[slot] = digit_of(load_key(start + slot));
    }
    clear_counts(thread);
    for (var turn = 0u; turn < size; turn += THREADS) {
        rank_slots(thread, turn + thread, size);
    }
    find_digit_starts(thread);
    for (var slot = thread; slot < size; slot += THREADS) {
        atomicStore(&marks[digit_starts[ranks[slot] % DIGITS] + ranks[slot] / DIGITS], slot);
    }
    workgroupBarrier();
    for (var place = thread; place < size; place += THREADS) {
        let slot = atomicLoad(&marks[place]);
        atomicStore(&marks[place], 0u);
        move_item(first, start + slot, cursors[ranks[slot] % DIGITS] + ranks[slot] / DIGITS);
    }
    workgroupBarrier();
    for (var digit = thread; digit < DIGITS; digit += THREADS) {
        cursors[digit] += atomicLoad(&digit_counts[digit]);
    }
}

fn visit_piece(group: u32, thread: u32, list: u32, chunk: u32, piece: Piece) {
    // The row before the list's first, and its last.
    let rows = 2u * (vec2(piece.first, piece.next - 1u) / vec2(chunk));
    if is_whole(piece) {
        count_digits(thread, piece.start, piece.stop);
    } else {
        for (var digit = thread; digit < DIGITS; digit += THREADS) {
            atomicStore(&digit_counts[digit], load_count(rows.y, digit) - load_count(rows.x, digit));
        }
        workgroupBarrier();
    }
    find_digit_starts(thread);
    for (var digit = thread; digit < DIGITS; digit += THREADS) {
        cursors[digit] = piece.first + digit_starts[digit];
        if piece.first < piece.start {
            cursors[digit] += load_count(row_of(piece, group) - 1u, digit) - load_count(rows.x, digit);
        }
    }
    for (var tile = piece.start; tile < piece.stop; tile += TILE) {
        move_tile(thread, piece.first, tile, min(TILE, piece.stop - tile));
    }
}
