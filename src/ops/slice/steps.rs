//! From a user's selectors to the steps of a walk. The type of an index array picks its rule: NumPy's if it is
//! regular throughout, and otherwise one index for each list.

use super::Span;
use super::places::Picks;
use super::selector::{Part, Selector};
use crate::array::Shaped;
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout};
use crate::plan::{Domain, Node, Segments};
use crate::types::{MAX_TYPE_DEPTH, Storage};

#[derive(Clone)]
pub(super) enum Step<'a> {
    At(i64),
    Span(Span),
    Field(&'a str),
    Fields(&'a [String]),
    Ellipsis,
    NewAxis,
    /// An index with lists of its own, which pair up with the array's.
    Ragged(Layout),
    Take(Take),
}

/// One axis's share of NumPy's advanced indexing. All the takes of a slice have one shape, and advance together.
#[derive(Clone)]
pub(super) struct Take {
    pub shape: Shape,
    /// On the cells of the shape.
    pub index: Node,
    pub present: Option<Node>,
    /// If the index comes from a mask, the length that the axis must have. As in NumPy, an empty mask fits anything.
    pub mask_length: Option<Node>,
    /// If the index comes from a flat mask, that mask.
    pub mask: Option<Layout>,
}

/// Rows, and regular lists below them.
#[derive(Clone, PartialEq)]
pub(super) struct Shape {
    pub rows: Domain,
    pub sizes: Vec<usize>,
}

impl Step<'_> {
    pub fn is_field(&self) -> bool {
        matches!(self, Step::Field(_) | Step::Fields(_))
    }

    /// Whether it selects within an axis of the array.
    pub fn uses_axis(&self) -> bool {
        matches!(self, Step::At(_) | Step::Span(_) | Step::Take(_) | Step::Ragged(_))
    }
}

/// `arrays` has the value of each selector that is an array.
pub(super) fn steps<'a>(cx: &Context, selectors: &'a [Selector], arrays: &[Shaped]) -> Result<Vec<Step<'a>>> {
    if selectors.len() > MAX_TYPE_DEPTH {
        fail!(Limit, "a slice has at most {MAX_TYPE_DEPTH} selectors, not {}", selectors.len());
    }
    if selectors.iter().filter(|Selector(part)| matches!(part, Part::Ellipsis)).count() > 1 {
        fail!(Index, "a slice has at most one ellipsis");
    }
    let (mut steps, mut arrays) = (Vec::new(), arrays.iter());
    for Selector(part) in selectors {
        match part {
            Part::At(at) => steps.push(Step::At(*at)),
            Part::Span(Span { step: 0, .. }) => fail!(Value, "a range cannot have a step of 0"),
            Part::Span(span) => steps.push(Step::Span(*span)),
            Part::Field(name) => steps.push(Step::Field(name)),
            Part::Fields(names) => steps.push(Step::Fields(names)),
            Part::Ellipsis => steps.push(Step::Ellipsis),
            Part::NewAxis => steps.push(Step::NewAxis),
            Part::Array(_) => steps.extend(array_steps(cx, arrays.next().expect("each array is an operand"))?),
        }
    }
    join_takes(cx, &mut steps)?;
    Ok(steps)
}

fn array_steps(cx: &Context, array: &Shaped) -> Result<Vec<Step<'static>>> {
    let index = &array.layout;
    if array.scalar {
        let picks = Picks::of(index)?;
        if picks.kept().is_some() || picks.present.map_or(Ok(1), |present| cx.read_integer(&present))? == 0 {
            fail!(Type, "a single index must be an integer, not a boolean or a missing value");
        }
        return Ok(vec![Step::At(cx.read_integer(&picks.values)?)]);
    }
    let (mut lists, mut items) = (Vec::new(), index.clone());
    while let Kind::List(list) = items.kind()
        && let (Some(size), false) = (list.size(), items.is_text())
    {
        let (segments, content) = list.packed();
        lists.push((segments, size));
        items = content;
    }
    if items.depths().1 > 1 || !lists.is_empty() && matches!(items.kind(), Kind::Option(_)) {
        return Ok(vec![Step::Ragged(index.clone())]);
    }

    let (rows, picks) = (index.domain().clone(), Picks::of(&items)?);
    let Some(kept) = picks.kept() else {
        let shape = Shape { rows, sizes: lists.iter().map(|(_, size)| *size).collect() };
        return Ok(vec![Step::Take(Take {
            shape,
            index: picks.values,
            present: picks.present,
            mask_length: None,
            mask: None,
        })]);
    };
    // A mask is the coordinates of its true items.
    let survivors = Domain::filter(&kept);
    let take = |(coordinate, length): (Node, Node)| {
        Step::Take(Take {
            shape: Shape { rows: survivors.clone(), sizes: vec![] },
            index: coordinate.spread(&survivors).cast(Storage::I64),
            present: picks.present.as_ref().map(|present| present.spread(&survivors)),
            mask_length: Some(length),
            mask: lists.is_empty().then(|| index.clone()),
        })
    };
    let has_rows = rows.length().cast(Storage::Bool).cast(Storage::I64);
    let length = |size: usize| has_rows.mul(&Node::scalar(&Domain::unit(), size as i64));
    let inner = lists.iter().map(|(lists, size)| (lists.local(), length(*size)));
    Ok(std::iter::once((rows.position(), rows.length())).chain(inner).map(take).collect())
}

