// Adds float64 weights with 32-bit atomics, exactly: each slot of the target is a fixed-point number that spans all
// floats. `run/exact_sums.rs` describes that target, and rounds it.
//
// A weight covers three words of its slot, from a place that its exponent gives. The weights of a histogram seldom
// differ by 2^32, so a workgroup keeps lines of just three words, each claimed by one place of one slot.

// Adds a signed number of three words to a slot. Whoever wraps a word carries into the next.
fn ADD_to_target(slot: u32, place: u32, amount: vec3<u32>) {
    var rest = amount;
    for (var word = place; (word < DIGITS) & ((rest.x | rest.y | rest.z) != 0u); word++) {
        let carry = u32(atomicAdd(&TARGET[word * LENGTH + slot], rest.x) > ~rest.x);
        let low = rest.y + carry;
        let middle = rest.z + u32(low < carry);
        rest = vec3(low, middle, 0u - (rest.z >> 31u) + u32(middle < rest.z));
    }
}

fn ADD(slot: u32, weight: vec2<u32>) {
    let field = (weight.y >> 20u) & 0x7ffu;
    let significand = vec2(weight.x, (weight.y & 0xfffffu) | (min(field, 1u) << 20u));
    if field == 0x7ffu {
        let is_nan = (weight.x | (weight.y << 12u)) != 0u;
        atomicOr(&TARGET[DIGITS * LENGTH + slot], select(1u << (weight.y >> 31u), 3u, is_nan));
        return;
    }
    if (significand.x | significand.y) == 0u {
        return;
    }
    var place = (max(field, 1u) - 1u) / 32u;
    let shift = (max(field, 1u) - 1u) % 32u;
    var amount = (vec3(significand, 0u) << vec3(shift)) | ((vec3(0u, significand) >> vec3(1u)) >> vec3(31u - shift));
    if weight.y >= 0x80000000u {
        amount = ~amount + vec3(1u, u32(amount.x == 0u), u32((amount.x | amount.y) == 0u));
    }

    // The odd stride keeps the few places of neighbouring slots apart.
    let line = (slot + place * ((LINES / 3u) | 1u)) % LINES;
    if CLAIM(slot * 64u + place, line) {
        let carry = u32(atomicAdd(&SUMS[line], amount.x) > ~amount.x);
        let middle = amount.y + carry;
        let high = amount.z + u32(middle < carry) + u32(atomicAdd(&SUMS[LINES + line], middle) > ~middle);
        let before = atomicAdd(&SUMS[2u * LINES + line], high);
        // The highest word is signed. If it overflows, the target gets what the line has lost.
        let overflows = ((before ^ (before + high)) & ~(before ^ high)) >= 0x80000000u;
        let fill = 0u - (high >> 31u);
        amount = select(vec3(0u), vec3(fill | 1u, fill, fill), overflows);
        place += 3u;
    }
    ADD_to_target(slot, place, amount);
}

fn ADD_flush(line: u32) {
    let owner = atomicLoad(&OWNERS[line]) - 1u;
    let sum = vec3(atomicLoad(&SUMS[line]), atomicLoad(&SUMS[LINES + line]), atomicLoad(&SUMS[2u * LINES + line]));
    ADD_to_target(owner / 64u, owner % 64u, sum);
}
