//! What a check finds.

use std::fmt::Display;

use serde::{Serialize, Serializer};

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    /// Scaling is broken, or would be.
    Problem,
    /// Something is off, or may surprise.
    Warning,
    /// A check could not be made.
    Unchecked,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Problem => "problem",
            Self::Warning => "warning",
            Self::Unchecked => "unchecked",
            Self::Note => "note",
        }
    }
}

macro_rules! codes {
    ($($code:ident $name:literal $severity:ident,)*) => {
        /// A kind of finding. Programs match on its name, so that never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Code {
            $($code,)*
        }

        impl Code {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$code,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$code => Severity::$severity,)*
                }
            }
        }
    };
}

codes! {
    Unchecked "unchecked" Unchecked,
    CommandMissing "command.missing" Problem,
    FlagRefused "flag.refused" Problem,
    FlagDoubtful "flag.doubtful" Warning,
    FlagHasNoEffect "flag.noEffect" Note,
    DefaultChanges "default.changes" Warning,
    BehaviourChanges "default.cannotBeKept" Note,
    PermissionNeeded "permission.needed" Problem,
    PermissionOptional "permission.optional" Warning,
    LonghornAbsent "longhorn.absent" Problem,
    CrdAbsent "crd.absent" Warning,
    CrdUnread "crd.unread" Warning,
    ProviderMisconfigured "provider.misconfigured" Problem,
    ProviderUnreachable "provider.unreachable" Problem,
    ProviderWarns "provider.warns" Warning,
    NoGroups "group.none" Problem,
    GroupUnreadable "group.unreadable" Problem,
    GroupUndescribed "group.undescribed" Warning,
    LaunchFails "group.launchFails" Warning,
    OutOfBounds "group.outOfBounds" Note,
    NoPools "pool.none" Problem,
    PoolStopped "pool.stopped" Problem,
    SamePools "pool.sharedWithKarpenter" Problem,
    PoolUnpriced "pool.unpriced" Warning,
    PoolFrozen "pool.frozen" Note,
    NothingMatches "node.noneMatches" Problem,
    SharedProviderId "node.sharedProviderId" Problem,
    NoProviderId "node.noProviderId" Warning,
    ForeignProviderId "node.foreignProviderId" Note,
    NoGroup "node.noGroup" Note,
    TwoGroups "machine.twoGroups" Problem,
    NoNode "machine.noNode" Warning,
    TemplateMissing "template.missing" Warning,
    TemplateResources "template.resources" Warning,
    TemplateLabels "template.labels" Warning,
    TemplateTaints "template.taints" Warning,
    RemovalStuck "removal.stuck" Problem,
    RemovalUnled "removal.noLeader" Problem,
    RemovalUnderWay "removal.underWay" Note,
    UnreadableRecord "mark.unreadableRecord" Warning,
    TerminatingTaint "mark.terminatingTaint" Problem,
    LeavingTaint "mark.leavingTaint" Problem,
    ProviderTaint "mark.providerTaint" Problem,
    KarpenterTaint "mark.karpenterTaint" Problem,
    CandidateTaint "mark.candidateTaint" Warning,
    GovernorState "mark.governorState" Warning,
    MachineMark "mark.machine" Problem,
    MachineKept "machine.kept" Warning,
    SameGroups "rival.sameGroups" Problem,
    SameStatus "rival.sameStatusMap" Problem,
    Upstream "rival.upstream" Warning,
    Karpenter "rival.karpenter" Warning,
    Reaper "rival.reaper" Warning,
    Unseen "rival.unseen" Warning,
    LeaseTaken "lease.taken" Problem,
    NoElection "lease.off" Warning,
    LeaseShared "lease.shared" Note,
    ResourceClaims "pod.resourceClaims" Warning,
    GroupRule "pod.groupRule" Warning,
    UnknownOperator "pod.unknownOperator" Warning,
    HiddenObjects "pod.hiddenObjects" Warning,
    OtherScheduler "pod.otherScheduler" Warning,
    Undecodable "object.undecodable" Warning,
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub text: String,
    /// The nodes, flags or whatever else it is about, one a line.
    pub subjects: Vec<String>,
    pub fix: String,
}

/// The findings of one check.
#[derive(Debug, Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn add(&mut self, code: Code, text: impl Display, fix: impl Display) {
        let (text, fix) = (text.to_string(), fix.to_string());
        self.0.push(Finding { code, severity: code.severity(), text, subjects: Vec::new(), fix });
    }

    /// Subjects of which the same is said share one finding, so that a thousand nodes do not make a thousand.
    pub fn about(&mut self, subject: impl Display, code: Code, text: impl Display, fix: impl Display) {
        let (text, fix, subject) = (text.to_string(), fix.to_string(), subject.to_string());
        match self.0.iter_mut().find(|known| known.code == code && known.text == text && known.fix == fix) {
            Some(known) => known.subjects.push(subject),
            None => self.0.push(Finding { code, severity: code.severity(), text, subjects: vec![subject], fix }),
        }
    }
}
