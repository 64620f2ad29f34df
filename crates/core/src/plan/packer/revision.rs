//! Revises a choice of new nodes, one node at a time, until every pod is likely to run after one boot.

use std::cmp::Reverse;

use super::Packer;
use super::trial::{Draft, Nodes, Trial};
use crate::fit::Performance;
use crate::plan::demand::AlikePods;
use crate::plan::estimate::estimate;

/// A node that just holds the pods left over would be filled with others, so larger ones are tried too.
const SLACKS: [i64; 3] = [1, 2, 4];

impl Packer<'_> {
    /// Whether the scheduler might leave pods over on the nodes of this packing.
    pub fn is_risky(&mut self, classes: &[AlikePods]) -> bool {
        let nodes = self.new_nodes();
        let fails = |trial: &mut Trial| {
            let most = trial.cost(&nodes).next_up();
            trial.judge(nodes, most).1.is_some()
        };
        self.with_trial(classes, fails) == Some(true)
    }

    /// The best nodes that can be found from those of this packing and its rivals, unless they are the same as its own.
    pub fn revise(&mut self, classes: &[AlikePods], mut rivals: Vec<Nodes>) -> Option<Nodes> {
        let own = self.new_nodes();
        rivals.push(own.clone());
        let search = |trial: &mut Trial| {
            rivals.dedup();
            let mut best: Option<Draft> = None;
            for nodes in rivals {
                best = trial.pad(nodes, best.as_ref().map_or(f64::INFINITY, |it| it.score)).or(best);
            }
            // Any other chain has chosen its groups for reasons that a cheaper node would overrule.
            best.map(|draft| if trial.chooser.is_thrifty() { trial.exchange(draft) } else { draft }.nodes)
        };
        self.with_trial(classes, search).flatten().filter(|nodes| *nodes != own)
    }
}

impl Trial<'_, '_> {
    /// Adds nodes for as long as that could bring the score under `most`, and returns the best draft on the way.
    fn pad(&mut self, mut nodes: Nodes, mut most: f64) -> Option<Draft> {
        let (mut best, first) = (None, nodes.len());
        while !self.is_spent() && self.room(&nodes, most) > 0.0 {
            let (draft, failure) = self.judge(nodes.clone(), most);
            most = draft.as_ref().map_or(most, |it| it.score);
            best = draft.or(best);
            let Some(failure) = failure else { break };
            let (slack, room) = (2 << (nodes.len() - first).min(2), self.room(&nodes, most));
            let Some(spare) = self.spare_for(&failure, slack, room) else { break };
            nodes.push(spare);
        }
        best
    }

    /// Adds, drops or exchanges one node after another, until none of that helps.
    fn exchange(&mut self, mut best: Draft) -> Draft {
        let mut tried = Vec::new();
        while !self.is_spent() {
            self.count(&best.nodes);
            let own = best.nodes.iter().copied().filter(|at| self.may_drop(*at, &best.nodes));
            let count = |at: &usize| best.nodes.iter().filter(|other| *other == at).count();
            let mut moves = Vec::from_iter(own.map(Some).chain(best.is_risky().then_some(None)));
            moves.sort_by_key(|dropped| Reverse(dropped.as_ref().map_or(usize::MAX, count)));
            let Some(dropped) = moves.into_iter().find(|it| !tried.contains(it)) else { break };
            match self.without(dropped, &best) {
                Some(better) => (best, tried) = (better, Vec::new()),
                None => tried.push(dropped),
            }
        }
        best
    }

    /// Of groups that are kept level, only the largest may lose a node.
    fn may_drop(&self, at: usize, nodes: &[usize]) -> bool {
        let own = &self.market.offerings[at];
        let mut larger = nodes.iter().filter(|other| self.market.offerings[**other].size() > own.size());
        !own.all_or_nothing
            && !larger.any(|other| self.chooser.keeps_level_with(self.market, at, *other, self.settings))
    }

    /// A better draft that lacks one node of this offering, and may have another in its place.
    fn without(&mut self, dropped: Option<usize>, draft: &Draft) -> Option<Draft> {
        let mut nodes = draft.nodes.clone();
        nodes.iter().rposition(|at| Some(*at) == dropped).map(|at| nodes.remove(at));
        let (smaller, failure) = self.judge(nodes.clone(), draft.score);
        if smaller.is_some() && dropped.is_some() {
            return smaller;
        }
        let (failure, room) = (failure?, self.room(&nodes, draft.score));
        let mut spares = Vec::from_iter(SLACKS.iter().filter_map(|slack| self.spare_for(&failure, *slack, room)));
        spares.retain(|at| Some(*at) != dropped);
        spares.dedup();
        spares.into_iter().find_map(|spare| self.judge([&nodes[..], &[spare]].concat(), draft.score).0)
    }

    /// The expanders' choice of one node that costs under `room`, for `slack` times the pods that a play has left over.
    fn spare_for(&self, failure: &Performance, slack: i64, room: f64) -> Option<usize> {
        let (left, market) = (failure.left_over(), &*self.market);
        let (largest, _) = *left.first()?;
        let bid = |at: usize| {
            let host = &market.headroom(at).ok().filter(|_| !market.offerings[at].all_or_nothing)?.0.0;
            let pods = left.iter().map(|(pod, count)| (&***pod, count * slack));
            failure
                .would_take(self.world, largest, host)
                .then(|| (at, estimate(&market.offerings[at], self.world, 1, pods)))
        };
        let estimates = Vec::from_iter((0..market.offerings.len()).filter_map(bid));
        let mut bids = self.chooser.of_highest_priority(market, estimates.iter().map(|(at, it)| (*at, it)).collect());
        bids.retain(|(at, _)| self.chooser.cost(market, *at) < room);
        let most_pods = bids.iter().map(|(_, it)| it.pods).max();
        bids.retain(|(_, it)| Some(it.pods) == most_pods);
        bids.sort_by_key(|(at, _)| market.offerings[*at].size());
        let chosen = self.chooser.first_of_best(market, bids)?;
        let like = estimates.iter().map(|(at, _)| *at).filter(|at| self.chooser.cost(market, *at) < room);
        let like = like.filter(|at| self.chooser.keeps_level_with(market, chosen, *at, self.settings));
        like.min_by_key(|at| (market.offerings[*at].size(), *at != chosen))
    }
}
