//! A run with someone looking on, as at the daemon's report page.

use std::time::Duration;

use ebbtide_core::model::Moment;
use ebbtide_core::view::{Chronicle, Happening, Load, Overview};

use crate::agenda::seconds;
use crate::driver::Simulation;
use crate::report::{Detail, Entry, Report, Source};
use crate::scenario::Scenario;

const SAMPLES: u32 = 720;

/// As [`crate::play`], and also the engine's last overview, with the load and the story of the whole run.
pub fn watch(scenario: Scenario, seed: u64, detail: Detail) -> (Report, Overview) {
    let (start, step) = (scenario.start, (scenario.duration / SAMPLES).max(seconds(10)));
    let (mut simulation, mut goes_on) = (Simulation::new(scenario, seed, detail), true);
    let (mut overview, mut timeline) = (Overview::default(), Vec::<Load>::new());
    while goes_on {
        goes_on = simulation.advance();
        let now = simulation.world.now;
        if (!goes_on || timeline.last().is_none_or(|last| now >= last.at.0 + step))
            && let Some(engine) = simulation.planning_engine()
        {
            overview = engine.overview(&Chronicle::default());
            // A replica's own clock may be off.
            timeline.push(Load { at: Moment(now), ..overview.load });
        }
    }
    // A scenario with no people in it has none, which is nobody's fault.
    overview.troubles.retain(|trouble| !trouble.contains("control ConfigMap"));
    let report = simulation.into_report();
    let happening = |entry: &Entry| Happening {
        at: Moment(start + Duration::from_millis(entry.at_millis)),
        notice: String::new(),
        warning: matches!(entry.source, Source::Warning | Source::Checker),
        text: entry.text.clone(),
    };
    let recent = report.timeline.iter().filter(|entry| entry.source != Source::Call).map(happening).collect();
    (report, Overview { timeline, recent, ..overview })
}
