// Each workgroup takes one chunk of consecutive elements, a whole number of tiles long.
fn chunk_length(elements: u32, groups: u32, tile: u32) -> u32 {
    return ((elements + tile - 1u) / tile + groups - 1u) / groups * tile;
}
