//! Every reason that the engine can give, in words. `UPDATE_WORDING=1` rewrites the snapshot.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use ebbtide_core::fit::Misfit;
use ebbtide_core::model::*;
use ebbtide_core::reason::*;
use strum::VariantNames;

use crate::build::*;

#[derive(Default)]
struct Page(String);

impl Page {
    /// Fails unless every variant has a sample, so that a new reason cannot be left out.
    fn section<T: VariantNames>(&mut self, title: &str, samples: &[T], line: impl Fn(&T) -> String)
    where
        for<'a> &'static str: From<&'a T>,
    {
        let sampled: BTreeSet<&str> = samples.iter().map(Into::into).collect();
        assert_eq!(Vec::from_iter(T::VARIANTS.iter().filter(|name| !sampled.contains(**name))), [&""; 0], "{title}");
        writeln!(self.0, "# {title}\n{}", samples.iter().map(line).collect::<String>()).unwrap();
    }
}

fn explained(reason: &impl Explained) -> String {
    let remedy = reason.remedy().map(|remedy| format!("    -> {remedy}\n"));
    format!("{}: {reason}\n{}", reason.code(), remedy.unwrap_or_default())
}

fn plain<T: Display>(reason: &T) -> String
where
    for<'a> &'static str: From<&'a T>,
{
    format!("{}: {reason}\n", <&str>::from(reason))
}

fn pod() -> ObjectKey {
    key("web-1")
}

fn node() -> NodeName {
    "a-1".into()
}

fn group() -> GroupId {
    "a".into()
}

fn error() -> String {
    "no answer".into()
}

fn source(kind: SourceKind) -> Source {
    Source { kind, key: key("train") }
}

const RULES: [Unmodelled; 5] = [
    Unmodelled::DeviceRule,
    Unmodelled::FailingSelector,
    Unmodelled::GroupRule,
    Unmodelled::UnknownOperator,
    Unmodelled::HiddenObjects,
];

#[rustfmt::skip]
fn why_nodes_stay(page: &mut Page) {
    use {Blocker as B, Keep as K, Exempt as S, StorageHold as H};
    let keeps = [
        K::NotOurs, K::ClusterUnhealthy, K::Paused, K::Cancelled(START), K::WrittenOff, K::ShrinkingOff, K::Annotated,
        K::UnreadyShrinkingOff, K::Starting, K::IdentityInDoubt, K::ForeignRemoval, K::Unreadable(pod()),
        K::WatchBehind(Kind::PodDisruptionBudget), K::LedgerUnread,
        K::GroupUnreadable, K::GroupUnsettled, K::GroupBusy("its pool is scaling".into()),
        K::Rollout("an instance refresh".into()),
        K::Provider("it is protected from scale-in".into()), K::GroupHalted, K::GroupMinimum, K::RestOfGroup,
        K::ClusterMinimum, K::RecentlyRestored, K::Utilized(73), K::Blocked(pod(), B::Protected),
        K::Storage(H::Behind), K::NoRoom(pod()), K::Promised(pod()), K::Waiting { left: secs(95), ready: true },
        K::Cooldown, K::NotJudgedYet, K::Parallelism, K::Budget("calm".into(), BudgetHold::Forbidden), K::Reaping, K::Replaced,
        K::Newcomer, K::MoveFailed(pod()), K::MovesRest, K::Exempt(S::KillLimit), K::DeletesFail(error().into()),
        K::EvictedInVain("default/web".into(), START), K::Gathers(pod()), K::Pool(PoolHold::NotEmpty),
        K::Reserved(source(SourceKind::Buffer)),
    ];
    page.section("Why a node stays", &keeps, explained);

    let blockers = [
        B::Protected, B::RunsToCompletion, B::DoNotDisrupt, B::NoController, B::CustomController, B::MissingController,
        B::TooFewReplicas, B::SystemPod, B::LocalStorage, B::Budget(key("web")), B::UnreadableBudget(key("web")),
        B::SeveralBudgets, B::LastRetry, B::HiddenJob, B::ToleratesDrain, B::TiedToNode,
        B::EarlierReplicaUnready("db-0".into()), B::Unsettled, B::Surged, B::Gang("train".into()),
    ];
    let blockers = [&blockers[..], &RULES.map(B::Unmodelled)].concat();
    page.section("Why a pod keeps its node", &blockers, |it| explained(&K::Blocked(pod(), it.clone())));

    let volume = || key("pvc-1");
    let holds = [
        H::Unreadable, H::Behind, H::Undecoded(volume()), H::LastCopy(volume()), H::Pinned(volume()),
        H::NowhereToRebuild(volume()), H::ReadOnly(volume()), H::Offline(volume()), H::Attached(volume()),
        H::CopyRemains(volume()), H::LastImage(key("ubuntu")), H::Claimed, H::Turn(node()),
    ];
    page.section("Why storage keeps a node", &holds, |it| explained(&K::Storage(it.clone())));

    let opening = Opening { at: START, offset: jiff::tz::offset(1), zone: "Europe/Berlin" };
    let holds = [
        BudgetHold::Forbidden, BudgetHold::Closed(Some(opening)), BudgetHold::Closed(None), BudgetHold::Spent(3),
        BudgetHold::SpentInGroup(1),
    ];
    page.section("Why a budget keeps a node", &holds, |it| explained(&K::Budget("calm".into(), *it)));

    let holds = [PoolHold::Stopped("spec.replicas is not honoured".into()), PoolHold::NeverConsolidates, PoolHold::NotEmpty, PoolHold::DoNotDisrupt];
    page.section("Why a pool keeps a node", &holds, |it| explained(&K::Pool(it.clone())));

    let spared = [
        S::Disabled(marks::REAPER_DISABLED), S::ControlPlane, S::OtherRegion("eu-west-1".into()), S::PodIsReady(pod()),
        S::OwnNodeIsLast, S::NoSuccessor, S::NotProvenGone, S::MayHaveJoined, S::NoLedger, S::Irreplaceable,
        S::Braked(Brake::Group(group())), S::GroupUnstable, S::GroupFailing, S::OthersUnready(node()),
        S::Sibling(node()), S::Unreapable, S::KillLimit, S::Throttled(secs(300)),
        S::HeldBy("default/web".into(), B::LocalStorage), S::HeldBy("default/web".into(), B::Protected),
        S::HeldBy("default/web".into(), B::DoNotDisrupt), S::AwaitsCanary, S::RollStopped("no new node came".into()),
        S::NoRoomToReplace,
    ];
    page.section("Why the reaper spares a node", &spared, |it| explained(&K::Exempt(it.clone())));

    let brakes = [
        Brake::Cluster { unhealthy: 5, total: 20 }, Brake::Zone("x".into()), Brake::Group(group()),
        Brake::SickReplacement(group()),
    ];
    page.section("Why reaping stops", &brakes, plain);
}

