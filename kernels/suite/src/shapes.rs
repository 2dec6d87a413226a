//! The samples of list structure.

use fastrand::Rng;

/// The lengths of some lists.
#[derive(Clone)]
pub struct Shape {
    pub name: String,
    pub counts: Vec<usize>,
}

impl Shape {
    /// Its rows or its elements, whichever are more.
    pub fn size(&self) -> usize {
        self.counts.len().max(self.counts.iter().sum())
    }
}

fn shape(name: impl Into<String>, counts: impl IntoIterator<Item = usize>) -> Shape {
    Shape { name: name.into(), counts: counts.into_iter().collect() }
}

fn random(rows: usize, longest: usize) -> Vec<usize> {
    let mut rng = Rng::with_seed(rows as u64);
    (0..rows).map(|_| rng.usize(..=longest)).collect()
}

/// Shapes that are too small for their values to matter.
pub fn degenerate() -> Vec<Shape> {
    vec![shape("no rows", []), shape("only empty lists", [0; 300]), shape("one element", [1])]
}

pub fn ordinary() -> Shape {
    shape("short lists", random(900, 7))
}

pub fn sparse() -> Shape {
    let mut rng = Rng::with_seed(1);
    shape("few lists that are not empty", (0..4000).map(|_| if rng.u32(..150) == 0 { rng.usize(1..4) } else { 0 }))
}

/// Shapes that end lists, and the whole array, on and around the edges of tiles of any usual size.
pub fn edges() -> Vec<Shape> {
    let around = |powers: std::ops::RangeInclusive<u32>| powers.flat_map(|k| [(1 << k) - 1, 1 << k, (1 << k) + 1]);
    let mut shapes = vec![
        shape("one long list", [9001]),
        shape("a long list among short ones", [random(70, 3), vec![4500], random(71, 3)].concat()),
        shape("runs of empty lists", [vec![0; 2500], vec![3, 300], vec![0; 4200], vec![2], vec![0; 600]].concat()),
        shape("lists of up to 32", random(200, 32)),
        shape("lists of up to 300", random(40, 300)),
        shape("lengths around small powers of two", around(1..=9)),
        shape("lengths around large powers of two", around(10..=11)),
        shape("lists of 256", [256; 16]),
        shape("lists of 255", [255; 16]),
    ];
    shapes.extend([255, 1024, 2049].map(|rows| shape(format!("{rows} lists of one"), vec![1; rows])));
    shapes.push(sparse());
    shapes
}

/// Shapes with more tiles than a workgroup has threads, so that carries need a pass of their own.
pub fn huge() -> Vec<Shape> {
    vec![shape("one huge list", [3, 600_001, 2]), shape("very many lists", random(300_001, 2))]
}
