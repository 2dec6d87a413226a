typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#define INLINE __device__ __forceinline__
// The stand-in for a GPU, which tests run on, has its own meanings for these.
#ifndef STAND_IN
#define ONE_STEP INLINE
#define WARP_LANES 32u
#endif

// Two or four are aligned so that one instruction moves them.
template <class T, int N> struct alignas(N == 3 ? sizeof(T) : N * sizeof(T)) Vector { T at[N]; };
template <class T, int N> struct Array { T at[N]; };
template <class T> struct Storage { T* at; u32 length; };

template <class T> ONE_STEP T least(T x, T y) { return y < x ? y : x; }
template <class T> ONE_STEP T greatest(T x, T y) { return x < y ? y : x; }

// WGSL divides by 1 where C++ would be undefined.
template <class T> ONE_STEP T divisor(T x, T y, T lowest) {
    return y == 0 || (x == lowest && lowest != 0 && y == T(-1)) ? 1 : y;
}

// Loads through the read-only cache, which also tells the compiler that no store changes the value.
template <class T> INLINE T read_only(const T& x) { return __ldg(&x); }
INLINE Vector<u32, 2> read_only(const Vector<u32, 2>& x) {
    u64 both = __ldg((const u64*)&x);
    return {{u32(both), u32(both >> 32)}};
}

