use super::{Naming, naming_options, require_countable};
use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, List, MAX_LIST_LENGTH, Missing, too_shallow};
use crate::ops::Axis;
use crate::ops::structure::{refuse_text, regular_size};
use crate::plan::{Domain, Node, Route, Segments};
use crate::types::{MAX_TYPE_DEPTH, Storage};

/// The options of [`cartesian`]. An axis converts to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cartesian {
    axis: Axis,
    /// The arrays after which a level of lists begins; `None` for all.
    breaks: Option<Vec<usize>>,
    naming: Naming,
}

impl Cartesian {
    /// One flat list of tuples for the lists at `axis`.
    pub fn axis(axis: impl Into<Axis>) -> Cartesian {
        Cartesian { axis: axis.into(), breaks: Some(vec![]), naming: Naming::default() }
    }

    /// Whether each array gets a level of lists of its own.
    pub fn nested(self, nested: bool) -> Cartesian {
        Cartesian { breaks: (!nested).then(Vec::new), ..self }
    }

    /// Begins a level of lists after each of these arrays, counted from 0, like `nested=[...]`.
    pub fn nested_after(self, arrays: impl IntoIterator<Item = usize>) -> Cartesian {
        Cartesian { breaks: Some(arrays.into_iter().collect()), ..self }
    }

    naming_options!();
}

crate::ops::from_axis!(Cartesian);

/// Every way to take one item from each array's list, like `ak.cartesian`.
///
/// ```
/// use gawky::{Array, Cartesian, cartesian};
///
/// let x = Array::from_json("[[1, 2], [3]]")?;
/// let y = Array::from_json("[[8, 9], []]")?;
/// assert_eq!(cartesian([&x, &y], 1).to_string(), "[[(1, 8), (1, 9), (2, 8), (2, 9)], []]");
/// let nested = cartesian([&x, &y], Cartesian::axis(1).nested(true));
/// assert_eq!(nested.field("1").to_json()?, "[[[8,9],[8,9]],[[]]]");
/// # Ok::<(), gawky::Error>(())
/// ```
///
/// Evaluation fails with [`ErrorKind::Limit`](crate::ErrorKind::Limit) if one list gets over 2^31 - 1 tuples.
#[track_caller]
pub fn cartesian(arrays: impl IntoIterator<Item = impl Into<Array>>, options: impl Into<Cartesian>) -> Array {
    record("cartesian", arrays.into_iter().map(Into::into).collect(), &options.into(), |layout, _| Ok(layout.clone()))
}

/// Like [`cartesian`], with the items' places instead of the items, as `ak.argcartesian` gives.
///
/// ```
/// let x = gawky::Array::from_json("[[7, 8], []]")?;
/// assert_eq!(gawky::argcartesian([&x, &x], 1).to_string(), "[[(0, 0), (0, 1), (1, 0), (1, 1)], []]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn argcartesian(arrays: impl IntoIterator<Item = impl Into<Array>>, options: impl Into<Cartesian>) -> Array {
    record("argcartesian", arrays.into_iter().map(Into::into).collect(), &options.into(), Layout::local_index)
}

#[track_caller]
fn record(
    name: &'static str,
    arrays: Vec<Array>,
    options: &Cartesian,
    items: fn(&Layout, i64) -> Result<Layout>,
) -> Array {
    Array::record_all(name, &arrays.iter().collect::<Vec<_>>(), |cx, operands| {
        let axis = options.axis.one()?;
        let factor = |operand: &Shaped| items(operand.array()?, axis).map(Shaped::from);
        let factors = operands.iter().map(factor).collect::<Result<Vec<_>>>()?;
        let Some(first) = factors.first() else { fail!(Value, "needs at least one array") };
        options.naming.check(factors.len())?;
        if let Some(last) = options.breaks.iter().flatten().find(|&&array| array >= factors.len() - 1) {
            fail!(Value, "of {} arrays, none follows number {last} to be nested in it", factors.len());
        }
        let same = |found: &i64| factors.iter().all(|factor| factor.layout.resolve_axis(axis, 0) == Some(*found));
        let Some(axis @ 0..) = first.layout.resolve_axis(axis, 0).filter(same) else {
            fail!(Axis, "axis {axis} is not the same axis of every array")
        };
        let product = Product { cx, options, axis };
        if (1..factors.len()).filter(|&factor| product.breaks_before(factor)).count() > MAX_TYPE_DEPTH {
            fail!(Limit, "a product has at most {MAX_TYPE_DEPTH} nested levels");
        }
        if axis == 0 { product.of_arrays(&factors) } else { product.of_lists(&factors) }
    })
}

struct Product<'a> {
    cx: &'a Context,
    options: &'a Cartesian,
    axis: i64,
}

