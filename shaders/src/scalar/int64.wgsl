// int64 and uint64, as their low word `x` and high word `y`.

fn i32_to_T(x: i32) -> T { return bitcast<T>(vec2(x, x >> 31u)); }
fn is_nonzero_T(x: T) -> bool { return (x.x | x.y) != 0u; }
fn is_negative_i64(x: T) -> bool { return x.y >= 0x80000000u; }
fn is_negative_u64(x: T) -> bool { return false; }

fn add_T(x: T, y: T) -> T {
    let low = x.x + y.x;
    return vec2(low, x.y + y.y + u32(low < x.x));
}

fn sub_T(x: T, y: T) -> T { return vec2(x.x - y.x, x.y - y.y - u32(x.x < y.x)); }
fn neg_T(x: T) -> T { return sub_T(T(), x); }
fn abs_u64(x: T) -> T { return x; }
fn mul_T(x: T, y: T) -> T { return vec2(x.x * y.x, mul_high_f32(x.x, y.x) + x.x * y.y + x.y * y.x); }

fn eq_T(x: T, y: T) -> bool { return (x.x == y.x) & (x.y == y.y); }
fn lt_u64(x: T, y: T) -> bool { return (x.y < y.y) | ((x.y == y.y) & (x.x < y.x)); }
fn lt_i64(x: T, y: T) -> bool { return lt_u64(sort_key_i64(x, 0u), sort_key_i64(y, 0u)); }
fn le_T(x: T, y: T) -> bool { return !lt_T(y, x); }
fn minimum_T(x: T, y: T) -> T { return select(y, x, lt_T(x, y)); }
fn maximum_T(x: T, y: T) -> T { return select(x, y, lt_T(x, y)); }

fn shl_T(x: T, y: T) -> T {
    let count = y.x & 31u;
    let shifted = vec2(x.x << count, (x.y << count) | ((x.x >> 1u) >> (31u - count)));
    return select(T(), select(vec2(0u, shifted.x), shifted, y.x < 32u), (y.y == 0u) & (y.x < 64u));
}

// A negative number is shifted as its complement, which fills it with ones.
fn shr_T(x: T, y: T) -> T {
    let fill = T(0u - u32(is_negative_T(x)));
    let bits = x ^ fill;
    let count = y.x & 31u;
    let shifted = vec2((bits.x >> count) | ((bits.y << 1u) << (31u - count)), bits.y >> count);
    return select(T(), select(vec2(shifted.y, 0u), shifted, y.x < 32u), (y.y == 0u) & (y.x < 64u)) ^ fill;
}

fn pow_T(x: T, y: T) -> T {
    var power = vec2(u32(!is_negative_T(y)), 0u);
    var square = x;
    for (var rest = maximum_T(y, T()); is_nonzero_T(rest); rest = shr_u64(rest, vec2(1u, 0u))) {
        power = select(power, mul_T(power, square), (rest.x & 1u) != 0u);
        square = mul_T(square, square);
    }
    return power;
}

// The number of bits up to the highest that is set.
fn bit_length_u64(x: T) -> u32 { return select(firstLeadingBit(x.y) + 33u, firstLeadingBit(x.x) + 1u, x.y == 0u); }

// The quotient and remainder of magnitudes, both 0 if `y` is. Long division takes a step for each bit of the quotient.
fn divide_T(x: T, y: T) -> array<T, 2> {
    if !is_nonzero_T(y) {
        return array(T(), T());
    }
    if (x.y | y.y) == 0u {
        let small = divide_u32(x.x, y.x);
        return array(vec2(small[0], 0u), vec2(small[1], 0u));
    }
    var quotient = T();
    var rest = x;
    for (var bit = i32(bit_length_u64(x)) - i32(bit_length_u64(y)); bit >= 0; bit--) {
        let multiple = shl_u64(y, vec2(u32(bit), 0u));
        let fits = le_u64(multiple, rest);
        rest = select(rest, sub_u64(rest, multiple), fits);
        quotient = add_u64(quotient, quotient) | vec2(u32(fits), 0u);
    }
    return array(quotient, rest);
}

fn floor_div_u64(x: T, y: T) -> T { return divide_u64(x, y)[0]; }
fn mod_u64(x: T, y: T) -> T { return divide_u64(x, y)[1]; }
fn fmod_u64(x: T, y: T) -> T { return mod_u64(x, y); }

fn sort_key_u64(x: T, flip: u32) -> T { return x ^ T(flip); }
fn sort_key_i64(x: T, flip: u32) -> T { return x ^ vec2(flip, flip ^ 0x80000000u); }

// From the words of a float64, so that it needs no float64 arithmetic. NaN comes first, and the two zeros tie.
fn float_sort_key_u64(x: T, flip: u32) -> T {
    let size = vec2(x.x, x.y & 0x7fffffffu);
    let key = sort_key_i64(select(size, neg_u64(size), is_negative_i64(x)), flip);
    return select(key, T(), lt_u64(vec2(0u, 0x7ff00000u), size));
}

// The ordinal of a float64 that is given as its words, and back.
fn float_ordinal_u64(x: T) -> T {
    let is_nan = lt_u64(vec2(0u, 0x7ff00000u), vec2(x.x, x.y & 0x7fffffffu));
    return select(select(vec2(x.x, x.y | 0x80000000u), ~x, is_negative_i64(x)), T(), is_nan);
}
fn float_from_ordinal_u64(x: T) -> T { return select(~x, vec2(x.x, x.y & 0x7fffffffu), is_negative_i64(x)); }
