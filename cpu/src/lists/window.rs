//! Some consecutive positions, and the lists that hold them.

use std::ops::Range;

use super::starts::Starts;

/// Finding the lists takes as long as a map of a tile does, so the maps of one tile share them.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    starts: Starts<'a>,
    first: usize,
    end: usize,
    first_list: usize,
    last_list: usize,
}

impl<'a> Window<'a> {
    /// Panics unless there are some positions, all in lists.
    pub fn new(starts: Starts<'a>, positions: Range<usize>) -> Window<'a> {
        let first_list = starts.partition_point(|&start| start as usize <= positions.start).saturating_sub(1);
        Window::searching_from(starts, first_list, positions)
    }

    /// Another window of the same lists. It is found quickly if it begins in this one, or just after it.
    pub fn moved(self, positions: Range<usize>) -> Window<'a> {
        match positions.start {
            start if (start, positions.end) == (self.first, self.end) => self,
            start if start == self.end => Window::searching_from(self.starts, self.last_list, positions),
            start if start >= self.first => Window::searching_from(self.starts, self.first_list, positions),
            _ => Window::new(self.starts, positions),
        }
    }

    fn searching_from(starts: Starts<'a>, list: usize, Range { start: first, end }: Range<usize>) -> Window<'a> {
        assert!(starts[list] as usize <= first && first < end && end <= starts[starts.len() - 1] as usize);
        // The list is probably near, and galloping there spares the cache.
        let list_at = |from: usize, position: usize, mut reach: usize| {
            let rest = &starts[from + 1..];
            while reach < rest.len() && rest[reach - 1] as usize <= position {
                reach *= 2;
            }
            from + rest[..reach.min(rest.len())].partition_point(|&start| start as usize <= position)
        };
        let first_list = list_at(list, first, 4);
        Window { starts, first, end, first_list, last_list: list_at(first_list, end - 1, end - first) }
    }

    #[inline(always)]
    pub fn starts(self) -> Starts<'a> {
        self.starts
    }

    #[inline(always)]
    pub fn positions(self) -> Range<usize> {
        self.first..self.end
    }

    /// Those that hold some of the positions, and the empty ones between them.
    #[inline(always)]
    pub fn lists(self) -> Range<usize> {
        self.first_list..self.last_list + 1
    }

    /// A list's part of the positions, counted from the first.
    #[inline(always)]
    pub fn clip(self, list: usize) -> Range<usize> {
        let clip = |position: u32| (position as usize).max(self.first).min(self.end) - self.first;
        clip(self.starts[list])..clip(self.starts[list + 1])
    }

    /// Cuts it into windows of at most `size` positions.
    pub fn chunks(self, size: usize) -> impl Iterator<Item = Window<'a>> {
        self.positions().step_by(size).scan(self, move |last, first| {
            *last = last.moved(first..self.end.min(first + size));
            Some(*last)
        })
    }
}
