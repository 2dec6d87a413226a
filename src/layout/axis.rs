//! Finding an axis. Axis 0 is the array itself, and a string is one item, not an axis.

use super::{Kind, Layout, List};
use crate::error::{Error, Result, error};

impl Layout {
    /// The least and greatest number of axes, this layout's own included, over its fields and members.
    pub fn depths(&self) -> (usize, usize) {
        let below = self.raw_contents().iter().map(Layout::depths);
        let (least, most) = below.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1, 1));
        match self.kind() {
            Kind::List(_) if !self.is_text() => (least + 1, most + 1),
            _ => (least, most),
        }
    }

    /// The number of axes above any record, this layout's own included. `None` if a union's members differ.
    pub fn list_depth(&self) -> Option<usize> {
        match self.kind() {
            Kind::List(list) if !self.is_text() => Some(list.raw_content().list_depth()? + 1),
            Kind::Option(_) | Kind::Union(_) => {
                let mut depths = self.raw_contents().iter().map(Layout::list_depth);
                depths.next()?.filter(|&first| depths.all(|depth| depth == Some(first)))
            }
            _ => Some(1),
        }
    }

    /// An axis counted from the top of the array, for this layout whose own items are on axis `here`.
    ///
    /// A negative axis counts from the leaves, so it is `None` until fields of different depths have parted. The
    /// result is still negative if the array is too shallow.
    pub fn resolve_axis(&self, axis: i64, here: usize) -> Option<i64> {
        let (least, most) = if axis < 0 { self.depths() } else { return Some(axis) };
        (least == most).then(|| axis + (here + most) as i64)
    }

    /// Replaces the lists whose items are on `axis`, wherever they are under records, options and unions. `change`
    /// is given such a layout and its lists, all of them real, and gives a layout on the same domain.
    ///
    /// No list has its items on axis 0: test for that first, with `resolve_axis(axis, 0) == Some(0)`.
    pub fn at_axis(&self, axis: i64, change: &dyn Fn(&Layout, &List) -> Result<Layout>) -> Result<Layout> {
        self.descend(axis, &|layout, here| match layout.kind() {
            Kind::List(list) if layout.resolve_axis(axis, here) == Some(here as i64 + 1) => {
                change(layout, list).map(Some)
            }
            _ => Ok(None),
        })
    }

    /// Walks down until `visit`, given a layout and the axis of its items, replaces it. To reach a number is an
    /// error that blames `axis`.
    pub fn descend(&self, axis: i64, visit: &dyn Fn(&Layout, usize) -> Result<Option<Layout>>) -> Result<Layout> {
        self.descend_from(0, axis, visit)
    }

    fn descend_from(
        &self,
        here: usize,
        axis: i64,
        visit: &dyn Fn(&Layout, usize) -> Result<Option<Layout>>,
    ) -> Result<Layout> {
        if let Some(replaced) = visit(self, here)? {
            return Ok(replaced);
        }
        let below = match self.kind() {
            Kind::List(_) if !self.is_text() => here + 1,
            Kind::Option(_) | Kind::Record(_) | Kind::Union(_) => here,
            _ => return Err(too_shallow(axis, here)),
        };
        self.map_contents(|content| content.descend_from(below, axis, visit))
    }
}

/// The error for an axis that was not found down to items on axis `here`.
pub(crate) fn too_shallow(axis: i64, here: usize) -> Error {
    error!(Axis, "axis {axis} is out of range for items that are {} deep", here + 1)
}
