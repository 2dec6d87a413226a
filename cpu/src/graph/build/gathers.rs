//! Turns spreads and picks into the cheapest gathers that do the same.

use gawky_kernels::{Binary, DType, Domain, DomainId, Fold, Op, ValueId};

use super::Builder;
use crate::graph::node::{Map, Node, NodeId, Sink, Whole, Work};

impl Builder<'_> {
    pub(super) fn pick(&mut self, from: ValueId, within: DomainId, local: ValueId) -> NodeId {
        let (domain, dtype, mut column) = (self.stage[local].domain, self.stage[from].dtype, self.node(from));
        if (self.stage[from].domain, self.stage[domain].parent(), self.stage[local].op)
            == (domain, Some(within), Op::Local)
        {
            return column;
        }
        // The reverse of a gather needs the index of the positions that it gathered.
        if matches!(self.stage[self.nodes[column].home(self.stage)], Domain::Regular { parent, .. } if parent == domain)
            && within == domain
            && self.nodes[self.node(local)].is_uniform()
            && !self.nodes[column].is_uniform()
            && self.nodes[column].work != Work::Map(Map::Position)
        {
            return self.add(domain, dtype, Work::Map(Map::Strided), &[self.node(local)], &[column]);
        }
        let first = self.first_under(within, self.stage[from].domain);
        if let Domain::Expand { parent, counts } = self.stage[domain]
            && (parent, self.stage[local].op) == (within, Op::Local)
            && matches!(self.nodes[first].work, Work::Whole(Whole::Before | Whole::Starts))
            && self.nodes[first].whole == [self.node(counts)]
        {
            return self.copy(domain, column);
        }
        if let (Op::Spread(places), Domain::Filter { parent: all, .. }) =
            (self.stage[from].op, self.stage[self.stage[from].domain])
            && (self.stage[places].op, self.stage[places].domain) == (Op::Local, all)
            && self.stage[all].parent() == Some(within)
        {
            let (survivors, starts) = (self.parent(self.stage[from].domain), self.starts(all));
            let terms = [self.spread(first, within, domain), self.node(local)];
            let index = self.map(domain, DType::I32, Map::Binary(Binary::Add), &terms);
            let picked = self.add(domain, dtype, Work::Map(Map::Gather), &[index], &[survivors]);
            return self.places_of_survivors(domain, picked, within, starts);
        }
        // Survivors that are needed in lists of their own too are compacted once, for both.
        if let Node { domain: lists, work: Work::Whole(Whole::Starts), .. } = self.nodes[first]
            && self.nodes[column].work == Work::Map(Map::Compact)
            && matches!(self.stage[lists], Domain::Expand { .. })
        {
            column = self.copy(lists, column);
        }
        // Where lists multiply their parents, it is cheaper to reach the parent first.
        let step = match self.stage[domain] {
            Domain::Expand { parent, .. } | Domain::Choose { parent, .. } if domain != within => parent,
            _ => within,
        };
        let first = self.spread(first, within, step);
        if self.stage[domain].parent() == Some(step) && self.is_run(local) && !self.nodes[column].is_uniform() {
            return self.pick_run(column, first, step, local);
        }
        let terms = [self.spread(first, step, domain), self.node(local)];
        let index = self.map(domain, DType::I32, Map::Binary(Binary::Add), &terms);
        match self.nodes[terms[1]].work {
            Work::Map(Map::Slot { slot, .. }) if domain != within => {
                self.add(domain, dtype, Work::Map(Map::Member { slot }), &[index], &[column, first])
            }
            _ => self.gather(domain, column, index),
        }
    }

    /// A node's elements on a domain that has the same positions, such as the lists of a filter's survivors.
    fn copy(&mut self, domain: DomainId, id: NodeId) -> NodeId {
        let Node { dtype, work, ref each, ref whole, .. } = self.nodes[id];
        if work == Work::Map(Map::Compact) {
            let (all, survivors) = (whole[0], each[0]);
            let lists = self.stage[self.nodes[all].domain].parent();
            if let (Work::Map(Map::Local), Some(lists)) = (self.nodes[all].work, lists)
                && self.stage[domain].parent() == Some(lists)
            {
                return self.places_of_survivors(domain, survivors, lists, self.nodes[all].whole[0]);
            }
            return self.gather(domain, all, survivors);
        }
        self.add(domain, dtype, Work::Map(Map::Copy), &[], &[id])
    }

    /// A survivor's place is its position less its list's start, so the other items need no places.
    fn places_of_survivors(&mut self, domain: DomainId, positions: NodeId, lists: DomainId, starts: NodeId) -> NodeId {
        let starts = self.spread(starts, lists, domain);
        self.map(domain, DType::I32, Map::Binary(Binary::Sub), &[positions, starts])
    }

    fn gather(&mut self, domain: DomainId, from: NodeId, index: NodeId) -> NodeId {
        let Node { dtype, work, .. } = self.nodes[from];
        if self.nodes[from].is_uniform() {
            return self.add(domain, dtype, work, &[], &[]);
        }
        // A filter of gathered elements gathers only its own.
        if self.nodes[index].work == Work::Whole(Whole::Survivors)
            && matches!(work, Work::Map(Map::Gather | Map::Run | Map::Member { .. }))
        {
            let (column, index_of_all) = (self.nodes[from].whole[0], self.nodes[from].each[0]);
            let index = self.gather(domain, index_of_all, index);
            return self.gather(domain, column, index);
        }
        if let Some(positions) = self.gathered_positions(domain, from, index) {
            return positions;
        }
        let (map, whole) = match self.nodes[index].work {
            Work::Map(Map::Parent) if matches!(self.stage[domain], Domain::Regular { .. }) => {
                return self.add(domain, dtype, Work::Map(Map::Repeat), &[], &[from, self.nodes[index].whole[0]]);
            }
            Work::Map(Map::Parent) => (Map::Spread, vec![from, self.nodes[index].whole[0]]),
            Work::Whole(Whole::Survivors) => (Map::Compact, vec![from, self.nodes[index].whole[0]]),
            _ => (Map::Gather, vec![from]),
        };
        self.add(domain, dtype, Work::Map(map), &[index], &whole)
    }

    /// The positions that an index selects are that index, plus the piece's first.
    fn gathered_positions(&mut self, domain: DomainId, from: NodeId, index: NodeId) -> Option<NodeId> {
        let Node { domain: source, dtype, work, .. } = self.nodes[from];
        let index = match (work, self.nodes[index].work) {
            // Any other gather of int64 positions may be one whose reverse is wanted.
            (Work::Map(Map::Position), Work::Whole(Whole::Survivors)) => self.map(domain, dtype, Map::Cast, &[index]),
            (Work::Map(Map::NarrowPosition), _) => index,
            _ => return None,
        };
        let origin = self.map(domain, dtype, Map::Origin(source), &[]);
        Some(self.map(domain, dtype, Map::Binary(Binary::Add), &[index, origin]))
    }

    /// Gives each position of `inner` the element that its ancestor has in a node on `outer`.
    pub(super) fn spread(&mut self, node: NodeId, outer: DomainId, inner: DomainId) -> NodeId {
        let path: Vec<DomainId> = self.stage.lineage(inner).take_while(|&domain| domain != outer).collect();
        // What filters have thinned out is quicker to repeat than what is far apart.
        if let Some(&thinned) = path.iter().skip(1).find(|&&domain| matches!(self.stage[domain], Domain::Filter { .. }))
            && !matches!(self.stage[inner], Domain::Filter { .. })
        {
            let node = self.spread(node, outer, thinned);
            return self.spread(node, thinned, inner);
        }
        let ancestor = path.into_iter().rev().fold(None, |above, domain| {
            let parent = self.parent(domain);
            Some(above.map_or(parent, |above| self.gather(domain, above, parent)))
        });
        ancestor.map_or(node, |ancestor| self.gather(inner, node, ancestor))
    }

    /// For each position of `outer`, the first position under it in `inner`.
    fn first_under(&mut self, outer: DomainId, inner: DomainId) -> NodeId {
        // The survivors of each list have usually been counted already.
        if let Domain::Filter { parent, mask } = self.stage[inner]
            && self.stage[parent].parent() == Some(outer)
        {
            let counts = self.per_list(parent, DType::I32, Sink::Reduce(Fold::Sum), &[self.node(mask)]);
            let is_theirs = |&lists: &DomainId| match self.stage[lists] {
                Domain::Expand { counts: own, .. } => self.values.get(own.index()) == Some(&counts),
                _ => false,
            };
            return match self.stage.domain_ids().find(is_theirs) {
                Some(lists) => self.starts(lists),
                None => self.add(outer, DType::I32, Work::Whole(Whole::Before), &[], &[counts]),
            };
        }
        let starts = self.starts(inner);
        match self.stage[inner].parent() {
            Some(parent) if parent != outer => {
                let first = self.first_under(outer, parent);
                self.gather(outer, starts, first)
            }
            _ => starts,
        }
    }
}
