//! Makes a random run one that consolidates.

use ebbtide_core::settings::{BudgetCause, Expander, MinSaving};

use super::{Cost, Cpu, Group, Memory, Name, Scenario, Scheduler};
use crate::agenda::Dice;

impl Scenario {
    /// Turns `--consolidate` on, and changes nothing else.
    pub fn consolidate(&mut self) {
        self.settings.moves.enabled = true;
    }

    /// The scenario of that seed, with groups of other sizes, prices, and a scheduler that may not be the expected one.
    pub fn random_with_moves(seed: u64) -> Self {
        let mut scenario = Self::random(seed);
        scenario.add_moves(seed);
        scenario
    }

    pub(super) fn add_moves(&mut self, seed: u64) {
        let mut dice = Dice::new(seed, 11);
        for (name, cores) in [("small", dice.one_of([1, 2, 2])), ("large", dice.one_of([0, 8, 8]))] {
            let zone = dice.pick(&self.groups).map(|group| group.zone.clone()).unwrap_or_default();
            let (cpu, memory, nodes) = (Cpu(cores * 1000), Memory(cores << 32), dice.number(0..=1));
            let group = Group { name: Name(name.into()), zone, max: 6, nodes, cpu, memory, ..Group::default() };
            self.groups.extend((cores > 0).then_some(group));
        }
        let (has_prices, has_priorities) = (dice.percent(75), dice.percent(20));
        for group in &mut self.groups {
            let price = group.cpu.0 as f64 / 1e6 * f64::from(dice.number(25..=60));
            group.price = (has_prices && dice.percent(92)).then(|| Cost(price.into()));
            group.priority = has_priorities.then(|| dice.number(1..=3).into());
        }
        let (settings, amount) = (&mut self.settings, MinSaving::Hourly(0.02.into()));
        settings.moves.min_saving =
            dice.one_of([MinSaving::Percent(0.0), MinSaving::default(), MinSaving::default(), amount]);
        settings.grow.expanders = vec![match has_priorities {
            true => Expander::Priority,
            false => dice.one_of([Expander::LeastWaste, Expander::LeastNodes, Expander::Price, Expander::Random]),
        }];
        let by_cause = settings.budgets.iter_mut().filter(|budget| !budget.causes.is_empty() && dice.percent(50));
        by_cause.for_each(|budget| budget.causes.push(BudgetCause::Consolidated));
        self.scheduler = dice.one_of([Scheduler::Emptiest, Scheduler::Default, Scheduler::Fullest]);
        self.about += &format!("; it consolidates, and the scheduler is {:?}", self.scheduler);
        self.consolidate();
    }
}
