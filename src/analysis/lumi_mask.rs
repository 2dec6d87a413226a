//! The certified luminosity blocks of each run.

use super::json::{self, refuse};
use super::real::on_numbers;
use super::search::count_not_above;
use crate::array::{Array, Operand};
use crate::error::{Call, Result, fail};
use crate::layout::Missing;
use crate::plan::{Binary, HostBuffer};
use crate::types::Storage;

/// The luminosity blocks that are good for analysis, from the usual JSON: for each run, a list of first and last blocks.
///
/// ```
/// let mask = gawky::LumiMask::from_json(r#"{"273158": [[1, 10], [15, 15]]}"#)?;
/// assert_eq!(mask.contains(273158, gawky::Array::from(vec![10, 11, 15])).to_json()?, "[true,false,true]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LumiMask {
    /// Where ranges start and stop, by turns. The run is in the high word, and the block in the low one.
    bounds: Vec<u64>,
}

/// The greatest word is left out, so that the end of a range always has a bound after it.
const LIMIT: i64 = u32::MAX as i64;

impl LumiMask {
    /// Ranges may overlap, and be in any order. An error names the place in the text.
    #[track_caller]
    pub fn from_json(text: &str) -> Result<LumiMask> {
        let runs = json::document(text, |file| {
            json::members(file, |run, ranges| {
                let Some(run) = run.parse().ok().filter(|run| (0..LIMIT).contains(run)) else {
                    refuse!("the number of a run is an integer from 0 to {}", LIMIT - 1)
                };
                json::items(ranges, |range| match json::items(range, json::integer)?[..] {
                    [first, last] if 0 <= first && first <= last && last <= LIMIT => {
                        Ok([first, last + 1].map(|block| ((run as u64) << 32) + block as u64))
                    }
                    _ => refuse!("expected a first and a last block, in order, from 0 to {LIMIT}"),
                })
            })
        });
        let mut ranges = Call::here("LumiMask").blame(runs)?.concat();
        ranges.sort_unstable();
        let mut bounds: Vec<u64> = Vec::new();
        for [start, stop] in ranges {
            match bounds.last_mut() {
                Some(last) if start <= *last => *last = stop.max(*last),
                _ => bounds.extend([start, stop]),
            }
        }
        Ok(LumiMask { bounds })
    }

    /// Whether each pair of a run and a luminosity block is good. They are integers, and are broadcast.
    #[track_caller]
    pub fn contains(&self, runs: impl Into<Operand>, blocks: impl Into<Operand>) -> Array {
        let [is_good] =
            on_numbers("contains", &[&runs.into().array, &blocks.into().array], Missing::Masked, |_, numbers| {
                if let Some(float) = numbers.iter().find(|it| it.values().storage().is_float()) {
                    fail!(Type, "runs and luminosity blocks are integers, not {}", float.dtype());
                }
                let [run, block] = [0, 1].map(|which| numbers[which].values().cast(Storage::I64).cast(Storage::U64));
                let fit = run.or(&block).le(&run.like(LIMIT));
                let passed = count_not_above(
                    &HostBuffer::from(self.bounds.clone()),
                    &run.binary(Binary::Shl, &run.like(32)).or(&block),
                );
                Ok([fit.and(&passed.and(&passed.like(1)).cast(Storage::Bool))])
            });
        is_good
    }
}
