//! Plays the scheduler's part for pods that wait for planned nodes.
//!
//! A plan packs the largest pods first. The scheduler takes them as they have queued, onto whichever nodes have come.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::HashMap;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::scores::{self, Crowding};
use super::{Misfit, Probe};
use crate::model::{Host, Pod, PodClaim, Resources, Revision, Role, Site, Text, WhatIf, marks};

/// What a look at one host's rules costs, in comparisons of sizes.
const RULES_EFFORT: u64 = 20;
/// The same for each device of a host on which some must be allocated.
const DEVICE_EFFORT: u64 = 50;
/// Pods that were created this close together may queue in either order.
const QUEUE_BLUR_MILLIS: i64 = 1500;
/// Where the order of refusals is known, a pod may still move by one part in so many of the queue.
const QUEUE_BLUR_PARTS: i64 = 8;

/// A planned node, with none of the waiting pods on it.
#[derive(Clone)]
pub(crate) struct Arrival {
    pub host: Host,
    /// Nodes of one kind take about as long to boot.
    pub kind: usize,
    /// An earlier plan asked for it, so it tends to come before the others.
    pub is_early: bool,
}

pub(crate) struct Rehearsal {
    /// One pod of each class.
    samples: Vec<Arc<Pod>>,
    pods: Vec<Queued>,
    /// How far apart two pods' turns may be, and yet come in either order.
    blur: i64,
}

struct Queued {
    /// The place of its class among the samples.
    class: usize,
    /// Lower comes first.
    turn: i64,
}

/// One play, and how it has ended.
pub(crate) struct Performance {
    probes: Vec<Probe>,
    /// The classes whose rules count other pods.
    watchful: Vec<usize>,
    /// For each class, the first that asks the same of devices.
    claims_like: Vec<usize>,
    seats: Vec<Seat>,
    /// The class of each pod that has no node.
    queue: Vec<usize>,
    zones: Vec<Option<Text>>,
    /// For each of those, how many pods of each class it has been given.
    replicas_by_zone: Vec<Vec<u32>>,
    /// The work done, in comparisons of sizes.
    pub effort: u64,
}

struct Seat {
    host: Host,
    zone: usize,
    /// How many pods of each class it has been given.
    replicas: Vec<u32>,
    /// The class of each, in the order in which they came.
    guests: Vec<usize>,
    /// What the allocator has said of those claims since a pod last came or went.
    allocations: RefCell<HashMap<usize, Result<(), Misfit>>>,
}

