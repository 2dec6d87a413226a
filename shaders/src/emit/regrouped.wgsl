// Visits every position of a kernel that does much work in short lists. The lanes of a subgroup wait for whichever has
// the most to do, so each tile of positions is first sorted by `work_class`, and neighbours then loop alike.

var<workgroup> class_sizes: array<atomic<u32>, WORK_CLASSES>;
var<workgroup> class_starts: array<u32, WORK_CLASSES>;
var<workgroup> sorted: array<u32, THREADS * REGROUPED_RUN>;

// Fills `sorted` with so many positions, the busiest first.
fn regroup(first: u32, positions: u32, thread: u32) {
    // Each is a rank within a class, and the class.
    var places: array<u32, REGROUPED_RUN>;
    for (var turn = 0u; turn < REGROUPED_RUN; turn++) {
        places[turn] = min(work_class(first + min(turn * THREADS + thread, positions - 1u)), WORK_CLASSES - 1u);
    }
    for (var turn = 0u; turn < REGROUPED_RUN; turn++) {
        if turn * THREADS + thread < positions {
            places[turn] += WORK_CLASSES * atomicAdd(&class_sizes[places[turn]], 1u);
        }
    }
    workgroupBarrier();
    if thread < WORK_CLASSES {
        var busier = 0u;
        for (var other = 1u; other < WORK_CLASSES; other++) {
            busier += select(0u, atomicLoad(&class_sizes[other]), other > thread);
        }
        class_starts[thread] = busier;
    }
    workgroupBarrier();
    for (var turn = 0u; turn < REGROUPED_RUN; turn++) {
        if turn * THREADS + thread < positions {
            sorted[class_starts[places[turn] % WORK_CLASSES] + places[turn] / WORK_CLASSES] = first + turn * THREADS + thread;
        }
    }
    clear_classes(thread);
}

fn clear_classes(thread: u32) {
    if thread < WORK_CLASSES {
        atomicStore(&class_sizes[thread], 0u);
    }
    workgroupBarrier();
}

fn visit_regrouped(group: u32, thread: u32) {
    begin(thread);
    clear_classes(thread);
    let chunk = chunk_length(position_count(), group_count(), 1u);
    let stop = min((group + 1u) * chunk, position_count());
    for (var first = group * chunk; first < stop; first += THREADS * REGROUPED_RUN) {
        let positions = min(stop - first, THREADS * REGROUPED_RUN);
        regroup(first, positions, thread);
        visit_sorted(positions, thread);
    }
    end(group, thread);
}
