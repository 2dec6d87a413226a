//! A gather that is yet to be given something to gather, so that a whole layout can take it.

use super::gather::is_identity;
use super::{Domain, Node};

/// For each position of one domain, a position of another.
#[derive(Clone)]
pub(crate) struct Route {
    to: Domain,
    steps: Vec<Gather>,
}

#[derive(Clone)]
enum Gather {
    Spread { from: Domain, to: Domain },
    Pick { within: Domain, local: Node },
    Take(Node),
}

impl Route {
    pub fn identity(domain: &Domain) -> Route {
        Route { to: domain.clone(), steps: vec![] }
    }

    /// See [`Node::spread`]. To a filter, it selects the survivors.
    pub fn spread(from: &Domain, to: &Domain) -> Route {
        Route::step(to, (from != to).then(|| Gather::Spread { from: from.clone(), to: to.clone() }))
    }

    /// See [`Node::pick`].
    pub fn pick(from: &Domain, within: &Domain, local: &Node) -> Route {
        if from == within {
            return Route::spread(from, local.domain());
        }
        let step = Gather::Pick { within: within.clone(), local: local.clone() };
        Route::step(local.domain(), (!is_identity(from, within, local)).then_some(step))
    }

    /// See [`Node::take`].
    pub fn take(from: &Domain, index: &Node) -> Route {
        Route::step(index.domain(), (*index != from.position()).then(|| Gather::Take(index.clone())))
    }

    /// See [`Node::everywhere`].
    pub fn everywhere(to: &Domain) -> Route {
        let unit = Domain::unit();
        if unit.contains(to) { Route::spread(&unit, to) } else { Route::take(&unit, &Node::constant(to, 0)) }
    }

    fn step(to: &Domain, step: Option<Gather>) -> Route {
        Route { to: to.clone(), steps: step.into_iter().collect() }
    }

    /// The domain of what it gives.
    pub fn to(&self) -> &Domain {
        &self.to
    }

    pub fn is_identity(&self) -> bool {
        self.steps.is_empty()
    }

    /// The index that it begins by taking, if it does, and the rest of it.
    pub fn split_take(&self) -> Option<(&Node, Route)> {
        let [Gather::Take(index), rest @ ..] = &self.steps[..] else { return None };
        Some((index, Route { to: self.to.clone(), steps: rest.to_vec() }))
    }

    pub fn then(&self, next: &Route) -> Route {
        Route { to: next.to.clone(), steps: self.steps.iter().chain(&next.steps).cloned().collect() }
    }

    pub fn apply(&self, node: &Node) -> Node {
        self.steps.iter().fold(node.clone(), |node, step| match step {
            Gather::Spread { to, .. } => node.spread(to),
            Gather::Pick { within, local } => node.pick(within, local),
            Gather::Take(index) => node.take(index),
        })
    }

    /// The deepest domain, at or above `start`, that no element leaves its ancestor in. `None` if elements may come
    /// from anywhere.
    pub fn anchor(&self, start: &Domain) -> Option<Domain> {
        self.steps.iter().try_fold(start.clone(), |anchor, step| match step {
            Gather::Spread { from: within, .. } | Gather::Pick { within, .. } => {
                Some(if within.level() < anchor.level() { within.clone() } else { anchor })
            }
            Gather::Take(_) => None,
        })
    }

    /// How many nodes it adds to a chain, at most.
    pub fn depth(&self) -> u32 {
        let index_depth = |step: &Gather| match step {
            Gather::Spread { to, .. } => to.depth(),
            Gather::Pick { local: index, .. } | Gather::Take(index) => index.depth(),
        };
        self.steps.iter().fold(0, |depth, step| 1 + depth.max(index_depth(step)))
    }
}
