//! Moves between the positions of domains: up to a parent, along a list, and down to a picked element.
//!
//! A cursor always stands on a position that exists, so nothing that is read through it needs a range check.

use gawky_kernels::{Binary, DType, Domain, DomainId, Result, ValueId};
use rustc_hash::FxHashMap;

use super::ahead::Ahead;
use super::module::Scope;
use super::{Argument, Array, Emitter, Source, Word};
use crate::lower::{Counted, Job, Lengths, is_filter, parent, space};

/// Tuples of at most this many items are stepped through, and longer ones are each unranked.
const MAX_STEPPED_SLOTS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct At(usize);

/// A position, and the names of what has been computed there. Its parts are worked out when first asked for.
#[derive(Clone)]
pub(super) struct Cursor {
    pub domain: DomainId,
    pub scope: Scope,
    /// Whether several threads, or several turns of a loop, stand on the same position.
    pub repeated: bool,
    /// Whether this thread is the one that stores the position's values.
    pub own: bool,
    /// Whether this lane has a position of its own, if all the lanes of its subgroup are here in step. One that has none
    /// stands where its space has one, and its lists are empty.
    pub active: Option<String>,
    /// The cursor that it is a mirror of, and the lane whose position it shows.
    pub mirrors: Option<(At, String)>,
    pub values: FxHashMap<ValueId, String>,
    pub slots: Vec<String>,
    pub ahead: Option<Ahead>,
    /// Whether the active lanes of a subgroup come first, and are at consecutive positions.
    pub consecutive: bool,
    pub position: Option<String>,
    parent: Option<At>,
    local: Option<String>,
    /// Whether a thread meets its positions in order, so that each search can start where the last ended.
    ordered: bool,
    /// For some ancestors, a position that the search for them can start from.
    floors: Vec<(DomainId, String)>,
    starts: FxHashMap<DomainId, String>,
    counts: FxHashMap<DomainId, String>,
}

impl std::ops::Index<At> for Emitter<'_> {
    type Output = Cursor;

    fn index(&self, at: At) -> &Cursor {
        &self.cursors[at.0]
    }
}

impl std::ops::IndexMut<At> for Emitter<'_> {
    fn index_mut(&mut self, at: At) -> &mut Cursor {
        &mut self.cursors[at.0]
    }
}

