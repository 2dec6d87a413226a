// More of what CUDA C++ has built in. gawky's kernels use none of it, but the hand-written ones that they are compared
// with do.

struct alignas(16) float4 { float x, y, z, w; };
__device__ inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

MATH(cos) MATH(sinh)
extern "C" double fmin(double, double), fmax(double, double);
extern "C" float fminf(float, float), fmaxf(float, float);
extern "C" void sincosf(float, float*, float*);

template <class T> ONE_STEP T min(T x, T y) { return y < x ? y : x; }

ONE_STEP unsigned least_offer(const Offers* offers) {
    unsigned least = ~0u;
    for (unsigned lane = 0; lane < place->lanes; lane++) least = min(least, offers->words[lane]);
    return least;
}

#define gridDim place->blocks
#define __int_as_float __uint_as_float
#define __ffs __builtin_ffs
#define __trap __builtin_trap
#define __syncwarp() EXCHANGE(0)
#define __reduce_min_sync(mask, x) least_offer(EXCHANGE(x))
