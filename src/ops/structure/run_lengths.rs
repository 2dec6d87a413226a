use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout, List};
use crate::ops::compare::same_values;
use crate::plan::{Domain, Node, Route, Segments};
use crate::types::Storage;

impl Array {
    /// The lengths of the runs of equal numbers or strings in each innermost list, like `ak.run_lengths`. Missing
    /// items equal each other, and NaN equals nothing.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[7, 7, 7, 2], [], [2, 2]]")?;
    /// assert_eq!(x.run_lengths().to_json()?, "[[3,1],[],[2]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn run_lengths(&self) -> Array {
        self.record("run_lengths", |_, layout| run_lengths(layout, false))
    }
}

/// With `as_keys`, NaN equals NaN, and records are items too, which are equal if all of their fields are.
pub(in crate::ops) fn run_lengths(layout: &Layout, as_keys: bool) -> Result<Layout> {
    if layout.depths().1 == 1 { runs(layout, None, as_keys) } else { in_lists(layout, as_keys) }
}

fn in_lists(layout: &Layout, as_keys: bool) -> Result<Layout> {
    match (layout.kind(), layout.depths().1) {
        (_, 1) => fail!(Type, "needs lists in every field and member, not {}", layout.item_type()),
        (Kind::List(list), 2) => {
            Ok(List::over(list.domain(), runs(&list.packed().1, Some(list.domain()), as_keys)?).into())
        }
        _ => layout.map_contents(|content| in_lists(content, as_keys)),
    }
}

/// The runs within each list of `lists`, or without it within the whole array.
fn runs(items: &Layout, lists: Option<&Domain>, as_keys: bool) -> Result<Layout> {
    let line = Line { lists, items: items.domain() };
    let place = line.place();
    let begins = place.equal(&place.like(0)).or(&same(items, &items.take(&line.shifted(-1)), as_keys)?.not());
    let mut start = place.spread(&Domain::filter(&begins));
    // In lists of their own, runs know their places without a scan.
    if let Some(lists) = lists {
        start = start.pick(lists, &Segments::new(lists, start.domain()).direct().local());
    }
    let runs = Line { lists, items: start.domain() };
    let is_last = runs.place().add(&start.like(1)).equal(&runs.count());
    let stop = is_last.select(&line.count().spread(runs.items), &runs.shifted(1).apply(&start));
    Ok(Layout::leaf(stop.sub(&start).cast(Storage::I64)))
}

/// Items in order: those of each list, which is row-local, or those of a whole array.
struct Line<'a> {
    lists: Option<&'a Domain>,
    items: &'a Domain,
}

impl Line<'_> {
    fn segments(&self) -> Option<Segments> {
        self.lists.map(|lists| Segments::new(lists, self.items))
    }

    fn place(&self) -> Node {
        self.segments().map_or_else(|| self.items.position(), |lists| lists.local())
    }

    /// For each item, how many are in its line.
    fn count(&self) -> Node {
        self.segments()
            .map_or_else(|| self.items.length().everywhere(self.items), |lists| lists.counts().spread(self.items))
    }

    /// To each item from its neighbour.
    fn shifted(&self, by: i64) -> Route {
        let place = self.place();
        let other = place.add(&place.like(by));
        self.lists.map_or_else(|| Route::take(self.items, &other), |lists| Route::pick(self.items, lists, &other))
    }
}

fn same(a: &Layout, b: &Layout, as_keys: bool) -> Result<Node> {
    Ok(match (a.kind(), b.kind()) {
        (Kind::Unknown, _) => Node::constant(a.domain(), true),
        (Kind::Leaf(a), Kind::Leaf(b)) => {
            let parts = a.parts().zip(b.parts()).map(|(a, b)| a.equal(b));
            let equal = parts.reduce(|real, imaginary| real.and(&imaginary)).expect("a number has a part");
            if as_keys { equal.or(&a.is_nan().and(&b.is_nan())) } else { equal }
        }
        (Kind::Option(a), Kind::Option(b)) => {
            a.present().equal(b.present()).and(&a.present().not().or(&same(&a.aligned(), &b.aligned(), as_keys)?))
        }
        (Kind::Record(x), Kind::Record(y)) if as_keys => {
            let mut fields = x.fields().zip(y.fields());
            fields
                .try_fold(Node::constant(a.domain(), true), |all, (x, y)| same(&x, &y, true).map(|one| all.and(&one)))?
        }
        _ if a.is_text() => same_values(a, b),
        _ => fail!(Type, "needs numbers or strings, not {}", a.item_type()),
    })
}
