//! The positions under a range of rows, in each addressable domain.

use std::ops::Range;

use gawky_kernels::{DType, Domain, DomainId, Failure, InputId, Result};

use super::context::Run;

/// For each domain, its range among all rows' positions. It is empty if the domain is not addressable.
#[derive(Clone)]
pub struct Extent(Vec<Range<usize>>);

impl Extent {
    pub fn new(run: &Run, rows: Range<usize>) -> Result<Extent> {
        let mut ranges: Vec<Range<usize>> = Vec::with_capacity(run.stage.domains.len());
        for domain in &run.stage.domains {
            ranges.push(match *domain {
                Domain::Rows => rows.clone(),
                Domain::Stored { parent, offsets } => {
                    let Range { start, end } = ranges[parent.index()];
                    let range = offset(run, offsets, start)?..offset(run, offsets, end)?;
                    if range.start > range.end || (start == 0 && range.start != 0) {
                        return Err(disordered(offsets));
                    }
                    range
                }
                Domain::Regular { parent, size } => {
                    let Range { start, end } = ranges[parent.index()];
                    let too_long = || Failure::Limit(format!("{domain} has more positions than int64 can count"));
                    let end = end.checked_mul(run.size(size)).filter(|&end| end < isize::MAX as usize);
                    let end = end.ok_or_else(too_long)?;
                    start * run.size(size)..end
                }
                _ => 0..0,
            });
        }
        Ok(Extent(ranges))
    }

    pub fn of(&self, domain: DomainId) -> Range<usize> {
        self.0[domain.index()].clone()
    }

    pub fn rows(&self) -> Range<usize> {
        self.of(DomainId::ROWS)
    }

    pub fn lens(&self) -> impl Iterator<Item = usize> + Clone {
        self.0.iter().map(Range::len)
    }

    /// The length of its longest domain.
    pub fn weight(&self) -> usize {
        self.lens().max().unwrap_or(0)
    }

    /// Cuts it into at most `parts` that have equally many rows.
    pub fn cut_by_rows(&self, run: &Run, parts: usize) -> Result<Vec<Extent>> {
        let rows = self.rows();
        self.cut_at(run, rows.clone().step_by(rows.len().div_ceil(parts)).skip(1).collect())
    }

    /// Cuts it into at most `parts` of nearly the same weight. It starts with the first row.
    pub fn cut_by_weight(&self, run: &Run, parts: usize) -> Result<Vec<Extent>> {
        let (rows, share) = (self.rows().end, self.weight().div_ceil(parts));
        let (mut cuts, mut cut) = (Vec::new(), 0);
        for goal in (1..parts).map(|part| part * share) {
            // Rows are mostly alike, so the first guess is usually near enough, and spares a cache miss at each step.
            let (mut light, mut heavy) = (cut, rows);
            cut = (cut + rows / parts).min(rows);
            while heavy - light > 1 {
                let weight = Extent::new(run, 0..cut)?.weight();
                if weight.abs_diff(goal) <= share / 4 {
                    break;
                }
                *(if weight < goal { &mut light } else { &mut heavy }) = cut;
                cut = light.midpoint(heavy);
            }
            if cut < rows && cut > *cuts.last().unwrap_or(&0) {
                cuts.push(cut);
            }
        }
        self.cut_at(run, cuts)
    }

    /// Each part is checked to run forwards and starts where the last ends, so no two overlap.
    fn cut_at(&self, run: &Run, cuts: Vec<usize>) -> Result<Vec<Extent>> {
        let starts = std::iter::once(self.rows().start).chain(cuts.iter().copied());
        let ends = cuts.iter().copied().chain([self.rows().end]);
        starts.zip(ends).map(|(start, end)| Extent::new(run, start..end)).collect()
    }
}

fn offset(run: &Run, offsets: InputId, position: usize) -> Result<usize> {
    let buffer = run.input(offsets, position.saturating_add(1))?;
    let offset = match buffer.dtype() {
        DType::I32 => buffer.as_slice::<i32>()[position].into(),
        DType::U32 => buffer.as_slice::<u32>()[position].into(),
        _ => buffer.as_slice::<i64>()[position],
    };
    usize::try_from(offset).map_err(|_| disordered(offsets))
}

pub fn disordered(offsets: InputId) -> Failure {
    Failure::Invalid(format!("the offsets in {offsets} do not start at 0, or decrease"))
}
