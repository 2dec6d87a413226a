// Numbers of about twice a float's precision, as the unevaluated sum `x + y` of a float and a much smaller one.
//
// After Dekker (1971). WGSL's `fma` need not be fused, so products are split.

// Exact, if |x| >= |y| or `x` is 0.
fn ordered_sum_T(x: T, y: T) -> vec2<T> {
    let sum = add_T(x, y);
    return vec2(sum, sub_T(y, sub_T(sum, x)));
}

fn upper_half_T(x: T) -> T { return bitcast<T>(bitcast<Bits>(x) & ~((Bits(2) << (FRACTION_T / 2u)) - 1)); }

fn exact_product_T(x: T, y: T) -> vec2<T> {
    let a = vec2(upper_half_T(x), sub_T(x, upper_half_T(x)));
    let b = vec2(upper_half_T(y), sub_T(y, upper_half_T(y)));
    let product = mul_T(x, y);
    let error = add_T(add_T(sub_T(mul_T(a.x, b.x), product), a.x * b.y), a.y * b.x);
    return vec2(product, add_T(error, a.y * b.y));
}

// Requires |x| >= |y|, or `x` to be 0.
fn double_add_T(x: vec2<T>, y: vec2<T>) -> vec2<T> {
    let sum = ordered_sum_T(x.x, y.x);
    return ordered_sum_T(sum.x, opaque_T(sum.y + x.y + y.y));
}

fn double_mul_T(x: vec2<T>, y: vec2<T>) -> vec2<T> {
    let product = exact_product_T(x.x, y.x);
    return ordered_sum_T(product.x, opaque_T(product.y + x.x * y.y + x.y * y.x));
}

fn double_div_T(x: T, y: vec2<T>) -> vec2<T> {
    let quotient = opaque_T(x / y.x);
    let product = exact_product_T(quotient, y.x);
    return ordered_sum_T(quotient, opaque_T((sub_T(x, product.x) - opaque_T(product.y + quotient * y.y)) / y.x));
}
