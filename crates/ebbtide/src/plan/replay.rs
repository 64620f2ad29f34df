//! Drives the engine over a snapshot, with no I/O, until it has given its advice.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ebbtide_core::model::{Change, GroupId, GroupList, GroupOptions, Kind, OwnerId, SafeToEvict};
use ebbtide_core::notice::{Notice, Subject};
use ebbtide_core::protocol::{ApiError, CloudError, CloudRequest, ClusterRequest, Effect, Reply, Request};
use ebbtide_core::settings::{Expander, Settings};
use ebbtide_core::view::{Chronicle, Overview};
use ebbtide_core::{Engine, Identity};

use crate::flags::Options;
use crate::snapshot::{Presence, Snapshot};

/// Long enough for the plans that the first answers call for, and too short to show on a timer.
const SETTLING: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Timers {
    Starting,
    Expired,
}

/// The engine's advice, and its warnings.
pub fn advise(snapshot: &Snapshot, options: &Options) -> Result<(Overview, Vec<String>)> {
    let (mut overview, warnings) = Replay::of(snapshot, options).run()?;
    let defaults = options.settings.group_defaults;
    let may_be_held = !options.settings.budgets.is_empty()
        || snapshot.cloud.groups.iter().any(|group| group.options.over(defaults).all_or_nothing)
        || snapshot.pods().any(|pod| pod.policy.safe_to_evict == SafeToEvict::OnCompletion);
    if may_be_held && !overview.departures.is_empty() {
        show_later_holds(&mut overview, Replay { timers: Timers::Expired, ..Replay::of(snapshot, options) }.run()?.0);
    }
    Ok((overview, warnings))
}

/// The advice if the cluster had these objects in place of its own.
pub fn advise_on(objects: &[(Kind, Change)], snapshot: &Snapshot, options: &Options) -> Result<Overview> {
    Ok(Replay { objects, ..Replay::of(snapshot, options) }.run()?.0)
}

/// A node's timer hides whatever would keep it afterwards. What keeps it for good is no saving.
fn show_later_holds(overview: &mut Overview, later: Overview) {
    let mut holds: HashMap<_, _> = later.departures.into_iter().filter_map(|it| Some((it.node?, it.delay?))).collect();
    let Overview { departures, nodes, .. } = overview;
    departures.retain_mut(|departure| {
        let Some((name, hold)) = departure.node.as_ref().and_then(|name| holds.remove_entry(name)) else { return true };
        let stays = matches!(hold.code.as_str(), "budget.forbidden" | "restOfGroup");
        if stays || matches!(hold.code.as_str(), "budget.closed" | "blocked.runsToCompletion") {
            if let Ok(at) = nodes.binary_search_by(|node| node.name.cmp(&name)) {
                nodes[at].kept = Some(hold.clone());
            }
            departure.delay = Some(hold);
        }
        !stays
    });
}

struct Replay<'a> {
    snapshot: &'a Snapshot,
    objects: &'a [(Kind, Change)],
    options: &'a Options,
    timers: Timers,
}

impl<'a> Replay<'a> {
    fn of(snapshot: &'a Snapshot, options: &'a Options) -> Self {
        Self { snapshot, objects: &snapshot.objects, options, timers: Timers::Starting }
    }

    fn run(&self) -> Result<(Overview, Vec<String>)> {
        let taken_at = self.snapshot.facts.taken_at;
        let (mut engine, mut now, mut warnings) = (self.briefed_engine(), taken_at.0, BTreeSet::new());
        loop {
            let output = engine.step(now);
            warnings.extend(output.notices.iter().filter(|it| is_news(it)).map(Notice::to_string));
            if output.effects.is_empty() {
                if output.wake_at <= now || output.wake_at > taken_at.0 + SETTLING {
                    break;
                }
                now = output.wake_at;
            }
            for Effect { ticket, request } in output.effects {
                engine.answer(now, ticket, self.answer(request)?);
            }
        }
        let overview = engine.overview(&Chronicle::default());
        overview.planned_at.context("the engine made no plan, which is a bug")?;
        Ok((Overview { at: taken_at, comparison: None, ..overview }, warnings.into_iter().collect()))
    }

