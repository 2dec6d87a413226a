// WGSL allows a barrier only in a loop whose bounds it can prove to be the same in every thread, and it proves nothing
// of what is read from a writable binding.
var<workgroup> uniform_word: u32;

fn made_uniform(thread: u32, word: u32) -> u32 {
    if thread == 0u {
        uniform_word = word;
    }
    return workgroupUniformLoad(&uniform_word);
}
