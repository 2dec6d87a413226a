// The second launch of a pass of radix.wgsl: a running sum down each digit's column of the table.
//
// A workgroup takes a sector's width of columns, and its threads share out the rows.

const COLUMNS = 8u;

var<workgroup> run_sums: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let rows = 2u * chunk_count();
    let run = chunk_length(rows, THREADS / COLUMNS, 1u);
    let start = min(thread / COLUMNS * run, rows);
    let stop = min(start + run, rows);
    for (var first = group.x * COLUMNS; first < DIGITS; first += group_count() * COLUMNS) {
        let digit = first + thread % COLUMNS;
        var sum = 0u;
        for (var row = start; row < stop; row++) {
            sum += load_count(row, digit);
        }
        // The barrier before the write lets every thread finish reading the last columns' sums.
        workgroupBarrier();
        run_sums[thread] = sum;
        workgroupBarrier();
        sum = 0u;
        for (var earlier = thread % COLUMNS; earlier < thread; earlier += COLUMNS) {
            sum += run_sums[earlier];
        }
        for (var row = start; row < stop; row++) {
            sum += load_count(row, digit);
            save_count(row, digit, sum);
        }
    }
}
