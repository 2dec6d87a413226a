//! Cuts a domain into spans of bounded size, along its lists where it can.

use std::ops::Range;

/// Consecutive whole lists, or a part of one list that is too long for a span.
#[derive(Clone, Debug)]
pub struct Span {
    pub elements: Range<usize>,
    pub lists: Range<usize>,
    pub is_part: bool,
}

impl Span {
    /// The starts of its lists, and the end of the last.
    pub fn starts<'a>(&self, starts: &'a [u32]) -> &'a [u32] {
        &starts[self.lists.start..=self.lists.end]
    }
}

/// Spans of at most `size` elements that cover every list, in order. A list's parts are cut from its own start.
pub struct Spans<'a> {
    starts: &'a [u32],
    size: usize,
    list: usize,
    element: usize,
}

impl Spans<'_> {
    pub fn new(starts: &[u32], size: usize) -> Spans<'_> {
        Spans { starts, size, list: 0, element: 0 }
    }

    /// The spans of one list.
    pub fn of_list(starts: &[u32], size: usize, list: usize) -> Spans<'_> {
        Spans { starts: &starts[..list + 2], size, list, element: starts[list] as usize }
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    fn next(&mut self) -> Option<Span> {
        let (list, element) = (self.list, self.element);
        let ends = &self.starts[list + 1..];
        let (first_end, last_end) = (*ends.first()? as usize, *ends.last()? as usize);
        let limit = element + self.size;
        if first_end - self.starts[list] as usize > self.size {
            self.element = first_end.min(limit);
            self.list += usize::from(self.element == first_end);
            return Some(Span { elements: element..self.element, lists: list..list + 1, is_part: true });
        }
        self.list += if last_end <= limit { ends.len() } else { ends.partition_point(|&end| end as usize <= limit) };
        self.element = self.starts[self.list] as usize;
        Some(Span { elements: element..self.element, lists: list..self.list, is_part: false })
    }
}

/// Each list's range in elements that begin with the first list.
#[inline(always)]
pub fn ranges(starts: &[u32]) -> impl ExactSizeIterator<Item = Range<usize>> {
    let first = starts[0];
    starts.windows(2).map(move |list| (list[0] - first) as usize..(list[1] - first) as usize)
}
