//! Leaving out what an array stores but does not show, before it leaves the process.

use std::ops::Range;

use crate::array::Array;
use crate::error::{Call, Result};
use crate::layout::{Categories, Context, Host, Kind, Layout, Packing};
use crate::plan::{HostBuffer, Node};
use crate::types::Class;

impl Array {
    /// Evaluates it, and gives an equal array whose buffers hold nothing but its items: no value under a mask, no
    /// category that is out of use, and nothing between lists. Saving and Arrow do this by themselves, and
    /// [`Array::to_buffers`] does not.
    ///
    /// ```
    /// let names = gawky::Array::from_json(r#"["secret", "bob"]"#)?.str().to_categorical();
    /// assert_eq!(names.slice(gawky::s![1..]).to_compact()?.categories().to_json()?, r#"["bob"]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_compact(&self) -> Result<Array> {
        let call = Call::here("to_compact");
        call.blame(self.compact_parts().map(|(array, _)| array))
    }

    pub(super) fn to_compact_host(&self) -> Result<Host> {
        Ok(self.compact_parts()?.1)
    }

    /// An array that hides nothing keeps its buffers.
    fn compact_parts(&self) -> Result<(Array, Host)> {
        let host = self.to_host(Packing::Packed)?;
        if !hides_data(&host) {
            return Ok((self.clone(), host));
        }
        let compact = self.record_items("to_compact", compact);
        compact.to_host(Packing::Packed).map(|host| (compact, host))
    }
}

fn compact(cx: &Context, layout: &Layout) -> Result<Layout> {
    match (layout.kind(), layout.categories()) {
        (_, Some(categories)) => Ok(in_use(cx, categories)?.with_parameters(layout.parameters())),
        (Kind::Option(option), _)
            if let (false, Kind::Leaf(leaf)) = (layout.has_categories(), option.aligned().kind()) =>
        {
            let blanked = leaf.map_parts(|part| option.present().select(part, &part.like(0)));
            Ok(option.around(blanked.with_parameters(option.raw_content().parameters()), layout.parameters()))
        }
        _ => layout.map_contents(|content| compact(cx, content)),
    }
}

/// The same items over only the categories that they use, in their old order.
fn in_use(cx: &Context, Categories { index, values }: &Categories) -> Result<Layout> {
    let read = cx.read(&[index.clone(), values.domain().length()])?;
    let used = used(&read[0], read[1].get(0).as_int() as usize);
    let kept: Vec<i64> = (0..).zip(&used).filter(|(_, used)| **used).map(|(old, _)| old).collect();
    let new_codes = used.iter().scan(0i64, |next, &used| Some(std::mem::replace(next, *next + i64::from(used))));
    let index = Node::from_host(Vec::from_iter(new_codes)).take(index);
    Ok(Layout::categorical(&index, compact(cx, &values.take_at(&Node::from_host(kept)))?))
}

/// Which of `count` items an index refers to.
fn used(index: &HostBuffer, count: usize) -> Vec<bool> {
    let mut used = vec![false; count];
    for at in index.scalars().filter_map(|at| usize::try_from(at.as_int()).ok()).filter(|&at| at < count) {
        used[at] = true;
    }
    used
}

/// It may say so of an array that hides nothing, which costs only time.
fn hides_data(host: &Host) -> bool {
    let integers = |role: usize| host.buffers[role].scalars().map(|number| number.as_int());
    let hides_own = match host.class {
        Class::ByteMasked { valid_when } => {
            let mask = host.buffers[0].bytes().iter().enumerate();
            !mask.filter(|(_, byte)| (**byte != 0) != valid_when).all(|(at, _)| is_blank(&host.contents[0], at..at + 1))
        }
        Class::BitMasked { valid_when, lsb_order } => {
            let bit = |at: usize| host.buffers[0].bytes()[at / 8] >> if lsb_order { at % 8 } else { 7 - at % 8 } & 1;
            !(0..host.len())
                .filter(|&at| (bit(at) == 1) != valid_when)
                .all(|at| is_blank(&host.contents[0], at..at + 1))
        }
        Class::Indexed { .. } | Class::IndexedOption { .. } => {
            used(&host.buffers[0], host.contents[0].len()).contains(&false)
        }
        // Unless each member's items come once and in order.
        Class::Union { .. } => {
            let mut counts = vec![0; host.contents.len()];
            let is_next = |(tag, at)| std::mem::replace(&mut counts[tag as usize], at + 1) == at;
            !integers(0).zip(integers(1)).all(is_next)
                || counts.iter().zip(&host.contents).any(|(&count, member)| count as usize != member.len())
        }
        Class::List { .. } => true,
        Class::Empty | Class::Numpy { .. } | Class::Regular { .. } | Class::ListOffset { .. } => false,
        Class::Unmasked | Class::Record { .. } => false,
    };
    hides_own || host.contents.iter().any(|content| hides_data(content))
}

/// Whether some items are only zeros, empty lists and missing values.
fn is_blank(host: &Host, items: Range<usize>) -> bool {
    let scaled = |size: usize| items.start * size..items.end * size;
    match &host.class {
        Class::Numpy { .. } => {
            let bytes = host.buffers[0].bytes();
            bytes[scaled(bytes.len() / host.len().max(1))].iter().all(|&byte| byte == 0)
        }
        Class::ListOffset { .. } => host.buffers[0].get(items.start) == host.buffers[0].get(items.end),
        Class::Regular { size } => is_blank(&host.contents[0], scaled(*size)),
        Class::IndexedOption { .. } => items.into_iter().all(|at| host.buffers[0].get(at).as_int() < 0),
        Class::Empty | Class::Unmasked | Class::Record { .. } | Class::ByteMasked { .. } | Class::BitMasked { .. } => {
            host.contents.iter().all(|content| is_blank(content, items.clone()))
        }
        Class::List { .. } | Class::Indexed { .. } | Class::Union { .. } => false,
    }
}
