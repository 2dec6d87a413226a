// What CUDA C++ has built in, for the host's compiler. It includes no header, since every kernel pays for parsing it.

#include "thread.h"

static Place* place;
#define threadIdx place->thread
#define blockIdx place->block
#define __syncthreads() place->barrier(__COUNTER__)

// Each operation of a warp must have all its lanes. The number of those is a setting, so one build serves any.
#define WARP_LANES place->lanes
#define EXCHANGE(word) place->exchange(__COUNTER__, word)
#define __ballot_sync(mask, is_set) EXCHANGE(is_set)->nonzero
#define __shfl_sync(mask, word, lane) EXCHANGE(word)->words[existing_lane(lane)]

#define STAND_IN
#ifdef __SANITIZE_THREAD__
// See counts.h.
#define __device__ __attribute__((always_inline))
#else
#define __device__
#endif
// What is one instruction on a GPU, and so has no basic blocks to count.
#define ONE_STEP __attribute__((no_sanitize_thread, no_sanitize_coverage)) static inline
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
// One block runs at a time, and finds what the last one left.
#define __shared__ static

#define MATH(name)                     \
    extern "C" double name(double);    \
    extern "C" float name##f(float);
MATH(fabs) MATH(floor) MATH(ceil) MATH(trunc) MATH(rint) MATH(sqrt) MATH(exp2) MATH(log2)
extern "C" double fma(double, double, double);
extern "C" float fmaf(float, float, float);

#define __float_as_uint(x) __builtin_bit_cast(unsigned, float(x))
#define __uint_as_float(x) __builtin_bit_cast(float, unsigned(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, double(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))
// `highest` may not be a float, but half of the power of two above it is.
#define TRUNCATE(name, T, lowest, highest)                                                         \
    ONE_STEP T __double2##name##_rz(double x) {                                                    \
        return x >= 2.0 * (highest / 2 + 1) ? highest : x > double(lowest) ? (T)x : lowest;        \
    }                                                                                              \
    ONE_STEP T __float2##name##_rz(float x) { return __double2##name##_rz(x); }
TRUNCATE(int, int, -__INT_MAX__ - 1, __INT_MAX__)
TRUNCATE(uint, unsigned, 0u, ~0u)
TRUNCATE(ll, long long, -__LONG_LONG_MAX__ - 1, __LONG_LONG_MAX__)
TRUNCATE(ull, unsigned long long, 0ull, ~0ull)

#define __ldg(address) (*(address))
#define __popc __builtin_popcount
ONE_STEP int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }

// CUDA wraps the number of a lane around, but WGSL leaves the result undefined.
ONE_STEP unsigned existing_lane(unsigned lane) {
    if (lane >= place->lanes) __builtin_trap();
    return lane;
}

// Threads take turns only where they wait for each other, so plain code is atomic.
#define ATOMIC(name, result)                                                      \
    template <class T, class U> __device__ static inline T name(T* address, U x) { \
        T old = *address;                                                         \
        *address = result;                                                        \
        return old;                                                               \
    }
ATOMIC(atomicAdd, T((unsigned long long)old + x))
ATOMIC(atomicMax, old < x ? x : old)
ATOMIC(atomicOr, old | x)
ATOMIC(atomicExch, x)
template <class T> __device__ static inline T atomicCAS(T* address, T expected, T x) {
    return atomicExch(address, *address == expected ? x : *address);
}

// Follows the kernel's source.
#define EXPORT_KERNEL                                                                               \
    ONE_STEP void run_thread(Place* where, const void* arguments) {                                 \
        place = where;                                                                              \
        gawky_kernel(*(const Arguments*)arguments);                                                 \
    }                                                                                               \
    extern "C" __attribute__((visibility("default"))) const Entry entry = {run_thread, sizeof(Arguments)};
