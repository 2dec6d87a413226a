use super::{Naming, naming_options, require_countable};
use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, LONGEST_LIST, Layout, List};
use crate::ops::Axis;
use crate::ops::structure::{refuse_text, regular_size};
use crate::plan::{Domain, Node, Route, Segments};
use crate::types::Storage;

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

impl<T: Into<Axis>> From<T> for Cartesian {
    fn from(axis: T) -> Cartesian {
        Cartesian::axis(axis)
    }
}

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
        let factors =
            operands.iter().map(Shaped::array).map(|layout| items(layout?, axis)).collect::<Result<Vec<_>>>()?;
        let Some(first) = factors.first() else { fail!(Value, "needs at least one array") };
        options.naming.check(factors.len())?;
        if let Some(last) = options.breaks.iter().flatten().find(|&&array| array >= factors.len() - 1) {
            fail!(Value, "of {} arrays, none follows number {last} to be nested in it", factors.len());
        }
        let same = |resolved: &i64| factors.iter().all(|factor| factor.resolve_axis(axis, 0) == Some(*resolved));
        let Some(axis @ 0..) = first.resolve_axis(axis, 0).filter(same) else {
            fail!(Axis, "axis {axis} is not the same axis of every array")
        };
        let product = Product { cx, options, axis };
        if axis == 0 { product.of_arrays(&factors) } else { product.beside(&factors) }
    })
}

struct Product<'a> {
    cx: &'a Context,
    options: &'a Cartesian,
    axis: i64,
}

impl Product<'_> {
    fn of_arrays(&self, factors: &[Layout]) -> Result<Layout> {
        let whole = |factor| Ok(List::whole(self.cx, factor)?.into());
        let product = self.levels(&factors.iter().map(whole).collect::<Result<Vec<_>>>()?, vec![], &Domain::unit())?;
        let Kind::List(list) = product.kind() else { unreachable!("a product of lists is a list") };
        Ok(list.packed().1)
    }

    fn beside(&self, factors: &[Layout]) -> Result<Layout> {
        let domain = factors[0].domain();
        if self.axis != 1 || factors.iter().any(|factor| factor.domain() != domain) {
            fail!(Broadcast, "the arrays do not line up");
        }
        self.levels(factors, vec![], domain)
    }

    /// For each position of `domain`, the tuples that begin with the items `chosen` from the first factors.
    fn levels(&self, factors: &[Layout], chosen: Vec<Layout>, domain: &Domain) -> Result<Layout> {
        let here = |layout: &Layout| layout.take(&Route::spread(layout.domain(), domain));
        let start = chosen.len();
        if start == factors.len() {
            return Ok(self.options.naming.tuples(chosen.iter().map(here).collect()));
        }
        if let Kind::Option(option) = factors[start].kind() {
            let present = option.present().spread(domain);
            let mut factors = factors.to_vec();
            factors[start] = option.aligned();
            return Ok(Layout::option(&present, self.levels(&factors, chosen, &Domain::projection(&present))?));
        }

        let end = (start + 1..factors.len()).find(|&next| self.breaks_before(next)).unwrap_or(factors.len());
        let lists = factors[start..end].iter().map(|factor| self.list(factor)).collect::<Result<Vec<_>>>()?;
        let counts: Vec<Node> = lists.iter().map(|list| list.counts().spread(domain)).collect();
        let total = self.checked_product(&counts)?;
        let segments = Segments::with_counts(&total);

        // The last factor varies fastest.
        let (mut rank, mut items) = (segments.local(), Vec::new());
        for (list, counts) in lists.iter().zip(&counts).skip(1).rev() {
            let counts = counts.spread(segments.inner());
            let before = rank.floor_div(&counts);
            items.push(list.items(&rank.sub(&before.mul(&counts))));
            rank = before;
        }
        items.push(lists[0].items(&rank));

        let size = match self.axis {
            0 if start > 0 => Some(regular_size(self.cx.read_integer(&self.cells(&factors[start..end])?)?)?),
            _ => lists[0].size().filter(|_| (start + 1..factors.len()).all(|next| self.breaks_before(next))),
        };
        let tuples =
            self.levels(factors, chosen.into_iter().chain(items.into_iter().rev()).collect(), segments.inner())?;
        Ok(Layout::packed_list(&segments, size, tuples))
    }

    fn breaks_before(&self, factor: usize) -> bool {
        self.options.breaks.as_ref().is_none_or(|breaks| breaks.contains(&(factor - 1)))
    }

    /// A factor's lists. A missing one counts as empty.
    fn list(&self, factor: &Layout) -> Result<List> {
        refuse_text(factor, self.axis)?;
        match factor.kind() {
            Kind::List(list) => Ok(list.clone()),
            Kind::Option(option) => {
                let list = self.list(&option.aligned())?;
                let none = Node::constant(list.domain(), 0);
                Ok(list.window(&none, &option.present().select(&list.counts(), &none), None))
            }
            _ => fail!(Axis, "axis {} is out of range: {} is not a list", self.axis, factor.item_type()),
        }
    }

    fn cells(&self, factors: &[Layout]) -> Result<Node> {
        self.checked_product(&factors.iter().map(|factor| Ok(self.list(factor)?.counts())).collect::<Result<Vec<_>>>()?)
    }

    /// The product of int32 counts; 0 where it is too large, which is an error.
    fn checked_product(&self, counts: &[Node]) -> Result<Node> {
        if let [only] = counts {
            return Ok(only.clone());
        }
        let times = |product: Node, counts: &Node| {
            product.mul(&counts.cast(Storage::I64)).minimum(&product.like(LONGEST_LIST + 1))
        };
        let product = counts[1..].iter().fold(counts[0].cast(Storage::I64), times);
        let fits = product.le(&product.like(LONGEST_LIST));
        require_countable(self.cx, &fits)?;
        Ok(fits.select(&product, &product.like(0)).cast(Storage::I32))
    }
}