impl Rehearsal {
    /// The scheduler tries pods again in the order in which it refused them. Where that is not known, age stands in for it.
    pub fn new<'p>(waiting: impl Iterator<Item = &'p Arc<Pod>>) -> Self {
        let (mut samples, mut places, mut waiting) = (Vec::new(), HashMap::new(), Vec::from_iter(waiting));
        waiting.sort_by_key(|pod| pod.refusal);
        let is_ordered = waiting.first().is_some_and(|pod| pod.refusal != Revision::default());
        let blur = if is_ordered { waiting.len() as i64 / QUEUE_BLUR_PARTS + 3 } else { QUEUE_BLUR_MILLIS };
        let enqueue = |(rank, pod): (i64, &Arc<Pod>)| {
            let class = *places.entry(pod.class()).or_insert(samples.len());
            samples.extend((class == samples.len()).then(|| pod.clone()));
            Queued { class, turn: if is_ordered { rank } else { pod.created.0 } }
        };
        Self { pods: (0..).zip(waiting).map(enqueue).collect(), samples, blur }
    }

    /// Alike pods fill nodes the same way in any order, unless they mind where the others are.
    pub fn depends_on_order(&self) -> bool {
        self.samples.len() > 1 || self.samples.iter().any(|pod| pod.needs.spreads_beyond_hosts())
    }

    /// Whether some pods may share a claim, which a play would allocate for each of them.
    pub fn has_named_claims(&self) -> bool {
        self.samples.iter().flat_map(|pod| &pod.needs.device_claims).any(|it| matches!(it, PodClaim::Named(_)))
    }

    /// About what one play costs.
    pub fn effort(&self, nodes: usize) -> u64 {
        let has_claims = self.samples.iter().any(|pod| !pod.needs.device_claims.is_empty());
        (self.pods.len() * (nodes + self.samples.len())) as u64 * if has_claims { RULES_EFFORT } else { 1 }
    }

    /// How much of what the pods ask for is left without a node, by the resource of which that is the most.
    pub fn share_left(&self, performance: &Performance) -> f64 {
        let share = |amount: fn(&Resources) -> i64| {
            let of = |class: &usize| amount(&self.samples[*class].needs.requests) as f64;
            let all: f64 = self.pods.iter().map(|pod| of(&pod.class)).sum();
            performance.queue.iter().map(of).sum::<f64>() / all.max(1.0)
        };
        share(|it| it.cpu_millis).max(share(|it| it.memory_bytes))
    }

    /// `world` has none of the planned nodes. Each seed gives another order of pods and of nodes.
    pub fn play(&self, world: &WhatIf, arrivals: &[Arrival], seed: u64) -> Performance {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let probe = |pod| Probe::with_topology_index(world, world.topology_index(), pod);
        let is_anyone_shunned = self.samples.iter().any(|pod| !pod.needs.anti_affinity.is_empty());
        let is_watchful = |at: &usize| is_anyone_shunned || self.samples[*at].needs.pod_selectors().next().is_some();
        let probes = Vec::from_iter(self.samples.iter().map(probe));
        let mut performance = Performance {
            claims_like: claims_like(&probes),
            probes,
            watchful: (0..self.samples.len()).filter(is_watchful).collect(),
            seats: Vec::new(),
            queue: self.queue(rng),
            zones: Vec::new(),
            replicas_by_zone: Vec::new(),
            effort: (self.samples.len() + arrivals.len()) as u64 * RULES_EFFORT * 5,
        };
        let mut order = Vec::from_iter(arrivals);
        order.shuffle(rng);
        if rng.random() {
            let turn_of_kind = HashMap::<_, usize>::from_iter(order.iter().map(|it| it.kind).zip(0..));
            order.sort_by_key(|arrival| turn_of_kind[&arrival.kind]);
        }
        // Boots differ in length, by more than the time between two purchases or by less.
        if rng.random() {
            order.sort_by_key(|arrival| !arrival.is_early);
        }
        // Nodes that come together are filled evenly, which leaves small gaps. Those that come singly are filled in turn.
        let (waves, daemons_are_late) = ([1, 3, 6, order.len()][(seed % 4) as usize], rng.random());
        for wave in order.chunks(order.len().div_ceil(waves.max(1)).max(1)) {
            let first = performance.seats.len();
            wave.iter().for_each(|arrival| performance.admit(world, &arrival.host));
            if daemons_are_late {
                performance.race_daemons(world, first);
            }
            while performance.work_through_queue(world) {}
        }
        performance
    }

    /// By priority and then by turn. A controller's replicas move together, beside those of other controllers.
    fn queue(&self, rng: &mut ChaCha8Rng) -> Vec<usize> {
        let lags = Vec::from_iter(self.samples.iter().map(|_| rng.random_range(0..self.blur)));
        let mut key = |&Queued { class, turn }: &Queued| {
            let lag = lags[class] + rng.random_range(0..=self.blur / 3);
            (Reverse(self.samples[class].policy.priority.unwrap_or(0)), turn.saturating_add(lag), class)
        };
        let mut keys = Vec::from_iter(self.pods.iter().map(&mut key));
        keys.sort_unstable();
        keys.into_iter().map(|(.., class)| class).collect()
    }
}

