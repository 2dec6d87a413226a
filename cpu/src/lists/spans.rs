//! Cuts a domain into spans of bounded size, along its lists where it can.

use std::ops::Range;

use super::starts::Starts;

/// Consecutive whole lists, or a part of one list that is too long for a span.
#[derive(Clone, Debug)]
pub struct Span {
    pub elements: Range<usize>,
    pub lists: Range<usize>,
    pub is_part: bool,
}

impl Span {
    /// The starts of its lists, and the end of the last.
    pub fn starts<'a>(&self, starts: Starts<'a>) -> Starts<'a> {
        starts.of(self.lists.clone())
    }
}

/// Spans of at most `size` elements that cover every list, in order. A list's parts are cut from its own start.
pub struct Spans<'a> {
    starts: Starts<'a>,
    size: usize,
    list: usize,
    element: usize,
}

impl Spans<'_> {
    pub fn new(starts: Starts<'_>, size: usize) -> Spans<'_> {
        Spans { starts, size, list: 0, element: 0 }
    }

    /// The spans of one list.
    pub fn of_list(starts: Starts<'_>, size: usize, list: usize) -> Spans<'_> {
        Spans { starts: starts.of(0..list + 1), size, list, element: starts[list] as usize }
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
