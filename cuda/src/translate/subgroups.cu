// A subgroup is a warp, all of whose lanes take part in each operation.

INLINE Vector<u32, 4> ballot_words(u64 lanes) { return {{u32(lanes), u32(lanes >> 32), 0, 0}}; }

INLINE u32 inclusive_sum(u32 x) {
    u32 lane = threadIdx.x % WARP_LANES;
    for (u32 distance = 1; distance < WARP_LANES; distance *= 2) {
        u32 earlier = __shfl_sync(~0u, x, (lane - distance) % WARP_LANES);
        x += earlier * (lane >= distance);
    }
    return x;
}
