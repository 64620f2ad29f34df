//! The search for moves. It goes round the nodes a slice at a time, and resumes where it stopped.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::RangeInclusive;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::table::{Profile, Table};
use super::terms::Scene;
use crate::model::{Cluster, GroupId, MachineState, NodeUid, Placed, Swap, Timestamp};
use crate::plan::{Situation, pools};

/// Efforts are counted in comparisons of sizes, of which a core makes 60 to 200 million a second.
const SLICE_EFFORT: RangeInclusive<u64> = 5_000_000..=8_000_000;
/// Each slice first lays out the whole cluster, which would be most of the work if slices did not grow with it.
const SLICE_EFFORT_PER_HOST: u64 = 3000;
/// What the sets of several nodes may take in one round. So a small cluster is searched more deeply than a large one.
const ROUND_EFFORT: u64 = 60_000_000;
const PACKING_EFFORT: RangeInclusive<u64> = 10_000..=100_000;
/// How many of the nodes after it a node is tried together with.
const PARTNERS: usize = 24;
/// The most nodes in one move.
const MAX_LEAVERS: usize = 6;
/// How many moves are shown, and how many may be tried to find those.
const SHORTLIST: usize = 50;
const MAX_TRIES: usize = 200;

/// The moves that the search has found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prospects {
    /// The nodes that this round has yet to start from.
    pub(super) queue: VecDeque<Placed>,
    effort_per_node: u64,
    /// What the cluster looked like when the round began, and when that was.
    begun: Option<(u64, Timestamp)>,
    /// The best move that was found from each node. They may overlap.
    pub(super) offers: BTreeMap<NodeUid, Swap>,
    /// The best of those that can all be made, one after another, as of the last whole round.
    pub shortlist: Vec<Swap>,
}

impl Prospects {
    /// Whether a round is unfinished, or a new one might find something else.
    pub fn is_due(&self, cluster: &Cluster, scene: Scene) -> bool {
        let Situation { now, settings, .. } = scene.situation;
        let recheck = pools::recheck_timeout(scene.fleet.pools.values().any(|pool| pool.consolidates()), settings);
        let is_current = |(looks, at)| now < at + recheck && looks == self::looks(cluster, scene);
        !self.queue.is_empty() || !self.begun.is_some_and(is_current)
    }

    /// The nodes that some move would replace.
    pub fn movable(&self) -> impl Iterator<Item = (&GroupId, &NodeUid)> + Clone {
        self.offers.values().flat_map(|swap| &swap.leavers).map(|it| (&it.group, &it.node.uid))
    }

    /// The nodes that this round has yet to reach.
    pub fn unjudged(&self) -> impl Iterator<Item = &NodeUid> {
        self.queue.iter().map(|it| &it.node.uid)
    }

    pub fn nodes_left(&self) -> u32 {
        self.queue.len() as u32
    }

    /// Searches one slice.
    pub fn advance(&mut self, cluster: &mut Cluster, scene: Scene) {
        if self.queue.is_empty() {
            self.begun = Some((looks(cluster, scene), scene.situation.now));
        }
        let mut slice = Slice { table: Table::new(cluster, scene), profiles: HashMap::new() };
        slice.table.look_ahead();
        if self.queue.is_empty() {
            self.queue = slice.table.by_waste().into();
            self.effort_per_node = ROUND_EFFORT / self.queue.len().max(1) as u64;
            let present: HashSet<_> = self.queue.iter().map(|it| &it.node.uid).collect();
            self.offers.retain(|uid, _| present.contains(uid));
        }
        let is_whole = scene.situation.settings.plans_at_once;
        let effort = SLICE_EFFORT_PER_HOST * slice.table.board.hosts.slots.len() as u64;
        let effort = effort.clamp(*SLICE_EFFORT.start(), *SLICE_EFFORT.end());
        let ends_at = if is_whole { u64::MAX } else { slice.table.board.effort + effort };
        while slice.table.board.effort < ends_at
            && let Some(node) = self.queue.pop_front()
        {
            match slice.best_move(&node, &self.queue, self.effort_per_node) {
                Some(swap) => self.offers.insert(node.node.uid.clone(), swap),
                None => self.offers.remove(&node.node.uid),
            };
            slice.profiles.remove(&node.node.uid);
        }
        if self.queue.is_empty() {
            self.shortlist =
                self.ranked().take(MAX_TRIES).filter_map(|it| slice.table.take(it)).take(SHORTLIST).collect();
        }
    }

