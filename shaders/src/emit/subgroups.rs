//! Moves down the domains with the lanes of a subgroup in step, so that they can share each other's lists.
//!
//! Lanes can exchange values only where all of them are present. So on the way down a filter is a predicate and not a
//! branch, and a cursor has an [`active`](super::cursor::Cursor::active) flag in place of being skipped. A lane that works
//! on another's list sees that lane's position through a *mirror*: a cursor that computes nothing itself, and fetches
//! each value from its owner by a shuffle.

use gawky_kernels::{DType, Domain, DomainId, Result};

use super::Emitter;
use super::cursor::At;
use super::module::Scope;
use crate::lower::{Lengths, is_filter};

/// How a strip is cut into tiles of one item for each lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tiles {
    Full,
    /// A list is cut only at multiples of the subgroup's size from its own start. What is computed across its items
    /// then rounds alike wherever the list lies.
    AlignedToLists,
}

impl Emitter<'_> {
    /// Visits every position of `domain` under a cursor, with the lanes in step if they are so at the cursor.
    pub(super) fn enter(&mut self, mut at: At, domain: DomainId) -> Result<At> {
        if self[at].active.is_none() {
            return Ok(self.descend(at, domain, self[at].scope)?.0);
        }
        let stage = self.stage;
        for run in self.path(self[at].domain, domain).chunk_by(|&a, &b| is_filter(stage, a) && is_filter(stage, b)) {
            for step in self.steps_through(run) {
                at = match is_filter(stage, step[0]) {
                    true => self.predicate(at, step)?,
                    false => self.strip(at, step[0], Tiles::Full)?,
                };
            }
        }
        Ok(at)
    }

    /// Passes through filters. The subgroup skips what follows only if none of its lanes survives.
    fn predicate(&mut self, at: At, filters: &[DomainId]) -> Result<At> {
        let survives = self.survives(at, filters[filters.len() - 1])?;
        let active = self.module.bind(self[at].scope, survives);
        let scope = self.module.open(self[at].scope, &format!("if subgroupAny({active})"));
        Ok(filters.iter().fold(at, |at, &filter| {
            let child = self.child(at, filter, scope, "0u");
            self[child].active = Some(active.clone());
            child
        }))
    }

    /// Opens a loop over a *strip*: the lists of all lanes, end to end. Neighbouring lanes take neighbouring items, so
    /// loads and stores coalesce whatever the lengths.
    pub(super) fn strip(&mut self, list: At, child: DomainId, tiles: Tiles) -> Result<At> {
        self.walks(child);
        self.declare_once(include_str!("strip.wgsl").into());
        let (outer, count) = (self[list].scope, self.count(list, child)?);
        let end = self.module.bind(outer, format!("subgroupInclusiveAdd({count})"));
        let items = self.module.bind(outer, format!("subgroupShuffle({end}, lanes - 1u)"));

        // Stored lists at consecutive positions lie end to end in memory too, so an item's place needs no search.
        let base = match self.stage[child] {
            Domain::Stored { .. } if self[list].consecutive => {
                let start = self.start(list, child)?;
                Some(self.shuffled_word(outer, &start, "0u"))
            }
            _ => None,
        };
        let last_list = (self.plan.strategy.lengths(child) == Lengths::Medium)
            .then(|| ["vec2(0u)", "0u"].map(|none| self.module.variable(outer, none)));

        let tile = self.module.name("tile");
        let scope = self.module.open(outer, &format!("for (var {tile} = 0u; {tile} < {items};)"));
        let item = self.module.bind(scope, format!("min({tile} + lane, {items} - 1u)"));
        let search = format!("list_of({item}, {end} - {count}, {end})");
        let list_of_item = match last_list {
            None => self.module.bind(scope, search),
            // A tile that lies within the list of the last one's last lane needs no search.
            Some([last, last_end]) => {
                let found = self.module.variable(scope, &last);
                let crosses = self.module.open(scope, &format!("if {tile} + lanes > {last_end}"));
                self.module.line(crosses, format!("{found} = {search};"));
                let [owner, start] = ["x", "y"].map(|part| format!("subgroupShuffle({found}.{part}, lanes - 1u)"));
                self.module.line(crosses, format!("{last} = vec2({owner}, {start});"));
                self.module.line(crosses, format!("{last_end} = subgroupShuffle({end}, {last}.x);"));
                self.module.close(crosses);
                found
            }
        };
        let owner = format!("{list_of_item}.x");
        let local = self.module.bind(scope, format!("{item} - {list_of_item}.y"));
        let parent = self.mirror(list, scope, &owner);
        let taken = match tiles {
            Tiles::Full => "lanes".into(),
            // The last lane's list waits for the next tile if this one has room for less than a whole piece of it.
            Tiles::AlignedToLists => {
                let piece = format!("min({}, lanes)", self.count(parent, child)?);
                let deferred = format!("select(0u, {local} + 1u, {local} + 1u < {piece})");
                self.module.bind(scope, format!("lanes - subgroupShuffle({deferred}, lanes - 1u)"))
            }
        };
        self.module.end_with(scope, format!("{tile} += {taken};"));
        let at = self.child(parent, child, scope, &local);
        self[at].repeated = false;
        if let Some(base) = base {
            let position = |tile: &str| format!("{base} + min({tile} + lane, max({items}, 1u) - 1u)");
            self[at].position = Some(self.module.bind(scope, format!("{base} + {item}")));
            self.load_ahead_of(at, (vec![position("0u")], outer), Some(position(&format!("{tile} + {taken}"))));
        }
        self[at].active = Some(self.module.bind(scope, format!("lane < min({taken}, {items} - {tile})")));
        Ok(at)
    }

    /// Opens a branch for the lanes that are active at a cursor, which is where they may store. Whoever calls it closes
    /// the scopes within the cursor's own.
    pub(super) fn if_active(&mut self, at: At) -> At {
        let Some(active) = self[at].active.clone() else { return at };
        let scope = self.module.open(self[at].scope, &format!("if {active}"));
        self.within(at, scope)
    }

    /// Another lane's value. Only words are shuffled, since not every API can shuffle anything else.
    pub(super) fn shuffled(&mut self, scope: Scope, dtype: DType, value: &str, lane: &str) -> Result<String> {
        let dtype = dtype.carrier();
        let (low, high) = if dtype.size() == 8 {
            let words = self.module.library.words_of(dtype, value)?;
            let words = self.module.bind(scope, words);
            let low = self.shuffled_word(scope, &format!("{words}.x"), lane);
            (low, self.shuffled_word(scope, &format!("{words}.y"), lane))
        } else {
            let bits = self.module.library.bits_of(dtype, value)?;
            (self.shuffled_word(scope, &bits, lane), String::new())
        };
        let value = self.module.library.value_of(dtype, &low, &high)?;
        Ok(self.module.bind(scope, value))
    }

    pub(super) fn shuffled_word(&mut self, scope: Scope, word: &str, lane: &str) -> String {
        self.module.bind(scope, format!("subgroupShuffle({word}, {lane})"))
    }
}
