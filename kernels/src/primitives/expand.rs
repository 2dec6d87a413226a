use super::lists;

#[derive(Debug, Default, PartialEq)]
pub struct Expanded {
    pub parent: Vec<usize>,
    pub local: Vec<usize>,
}

/// For each element of packed lists, finds its list and its place in that list.
///
/// ```text
/// offsets  0 3 3 5
/// parent   0 0 0 2 2
/// local    0 1 2 0 1
/// ```
///
/// Empty lists produce nothing. Every back end matches exactly.
pub fn expand(offsets: &[usize]) -> Expanded {
    let mut out = Expanded::default();
    for (parent, list) in lists(offsets).enumerate() {
        for local in 0..list.len() {
            out.parent.push(parent);
            out.local.push(local);
        }
    }
    out
}
