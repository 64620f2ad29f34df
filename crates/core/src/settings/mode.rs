//! The jobs that the engine can be given, each composed of a few parts.

use std::time::Duration;

/// What the engine is there for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// It scales, repairs and reaps its groups without end.
    #[default]
    Daemon,
    /// It plans as a daemon does and publishes its plans, but starts nothing. Every write is refused.
    Advisory,
    /// It only reaps, until the pass is over. The groups are someone else's to scale, and so are any marks but its own.
    OnePass,
    /// It says what one pass would reap, and changes nothing.
    DryPass,
    /// It takes a daemon's place, undoes what can be undone, sees the rest to its end, and clears its marks.
    Release,
}

impl Mode {
    /// Whether it is a single pass of the reaper, dry or not.
    pub fn is_a_pass(self) -> bool {
        matches!(self, Self::OnePass | Self::DryPass)
    }

    /// Whether it must change nothing.
    pub fn is_dry(self) -> bool {
        matches!(self, Self::Advisory | Self::DryPass)
    }

    /// Whether it plans growth, repairs and scale-down.
    pub fn scales(self) -> bool {
        matches!(self, Self::Daemon | Self::Advisory)
    }

    pub(super) fn conduct(self) -> Conduct {
        let daemon = Conduct {
            lifetime: Lifetime::Lasting,
            adoption: Adoption::Everything,
            reap_rules: ReapRules::Own,
            removals: RemovalPolicy::Proceed,
        };
        let pass = Conduct {
            lifetime: Lifetime::Brief,
            adoption: Adoption::OwnRecords,
            reap_rules: ReapRules::Governors,
            ..daemon
        };
        match self {
            Self::Daemon => daemon,
            Self::Advisory => Conduct { removals: RemovalPolicy::Forecast, ..daemon },
            Self::OnePass => pass,
            Self::DryPass => Conduct { removals: RemovalPolicy::Forecast, ..pass },
            Self::Release => Conduct { adoption: Adoption::Marks, removals: RemovalPolicy::Undo, ..daemon },
        }
    }
}

/// What a mode is made of. Only the engine knows the mode, and the layers below it go by these parts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conduct {
    pub lifetime: Lifetime,
    pub adoption: Adoption,
    pub reap_rules: ReapRules,
    pub removals: RemovalPolicy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// It stays, and times everything itself.
    Lasting,
    /// It ends within minutes. It believes stored times, and leaves long waits to its successor.
    Brief,
}

/// Which removals it takes over that it did not decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Adoption {
    /// Those that have left a record of ours.
    OwnRecords,
    /// Those that have left any mark, on a Node or with the provider.
    Marks,
    /// Those too that the cloud has begun by itself.
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReapRules {
    Own,
    /// As governor's node-reaper: exact ages, a kill limit for each run, and only annotated pods hold a node.
    Governors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RemovalPolicy {
    Proceed,
    /// None begins, so none has to wait for another.
    Forecast,
    /// Each is undone unless its delete may have been accepted.
    Undo,
}

impl Conduct {
    pub fn is_brief(self) -> bool {
        self.lifetime == Lifetime::Brief
    }

    /// How long it may wait for the cloud.
    pub fn longest_wait(self) -> Option<Duration> {
        self.is_brief().then_some(Duration::from_secs(180))
    }

    pub fn follows_governor(self) -> bool {
        self.reap_rules == ReapRules::Governors
    }
}