#[rustfmt::skip]
fn why_pods_wait(page: &mut Page) {
    use {Misfit as M, Skip as S, Wait as W};
    let waits = [
        W::Held, W::Unjudged, W::Nominated(node()), W::Expendable, W::Immovable, W::TooYoung(START),
        W::ClusterUnhealthy, W::Arriving(group()), W::WouldGrow(group()), W::HasRoom(node()), W::NoGroup, W::Unplanned,
        W::Batch(source(SourceKind::Request)),
    ];
    page.section("Why a pod waits", &[&waits[..], &RULES.map(W::Unmodelled)].concat(), explained);

    let skips = [
        S::Unreadable, S::Paused, S::Unsettled, S::Busy, S::Unhealthy, S::BackedOff, S::AtMaximum, S::NoTemplate,
        S::NodeLimit, S::CpuLimit, S::MemoryLimit, S::AwaitsTrial, S::DidNotHelp, S::Misfit(M::Cordoned),
        S::PoolStopped, S::PoolLimit("cpu".into()), S::MinValues(ZONE.into()), S::Quota("team".into(), "cpu".into()),
        S::WatchBehind(Kind::CapacityQuota),
    ];
    page.section("Why a group does not grow", &skips, explained);

    let (zone, claim) = (|| Text::from(ZONE), || Text::from("data"));
    let misfits = [
        M::Unmodelled(RULES[0]), M::Cordoned, M::Taint("gpu".into()), M::NodeAffinity(zone()), M::HostPort(8080),
        M::Resource("cpu".into()), M::DiskInUse, M::ClaimNotReady(claim()), M::ClaimInUse(claim()),
        M::VolumeAffinity(zone()), M::VolumeZone(zone()), M::NoVolume(claim()), M::AttachLimit("ebs.csi.aws.com".into()),
        M::AntiAffinity(zone()), M::Repelled(zone()), M::NoTopologyLabel(zone()), M::Skew(zone()), M::Affinity(zone()),
        M::Declined, M::NoCsiDriver("ebs.csi.aws.com".into()), M::NodeFeature("RestartAllContainers".into()),
        M::DeviceClaimNotReady(claim()), M::NoDeviceClass("gpu.nvidia.com".into()), M::DevicesElsewhere(claim()),
        M::NoDevice("gpu.nvidia.com".into()), M::AllocationFails(error().into()),
    ];
    page.section("Why a pod does not fit", &misfits, |it| explained(&S::Misfit(it.clone())));

    use GrowCause as G;
    let causes = [G::Pods(1), G::Pods(7), G::Minimum, G::Replacement, G::Reap, G::Survivor, G::Move, G::Batch, G::Headroom];
    page.section("Why a group grows", &causes, plain);
}

