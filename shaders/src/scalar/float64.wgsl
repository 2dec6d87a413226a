// What is particular to float64: its layout, constants and polynomials.

const WIDTH_T = 64u;
const FRACTION_T = 52u;
const BIAS_T = 1023i;
const SIGN_T = 0x8000000000000000lu;
const FRACTION_MASK_T = 0x000ffffffffffffflu;
const ONE_T = 0x3ff0000000000000lu;
const INFINITY_T = 0x7ff0000000000000lu;
const NAN_T = 0x7ff8000000000000lu;

// Past this, e^x and 2^x are 0 or infinite. Holding an argument to it keeps the power of two within `scale`'s range.
const EXP_LIMIT_T = 1280.0lf;

// Double words.
const LN2_T = vec2(0.6931471805599453lf, 2.3190468138462996e-17lf);
const LOG10_E_T = vec2(0.4342944819032518lf, 1.098319650216765e-17lf);
const TWO_THIRDS_T = vec2(0.6666666666666666lf, 3.700743415417188e-17lf);
const HALF_PI_T = vec2(1.5707963267948966lf, 6.123233995736766e-17lf);

// Sums whose leading parts are short, so that their products with an exponent or a few quarter turns are exact.
const LN2_HIGH_T = 0.693147180559663lf;
const LN2_LOW_T = 2.8235290563031577e-13lf;
const HALF_PI_PARTS_T = vec3(1.5707963267341256lf, 6.077100506303966e-11lf, 2.0222662487959506e-21lf);
const FEW_TURNS_T = 0x1p20;

// The binary fraction of 2/pi, after a word of zeros.
const TWO_OVER_PI_T = array(
    0x0000000000000000lu, 0xa2f9836e4e441529lu, 0xfc2757d1f534ddc0lu, 0xdb6295993c439041lu, 0xfe5163abdebbc561lu,
    0xb7246e3a424dd2e0lu, 0x06492eea09d1921clu, 0xfe1deb1cb129a73elu, 0xe88235f52ebb4484lu, 0xe99c7026b45f7e41lu,
    0x3991d639835339f4lu, 0x9c845f8bbdf9283blu, 0x1ff897ffde05980flu, 0xef2f118b5a0a6d1flu, 0x6d367ecf27cb09b7lu,
    0x4f463f669e5fea2dlu, 0x7527bac7ebe5f17blu, 0x3d0739f78a5292ealu, 0x6bfb5fb11f8d5d08lu, 0x56033046fc7b6bablu,
);

// The polynomials interpolate at the Chebyshev nodes of their ranges. `software.rs` takes the numbers in a series as its
// coefficients, from the highest power down.

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2.
fn exp_series_T(r: T) -> T {
    var sum = fma(2.0914707069612355e-09lf, r, 2.510524515390137e-08lf);
    sum = fma(sum, r, 2.7557273594799413e-07lf);
    sum = fma(sum, r, 2.755725533255441e-06lf);
    sum = fma(sum, r, 2.480158732558584e-05lf);
    sum = fma(sum, r, 0.00019841269874873975lf);
    sum = fma(sum, r, 0.0013888888888883737lf);
    sum = fma(sum, r, 0.00833333333332612lf);
    sum = fma(sum, r, 0.04166666666666667lf);
    sum = fma(sum, r, 0.1666666666666667lf);
    return fma(sum, r, 0.5lf);
}

// (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, for z = s^2 <= (3 - sqrt(8))^2.
fn log_series_T(z: T) -> T {
    var sum = fma(0.11723170160799075lf, z, 0.11706237148816372lf);
    sum = fma(sum, z, 0.13334804663624336lf);
    sum = fma(sum, z, 0.15384594963074136lf);
    sum = fma(sum, z, 0.181818183353876lf);
    sum = fma(sum, z, 0.22222222221655907lf);
    sum = fma(sum, z, 0.28571428571429364lf);
    return fma(sum, z, 0.4lf);
}

// (sin(r) - r) / r^3, for z = r^2 <= (pi/4)^2.
fn sin_series_T(z: T) -> T {
    var sum = fma(1.5917867766896243e-10lf, z, -2.5051128211610636e-08lf);
    sum = fma(sum, z, 2.7557316085102794e-06lf);
    sum = fma(sum, z, -0.00019841269836724904lf);
    sum = fma(sum, z, 0.008333333333330925lf);
    return fma(sum, z, -0.16666666666666666lf);
}

// (cos(r) - 1 + r^2 / 2) / r^4, likewise.
fn cos_series_T(z: T) -> T {
    var sum = fma(-1.1382468815765352e-11lf, z, 2.087614399539826e-09lf);
    sum = fma(sum, z, -2.755731726081361e-07lf);
    sum = fma(sum, z, 2.4801587298744625e-05lf);
    sum = fma(sum, z, -0.0013888888888887382lf);
    return fma(sum, z, 0.041666666666666664lf);
}

// (atan(t) - t) / t^3, for z = t^2 <= tan(pi/8)^2.
fn atan_series_T(z: T) -> T {
    var sum = fma(-0.019174543572021332lf, z, 0.03922974453661223lf);
    sum = fma(sum, z, -0.05085383488842831lf);
    sum = fma(sum, z, 0.058581362519061465lf);
    sum = fma(sum, z, -0.06664509989818045lf);
    sum = fma(sum, z, 0.07692183087342026lf);
    sum = fma(sum, z, -0.0909090457366906lf);
    sum = fma(sum, z, 0.11111111015146714lf);
    sum = fma(sum, z, -0.1428571428466518lf);
    sum = fma(sum, z, 0.19999999999995513lf);
    return fma(sum, z, -0.3333333333333333lf);
}

fn from_words_T(low: u32, high: u32) -> T { return bitcast<T>((u64(high) << 32u) | u64(low)); }
fn to_words_T(x: T) -> vec2<u32> { return vec2(u32(bitcast<u64>(x) & 0xffffffff), u32(bitcast<u64>(x) >> 32u)); }
fn u64_to_T(x: vec2<u32>) -> T { return add_T(T(x.y) * 0x1p32, T(x.x)); }
