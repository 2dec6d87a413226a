// The first launch of a pass of radix.wgsl. In the first pass it also computes the keys.

// A row that no piece fills must count nothing.
fn begin(group: u32, thread: u32) {
    for (var digit = thread; digit < DIGITS; digit += THREADS) {
        save_count(2u * group, digit, 0u);
        save_count(2u * group + 1u, digit, 0u);
    }
}

fn visit_piece(group: u32, thread: u32, list: u32, chunk: u32, piece: Piece) {
    if pass_number() == 0u {
        clear_counts(thread);
        for (var position = piece.start + thread; position < piece.stop; position += THREADS) {
            let key = key_at(list, position - piece.first);
            save_first_key(position, key);
            atomicAdd(&digit_counts[digit_of(key)], 1u);
        }
        workgroupBarrier();
    } else if !is_whole(piece) {
        count_digits(thread, piece.start, piece.stop);
    }
    for (var digit = thread; (digit < DIGITS) & !is_whole(piece); digit += THREADS) {
        save_count(row_of(piece, group), digit, atomicLoad(&digit_counts[digit]));
    }
}