#[rustfmt::skip]
fn removals(page: &mut Page) {
    use {Cause as C, Stuck as S, Undone as U};
    let causes = [
        C::Empty, C::Underused, C::Unready, C::NeverJoined, C::LaunchFailed, C::FoundTerminating, C::FoundMarked,
        C::UnusedSpare, C::Requested, C::Consolidated, C::Interrupted,
    ];
    page.section("Why a machine is removed", &[&causes[..], &ReapClass::ALL.map(C::Reaped)].concat(), explained);

    let undone = [
        U::Needed(Keep::GroupMinimum), U::Recovered, U::NoReplacement, U::PodArrived(pod()), U::Joined, U::NodeVanished,
        U::ApiFailed(error()), U::EvictionRefused { pod: pod(), budget: Some(key("web")), error: error() },
        U::EvictionRefused { pod: pod(), budget: None, error: error() }, U::PodLingered(pod()),
        U::CopyLingered(key("pvc-1")), U::MoveCancelled, U::Refused(error()), U::NotSent(error()), U::GroupFailing,
        U::NotApplied(Some(error())), U::NotApplied(None), U::Absorbed, U::Namesake, U::Unvouched, U::Withdrawn,
        U::RuledAlive, U::Released, U::Resumed, U::MoveCalledOff, U::PodReturned(pod()), U::NotInterrupted, U::LeftItsGroup,
        U::SurgeFailed(pod(), "5m has passed".into()),
    ];
    page.section("Why a removal is undone", &undone, plain);

    let stuck = [
        S::GroupUnreadable(error()), S::Unknowable { size_before: Some(4) }, S::Unknowable { size_before: None },
        S::Unlisted, S::StillListed, S::Stray, S::DeleteFailed(error()), S::NodeUnwritable(error()),
        S::ProviderStep(error()), S::StorageRecord(error()), S::Refill(error()),
    ];
    page.section("Why a removal is stuck", &stuck, explained);
}

#[rustfmt::skip]
fn moves(page: &mut Page) {
    use CalledOff as C;
    page.section("Why a group has no price", &[Unpriced::Unlisted, Unpriced::Undescribed, Unpriced::Mixed, Unpriced::NoTemplate], plain);
    let reasons =
        [C::NotDelivered(group()), C::needed(&node(), Keep::NoRoom(pod())), C::Changed(node()), C::RemovalUndone, C::TurnedOff];
    page.section("Why a move is called off", &reasons, plain);
}

#[rustfmt::skip]
fn findings(page: &mut Page) {
    use Finding as F;
    let findings = [
        F::GrewToo { group: group(), by: 2, advised: 3, sooner: secs(9) }, F::GrewMore { group: group(), by: 4, advised: 3 },
        F::GrewAnother { group: group(), by: 2, advised: "b".into() }, F::GrewAlone { group: group(), by: 2 },
        F::DidNotGrow { group: group(), advised: 3 }, F::RemovesToo { node: node(), sooner: secs(9) },
        F::RemovesFirst { node: node(), later: secs(9) }, F::RemovesUnneeded { node: node(), why: Keep::Cooldown },
        F::RemovesAlone { node: node(), why: Keep::Utilized(73) },
        F::Bought { theirs: Basket { nodes: 3, price: 0.5.into() }, ours: Basket { nodes: 1, price: 0.4.into() } },
        F::MovesToo { node: node(), bill: Bill { before: 0.4.into(), after: 0.1.into(), is_money: true } },
    ];
    page.section("What a dry run finds", &findings, explained);
}

#[test]
fn every_reason_is_worded_as_in_the_snapshot() {
    let mut page = Page::default();
    [why_nodes_stay, why_pods_wait, removals, moves, findings].iter().for_each(|part| part(&mut page));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/wording.txt");
    if std::env::var_os("UPDATE_WORDING").is_some() {
        std::fs::write(path, &page.0).unwrap();
    }
    let snapshot = std::fs::read_to_string(path).unwrap();
    assert_eq!(page.0.lines().zip(snapshot.lines()).find(|(ours, kept)| ours != kept), None);
    assert_eq!(page.0.len(), snapshot.len());
}
