//! Budgets and windows. The bench starts on Friday 15 January 2027, at 08:00 UTC.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{BudgetHold, Keep};
use ebbtide_core::settings::Quota::{Count, Percent};
use ebbtide_core::settings::{BudgetCause, NodeBudget};

use crate::bench::*;
use crate::build::*;

fn budget(edit: impl FnOnce(&mut NodeBudget)) -> NodeBudget {
    let mut budget = NodeBudget { name: "calm".into(), ..NodeBudget::default() };
    edit(&mut budget);
    budget
}

fn within(windows: &[&str]) -> NodeBudget {
    budget(|it| it.windows = windows.iter().map(|text| text.parse().unwrap()).collect())
}

/// Groups `a` and `b`, with four empty nodes each. Left alone, all begin to go at 60 s.
fn idle(budgets: impl IntoIterator<Item = NodeBudget>) -> Bench {
    let mut bench = Bench::new([pool("a", 4), pool("b", 4)]);
    bench.add_nodes("a", 4);
    bench.add_nodes("b", 4);
    bench.settings.budgets = budgets.into_iter().collect();
    bench
}

/// How many removals each group has at that second.
fn leaving(bench: &mut Bench, second: u64) -> [usize; 2] {
    bench.run_to(second);
    ["a", "b"].map(|id| bench.status().removals.iter().filter(|removal| removal.leaver.group.as_str() == id).count())
}

#[test]
fn a_limit_is_shared_or_for_each_group() {
    let begun = |budgets: &[NodeBudget]| leaving(&mut idle(budgets.to_vec()), 100);
    assert_eq!(begun(&[]), [4, 4]);
    assert_eq!(begun(&[budget(|it| it.nodes = Some(Count(3)))]), [3, 0]);
    assert_eq!(begun(&[budget(|it| it.nodes = Some(Percent(51)))]), [4, 1]);
    assert_eq!(begun(&[budget(|it| it.nodes_per_group = Some(Percent(26)))]), [2, 2]);
    assert_eq!(begun(&[budget(|it| (it.nodes, it.nodes_per_group) = (Some(Count(3)), Some(Count(2))))]), [2, 1]);
    let only_b = budget(|it| (it.nodes, it.groups) = (Some(Percent(25)), vec!["b".into()]));
    assert_eq!(begun(std::slice::from_ref(&only_b)), [4, 1]);
    assert_eq!(begun(&[budget(|it| it.nodes_per_group = Some(Count(2))), only_b]), [2, 1], "each must allow");
}

#[test]
fn a_place_is_free_once_the_machine_is_gone_and_not_after_a_restart() {
    let mut bench = idle([budget(|it| it.nodes = Some(Count(1)))]);
    bench.run_to(100);
    bench.crash();
    assert_eq!(leaving(&mut bench, 300), [1, 0]);
    assert_eq!(bench.kept("b-1"), Some(Keep::Budget("calm".into(), BudgetHold::Spent(1))));
    bench.unlist("a-1");
    bench.run_to(400);
    assert_eq!((bench.deletes().len(), bench.nodes.len()), (2, 7));
}

#[test]
fn zero_forbids_only_the_causes_that_it_names() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.add_pod("web", &replica("web", 100).on("a-3"));
    bench.settings.budgets = vec![budget(|it| (it.nodes, it.causes) = (Some(Count(0)), vec![BudgetCause::Underused]))];
    bench.run_to(200);
    assert_eq!(bench.deletes(), ["a-2@65"]);
    assert_eq!(bench.told("removals_wait"), ["a machine of group a stays: budget calm allows no such removal"]);
}

#[test]
fn nothing_begins_outside_the_windows_and_the_reason_says_when_one_opens() {
    let mut bench = idle([within(&["Sun 02:00-06:00 UTC", "Fri 09:04-09:05 Europe/Berlin"])]);
    assert_eq!(leaving(&mut bench, 239), [0, 0]);
    let reason = "budget calm allows nothing until its window opens on Fri 2027-01-15 09:04 +01:00 (Europe/Berlin)";
    assert_eq!(bench.told("removals_wait"), ["a", "b"].map(|id| format!("a machine of group {id} stays: {reason}")));
    assert_eq!(leaving(&mut bench, 240), [4, 4]);
}

#[test]
fn a_stuck_removal_holds_only_its_own_group() {
    let mut bench = idle([budget(|it| it.nodes = Some(Count(1)))]);
    assert_eq!(leaving(&mut bench, 900), [1, 0]);
    assert_eq!(leaving(&mut bench, 1100), [1, 1]);
    assert!(bench.stuck().is_some());
}

#[test]
fn so_does_one_that_the_cloud_holds_up_on_purpose() {
    let mut bench = idle([budget(|it| it.nodes = Some(Count(1)))]);
    bench.meddle(|request| {
        let report = StepReport { holdup: Some(Holdup::Intended), ..StepReport::default() };
        let observes = matches!(request, Request::Cloud(CloudRequest::Remove { step: Step::Observe, .. }));
        observes.then(|| Meddle::Answer(Reply::Step(Ok(report))))
    });
    assert_eq!((leaving(&mut bench, 1100), bench.stuck()), ([1, 1], None));
}

#[test]
fn a_machine_that_the_cloud_takes_needs_no_leave_and_uses_a_budget_of_all_causes() {
    let begun = |budget| {
        let mut bench = idle([budget]);
        bench.set_state("a-4", MachineState::Deleting);
        leaving(&mut bench, 100)
    };
    assert_eq!(begun(within(&["Sun UTC"])), [1, 0]);
    assert_eq!(begun(budget(|it| it.nodes = Some(Count(2)))), [2, 0]);
    assert_eq!(begun(budget(|it| (it.nodes, it.causes) = (Some(Count(2)), vec![BudgetCause::Empty]))), [3, 0]);
}

#[test]
fn a_machine_that_never_joined_needs_leave_and_a_failed_launch_does_not() {
    let deletes = |budget| {
        let mut bench = Bench::new([pool("a", 4)]);
        let failed = MachineState::Failed(LaunchError { code: "quota".into(), message: String::new() });
        [failed, MachineState::Running, MachineState::Running].into_iter().for_each(|it| drop(bench.launch("a", it)));
        (bench.pool("a").reading.target, bench.settings.budgets) = (3, vec![budget]);
        bench.run_to(1000);
        bench.targets(Step::Commit).iter().map(|target| target.machine.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(deletes(within(&["Sun UTC"])), ["a-1"]);
    assert_eq!(deletes(budget(|it| it.nodes = Some(Count(1)))), ["a-1", "a-2"]);
}

#[test]
fn a_group_that_goes_whole_does_not_begin_to_while_a_part_is_forbidden() {
    let mut bench = idle([budget(|it| (it.nodes, it.causes) = (Some(Count(0)), vec![BudgetCause::Underused]))]);
    bench.settings.group_defaults.all_or_nothing = true;
    bench.add_pod("pin", &replica("pin", 100).bare().on("b-1"));
    bench.add_pod("web", &replica("web", 100).on("a-1"));
    assert_eq!((leaving(&mut bench, 100), bench.kept("a-2")), ([0, 0], Some(Keep::RestOfGroup)));
}

#[test]
fn a_group_that_does_not_exist_is_warned_of_once() {
    let mut bench = idle([budget(|it| (it.nodes, it.groups) = (Some(Count(0)), vec!["a".into(), "B".into()]))]);
    assert_eq!(leaving(&mut bench, 700), [0, 4]);
    let warnings = bench.told("budget_group_unknown");
    assert!(warnings.len() == 1 && warnings[0].starts_with("budget calm names the group B,"), "{warnings:?}");
}
