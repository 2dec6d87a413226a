//! Turns a failed check into its error. Only a failure pays for the plans here.

use gawky_kernels::Fold;

use super::read;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::plan::{Check, Checks, Culprit, Node, Segments};
use crate::types::Storage;

/// Runs the checks one at a time, so that none is spoilt by what follows it.
pub(super) fn first_failure(device: &Device, checks: &Checks) -> Option<Error> {
    for (number, flag) in checks.flags().into_iter().enumerate() {
        if read(device, &Checks::default(), &[flag]).ok()?[0].get(0).as_bool() {
            return Some(describe(device, checks, number));
        }
    }
    None
}

/// Finds where a check fails.
pub(super) fn describe(device: &Device, checks: &Checks, number: usize) -> Error {
    let check = checks.get(number);
    culprit(device, check).map_or_else(|error| error, |culprit| (check.error)(&culprit)).blamed_on(check.call)
}

fn culprit(device: &Device, check: &Check) -> Result<Culprit> {
    let domain = check.failed.domain();
    let (position, never) = (domain.position(), Node::constant(domain, i64::MAX));
    let first = check.failed.select(&position, &never).total(Fold::Min);
    let is_first = position.equal(&first.everywhere(domain));
    let path = path(check);
    let at_first = |node: &Node| is_first.select(&node.spread(domain).cast(Storage::I64), &never).total(Fold::Min);
    let found = read(device, &Checks::default(), &path.iter().chain(&check.details).map(at_first).collect::<Vec<_>>())?;
    let mut numbers: Vec<i64> = found.iter().map(|number| number.get(0).as_int() as i64).collect();
    let details = numbers.split_off(path.len());
    Ok(Culprit { path: format!("{numbers:?}"), details })
}

/// One coordinate for each axis. Filters belong to the axis that they thin out.
fn path(check: &Check) -> Vec<Node> {
    let mut path = Vec::new();
    let mut below = check.failed.domain();
    loop {
        let visible = below.lineage().find(|&domain| !domain.is_hidden() || *domain == check.rows).unwrap_or(below);
        let axis = visible.lineage().find(|&domain| !domain.is_filter() || *domain == check.rows).unwrap_or(visible);
        match axis.parent().filter(|_| *axis != check.rows) {
            Some(lists) => {
                path.insert(0, Segments::new(lists, visible).local());
                below = lists;
            }
            None => {
                path.insert(0, visible.position());
                return path;
            }
        }
    }
}
