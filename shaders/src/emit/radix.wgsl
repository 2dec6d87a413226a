// A radix sort of the lists that are longer than a tile: a stable pass for each byte of the keys, lowest first.
//
// Each workgroup has a chunk of the elements, and takes the piece of each long list that lies in it. A pass is three
// launches. The first counts the digits of pieces whose lists cross into other chunks, the second sums those counts from
// chunk to chunk, and the third moves the items. No workgroup waits for another.
//
// A chunk has at most two such pieces, so the table of counts has two rows for it: for the list that began earlier, and
// for one that begins in the chunk and runs on. The rows of a list are thus consecutive.

struct Piece {
    // The positions at which the list starts and stops, and those of its part in this chunk.
    first: u32,
    next: u32,
    start: u32,
    stop: u32,
}

var<workgroup> digit_counts: array<atomic<u32>, DIGITS>;

fn is_whole(piece: Piece) -> bool { return (piece.first == piece.start) & (piece.next == piece.stop); }
fn row_of(piece: Piece, group: u32) -> u32 { return 2u * group + u32(piece.first == piece.start); }

fn clear_counts(thread: u32) {
    for (var digit = thread; digit < DIGITS; digit += THREADS) {
        atomicStore(&digit_counts[digit], 0u);
    }
    workgroupBarrier();
}

fn count_digits(thread: u32, start: u32, stop: u32) {
    clear_counts(thread);
    for (var position = start + thread; position < stop; position += THREADS) {
        atomicAdd(&digit_counts[digit_of(load_key(position))], 1u);
    }
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    begin(group.x, thread);
    let elements = made_uniform(thread, element_count());
    let chunk = chunk_length(elements, group_count(), TILE);
    let chunk_start = min(group.x * chunk, elements);
    let chunk_stop = min(chunk_start + chunk, elements);
    var list = 0u;
    var position = chunk_start;
    loop {
        // A long list cannot hide between two positions that are a tile apart.
        var found = vec2(0u);
        while (position < chunk_stop) & (found.y == 0u) {
            list = list_at(position, list);
            let ends = vec2(first_of(list), first_of(list + 1u));
            if ends.y - ends.x > TILE {
                found = ends;
            }
            position = max(ends.y, select(min(position + TILE, chunk_stop - 1u), 0u, found.y != 0u));
        }
        let first = made_uniform(thread, found.x);
        let next = made_uniform(thread, found.y);
        if next == 0u {
            break;
        }
        visit_piece(group.x, thread, list, chunk, Piece(first, next, max(first, chunk_start), min(next, chunk_stop)));
    }
}