impl Emitter<'_> {
    fn cursor(&mut self, domain: DomainId, scope: Scope) -> At {
        self.cursors.push(Cursor {
            domain,
            scope,
            repeated: false,
            own: false,
            active: None,
            mirrors: None,
            values: FxHashMap::default(),
            slots: Vec::new(),
            ahead: None,
            consecutive: false,
            parent: None,
            position: None,
            local: None,
            ordered: false,
            floors: Vec::new(),
            starts: FxHashMap::default(),
            counts: FxHashMap::default(),
        });
        At(self.cursors.len() - 1)
    }

    pub(super) fn cursor_at(&mut self, domain: DomainId, scope: Scope, position: &str) -> At {
        let at = self.cursor(domain, scope);
        self[at].position = Some(position.into());
        at
    }

    /// The position that a map kernel visits.
    pub(super) fn root(&mut self, domain: DomainId, scope: Scope) -> At {
        let at = self.cursor_at(domain, scope, "position");
        (self[at].own, self[at].ordered) = (true, true);
        at
    }

    /// Another lane's position at a cursor. All the lanes are in step there, and in `scope`.
    pub(super) fn mirror(&mut self, origin: At, scope: Scope, lane: &str) -> At {
        let at = self.cursor(self[origin].domain, scope);
        (self[at].mirrors, self[at].repeated) = (Some((origin, lane.into())), self[origin].repeated);
        at
    }

    /// The same position, in a branch that not all lanes take.
    pub(super) fn within(&mut self, at: At, scope: Scope) -> At {
        self.cursors.push(Cursor { scope, active: None, ..self[at].clone() });
        At(self.cursors.len() - 1)
    }

    /// For a mirror, a word that is found at its origin.
    fn mirrored(&mut self, at: At, word: impl FnOnce(&mut Self, At) -> Result<String>) -> Result<Option<String>> {
        let Some((origin, lane)) = self[at].mirrors.clone() else { return Ok(None) };
        let word = word(self, origin)?;
        Ok(Some(self.shuffled_word(self[at].scope, &word, &lane)))
    }

    pub(super) fn child(&mut self, parent: At, domain: DomainId, scope: Scope, local: &str) -> At {
        let at = self.cursor(domain, scope);
        (self[at].parent, self[at].local, self[at].repeated) =
            (Some(parent), Some(local.into()), self[parent].repeated);
        at
    }

    /// The positions of an addressable domain, or of one with offsets, in this block.
    pub(super) fn length(&mut self, domain: DomainId) -> Result<String> {
        if self.stage.is_addressable(domain) {
            return Ok(self.module.argument(Argument::Length(domain)));
        }
        self.need(Job::Count(Counted::Domain(domain)));
        self.module.load(Array::Length(domain), DType::U32, "0u")
    }

    /// The first position under a position of the parent's space. For a filter, that is a rank.
    pub(super) fn first_of(&mut self, domain: DomainId, list: &str) -> Result<String> {
        match self.stage[domain] {
            Domain::Stored { .. } => {
                self.usage.sources.insert(Source::Offsets(domain));
                let offset = self.module.offset(domain, list);
                Ok(format!("({offset} - {})", self.module.argument(Argument::First(domain, Word::Low))))
            }
            Domain::Regular { size, .. } if self.stage.is_addressable(domain) => {
                Ok(format!("(({list}) * {})", self.module.argument(Argument::Param(size, Word::Low))))
            }
            Domain::Filter { .. } if self.plan.limits.subgroups => Ok(self.survivors_before(domain, list)),
            _ => {
                self.need(Job::Count(Counted::Domain(domain)));
                self.module.load(Array::Offsets(Counted::Domain(domain)), DType::U32, list)
            }
        }
    }

    /// The inverse of [`Self::first_of`], searching from a list that does not come after the answer.
    pub(super) fn list_at(&mut self, domain: DomainId, position: &str, floor: &str) -> Result<String> {
        if let Domain::Regular { size, .. } = self.stage[domain]
            && self.stage.is_addressable(domain)
        {
            return Ok(format!("({position} / {})", self.module.argument(Argument::Param(size, Word::Low))));
        }
        if !self.searches.contains_key(&domain) {
            let (name, first) = (self.module.name("search"), self.first_of(domain, "probe")?);
            let lists = self.length(Counted::Domain(domain).over(self.stage))?;
            let fillings = [("SEARCH", &name), ("FIRST_OF_PROBE", &first), ("LISTS", &lists)];
            self.module.instantiate(include_str!("search.wgsl"), &fillings.map(|(hole, text)| (hole, text.as_str())));
            self.searches.insert(domain, name);
        }
        Ok(format!("{}({position}, {floor})", self.searches[&domain]))
    }

    /// Its number in its space.
    pub(super) fn position(&mut self, mut at: At) -> Result<String> {
        while self[at].position.is_none() && is_filter(self.stage, self[at].domain) {
            at = self.parent(at)?;
        }
        if let Some(position) = &self[at].position {
            return Ok(position.clone());
        }
        if let Some(position) = self.mirrored(at, Self::position)? {
            return Ok(self[at].position.insert(position).clone());
        }
        let (parent, local) = (self.parent(at)?, self.local(at)?);
        let start = self.start(parent, self[at].domain)?;
        let position = self.module.bind(self[at].scope, format!("{start} + {local}"));
        Ok(self[at].position.insert(position).clone())
    }

    /// Its number among the positions of its own domain.
    pub(super) fn rank(&mut self, at: At) -> Result<String> {
        let position = self.position(at)?;
        if is_filter(self.stage, self[at].domain) { self.first_of(self[at].domain, &position) } else { Ok(position) }
    }

    pub(super) fn local(&mut self, at: At) -> Result<String> {
        match (&self[at].local, self.stage[self[at].domain]) {
            (Some(local), _) => Ok(local.clone()),
            (None, Domain::Filter { .. }) => Ok("0u".into()),
            (None, _) => {
                let (parent, position) = (self.parent(at)?, self.position(at)?);
                let start = self.start(parent, self[at].domain)?;
                let local = self.module.bind(self[at].scope, format!("{position} - {start}"));
                Ok(self[at].local.insert(local).clone())
            }
        }
    }

    pub(super) fn parent(&mut self, at: At) -> Result<At> {
        if let Some(parent) = self[at].parent {
            return Ok(parent);
        }
        let Cursor { domain, scope, ordered, repeated, .. } = self[at];
        if let Some((origin, lane)) = self[at].mirrors.clone() {
            let origin = self.parent(origin)?;
            let found = self.mirror(origin, scope, &lane);
            return Ok(*self[at].parent.insert(found));
        }
        let (mut position, searches) = (self.position(at)?, !is_filter(self.stage, domain));
        if searches {
            let known = self[at].floors.iter().find(|(child, _)| *child == domain).map(|(_, floor)| floor.clone());
            let floor = if ordered { self.module.private(DType::U32) } else { known.unwrap_or("0u".into()) };
            let list = self.list_at(domain, &position, &floor)?;
            position = self.module.bind(scope, list);
            if ordered {
                self.module.line(scope, format!("{floor} = {position};"));
                self.usage.ascends = true;
            }
        }
        let found = self.cursor_at(parent(self.stage, domain), scope, &position);
        self[found].floors = self[at].floors.clone();
        (self[found].ordered, self[found].repeated) = (ordered, repeated || searches);
        Ok(*self[at].parent.insert(found))
    }

    pub(super) fn ancestor(&mut self, mut at: At, domain: DomainId) -> Result<At> {
        while self[at].domain != domain && self[at].domain != DomainId::ROWS {
            at = self.parent(at)?;
        }
        Ok(at)
    }

    pub(super) fn start(&mut self, list: At, child: DomainId) -> Result<String> {
        if !self[list].starts.contains_key(&child) {
            let start = match self.mirrored(list, |emitter, origin| emitter.start(origin, child))? {
                Some(start) => start,
                None => {
                    let position = self.position(list)?;
                    let first = self.first_of(child, &position)?;
                    self.module.bind(self[list].scope, first)
                }
            };
            self[list].starts.insert(child, start);
        }
        Ok(self[list].starts[&child].clone())
    }

    /// The length of a list, as a u32.
    pub(super) fn count(&mut self, list: At, child: DomainId) -> Result<String> {
        if !self[list].counts.contains_key(&child) {
            let count = if let Some(count) = self.mirrored(list, |emitter, origin| emitter.count(origin, child))? {
                count
            } else if matches!(self.stage[child], Domain::Stored { .. }) || self.plan.indexed.contains(&child) {
                let (position, start) = (self.position(list)?, self.start(list, child)?);
                format!("{} - {start}", self.first_of(child, &format!("{position} + 1u"))?)
            } else {
                self.defined_count(list, child)?
            };
            let count =
                self[list].active.as_ref().map_or(count.clone(), |active| format!("select(0u, {count}, {active})"));
            let count = self.module.bind(self[list].scope, count);
            self[list].counts.insert(child, count);
        }
        Ok(self[list].counts[&child].clone())
    }

    /// The length of a list, computed from what defines its domain.
    pub(super) fn defined_count(&mut self, list: At, child: DomainId) -> Result<String> {
        Ok(match self.stage[child] {
            Domain::Regular { size, .. } => self.module.argument(Argument::Param(size, Word::Low)),
            Domain::Expand { counts, .. } => format!("u32(max({}, 0))", self.value(list, counts)?),
            Domain::Choose { items, n, .. } => {
                let (items, n) = (self.value(list, items)?, n.min(i32::MAX as u32));
                format!(
                    "u32(max({}, 0))",
                    self.module.library.binary(Binary::Binomial, DType::I32, &items, &format!("{n}"))?
                )
            }
            Domain::Filter { mask, .. } => format!("u32({})", self.value(list, mask)?),
            Domain::Rows | Domain::Stored { .. } => self.count(list, child)?,
        })
    }

    /// The domains that lead from `outer` down to `inner`, without `outer`.
    pub(super) fn path(&self, outer: DomainId, inner: DomainId) -> Vec<DomainId> {
        let mut path: Vec<_> = self.stage.lineage(inner).take_while(|&domain| domain != outer).collect();
        path.reverse();
        path
    }

    /// Opens loops and branches inside `scope` that visit every position of `domain` under a cursor.
    pub(super) fn descend(&mut self, mut at: At, domain: DomainId, mut scope: Scope) -> Result<(At, Scope)> {
        let path = self.path(self[at].domain, domain);
        for run in path.chunk_by(|&a, &b| is_filter(self.stage, a) && is_filter(self.stage, b)) {
            for step in self.steps_through(run) {
                at = if is_filter(self.stage, step[0]) {
                    let survives = self.survives(at, step[step.len() - 1])?;
                    scope = self.module.open(scope, &format!("if {survives}"));
                    step.iter().fold(at, |at, &filter| self.child(at, filter, scope, "0u"))
                } else {
                    let count = self.count(at, step[0])?;
                    self.walk(at, step[0], scope, "0u", &count)?
                };
                scope = self[at].scope;
            }
        }
        Ok((at, scope))
    }

    /// Splits a run of filters, or one other domain, into what one test or loop passes through.
    pub(super) fn steps_through<'r>(&self, run: &'r [DomainId]) -> impl Iterator<Item = &'r [DomainId]> + use<'r> {
        // Ranks take in all the filters above them.
        let ranked = run.iter().rposition(|id| is_filter(self.stage, *id) && self.plan.indexed.contains(id));
        let (ranked, rest) = run.split_at(ranked.map_or(0, |last| last + 1));
        std::iter::once(ranked).filter(|ranked| !ranked.is_empty()).chain(rest.chunks(1))
    }

    /// Whether a walk steps from tuple to tuple.
    pub(super) fn is_stepped(&self, domain: DomainId) -> bool {
        matches!(self.stage[domain], Domain::Choose { n: ..=MAX_STEPPED_SLOTS, .. })
    }

    /// Notes that the kernel loops over a domain's lists.
    pub(super) fn walks(&mut self, domain: DomainId) {
        self.loops = true;
        self.walks_medium |= self.plan.strategy.lengths(domain) == Lengths::Medium;
    }

    /// Opens a loop over part of a list.
    pub(super) fn walk(&mut self, list: At, child: DomainId, scope: Scope, first: &str, stop: &str) -> Result<At> {
        self.walks(child);
        let (mut slots, mut advance) = (Vec::new(), None);
        if let Domain::Choose { items, n, .. } = self.stage[child]
            && self.is_stepped(child)
        {
            let items = self.value(list, items)?;
            for slot in 0..n {
                let initial = match first {
                    "0u" => format!("{slot}i"),
                    _ => self.module.library.unrank(&items, &format!("i32({first})"), n, slot)?,
                };
                slots.push(self.module.variable(scope, initial));
            }
            advance = Some(next_tuple(&slots, &items));
        }
        let local = self.module.name("local");
        let inner = self.module.open(scope, &format!("for (var {local} = {first}; {local} < {stop}; {local}++)"));
        advance.into_iter().for_each(|advance| self.module.end_with(inner, advance));
        let at = self.child(list, child, inner, &local);
        (self[at].slots, self[at].repeated) = (slots, false);
        Ok(at)
    }

    /// Opens a branch inside `scope` that is taken if there is an element number `place` of `domain` under `top`.
    pub(super) fn pick(&mut self, top: At, domain: DomainId, place: &str, scope: Scope) -> Result<(At, Scope)> {
        let path = self.path(self[top].domain, domain);
        let (filters, rest) = path.split_at(path.iter().take_while(|&&id| is_filter(self.stage, id)).count());
        let (list, scope) = self.descend(top, filters.last().copied().unwrap_or(self[top].domain), scope)?;
        let (at, scope) = match *rest {
            [] => return Ok((list, scope)),
            [child] => self.pick_in_list(list, child, place, scope)?,
            [child, ..] if space(self.stage, domain) == child && self.plan.strategy.is_searched(child) => {
                let local = self.find_survivor(top, list, domain, place, scope)?;
                let (at, scope) = self.pick_in_list(list, child, &local, scope)?;
                (rest[1..].iter().fold(at, |at, &filter| self.child(at, filter, scope, "0u")), scope)
            }
            _ => self.pick_by_offsets(list, rest, place, scope)?,
        };
        self[at].repeated = false;
        Ok((at, scope))
    }

    fn pick_in_list(&mut self, list: At, child: DomainId, local: &str, scope: Scope) -> Result<(At, Scope)> {
        let count = self.count(list, child)?;
        let scope = self.module.open(scope, &format!("if {local} < {count}"));
        Ok((self.child(list, child, scope, local), scope))
    }

    /// The place in a list of the survivor with this rank, or the list's length.
    ///
    /// A search goes on from the last one in the same list, so reading all its survivors in order is one pass.
    fn find_survivor(&mut self, top: At, list: At, filter: DomainId, rank: &str, scope: Scope) -> Result<String> {
        let child = space(self.stage, filter);
        let count = self.count(list, child)?;
        let [resume, passed] = [(); 2].map(|()| self.module.variable(self[top].scope, "0u"));
        self.module.line(scope, format!("if {rank} < {passed} {{ {resume} = 0u; {passed} = 0u; }}"));
        let first = self.module.bind(scope, &resume);
        self.module.line(scope, format!("{resume} = {count};"));
        let element = self.walk(list, child, scope, &first, &count)?;
        self[element].repeated = true;
        let (local, (_, inner)) = (self.local(element)?, self.descend(element, filter, self[element].scope)?);
        self.module.line(inner, format!("if {passed} == {rank} {{ {resume} = {local}; break; }}"));
        self.module.line(inner, format!("{passed}++;"));
        self.module.close_within(scope, inner);
        Ok(self.module.bind(scope, resume))
    }

    fn pick_by_offsets(&mut self, list: At, path: &[DomainId], place: &str, scope: Scope) -> Result<(At, Scope)> {
        let (domain, position) = (path[path.len() - 1], self.position(list)?);
        let (mut range, mut floors) = ([position.clone(), position + " + 1u"], Vec::new());
        // Offsets run over whole spaces, so only a filter at the end needs its ranks.
        for &child in path.iter().filter(|&&child| child == domain || !is_filter(self.stage, child)) {
            floors.push((child, range[0].clone()));
            for end in &mut range {
                let first = self.first_of(child, end)?;
                *end = self.module.bind(scope, first);
            }
        }
        let [start, stop] = range;
        let scope = self.module.open(scope, &format!("if {place} < {stop} - {start}"));
        let mut position = format!("{start} + {place}");
        if is_filter(self.stage, domain) {
            position = self.list_at(domain, &position, &floors[floors.len() - 1].1)?;
        }
        let position = self.module.bind(scope, position);
        let at = self.cursor_at(domain, scope, &position);
        self[at].floors = floors;
        Ok((at, scope))
    }
}

/// The statement that steps to the next tuple: a slot that runs out advances the one before, and restarts after it.
fn next_tuple(slots: &[String], items: &str) -> String {
    let mut statement = format!("{}++;", slots[0]);
    for (place, pair) in slots.windows(2).enumerate() {
        let (before, slot, after) = (&pair[0], &pair[1], slots.len() - place - 2);
        statement = format!("{slot}++; if {slot} >= {items} - {after} {{ {statement} {slot} = {before} + 1; }}");
    }
    statement
}
