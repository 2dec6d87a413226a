// Signed division, from that of the magnitudes: Vulkan leaves the remainder of a negative number undefined.

fn abs_T(x: T) -> T { return negate_if_T(is_negative_T(x), x); }
fn negate_if_T(negate: bool, x: T) -> T { return select(x, neg_T(x), negate); }

fn divide_sizes_T(x: T, y: T) -> array<T, 2> {
    let divided = divide_T(bitcast<Bits>(abs_T(x)), bitcast<Bits>(abs_T(y)));
    return array(bitcast<T>(divided[0]), bitcast<T>(divided[1]));
}

fn fmod_T(x: T, y: T) -> T { return negate_if_T(is_negative_T(x), divide_sizes_T(x, y)[1]); }

fn floor_div_T(x: T, y: T) -> T {
    let divided = divide_sizes_T(x, y);
    let negative = select(neg_T(divided[0]), ~divided[0], is_nonzero_T(divided[1]));
    return select(divided[0], negative, is_negative_T(x ^ y));
}

fn mod_T(x: T, y: T) -> T {
    let rest = fmod_T(x, y);
    return select(rest, add_T(rest, y), is_nonzero_T(rest) & is_negative_T(x ^ y));
}
