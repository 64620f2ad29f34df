//! `ebbtide resolve`: a person's verdict on a removal that reads cannot settle.

use anyhow::{Result, bail};
use ebbtide_core::model::{Directive, Ruling};
use ebbtide_core::reason::Phase;
use ebbtide_core::view::{Overview, RemovalView};

use super::Target;
use super::control::Note;
use super::installation::{Installation, stored_removals};
use super::leader::Leader;
use super::parts::{Outcome, Receipt, name_of, suggestion};
use crate::show::Exit;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("ruling").required(true))]
pub struct Verdict {
    /// The node, or the machine's id if it has no Node
    node: String,
    /// You have seen in the cloud that the machine no longer exists. Its Node is deleted
    #[arg(long, group = "ruling")]
    gone: bool,
    /// You have seen that it runs, and that nothing is deleting it. Its node goes back into service
    #[arg(long, group = "ruling")]
    alive: bool,
    #[command(flatten)]
    note: Note,
    #[command(flatten)]
    target: Target,
}

impl Verdict {
    pub async fn give(self) -> Result<Exit> {
        let installation = Installation::of(&self.target).await?;
        let leader = Leader::new(&self.target, Some(&installation));
        let (removal, is_judged) = self.find_removal(&installation, &leader).await?;
        if let Some(text) = self.objection(&removal, is_judged, &installation).await? {
            return Receipt { removals: vec![removal], ..Receipt::new(Outcome::Refused, text) }
                .print(self.target.output);
        }
        let verdict = if self.gone { Ruling::Gone } else { Ruling::Alive };
        let instruction =
            self.note.on(Directive::Resolve { removal: removal.id.clone(), node: removal.node.clone(), verdict });
        installation.instruct(&instruction).await?;
        let is_taken =
            |overview: &Overview| !overview.removals.iter().any(|it| it.id == removal.id && is_unsettled(it));
        let receipt = match leader.overview_once(is_taken).await {
            Ok(_) if self.gone => Receipt::new(
                Outcome::Done,
                format!("The removal of {} ends as removed. No delete is sent again.", self.node),
            ),
            Ok(_) => Receipt::new(
                Outcome::Done,
                format!(
                    "{} goes back into service, and is left alone for an hour. Check that the size of group {} counts it.",
                    self.node, removal.group
                ),
            ),
            Err(why) => Receipt::unconfirmed("The verdict", &why),
        };
        receipt.of(instruction).print(self.target.output)
    }

    /// Also tells whether it is known if it is stuck, which a Node's record does not say.
    async fn find_removal(&self, installation: &Installation, leader: &Leader<'_>) -> Result<(RemovalView, bool)> {
        let (removals, is_judged) = match leader.overview().await {
            Ok(overview) => (overview.removals, true),
            Err(_) => {
                let (ledger, nodes) = (installation.ledger().await?, installation.nodes().await?);
                (stored_removals(&installation.owner(ledger.as_ref()), ledger.as_ref(), &nodes), ledger.is_some())
            }
        };
        let is_meant =
            |it: &&RemovalView| [name_of(it), it.machine.as_str(), it.id.as_str()].contains(&self.node.as_str());
        match Vec::from_iter(removals.iter().filter(is_meant))[..] {
            [removal] => Ok((removal.clone(), is_judged)),
            [] => bail!(
                "no removal of {} is under way{}",
                self.node,
                suggestion(&self.node, removals.iter().map(name_of))
            ),
            _ => bail!(
                "several removals have had the name {}; give the request id that `ebbtide status` shows",
                self.node
            ),
        }
    }

    async fn objection(
        &self,
        removal: &RemovalView,
        is_judged: bool,
        installation: &Installation,
    ) -> Result<Option<String>> {
        if !is_unsettled(removal) {
            return Ok(Some("No delete of it is in doubt, so there is nothing to resolve.".into()));
        } else if is_judged && !removal.awaits_verdict && removal.stuck.is_some() {
            return Ok(Some(
                "It is stuck for another reason than doubt about its machine, and a verdict would not end it.".into(),
            ));
        } else if is_judged && !removal.awaits_verdict {
            return Ok(Some("It is not stuck: reads may yet settle it, and a call may yet land.".into()));
        }
        let Some(meant) = removal.node.as_ref().filter(|_| self.gone) else { return Ok(None) };
        let is_ready =
            installation.node(meant.name.as_str()).await?.is_some_and(|node| node.reference == *meant && node.is_ready);
        Ok(is_ready.then(|| {
            "Its Node is Ready, so its kubelet still reports. If the machine is gone, that ends within a minute.".into()
        }))
    }
}

fn is_unsettled(removal: &RemovalView) -> bool {
    matches!(removal.phase, Phase::Sending | Phase::Terminating)
}
