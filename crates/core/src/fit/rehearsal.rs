//! Plays the scheduler's part for pods that wait for planned nodes.
//!
//! A plan packs the largest pods first. The scheduler takes them as they have queued, onto whichever nodes have come.

use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::HashMap;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Probe;
use crate::model::{Host, Pod, Resources, Site, WhatIf};

/// What a look at one host's rules costs, in comparisons of sizes.
const RULES_EFFORT: u64 = 20;
/// Pods that were created this close together may queue in either order.
const QUEUE_BLUR_MILLIS: i64 = 1500;

/// A planned node, with none of the waiting pods on it.
#[derive(Clone)]
pub(crate) struct Arrival {
    pub host: Host,
    /// An earlier plan asked for it, so it tends to come before the others.
    pub is_early: bool,
}

pub(crate) struct Rehearsal {
    /// One pod of each class.
    samples: Vec<Arc<Pod>>,
    /// Each pod, with its place among those.
    pods: Vec<(usize, Arc<Pod>)>,
}

/// One play, and how it has ended.
pub(crate) struct Performance {
    probes: Vec<Probe>,
    /// The classes whose rules count other pods.
    watchful: Vec<usize>,
    seats: Vec<Seat>,
    /// The class of each pod that has no node.
    queue: Vec<usize>,
    /// The work done, in comparisons of sizes.
    pub effort: u64,
}

struct Seat {
    host: Host,
    /// How many pods of each class it has been given.
    replicas: HashMap<usize, u32>,
}

impl Rehearsal {
    pub fn new(waiting: impl Iterator<Item = Arc<Pod>>) -> Self {
        let (mut samples, mut places) = (Vec::new(), HashMap::new());
        let number = |pod: Arc<Pod>| {
            let class = *places.entry(pod.class()).or_insert(samples.len());
            samples.extend((class == samples.len()).then(|| pod.clone()));
            (class, pod)
        };
        Self { pods: waiting.map(number).collect(), samples }
    }

    /// Alike pods fill nodes the same way in any order, unless they mind where the others are.
    pub fn depends_on_order(&self) -> bool {
        self.samples.len() > 1 || self.samples.iter().any(|pod| pod.needs.spreads_beyond_hosts())
    }

    /// About what one play costs.
    pub fn effort(&self, nodes: usize) -> u64 {
        (self.pods.len() * (nodes + self.samples.len())) as u64
    }

    /// `world` has none of the planned nodes. Each seed gives another order of pods and of nodes.
    pub fn play(&self, world: &WhatIf, arrivals: &[Arrival], seed: u64) -> Performance {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let probe = |pod| Probe::with_topology_index(world, world.topology_index(), pod);
        let is_anyone_shunned = self.samples.iter().any(|pod| !pod.needs.anti_affinity.is_empty());
        let is_watchful = |at: &usize| is_anyone_shunned || self.samples[*at].needs.pod_selectors().next().is_some();
        let mut performance = Performance {
            probes: self.samples.iter().map(probe).collect(),
            watchful: (0..self.samples.len()).filter(is_watchful).collect(),
            seats: Vec::new(),
            queue: self.queue(rng),
            effort: (self.samples.len() + arrivals.len()) as u64 * RULES_EFFORT * 5,
        };
        let mut order = Vec::from_iter(arrivals);
        order.shuffle(rng);
        // Boots differ in length, by more than the time between two purchases or by less.
        order.sort_by_key(|arrival| (seed / 4).is_multiple_of(2) && !arrival.is_early);
        // Nodes that come together are filled evenly, which leaves small gaps. Those that come singly are filled in turn.
        let waves = [1, 3, 1, order.len()][(seed % 4) as usize];
        for wave in order.chunks(order.len().div_ceil(waves.max(1)).max(1)) {
            wave.iter().for_each(|arrival| performance.admit(world, &arrival.host));
            while performance.work_through_queue(world) {}
        }
        performance
    }

    /// By priority and then by age. A controller creates its replicas in a run, beside the runs of other controllers.
    fn queue(&self, rng: &mut ChaCha8Rng) -> Vec<usize> {
        let lags = Vec::from_iter(self.samples.iter().map(|_| rng.random_range(0..QUEUE_BLUR_MILLIS)));
        let mut key = |(class, pod): &(usize, Arc<Pod>)| {
            let lag = lags[*class] + rng.random_range(0..QUEUE_BLUR_MILLIS / 3);
            (Reverse(pod.policy.priority.unwrap_or(0)), pod.created.0.saturating_add(lag), *class)
        };
        let mut keys = Vec::from_iter(self.pods.iter().map(&mut key));
        keys.sort_unstable();
        keys.into_iter().map(|(.., class)| class).collect()
    }
}

