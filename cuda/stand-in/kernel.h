// What CUDA C++ has built in, for the host's compiler. It includes no header, since every kernel pays for parsing it.

#include "thread.h"

static Place* place;
#define threadIdx place->thread
#define blockIdx place->block
#define __syncthreads() place->barrier(__COUNTER__)

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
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
#define __ldg(address) (*(address))
static inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }

// Threads take turns only at barriers, so plain code is atomic.
#define ATOMIC(name, result) \
    template <class T> static inline T name(T* address, T x) { T old = *address; *address = result; return old; }
ATOMIC(atomicAdd, T((unsigned long long)old + x))
ATOMIC(atomicOr, old | x)
ATOMIC(atomicExch, x)
template <class T> static inline T atomicCAS(T* address, T expected, T x) {
    return atomicExch(address, *address == expected ? x : *address);
}

// Follows the kernel's source.
#define EXPORT_KERNEL                                                                               \
    static void run_thread(Place* where, const void* arguments) {                                   \
        place = where;                                                                              \
        gawky_kernel(*(const Arguments*)arguments);                                                 \
    }                                                                                               \
    extern "C" __attribute__((visibility("default"))) const Entry entry = {run_thread, sizeof(Arguments)};