/// Gives all takes one shape. Beside an array, an integer is a take too.
fn join_takes(cx: &Context, steps: &mut [Step]) -> Result<()> {
    let is_advanced = |step: &Step| matches!(step, Step::At(_) | Step::Take(_) | Step::Ragged(_));
    let stands_alone = |step: &Step| matches!(step, Step::Ragged(_) | Step::Take(Take { present: Some(_), .. }));
    if steps.iter().any(stands_alone) && steps.iter().filter(|step| is_advanced(step)).count() > 1 {
        fail!(
            Value,
            "an index with variable lists or missing values cannot share a slice with an integer or another array"
        );
    }
    let mut shapes: Vec<Shape> = steps
        .iter()
        .filter_map(|step| if let Step::Take(take) = step { Some(take.shape.clone()) } else { None })
        .collect();
    shapes.dedup();
    let shape = match &shapes[..] {
        [] => return Ok(()),
        [shape] => shape.clone(),
        _ => broadcast(cx, &shapes)?,
    };
    let after =
        steps.iter().skip_while(|step| !is_advanced(step)).skip_while(|step| is_advanced(step) || step.is_field());
    if after.into_iter().any(is_advanced) {
        fail!(Index, "index arrays and integers cannot be separated by a range, an ellipsis or a new axis");
    }

    let cells = shape.cells();
    for step in steps {
        match step {
            Step::At(at) => {
                let index = Node::scalar(&cells, *at);
                *step = Step::Take(Take { shape: shape.clone(), index, present: None, mask_length: None, mask: None });
            }
            Step::Take(take) if take.shape != shape => {
                let index = take.index.take(&shape.cell_of(&take.shape.dimensions(cx)?));
                *take = Take { shape: shape.clone(), index, mask: None, ..take.clone() };
            }
            _ => {}
        }
    }
    Ok(())
}

/// NumPy's rule: shapes align on the right, and a size of 1 stretches.
fn broadcast(cx: &Context, shapes: &[Shape]) -> Result<Shape> {
    let all = shapes.iter().map(|shape| shape.dimensions(cx)).collect::<Result<Vec<_>>>()?;
    let mut joint = vec![1; all.iter().map(Vec::len).max().unwrap_or(1)];
    for dimensions in &all {
        for (joint, &own) in joint.iter_mut().rev().zip(dimensions.iter().rev()) {
            match (*joint, own) {
                (1, _) => *joint = own,
                (size, _) if own == 1 || own == size => {}
                _ => fail!(Broadcast, "index arrays of the shapes {all:?} do not broadcast"),
            }
        }
    }
    Ok(Shape { rows: Domain::rows(joint[0]), sizes: joint[1..].to_vec() })
}

impl Shape {
    /// The size of each axis. That of the first may have to be computed.
    pub fn dimensions(&self, cx: &Context) -> Result<Vec<usize>> {
        Ok([&[cx.read_integer(&self.rows.length())? as usize], &self.sizes[..]].concat())
    }

    /// The lists of each inner axis.
    pub fn lists(&self) -> Vec<Segments> {
        let mut outer = self.rows.clone();
        let below = |&size: &usize| {
            let lists = Segments::new(&outer, &outer.regular(size));
            outer = lists.inner().clone();
            lists
        };
        self.sizes.iter().map(below).collect()
    }

    pub fn cells(&self) -> Domain {
        self.lists().last().map_or(&self.rows, Segments::inner).clone()
    }

    /// Regular lists around items on [`Shape::cells`].
    pub fn around(&self, items: Layout) -> Layout {
        let axes = self.lists().into_iter().zip(&self.sizes).rev();
        axes.fold(items, |items, (lists, &size)| Layout::packed_list(&lists, Some(size), items))
    }

    /// For each cell, its position in an array whose `dimensions` broadcast to this shape.
    fn cell_of(&self, dimensions: &[usize]) -> Node {
        let cells = self.cells();
        let coordinates: Vec<Node> =
            std::iter::once(self.rows.position()).chain(self.lists().iter().map(Segments::local)).collect();
        let axes = coordinates[coordinates.len() - dimensions.len()..].iter().zip(dimensions);
        axes.filter(|&(_, &size)| size != 1).fold(Node::constant(&cells, 0i64), |cell, (coordinate, &size)| {
            cell.mul(&Node::scalar(&cells, size as i64)).add(&coordinate.spread(&cells).cast(Storage::I64))
        })
    }
}