impl Performance {
    /// The pods that found no node: one of each class with their number, the largest first.
    pub fn left_over(&self) -> Vec<(&Arc<Pod>, i64)> {
        let mut counts = vec![0; self.probes.len()];
        self.queue.iter().for_each(|class| counts[*class] += 1);
        let mut left = Vec::from_iter(self.probes.iter().map(|probe| &probe.pod).zip(counts).filter(|it| it.1 > 0));
        left.sort_by_key(|(pod, _)| Reverse((pod.needs.requests.cpu_millis, pod.needs.requests.memory_bytes)));
        left
    }

    pub fn pods_left(&self) -> usize {
        self.queue.len()
    }

    /// Whether one more such node would now take this pod, which is among those left over.
    pub fn would_take(&self, world: &WhatIf, pod: &Arc<Pod>, host: &Host) -> bool {
        self.probes.iter().any(|probe| Arc::ptr_eq(&probe.pod, pod) && probe.check(world, host).is_ok())
    }

    fn admit(&mut self, world: &WhatIf, host: &Host) {
        self.watchful.iter().for_each(|class| self.probes[*class].count_host(world, host, 1));
        self.seats.push(Seat { host: host.clone(), replicas: HashMap::new() });
    }

    /// Tries each pod once. Returns whether another round could place more.
    fn work_through_queue(&mut self, world: &WhatIf) -> bool {
        // For each class that was refused, how many pods had been placed by then.
        let (mut refused, mut placed) = (vec![None; self.probes.len()], 0);
        let may_lift = |probe: &Probe| !(probe.spread.is_empty() && probe.pod.needs.affinity.is_empty());
        let mut queue = std::mem::take(&mut self.queue);
        self.effort += queue.len() as u64;
        queue.retain(|class| {
            if refused[*class].is_some_and(|then| then == placed || !may_lift(&self.probes[*class])) {
                return true;
            }
            let chosen = self.choose(world, *class);
            match chosen {
                Some(seat) => {
                    self.seat(world, *class, seat);
                    placed += 1;
                }
                None => refused[*class] = Some(placed),
            }
            chosen.is_none()
        });
        self.queue = queue;
        self.queue.iter().any(|class| may_lift(&self.probes[*class]) && refused[*class] < Some(placed))
    }

    /// By default the scheduler spreads a controller's replicas over hosts, and then prefers the emptiest.
    fn choose(&mut self, world: &WhatIf, class: usize) -> Option<usize> {
        let probe = &self.probes[class];
        let requests: &Resources = &probe.pod.needs.requests;
        let mut best: Option<(usize, f64)> = None;
        self.effort += self.seats.len() as u64;
        for (at, Seat { host, replicas }) in self.seats.iter().enumerate() {
            if host.free.shortage(requests).is_some() {
                continue;
            }
            let crowding = f64::from(replicas.get(&class).copied().unwrap_or(0));
            let score = share_left(host, requests) + 1.0 / (1.0 + crowding);
            if best.is_none_or(|(_, best)| score > best) {
                self.effort += RULES_EFFORT;
                best = probe.check(world, host).is_ok().then_some((at, score)).or(best);
            }
        }
        best.map(|(at, _)| at)
    }

    fn seat(&mut self, world: &WhatIf, class: usize, at: usize) {
        let (pod, seat) = (self.probes[class].pod.clone(), &mut self.seats[at]);
        let site = Site { slot: None, node: &seat.host.node };
        self.watchful.iter().for_each(|other| self.probes[*other].count_pod(world, site, &pod, 1));
        self.effort += self.watchful.len() as u64 * 2;
        *seat.replicas.entry(class).or_default() += 1;
        seat.host.add(pod);
    }
}

/// The scheduler's two scores, for being little used and for being evenly used, add up to this.
fn share_left(host: &Host, requests: &Resources) -> f64 {
    let (free, whole) = (&host.free, &host.node.allocatable);
    let cpu = free.cpu_millis.saturating_sub(requests.cpu_millis) as f64 / whole.cpu_millis.max(1) as f64;
    cpu.min(free.memory_bytes.saturating_sub(requests.memory_bytes) as f64 / whole.memory_bytes.max(1) as f64)
}
