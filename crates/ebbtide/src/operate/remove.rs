//! `ebbtide remove` and `ebbtide cancel`. Both are about the Node that has the name now, by its UID.

use std::time::Duration;

use anyhow::Result;
use ebbtide_core::model::{Directive, INSTRUCTION_LIFE, Instruction, NodeRef, parse_duration};
use ebbtide_core::reason::Phase;
use ebbtide_core::view::{Progress, RemovalView};
use tokio::time::{Instant, sleep};

use super::control::Note;
use super::installation::Installation;
use super::leader::Leader;
use super::parts::{Outcome, Receipt};
use super::sighting::Sighting;
use super::{HEARING_PATIENCE, LOOK_INTERVAL, Target};
use crate::show::{Exit, Waiting, units};

/// Longer than a delete in doubt takes to settle, by default.
const CANCEL_PATIENCE: Duration = Duration::from_secs(45);

#[derive(Debug, clap::Args)]
pub struct Removal {
    node: String,
    /// Add a node to its group first, so that the group keeps its size
    #[arg(long)]
    replace: bool,
    /// Stay until the node is gone, or its removal is undone
    #[arg(long)]
    wait: bool,
    /// How long --wait stays. The request outlasts it
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = parse_duration, requires = "wait")]
    timeout: Duration,
    #[command(flatten)]
    note: Note,
    #[command(flatten)]
    target: Target,
}

#[derive(Debug, clap::Args)]
pub struct Cancellation {
    node: String,
    #[command(flatten)]
    note: Note,
    #[command(flatten)]
    target: Target,
}

impl Removal {
    pub async fn ask(self) -> Result<Exit> {
        let installation = Installation::of(&self.target).await?;
        let leader = Leader::new(&self.target, Some(&installation));
        installation.ensure_present().await?;
        let node = installation.existing_node(&self.node).await?.reference;
        let before = Sighting::of(&node, &installation, &leader).await?;
        if let Some(receipt) = self.refusal(&node, &before) {
            return receipt.print(self.target.output);
        }
        let instruction = self.note.on(Directive::Remove { node: node.clone(), replace: self.replace });
        installation.instruct(&instruction).await?;
        self.follow(&node, &instruction, &installation, &leader).await?.of(instruction).print(self.target.output)
    }

    /// A request that nothing could come of is not written.
    fn refusal(&self, node: &NodeRef, sighting: &Sighting) -> Option<Receipt> {
        let (name, told) = (&node.name, sighting.told.as_ref().ok());
        if told.is_some_and(|told| told.dry_run) {
            return Some(Receipt::new(Outcome::Refused, "That Ebbtide is a dry run, and removes nothing."));
        } else if let Some(told) = told.filter(|told| told.node.as_ref().is_some_and(|it| it.group.is_none())) {
            let blockers = told.blockers.clone();
            return Some(Receipt {
                blockers,
                ..Receipt::new(Outcome::Refused, format!("Node {name} is not Ebbtide's to remove."))
            });
        }
        let removal =
            sighting.removal(node).filter(|it| it.phase != Phase::Restoring && it.replaced != self.replace)?;
        let how = if removal.replaced { "replaced" } else { "removed with no replacement" };
        let text = format!("Node {name} is being {how} already. To change that, cancel it first.");
        Some(Receipt { removals: vec![removal.clone()], ..Receipt::new(Outcome::Refused, text) })
    }

    async fn follow(
        &self,
        node: &NodeRef,
        instruction: &Instruction,
        installation: &Installation,
        leader: &Leader<'_>,
    ) -> Result<Receipt> {
        let deadline = Instant::now() + if self.wait { self.timeout } else { HEARING_PATIENCE };
        let (mut waiting, mut has_begun) = (self.wait.then(Waiting::new), false);
        loop {
            let receipt = match Sighting::of(node, installation, leader).await {
                Ok(sighting) => judge_request(node, instruction, sighting, has_begun),
                Err(why) => Receipt::unconfirmed("The request", &why),
            };
            has_begun |= receipt.outcome == Outcome::Begun;
            let is_final = matches!(receipt.outcome, Outcome::Done | Outcome::Refused);
            if is_final || (!self.wait && receipt.outcome != Outcome::Unconfirmed) {
                return Ok(receipt);
            } else if Instant::now() >= deadline && self.wait {
                let text = format!("The wait is over, and the request stands. {}", receipt.text);
                return Ok(Receipt { outcome: Outcome::Unconfirmed, text, ..receipt });
            } else if Instant::now() >= deadline {
                return Ok(receipt);
            }
            waiting.iter_mut().for_each(|waiting| waiting.on(&progress_line(&receipt)));
            sleep(LOOK_INTERVAL).await;
        }
    }
}

