fn visit_count() -> u32 { return position_count(); }
fn visit(task: u32) { visit_position(task); }
