// Gives each thread four consecutive positions, and with them whole words of 8- and 16-bit outputs.
fn visit_count() -> u32 { return (position_count() + 3u) / 4u; }

fn visit(task: u32) {
    for (var position = 4u * task; position < min(4u * task + 4u, position_count()); position++) {
        visit_position(position);
    }
}