/// `has_begun` tells whether a removal has been seen since the request.
fn judge_request(node: &NodeRef, instruction: &Instruction, sighting: Sighting, has_begun: bool) -> Receipt {
    let (name, told) = (&node.name, sighting.told.as_ref().ok());
    let undone = || {
        let last = told.and_then(|told| told.history.iter().rfind(|it| it.notice == "restored"));
        Receipt::new(
            Outcome::Refused,
            format!(
                "Node {name} stays{}",
                last.map_or(": its removal was undone.".into(), |it| format!(": {}", it.text))
            ),
        )
    };
    let is_superseded =
        told.and_then(|told| told.instruction.as_ref()).is_some_and(|it| it.instruction.at > instruction.at);
    match (sighting.removal(node), sighting.progress(instruction)) {
        (Some(removal), _) => Receipt {
            removals: vec![removal.clone()],
            ..Receipt::new(Outcome::Begun, format!("Node {name} is being removed."))
        },
        (None, _) if sighting.node.is_none() => Receipt::new(Outcome::Done, format!("Node {name} is gone.")),
        (None, Some(Progress::Failed)) => undone(),
        (None, None) if is_superseded => {
            Receipt::new(Outcome::Refused, format!("A later instruction about node {name} has taken this one's place."))
        }
        (None, None) if has_begun && told.is_none() => undone(),
        (None, Some(Progress::Lapsed)) => Receipt::new(
            Outcome::Refused,
            format!("Node {name} stays: the request has lapsed. If that was at once, check this machine's clock."),
        ),
        (None, Some(_)) if let Some(told) = told.filter(|told| !told.blockers.is_empty()) => {
            let life = units::span(INSTRUCTION_LIFE);
            let text = format!(
                "Node {name} cannot go yet. The request stands for {life}, unless you run `ebbtide cancel {name}`."
            );
            Receipt { blockers: told.blockers.clone(), ..Receipt::new(Outcome::Waiting, text) }
        }
        (None, _) => Receipt::unconfirmed("The request", &sighting.silence()),
    }
}

/// It changes only when the state does, since each change is a line in a log.
fn progress_line(receipt: &Receipt) -> String {
    match (receipt.removals.first(), receipt.blockers.first()) {
        (Some(RemovalView { phase, stuck: Some(why), .. }), _) => format!("{}, and stuck: {}", phase.name(), why.text),
        (Some(removal), _) => removal.phase.name().into(),
        (None, Some(blocker)) => format!("waiting: {}", blocker.text),
        (None, None) => "waiting for the leader".into(),
    }
}

impl Cancellation {
    pub async fn ask(self) -> Result<Exit> {
        let installation = Installation::of(&self.target).await?;
        let leader = Leader::new(&self.target, Some(&installation));
        installation.ensure_present().await?;
        let node = installation.existing_node(&self.node).await?.reference;
        // It is written even if it looks too late: a delete that turns out not to have landed must not be tried again.
        let instruction = self.note.on(Directive::Cancel { node: node.clone() });
        installation.instruct(&instruction).await?;
        let (began, mut waiting) = (Instant::now(), None);
        loop {
            let receipt = match Sighting::of(&node, &installation, &leader).await {
                Ok(sighting) => judge_cancellation(&node, &instruction, sighting),
                Err(why) => Receipt::unconfirmed("The cancellation", &why),
            };
            let patience = if receipt.removals.is_empty() { HEARING_PATIENCE } else { CANCEL_PATIENCE };
            if receipt.outcome != Outcome::Unconfirmed || began.elapsed() >= patience {
                drop(waiting);
                return receipt.of(instruction).print(self.target.output);
            }
            waiting.get_or_insert_with(Waiting::new).on(&progress_line(&receipt));
            sleep(LOOK_INTERVAL).await;
        }
    }
}

fn judge_cancellation(node: &NodeRef, instruction: &Instruction, sighting: Sighting) -> Receipt {
    let (name, removals) = (&node.name, Vec::from_iter(sighting.removal(node).cloned()));
    let is_fenced = sighting.node.as_ref().is_some_and(|node| node.is_fenced_for_good);
    let phase = removals.first().map(|removal| removal.phase).or(is_fenced.then_some(Phase::Sending));
    let receipt = match (phase, sighting.progress(instruction)) {
        _ if sighting.node.is_none() => Receipt::new(Outcome::TooLate, format!("Too late: node {name} is gone.")),
        _ if sighting.told.as_ref().is_ok_and(|told| told.dry_run) => Receipt::new(
            Outcome::Unconfirmed,
            "The cancellation is written down, but that Ebbtide is a dry run, and not in charge.",
        ),
        (Some(Phase::Terminating | Phase::Cleaning), _) => {
            Receipt::new(Outcome::TooLate, format!("Too late: the cloud has accepted the delete of node {name}."))
        }
        (Some(Phase::Sending), _) => Receipt::new(
            Outcome::Unconfirmed,
            format!(
                "It may be too late: the delete of node {name} may have been sent. If reads show that it did not land, the node is kept."
            ),
        ),
        (Some(_), Some(Progress::InForce)) => Receipt::new(
            Outcome::Unconfirmed,
            format!("No delete of node {name} will be sent, but it is not back in service yet."),
        ),
        (None, Some(Progress::InForce)) => Receipt::new(
            Outcome::Done,
            format!(
                "Node {name} is in service, and is left alone for {}. Pods that were evicted do not come back.",
                units::span(INSTRUCTION_LIFE)
            ),
        ),
        (_, Some(_)) => {
            Receipt::new(Outcome::Refused, "The leader finds the cancellation out of date. Check this machine's clock.")
        }
        (_, None) => Receipt::unconfirmed("The cancellation", &sighting.silence()),
    };
    Receipt { removals, ..receipt }
}
