// int32 and uint32: what WGSL's operators lack, or define differently.

fn neg_T(x: T) -> T { return T(0) - x; }
fn add_T(x: T, y: T) -> T { return x + y; }
fn minimum_T(x: T, y: T) -> T { return min(x, y); }
fn maximum_T(x: T, y: T) -> T { return max(x, y); }
fn is_nonzero_T(x: T) -> bool { return x != T(0); }
fn is_negative_T(x: T) -> bool { return x < T(0); }
fn abs_u32(x: u32) -> u32 { return x; }

fn shl_T(x: T, y: T) -> T {
    let count = bitcast<u32>(y);
    return select(T(0), x << (count & 31u), count < 32u);
}

fn shr_T(x: T, y: T) -> T {
    let count = bitcast<u32>(y);
    return (x >> min(count, 31u)) >> u32(count > 31u);
}

fn pow_T(x: T, y: T) -> T {
    var power = T(!is_negative_T(y));
    var square = x;
    for (var rest = max(y, T(0)); rest != T(0); rest >>= 1u) {
        power *= select(T(1), square, (rest & T(1)) != T(0));
        square *= square;
    }
    return power;
}

// The quotient and remainder of magnitudes, both 0 if `y` is.
fn divide_T(x: u32, y: u32) -> array<u32, 2> {
    let quotient = select(x / max(y, 1u), 0u, y == 0u);
    return array(quotient, select(x - quotient * y, 0u, y == 0u));
}

fn floor_div_u32(x: u32, y: u32) -> u32 { return divide_u32(x, y)[0]; }
fn mod_u32(x: u32, y: u32) -> u32 { return divide_u32(x, y)[1]; }
fn fmod_u32(x: u32, y: u32) -> u32 { return mod_u32(x, y); }

fn sort_key_i32(x: i32, flip: u32) -> u32 { return bitcast<u32>(x) ^ 0x80000000u ^ flip; }
