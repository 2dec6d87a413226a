// Sorts every list that fits a tile, in workgroup memory.
//
// A workgroup takes the lists that start in its chunk, as many whole ones at a time as fit. They are merge sorted side
// by side: in each round an item finds its place among the neighbouring run's keys by a binary search. The item stays
// with its thread throughout, and only a copy of its key moves.

// In the end of a stretch of lists: it is one list, which another workgroup or the radix sort takes.
const SKIPPED = 0x80000000u;

var<workgroup> keys: array<Key, TILE>;
// For each slot of the tile, the slots at which its list starts and stops. In the end, the result.
var<workgroup> bounds: array<u32, TILE>;
// It has the leading bit of the greatest place in any list.
var<workgroup> greatest_place: atomic<u32>;

// The end of the lists to sort next. `list` holds the position `start`.
fn end_of_stretch(list: u32, start: u32, chunk_stop: u32) -> u32 {
    let next = first_of(list + 1u);
    if (first_of(list) < start) | (next - start > TILE) {
        return next | SKIPPED;
    }
    let last = list_at(min(start + TILE, chunk_stop) - 1u, list);
    let stop = first_of(last + 1u);
    return select(stop, first_of(last), stop - start > TILE);
}

// The slot of an item once its run of `width` is merged with the neighbouring one. Equal keys keep their order.
fn merged_slot(key: Key, slot: u32, width: u32) -> u32 {
    let list = vec2(bounds[slot] & 0xffffu, bounds[slot] >> 16u);
    let local = slot - list.x;
    let is_second = (local & width) != 0u;
    let other = min(list.x + ((local & ~(width - 1u)) ^ width), list.y);
    var low = other;
    var high = min(other + width, list.y);
    while low < high {
        let middle = (low + high) / 2u;
        let rival = keys[middle];
        let is_passed = select(precedes(rival, key), !precedes(key, rival), is_second);
        low = select(low, middle + 1u, is_passed);
        high = select(middle, high, is_passed);
    }
    return list.x + (local & ~width) + low - other;
}

fn sort_stretch(thread: u32, first_list: u32, start: u32, size: u32) {
    var list = first_list;
    var places = 0u;
    for (var slot = thread; slot < size; slot += THREADS) {
        list = list_at(start + slot, list);
        let first = first_of(list) - start;
        keys[slot] = key_at(list, slot - first);
        bounds[slot] = first | ((first_of(list + 1u) - start) << 16u);
        places |= slot - first;
    }
    atomicOr(&greatest_place, places);
    workgroupBarrier();
    let last_place = made_uniform(thread, atomicLoad(&greatest_place));

    // Loops of a constant length let a compiler keep these in registers.
    var own_keys: array<Key, RUN>;
    var slots: array<u32, RUN>;
    for (var item = 0u; item < RUN; item++) {
        slots[item] = thread + item * THREADS;
        if slots[item] < size {
            own_keys[item] = keys[slots[item]];
        }
    }
    for (var width = 1u; width <= last_place; width *= 2u) {
        for (var item = 0u; item < RUN; item++) {
            if slots[item] < size {
                slots[item] = merged_slot(own_keys[item], slots[item], width);
            }
        }
        workgroupBarrier();
        for (var item = 0u; item < RUN; item++) {
            if slots[item] < size {
                keys[slots[item]] = own_keys[item];
            }
        }
        workgroupBarrier();
    }

    // The result passes through workgroup memory, so that its stores coalesce.
    for (var item = 0u; item < RUN; item++) {
        if slots[item] < size {
            bounds[slots[item]] = thread + item * THREADS - (bounds[slots[item]] & 0xffffu);
        }
    }
    workgroupBarrier();
    for (var slot = thread; slot < size; slot += THREADS) {
        save_place(start + slot, bounds[slot]);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let elements = made_uniform(thread, element_count());
    let chunk = chunk_length(elements, group_count(), TILE);
    let chunk_stop = min((group.x + 1u) * chunk, elements);
    var list = 0u;
    for (var start = min(group.x * chunk, elements); start < chunk_stop;) {
        if thread == 0u {
            atomicStore(&greatest_place, 0u);
        }
        list = list_at(start, list);
        let stop = made_uniform(thread, end_of_stretch(list, start, chunk_stop));
        if stop < SKIPPED {
            sort_stretch(thread, list, start, stop - start);
        }
        start = stop & ~SKIPPED;
    }
}
