// One round of a stable merge sort of every list: neighbouring sorted runs become one.
//
// A thread finds where its outputs start in the two runs by a search along their diagonal (Odeh and others, "Merge
// Path", 2012), then merges in order. A list starts on the side that leaves it on side 0 after its last round.

fn visit_count() -> u32 { return (element_count() + RUN - 1u) / RUN; }
fn begin(thread: u32) {}
fn end(group: u32, thread: u32) {}

var<private> list: u32;

fn visit(task: u32) {
    let stop = min((task + 1u) * RUN, element_count());
    let width = SORTED_RUN << round_number();
    for (var position = task * RUN; position < stop;) {
        list = list_at(position, list);
        let first = first_of(list);
        let next = first_of(list + 1u);
        let rounds = merge_rounds(next - first);
        if rounds <= round_number() {
            position = next;
            continue;
        }
        let side = (rounds - round_number()) & 1u;
        let diagonal = (position - first) & (2u * width - 1u);
        let left = position - diagonal;
        let middle = min(left + width, next);
        let right = min(middle + width, next);

        var low = diagonal - min(diagonal, right - middle);
        var high = min(diagonal, middle - left);
        while low < high {
            let taken = (low + high) / 2u;
            if precedes(side, middle + diagonal - taken - 1u, left + taken) {
                high = taken;
            } else {
                low = taken + 1u;
            }
        }
        var a = left + low;
        var b = middle + diagonal - low;
        for (; position < min(stop, right); position++) {
            var takes_b = a >= middle;
            if (a < middle) & (b < right) {
                takes_b = precedes(side, b, a);
            }
            carry_over(side, select(a, b, takes_b), position);
            a += u32(!takes_b);
            b += u32(takes_b);
        }
    }
}
