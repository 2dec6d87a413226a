// Shorter forms of what `float.wgsl` does by bits, for a device whose floats are known to follow IEEE 754.

fn is_nan_T(x: T) -> bool { return x != x; }
fn eq_T(x: T, y: T) -> bool { return x == y; }
fn lt_T(x: T, y: T) -> bool { return x < y; }
fn le_T(x: T, y: T) -> bool { return x <= y; }

fn floor_T(x: T) -> T { return floor(x); }
fn ceil_T(x: T) -> T { return ceil(x); }
fn trunc_T(x: T) -> T { return trunc(x); }
fn rint_T(x: T) -> T { return round(x); }

fn corrected_div_T(x: T, y: T) -> T { return x / y; }
fn sqrt_T(x: T) -> T { return sqrt(x); }
