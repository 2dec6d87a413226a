use super::{Naming, naming_options, require_countable};
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Context, Layout, List};
use crate::ops::Axis;
use crate::ops::structure::refuse_text;
use crate::plan::{Binary, Domain, Node, Segments};

/// The options of [`Array::combinations`]. An integer converts to it: that many items, on axis 1.
#[derive(Clone, Debug)]
#[must_use]
pub struct Combinations {
    n: i64,
    axis: Axis,
    replacement: bool,
    naming: Naming,
}

impl Combinations {
    /// Tuples of `n` different items of each list on axis 1.
    pub fn of(n: i64) -> Combinations {
        Combinations { n, axis: Axis::At(1), replacement: false, naming: Naming::default() }
    }

    /// The axis whose items are combined.
    pub fn axis(self, axis: impl Into<Axis>) -> Combinations {
        Combinations { axis: axis.into(), ..self }
    }

    /// Whether a tuple may hold an item more than once.
    pub fn replacement(self, replacement: bool) -> Combinations {
        Combinations { replacement, ..self }
    }

    naming_options!();

    fn apply(&self, cx: &Context, layout: &Layout) -> Result<Layout> {
        let axis = self.axis.one()?;
        if self.n < 1 {
            fail!(Value, "a combination has at least 1 item, not {}", self.n);
        }
        self.naming.check(self.n as usize)?;
        if layout.resolve_axis(axis, 0) == Some(0) {
            return self.tuples(cx, &List::whole(cx, layout)?).map(|(_, tuples)| tuples);
        }
        layout.at_axis(axis, &|lists, list| {
            refuse_text(lists, axis)?;
            let (counts, tuples) = self.tuples(cx, list)?;
            let size = list.size().and(counts.known()).map(|size| size.as_int().max(0) as usize);
            let segments = Segments::new(list.domain(), tuples.domain());
            Ok(Layout::packed_list(&segments, size, tuples).with_parameters(lists.parameters()))
        })
    }

    /// The number of tuples of each list, and the tuples.
    fn tuples(&self, cx: &Context, list: &List) -> Result<(Node, Layout)> {
        // With replacement, adding its slot's number to each place makes the places of a tuple differ.
        let shift = |slot: i64| if self.replacement { slot } else { 0 };
        let pool = list.counts().add(&Node::constant(list.domain(), shift(self.n - 1) as i32));
        let counts = pool.binary(Binary::Binomial, &pool.like(self.n));
        require_countable(
            cx,
            &if self.replacement { counts.minimum(&pool) } else { counts.clone() }.ge(&pool.like(0)),
        )?;
        let tuples = Domain::choose(&pool, self.n as u32);
        let slot = |slot: i64| list.items(&tuples.slot(slot as u32).sub(&Node::constant(&tuples, shift(slot) as i32)));
        Ok((counts, self.naming.tuples((0..self.n).map(slot).collect())?))
    }
}

crate::ops::from_integers!(Combinations::of);

impl Array {
    /// Every way to choose `n` items of each list, in order, like `ak.combinations`.
    ///
    /// ```
    /// use gawky::{Array, Combinations};
    ///
    /// let x = Array::from_json("[[1, 2, 3], [], [4]]")?;
    /// assert_eq!(x.combinations(2).to_string(), "[[(1, 2), (1, 3), (2, 3)], [], []]");
    /// let pairs = x.combinations(Combinations::of(2).replacement(true).fields(["a", "b"]));
    /// assert_eq!(pairs.field("b").to_json()?, "[[1,2,3,2,3,3],[],[4]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails with [`ErrorKind::Limit`](crate::ErrorKind::Limit) if one list gives over 2^31 - 1 tuples.
    #[track_caller]
    pub fn combinations(&self, options: impl Into<Combinations>) -> Array {
        self.record("combinations", |cx, layout| options.into().apply(cx, layout))
    }

    /// Like [`Array::combinations`], with the items' places instead of the items, as `ak.argcombinations` gives.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[7, 8, 9], []]")?;
    /// assert_eq!(x.argcombinations(2).to_string(), "[[(0, 1), (0, 2), (1, 2)], []]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn argcombinations(&self, options: impl Into<Combinations>) -> Array {
        let options = options.into();
        self.record("argcombinations", |cx, layout| options.apply(cx, &layout.local_index(options.axis.one()?)?))
    }
}
