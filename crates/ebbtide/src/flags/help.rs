//! The flags as `--help` shows them.

use super::Command;
use super::declare::{Flag, Treatment};
use super::value::ValueType;

const INTRODUCTION: &str = "\
Usage: ebbtide [run] --cloud-provider=externalgrpc --cloud-config=FILE [FLAGS]

Write --name=value or --name value; a switch is turned off only by --name=false.
Durations look like 90s or 1h30m. Each flag is shown with its default.
";

const CLOSING: &str = "
Upstream Cluster Autoscaler's other flags are known too. Each is either noted in the log as
having no effect, or refused by name; docs/configuration.md lists them.
";

const PASS_INTRODUCTION: &str = "\
Usage: ebbtide reap node --region=REGION [FLAGS]

Replaces sick, ghost and old nodes in one pass, and exits. It takes the flags of governor's node-reaper.
Write --name=value or --name value; a switch is turned off only by --name=false.
Each flag is shown with its default.
";

const PASS_CLOSING: &str = "
The exit status is 1 if a reap failed or the cluster or the cloud could not be read. See docs/governor.md.
";

const RELEASE: &str = "\
Usage: ebbtide release FLAGS

Undoes the removals that can be undone, waits for those whose delete may have been accepted, and clears
Ebbtide's marks. Stop the daemon first: this takes its Lease. Give the flags that it ran with, which
`ebbtide run --help` lists.

The exit status is 0 if nothing is left behind, and 1 otherwise. See docs/operations.md.
";

const PLAN: &str = "\
Usage: ebbtide plan [FLAGS]
       ebbtide plan --from=FILE [FLAGS]

Takes one look, and says what would be added and removed, and why the rest stays. It changes nothing.
With no --cloud-provider it asks no cloud: a node label gives the groups, and --nodes=MIN:MAX:NAME their bounds.
";

const SNAPSHOT: &str = "\
Usage: ebbtide snapshot FILE [FLAGS]

Saves what decisions use of the cluster, for `plan --from` and `simulate --from`. With --cloud-provider it saves the
groups too. No environment value, command, image or Secret is kept. A FILE of - is standard output.
";

const LOOK_CLOSING: &str = "
It also takes every flag of `ebbtide run`, with -n for --namespace. The kubeconfig is found as kubectl finds it, and
--context chooses among its clusters.

The exit status is 0 if all is well, 1 if something needs attention, and 2 if the cluster, the cloud or a file
cannot be read. See docs/plan.md.
";

const DOCTOR: &str = "\
Usage: ebbtide doctor [FLAGS]
       ebbtide doctor --deployment NAME [-n NAMESPACE] [FLAGS]

Checks permissions, the provider, how Nodes match machines, templates, stranded marks, rival autoscalers, and pods whose
rules are not modelled. Each finding has its fix. It changes nothing.
";

const DOCTOR_CLOSING: &str = "
It also takes every flag of `ebbtide run`, with -n for --namespace. They replace those of the Deployment. The kubeconfig
is found as kubectl finds it, and --context chooses among its clusters.

The exit status is 0 if no problem is found, 1 if one is, 2 if the input is bad or the cluster cannot be reached, and 3
if none is found but a check could not be made. See docs/doctor.md.
";

pub fn help(command: Command) -> String {
    let topic = |(title, flags): (&str, Vec<&Flag>)| {
        let honoured = flags.into_iter().filter(|flag| matches!(flag.treatment, Treatment::Honoured(_)));
        let entries: String = honoured.map(|flag| entry(flag, command.default_of(flag))).collect();
        (!entries.is_empty()).then(|| format!("\n{title}:\n{entries}"))
    };
    let shown = if command.is_a_look() { command.look_topics().len() } else { usize::MAX };
    let topics: String = command.topics().into_iter().take(shown).filter_map(topic).collect();
    match command {
        Command::Run => format!("{INTRODUCTION}{topics}{CLOSING}"),
        Command::ReapNode => format!("{PASS_INTRODUCTION}{topics}{PASS_CLOSING}"),
        Command::Doctor => format!("{DOCTOR}{topics}{DOCTOR_CLOSING}"),
        Command::Release => RELEASE.into(),
        Command::Plan => format!("{PLAN}{topics}{LOOK_CLOSING}"),
        Command::Snapshot => format!("{SNAPSHOT}{topics}{LOOK_CLOSING}"),
    }
}

fn entry(flag: &Flag, default: &str) -> String {
    let value = match flag.value_type() {
        ValueType::Repeated => "VALUE (may be repeated)",
        ValueType::List => "VALUE,...",
        _ if default.is_empty() => "VALUE",
        _ => default,
    };
    format!("  --{}={value}\n        {}\n", flag.name, flag.about)
}
