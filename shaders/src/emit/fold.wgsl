// Folds lists of any lengths, with the same number of elements for every thread.
//
// A thread folds its run of each tile. A list that runs on into the next thread is left open, and a segmented scan
// across the workgroup hands the open total to the thread in which that list ends. What is open at the end of the
// chunk is its carry. Empty lists are never visited.

const NO_LIST = 0xffffffffu;

var<workgroup> open_lists: array<u32, THREADS>;
var<workgroup> open_totals: array<Totals, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let elements = made_uniform(thread, element_count());
    let chunk = chunk_length(elements, group_count(), THREADS * RUN);
    let chunk_start = min(group.x * chunk, elements);
    let chunk_stop = min(chunk_start + chunk, elements);
    // Only the first thread uses the carry.
    var carry = nothing();
    if (thread == 0u) & (chunk_start < chunk_stop) {
        carry = carry_into(group.x, chunk);
    }
    var list = 0u;
    for (var tile = chunk_start; tile < chunk_stop; tile += THREADS * RUN) {
        let start = min(tile + thread * RUN, chunk_stop);
        let stop = min(start + RUN, chunk_stop);
        let list_before = list;
        var closed_list = NO_LIST;
        var closed = nothing();
        var open_list = NO_LIST;
        var open = nothing();
        for (var position = start; position < stop;) {
            list = list_at(position, list);
            let first = first_of(list);
            let next = first_of(list + 1u);
            var totals = fold_list(list, position - first, min(next, stop) - first);
            if (first < start) & (thread == 0u) {
                totals = combine(carry, totals);
            }
            if next > stop {
                open_list = list;
                open = totals;
            } else if (first < start) & (thread > 0u) {
                closed_list = list;
                closed = totals;
            } else {
                save_list(list, totals);
            }
            position = next;
        }

        open_lists[thread] = open_list;
        for (var stride = 1u; stride <= THREADS; stride *= 2u) {
            // The barrier before the write lets every thread finish reading the last step.
            workgroupBarrier();
            open_totals[thread] = open;
            workgroupBarrier();
            if thread >= stride {
                if open_lists[thread - stride] == open_list {
                    open = combine(open_totals[thread - stride], open);
                }
            }
        }

        var before = carry;
        if thread > 0u {
            before = open_totals[thread - 1u];
        }
        if closed_list != NO_LIST {
            save_list(closed_list, combine(before, closed));
        }
        revisit(start, stop, list_before, before);
        carry = open_totals[THREADS - 1u];
    }
    if (thread == 0u) & saves_carry() {
        save_carry(group.x, carry);
    }
}