    fn briefed_engine(&self) -> Engine {
        let (Snapshot { facts, cloud, .. }, mut settings) = (self.snapshot, self.options.settings.clone());
        // The cloud would say the same again.
        settings.scan_interval = settings.scan_interval.max(SETTLING * 2);
        settings.plans_at_once = true;
        if self.timers == Timers::Expired {
            (settings.shrink.delay_after_add, settings.moves.enabled) = (Duration::ZERO, false);
        }
        let identity =
            Identity { owner: OwnerId::new(self.options.installation().to_string()), instance: "plan".into() };
        let views = Kind::ALL.map(|kind| (kind, self.final_word(kind, &settings)));
        let (now, mut engine) =
            (facts.taken_at.0, Engine::new(settings, cloud.capabilities, identity, 0, facts.taken_at.0));
        for (kind, last) in views {
            if last == Change::Synced {
                engine.observe(now, kind, Change::Listing);
                let of_kind = self.objects.iter().filter(|(held, _)| *held == kind);
                of_kind.for_each(|(_, change)| engine.observe(now, kind, change.clone()));
            }
            engine.observe(now, kind, last);
        }
        engine
    }

    /// What the watch on a kind would have ended its list with.
    fn final_word(&self, kind: Kind, settings: &Settings) -> Change {
        match self.snapshot.facts.presence(kind) {
            _ if kind == Kind::PriorityConfig && !settings.grow.expanders.contains(&Expander::Priority) => {
                Change::Unavailable
            }
            _ if kind.is_storage() && !self.options.watch_longhorn => Change::Unavailable,
            Presence::Listed => Change::Synced,
            Presence::Forbidden if kind.is_storage() => {
                Change::Denied(format!("the role does not allow list on {}", ebbtide_cluster::kind_name(kind)).into())
            }
            // The nodes' records name the images too, and ReplicaSets tell of their Deployments.
            Presence::Missing if matches!(kind, Kind::BaseImage | Kind::Deployment) => Change::Unavailable,
            Presence::Missing
                if Kind::DEVICES.contains(&kind)
                    && self.snapshot.pods().any(|pod| !pod.needs.device_claims.is_empty()) =>
            {
                Change::Unavailable
            }
            Presence::Missing if kind.is_of_devices() => Change::Synced,
            Presence::Missing if self.snapshot.shows_none_of(kind) => Change::Synced,
            Presence::Missing if kind.is_storage() && self.snapshot.pods().any(|pod| pod.policy.serves_storage) => {
                Change::Denied("the input has its pods and not its objects".into())
            }
            Presence::Absent | Presence::Forbidden | Presence::Missing => Change::Unavailable,
        }
    }

    fn answer(&self, request: Request) -> Result<Reply> {
        let cloud = &self.snapshot.cloud;
        let group = |id: GroupId| cloud.groups.iter().find(|group| group.id == id).context("no such group was listed");
        Ok(match request {
            Request::Cloud(CloudRequest::ListGroups) => {
                let groups =
                    cloud.groups.iter().filter(|group| group.pool.is_none()).map(|group| group.spec()).collect();
                Reply::Groups(Ok(GroupList { groups, gpu_label: cloud.gpu_label.clone() }))
            }
            Request::Cloud(CloudRequest::ListPools) => Reply::Pools(Ok(cloud.pool_listings())),
            Request::Cloud(CloudRequest::ReadGroup(id)) => {
                Reply::Group(group(id)?.reading().map_err(CloudError::Unknown))
            }
            Request::Cloud(CloudRequest::DescribeGroup { group: id, defaults, .. }) => {
                let mut details = group(id)?.details(defaults);
                if self.timers == Timers::Expired {
                    let (unneeded_time, unready_time) = Default::default();
                    details.options =
                        details.options.map(|options| GroupOptions { unneeded_time, unready_time, ..options });
                }
                Reply::Details(Ok(Box::new(details)))
            }
            Request::Cloud(CloudRequest::Remove { step, .. }) if !step.is_write() => {
                Reply::Step(Err(CloudError::Unknown("one look does not ask after single machines".into())))
            }
            Request::Cluster(ClusterRequest::ListFlaps) => Reply::Flaps(match self.snapshot.facts.flaps.clone() {
                Some(flaps) => Ok(flaps.into_iter().map(Into::into).collect()),
                None => Err(ApiError::Forbidden("they are not a part of this look".into())),
            }),
            Request::Cluster(ClusterRequest::ReadTemplate(..)) => {
                Reply::Template(Err(ApiError::Forbidden("it is not a part of this look".into())))
            }
            other => bail!("the engine asked for {other:?} while it only advises, which is a bug"),
        })
    }
}

/// Whether it is a warning that the overview does not give in its own way.
fn is_news(notice: &Notice) -> bool {
    let is_shown = matches!(
        notice,
        Notice::ProviderFailing { .. }
            | Notice::ClusterUnhealthy { .. }
            | Notice::GrowthFailed { .. }
            | Notice::BrakeOn(_)
            | Notice::PoolStopped { .. }
            | Notice::BadInstruction { .. }
    );
    notice.is_warning() && !is_shown && !matches!(notice.subject(), Subject::Pod(_))
}
