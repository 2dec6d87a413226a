// Counting and unranking combinations.
//
// Counted from the last tuple and the last item, the rank of a tuple is C(a, n) + C(b, n - 1) + ... for its items
// a > b > ...: the combinatorial number system. So each item is the greatest whose binomial fits in the rest.

// The loop overflows, and so ends, within 17 steps.
fn binomial_T(items: i32, n: i32) -> i32 {
    // These are the most items whose pairs and triples fit.
    if n == 2 {
        return select(i32(pairs_T(u32(max(items, 0)))), -1, items > 65536);
    } else if n == 3 {
        return select(i32(triples_T(u32(max(items, 0)))), -1, items > 2345);
    }
    if (n < 0) | (n > items) {
        return 0;
    }
    var ways = 1u;
    for (var taken = 1u; taken <= u32(min(n, items - n)); taken++) {
        let factor = u32(items) + 1u - taken;
        let whole = ways / taken;
        let next = add_u64(vec2(whole * factor, mul_high_f32(whole, factor)), vec2(ways % taken * factor / taken, 0u));
        if (next.y | (next.x >> 31u)) != 0u {
            return -1;
        }
        ways = next.x;
    }
    return i32(ways);
}

fn pairs_T(items: u32) -> u32 { return (items * (items - 1u)) >> 1u; }

// The product may wrap, but it is a multiple of 3, so multiplying by the inverse of 3 divides it exactly.
fn triples_T(items: u32) -> u32 { return pairs_T(items) * (items - 2u) * 0xaaaaaaabu; }

// The two items, counted from the last, of the pair whose rank from the last is `rest`.
fn pair_from_end_T(rest: u32) -> vec2<u32> {
    // The estimate is off by at most one.
    var first = u32(sqrt(2.0 * f32(rest) + 0.25) + 0.5);
    first -= u32(pairs_T(first) > rest);
    first += u32(pairs_T(first + 1u) <= rest);
    return vec2(first, rest - pairs_T(first));
}

fn unrank_pair_T(items: i32, rank: i32) -> vec2<i32> {
    return vec2(items - 1) - vec2<i32>(pair_from_end_T(pairs_T(u32(items)) - 1u - u32(rank)));
}

fn unrank_triple_T(items: i32, rank: i32) -> vec3<i32> {
    let rest = triples_T(u32(items)) - 1u - u32(rank);
    // The estimate is off by at most one.
    var first = u32(exp2(log2(6.0 * f32(rest) + 2.0) * (1.0 / 3.0)) + 1.0);
    first -= u32(triples_T(first) > rest);
    first += u32(triples_T(first + 1u) <= rest);
    return vec3(items - 1) - vec3<i32>(vec3(first, pair_from_end_T(rest - triples_T(first))));
}

fn unrank_T(items: i32, rank: i32, n: i32, slot: i32) -> i32 {
    var rest = u32(binomial_T(items, n) - 1 - rank);
    var item = max(items, n);
    for (var left = n; left >= n - slot; left--) {
        var above = item;
        var below = 0u;
        item = left - 1;
        while above - item > 1 {
            let middle = item + ((above - item) >> 1u);
            // An overflow, -1, reads as too many.
            let tuples = u32(binomial_T(middle, left));
            if tuples <= rest {
                item = middle;
                below = tuples;
            } else {
                above = middle;
            }
        }
        rest -= below;
    }
    return items - 1 - item;
}