    /// Those that save the most for each eviction first, and returns to a higher priority before all.
    pub fn ranked(&self) -> impl Iterator<Item = &Swap> {
        let mut offers = Vec::from_iter(self.offers.values());
        offers.sort_by(|a, b| b.is_return.cmp(&a.is_return).then(b.merit().total_cmp(&a.merit())));
        offers.into_iter()
    }

    /// Drops a move that no longer holds, and has the search look again.
    pub fn forget(&mut self, swap: &Swap) {
        self.offers.retain(|_, held| held != swap);
        self.begun = None;
    }
}

/// Changes with whatever most often makes or spoils a move. The rest is noticed when a round has grown old.
fn looks(cluster: &Cluster, Scene { fleet, census, situation, .. }: Scene) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (_, host) in cluster.hosts() {
        (host.free.cpu_millis, host.free.memory_bytes, host.pods.len(), host.is_open()).hash(&mut hasher);
    }
    cluster.reserved.held.iter().for_each(|it| (&it.source, it.pods.len()).hash(&mut hasher));
    for (group, entry) in census.groups.iter().filter_map(|(id, entry)| Some((fleet.groups.get(id)?, entry))) {
        let memory = &group.memory;
        let rests = [&memory.backoff, &memory.move_rest].map(|rest| rest.as_ref().map(|it| situation.now < it.until));
        // A listing may call a machine new for a while after its Node has joined, and until then that cannot go.
        let running = group.current().map(|it| it.members.values().filter(|it| **it == MachineState::Running).count());
        (
            running,
            entry.price,
            entry.awaited,
            entry.counts.ready,
            memory.idle.len(),
            group.launches.0.len(),
            memory.pause,
            rests,
        )
            .hash(&mut hasher);
    }
    (situation.underway.iter().len(), fleet.replacements.0.len()).hash(&mut hasher);
    hasher.finish()
}

struct Slice<'a> {
    table: Table<'a>,
    /// `None` for a node that cannot go.
    profiles: HashMap<NodeUid, Option<Rc<Profile>>>,
}

impl Slice<'_> {
    fn profile(&mut self, node: &Placed) -> Option<Rc<Profile>> {
        self.profiles.entry(node.node.uid.clone()).or_insert_with(|| self.table.profile(node).map(Rc::new)).clone()
    }

    /// The move with most merit of this node, alone or with some of those that come after it.
    fn best_move(&mut self, node: &Placed, later: &VecDeque<Placed>, effort: u64) -> Option<Swap> {
        let first = self.profile(node)?;
        let (ends_at, for_one_set) =
            (self.table.board.effort + effort, effort.clamp(*PACKING_EFFORT.start(), *PACKING_EFFORT.end()));
        let mut best = self.table.preferred(&first, for_one_set);
        if best.is_some() {
            return best;
        }
        best = self.table.cheaper(&[&first], 0.0, for_one_set);
        if best.is_some() && self.table.board.effort >= ends_at {
            return best;
        }
        let partners = later.iter().take(PARTNERS * 2).filter_map(|node| self.profile(node)).take(PARTNERS);
        let partners = Vec::from_iter(partners);
        let ends_at = self.table.board.effort + effort;
        for others in companies(partners.len()) {
            // Larger sets seldom save more for each eviction. They are for when nothing else is left.
            if self.table.board.effort >= ends_at || (best.is_some() && others.len() > 1) {
                break;
            }
            let set = Vec::from_iter([&*first].into_iter().chain(others.iter().map(|at| &*partners[*at])));
            best = self.table.cheaper(&set, best.as_ref().map_or(0.0, Swap::merit), for_one_set).or(best);
        }
        best
    }
}

/// The partners to try together, the likeliest first: each alone, then the first few, then every two.
fn companies(count: usize) -> impl Iterator<Item = Vec<usize>> {
    let alone = (0..count).map(|at| vec![at]);
    let first_few = (3..MAX_LEAVERS.min(count + 1)).map(|length| Vec::from_iter(0..length));
    let twos = (1..count).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    alone.chain(first_few).chain(twos)
}