fn claims_like(probes: &[Probe]) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let first =
        |(at, probe): (usize, _)| Probe::devices(probe).map_or(at, |it| *firsts.entry(it.likeness()).or_insert(at));
    probes.iter().enumerate().map(first).collect()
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
        let (name, none) = (host.node.labels.get(marks::ZONE_LABEL), vec![0; self.probes.len()]);
        let zone = self.zones.iter().position(|it| it.as_ref() == name).unwrap_or(self.zones.len());
        if zone == self.zones.len() {
            self.zones.push(name.cloned());
            self.replicas_by_zone.push(none.clone());
        }
        self.seats.push(Seat {
            host: host.clone(),
            zone,
            replicas: none,
            guests: Vec::new(),
            allocations: RefCell::default(),
        });
    }

    /// Fills the seats from `first` on before their daemons have come, which then preempt the pods that came last.
    fn race_daemons(&mut self, world: &WhatIf, first: usize) {
        let charge = |host: &mut Host, times| {
            let daemons = host.pods.iter().filter(|pod| pod.policy.role == Role::Daemon);
            daemons.for_each(|pod| host.free.subtract_times(&pod.needs.requests, times));
        };
        self.seats[first..].iter_mut().for_each(|seat| charge(&mut seat.host, -1));
        self.work_through_queue(world);
        for at in first..self.seats.len() {
            charge(&mut self.seats[at].host, 1);
            while self.seats[at].host.free.iter().any(|(_, amount)| amount < 0)
                && let Some(class) = self.seats[at].guests.pop()
            {
                self.count(world, class, at, -1);
                self.seats[at].host.remove(&self.probes[class].pod);
                self.queue.push(class);
            }
        }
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

    /// The seat with the best score of those that the pod's rules allow.
    fn choose(&mut self, world: &WhatIf, class: usize) -> Option<usize> {
        let probe = &self.probes[class];
        let requests: &Resources = &probe.pod.needs.requests;
        let roomy = self.seats.iter().enumerate().filter(|(_, seat)| seat.host.free.shortage(requests).is_none());
        let neighbours = |seat: &Seat| (seat.replicas[class], self.replicas_by_zone[seat.zone][class]);
        let roomy = Vec::from_iter(roomy);
        let crowding = Crowding::of(&probe.pod, self.zones.len(), roomy.iter().map(|(_, seat)| neighbours(seat)));
        let (mut best, scoring) = (None::<(usize, f64)>, world.scheduler.scoring());
        self.effort += (self.seats.len() + roomy.len()) as u64;
        for (at, seat) in roomy {
            let score = scores::by_resources(&seat.host, requests, scoring) + crowding.score(neighbours(seat));
            if best.is_none_or(|(_, best)| score > best) {
                let verdict = probe.check_with(world, None, &seat.host, |wanted| {
                    let allocate = || {
                        self.effort += seat.host.planned_devices().max(1) as u64 * DEVICE_EFFORT;
                        wanted.check(world, None, &seat.host)
                    };
                    seat.allocations.borrow_mut().entry(self.claims_like[class]).or_insert_with(allocate).clone()
                });
                self.effort += RULES_EFFORT;
                best = verdict.is_ok().then_some((at, score)).or(best);
            }
        }
        best.map(|(at, _)| at)
    }

    fn seat(&mut self, world: &WhatIf, class: usize, at: usize) {
        self.count(world, class, at, 1);
        self.seats[at].guests.push(class);
        let (probe, host) = (&self.probes[class], &mut self.seats[at].host);
        host.add(probe.pod.clone());
        probe.devices().inspect(|wanted| host.grant(&probe.pod, wanted.grants(world, host).0));
    }

    fn count(&mut self, world: &WhatIf, class: usize, at: usize, pods: i32) {
        let (pod, seat) = (self.probes[class].pod.clone(), &mut self.seats[at]);
        seat.allocations.get_mut().clear();
        let site = Site { slot: None, node: &seat.host.node };
        self.watchful.iter().for_each(|other| self.probes[*other].count_pod(world, site, &pod, pods));
        self.effort += self.watchful.len() as u64 * 2;
        for replicas in [&mut seat.replicas[class], &mut self.replicas_by_zone[seat.zone][class]] {
            *replicas = replicas.saturating_add_signed(pods);
        }
    }
}