impl Product<'_> {
    /// On axis 0, nesting cuts the flat product into regular lists as long as the next array.
    fn of_arrays(&self, factors: &[Shaped]) -> Result<Layout> {
        let lists = factors.iter().map(|factor| List::whole(self.cx, &factor.layout)).collect::<Result<Vec<_>>>()?;
        let mut product = self.options.naming.tuples(self.flat(&lists, &Domain::unit())?)?;
        for next in (1..factors.len()).rev().filter(|&next| self.breaks_before(next)) {
            product = product.in_lists_of(regular_size(self.cx.read_integer(&lists[next].counts())?)?);
        }
        Ok(product)
    }

    fn of_lists(&self, factors: &[Shaped]) -> Result<Layout> {
        let walk = Broadcaster { right: false, missing: Missing::Skipped, ..Broadcaster::new(self.cx) };
        let product = walk.one(factors, |level| {
            if level.inputs.iter().all(|input| input.depths().1 == 1) {
                return Err(too_shallow(self.axis, level.axis));
            }
            let hides_lists = |input: &Layout| match input.without_option().kind() {
                Kind::Record(_) => input.depths().1 > 1,
                kind => matches!(kind, Kind::Union(_)),
            };
            let is_here = level.axis as i64 + 1 == self.axis && !level.inputs.iter().any(hides_lists);
            is_here.then(|| self.levels(&level.inputs, vec![], level.domain())).transpose()
        })?;
        // As after `flatten`, the lists above merged levels are variable.
        let merges = !self.all_break(1..factors.len());
        (1..self.axis)
            .filter(|_| merges)
            .try_fold(product.layout, |product, axis| product.resized(Axis::At(axis), &|_| Ok(None)))
    }

    /// For each position of `domain`, the tuples that begin with the items `chosen` from the first factors.
    fn levels(&self, factors: &[Layout], mut chosen: Vec<Layout>, domain: &Domain) -> Result<Layout> {
        let start = chosen.len();
        if start == factors.len() {
            return self
                .options
                .naming
                .tuples(chosen.iter().map(|item| item.take(&Route::spread(item.domain(), domain))).collect());
        }
        if let Kind::Option(option) = factors[start].kind() {
            let (present, mut factors) = (option.present().spread(domain), factors.to_vec());
            factors[start] = option.aligned();
            return Ok(Layout::option(&present, self.levels(&factors, chosen, &Domain::projection(&present))?));
        }
        let end = (start + 1..factors.len()).find(|&next| self.breaks_before(next)).unwrap_or(factors.len());
        let lists = factors[start..end].iter().map(|factor| self.list(factor)).collect::<Result<Vec<_>>>()?;
        chosen.extend(self.flat(&lists, domain)?);
        let inner = chosen[start].domain().clone();
        let size = lists[0].size().filter(|_| self.all_break(start + 1..factors.len()));
        Ok(List::over(domain, self.levels(factors, chosen, &inner)?).with_size(size).into())
    }

    /// For each position of `domain`, every tuple of the lists above it, as one layout of items for each.
    fn flat(&self, lists: &[List], domain: &Domain) -> Result<Vec<Layout>> {
        let counts: Vec<Node> = lists.iter().map(|list| list.counts().spread(domain)).collect();
        let tuples = Segments::with_counts(&self.checked_product(&counts)?);
        // The last factor varies fastest.
        let (mut rank, mut items) = (tuples.local(), Vec::new());
        for (list, counts) in lists.iter().zip(&counts).skip(1).rev() {
            let counts = counts.spread(tuples.inner());
            let before = rank.floor_div(&counts);
            items.push(list.items(&rank.sub(&before.mul(&counts))));
            rank = before;
        }
        items.push(lists[0].items(&rank));
        items.reverse();
        Ok(items)
    }

    fn all_break(&self, mut factors: std::ops::Range<usize>) -> bool {
        factors.all(|factor| self.breaks_before(factor))
    }

    fn breaks_before(&self, factor: usize) -> bool {
        self.options.breaks.as_ref().is_none_or(|breaks| breaks.contains(&(factor - 1)))
    }

    /// A factor's lists. A missing one counts as empty, and an item that is no list as a list of one.
    fn list(&self, factor: &Layout) -> Result<List> {
        refuse_text(factor, self.axis)?;
        match factor.kind() {
            Kind::List(list) => Ok(list.clone()),
            Kind::Option(option) => Ok(self.list(&option.aligned())?.emptied_unless(option.present())),
            _ => Ok(List::over(factor.domain(), factor.clone()).with_size(Some(1))),
        }
    }

    /// The product of int32 counts; 0 where it is too large, which is an error.
    fn checked_product(&self, counts: &[Node]) -> Result<Node> {
        if let [only] = counts {
            return Ok(only.clone());
        }
        let times = |product: Node, counts: &Node| {
            product.mul(&counts.cast(Storage::I64)).minimum(&product.like(MAX_LIST_LENGTH + 1))
        };
        let product = counts[1..].iter().fold(counts[0].cast(Storage::I64), times);
        let fits = product.le(&product.like(MAX_LIST_LENGTH));
        require_countable(self.cx, &fits)?;
        Ok(fits.select(&product, &product.like(0)).cast(Storage::I32))
    }
}
