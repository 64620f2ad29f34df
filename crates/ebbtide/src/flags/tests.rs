use std::collections::BTreeSet;
use std::time::Duration;

use ebbtide_core::model::TaintEffect;
use ebbtide_core::settings::{ConditionRule, Expander, Mode, ReapSettings, Settings, TaintRule};

use super::*;

fn all() -> impl Iterator<Item = &'static Flag> {
    Command::Run.flags()
}

fn try_line(line: &str) -> Result<Options, String> {
    try_command(Command::Run, line)
}

fn try_command(command: Command, line: &str) -> Result<Options, String> {
    match parse(command, &line.split_whitespace().map(String::from).collect::<Vec<_>>()) {
        Ok(Invocation::Run(options)) => Ok(*options),
        Ok(Invocation::Help) => Err("help".into()),
        Err(error) => Err(error.0),
    }
}

fn options(line: &str) -> Options {
    try_line(line).unwrap()
}

#[test]
fn the_declared_defaults_are_the_engines() {
    assert_eq!(options("").settings, Settings::default());
}

#[test]
fn every_flag_has_its_own_name_and_accepts_its_default() {
    let line: Vec<String> = all().map(|flag| format!("--{}={}", flag.name, flag.default)).collect();
    assert_eq!(options(&line.join(" ")).settings, Settings::default());
    assert_eq!(all().map(|flag| flag.name).collect::<BTreeSet<_>>().len(), line.len());
}

#[test]
fn each_of_upstreams_flags_has_its_default_and_none_is_swallowed() {
    let (essential, others) = include_str!("upstream.txt").split_once("\n\n").unwrap();
    for argument in essential.lines().chain(others.lines()).filter(|line| !line.starts_with('#')) {
        let (name, default) = argument[2..].split_once('=').unwrap();
        let flag = all().find(|flag| flag.name == name).unwrap_or_else(|| panic!("--{name} is not declared"));
        assert_eq!(flag.default, default, "--{name}");
        let is_noted = options(argument).without_effect.contains_key(name);
        let is_shown = help(Command::Run).contains(&format!("  --{name}="));
        match flag.treatment {
            Treatment::Honoured(_) => assert!(is_shown, "--{name}"),
            _ if essential.lines().any(|line| line == argument) => panic!("--{name} must be honoured"),
            Treatment::NoEffect(_) => assert!(is_noted && !is_shown, "--{name}"),
            Treatment::Refused(value_type) => {
                let values = ["7", "7s", "true", "false"].into_iter();
                let mut others = values.filter(|text| *text != default && value_type.read(text).is_ok());
                let error = try_line(&format!("--{name}={}", others.next().unwrap())).unwrap_err();
                assert!(error.starts_with(&format!("--{name}: ")) && error.contains("is not supported"), "{error}");
            }
        }
    }
}

#[test]
fn a_flag_that_the_chosen_provider_does_not_read_is_noted() {
    let noted = |provider| {
        let line = format!("--nodes=0:1:a --regional --cloud-config= --cloud-provider={provider}");
        options(&line).without_effect.into_keys().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ["gce", "mcm", "clusterapi", "externalgrpc"].map(noted),
        ["", "regional", "nodes regional", "nodes regional"]
    );
}

#[test]
fn every_honoured_flag_changes_something_that_no_other_does() {
    let prices = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&prices, "a,1").unwrap();
    let price_file = prices.path().to_str().unwrap();
    let scheduler = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&scheduler, "kind: KubeSchedulerConfiguration").unwrap();
    let other_value = |flag: &Flag| match (flag.name, flag.value_type()) {
        ("expander", _) => "random",
        ("reap-condition", _) => "KernelDeadlock=True:1m",
        ("config", _) => "/dev/null",
        ("price-file", _) => price_file,
        ("scheduler-config-file", _) => scheduler.path().to_str().unwrap(),
        ("drain-priority-config", _) => "0:7",
        ("surge", _) => "all",
        ("longhorn", _) => "true",
        ("logging-format", _) => "json",
        ("cores-total" | "memory-total", _) => "1:2",
        ("leader-elect-lease-duration", _) => "1m",
        (_, value::ValueType::Bool) if flag.default == "true" => "false",
        (_, value::ValueType::Bool) => "true",
        (_, value::ValueType::Duration) => "7s",
        _ => "7",
    };
    let mut outcomes = BTreeSet::from([format!("{:?}", options(""))]);
    let flags = honoured_topics().flat_map(|topic| topic.flags);
    for flag in flags.filter(|flag| !flag.about.starts_with("Older name")) {
        let changed = options(&format!("--{}={}", flag.name, other_value(flag)));
        assert!(outcomes.insert(format!("{changed:?}")), "--{}", flag.name);
    }
}

#[test]
fn values_are_attached_or_follow_and_may_begin_with_a_dash() {
    for line in ["-v4", "-v=4", "-v 4", "--v=4", "--v 4", "--v=9 --v=0x4"] {
        assert_eq!(options(line).verbosity, 4, "{line}");
    }
    assert_eq!(options("--expendable_pods_priority-cutoff -010").settings.expendable_cutoff, -8);
    assert_eq!(options("--scan-interval 1.5m").settings.scan_interval, Duration::from_secs(90));
}

#[test]
fn a_switch_takes_no_separate_value() {
    let separate = options("--balance-similar-node-groups false -- --leader-elect=false");
    assert!(separate.settings.grow.balance && separate.leader_elect);
    assert_eq!(separate.stray_words, ["false", "--leader-elect=false"]);
    assert!(!options("--leader-elect=F").leader_elect);
}

#[test]
fn repeats_add_up_only_for_lists() {
    let settings = options(
        "--status-taint=a,b --status-taint=c --bypassed-scheduler-names=a,b --bypassed-scheduler-names=c \
         --expander=grpc --expander=priority,random --max-scale-down-parallelism=3 --max-empty-bulk-delete=4",
    )
    .settings;
    assert_eq!(settings.health.status_taints, ["a", "b", "c"]);
    assert_eq!(settings.grow.bypassed_schedulers, ["a", "b", "c"]);
    assert_eq!(settings.grow.expanders, [Expander::Priority, Expander::Random]);
    assert_eq!(settings.shrink.max_removals, 3);
}

#[test]
fn a_default_in_another_spelling_is_not_refused_and_tuning_is_noted_once() {
    let options = options("--node-deletion-candidate-ttl=0 --scale-up-from-zero --salvo-scale-up --salvo-scale-up");
    assert_eq!(options.without_effect.into_keys().collect::<Vec<_>>(), ["salvo-scale-up"]);
}

#[test]
fn the_reapers_numbers_are_bare_and_a_bound_holds_only_for_a_class_that_is_on() {
    let line = "--reap-after=1.5 --reap-throttle=-1 --drain-timeout 30 --flap-count=0 --reap-old-threshold-minutes=-5 \
                --reconsider-unreapable-after=1e300";
    let reap = options(line).settings.reap;
    let times = [reap.after, reap.throttle, reap.drain_timeout, reap.reconsider_after];
    assert_eq!(times.map(|time| time.as_secs()), [90, 0, 30, u32::MAX.into()]);
    assert!(!reap.is_on());
}

#[test]
fn taints_and_conditions_come_in_lists() {
    let options = options(
        "--reap-tainted=a,b:NoExecute --reap-tainted c=1,d=2:NoSchedule,e:Never --reap-condition=Deadlock=true:90s",
    );
    let rule =
        |key: &str, value: Option<&str>, effect| TaintRule { key: key.into(), value: value.map(Into::into), effect };
    let taints = [
        rule("a", None, None),
        rule("b", Some(""), Some(TaintEffect::NoExecute)),
        rule("c", Some("1"), None),
        rule("d", Some("2"), Some(TaintEffect::NoSchedule)),
    ];
    assert_eq!(options.settings.reap.taints, taints);
    assert!(options.warnings.concat().contains("\"e:Never\" can match no taint"));
    let deadlock = ConditionRule { name: "Deadlock".into(), status: "True".into(), after: Duration::from_secs(90) };
    assert_eq!(options.settings.reap.conditions, [deadlock]);
}

#[test]
fn each_mistake_is_named_with_its_fix() {
    for (line, words) in [
        ("--scan-intreval=1s", "unknown flag --scan-intreval: did you mean --scan-interval?"),
        ("--scan=1s", "did you mean --scan-interval?"),
        ("-namespace=a", "unknown flag -namespace: did you mean --namespace?"),
        ("--scan-interval", "--scan-interval: it needs a value"),
        ("--scan-interval=10 --scan-interval=1s", "--scan-interval: \"10\" is not a duration"),
        ("--scan-interval=0", "--scan-interval: it must be above zero"),
        ("--leader-elect=yes", "write true or false"),
        ("--longhorn=maybe", "write auto, true or false"),
        ("--max-nodes-total=-1", "--max-nodes-total: -1 is out of range"),
        ("--max-nodes-total=08", "is not a whole number"),
        ("--cores-total=9:1", "write MIN:MAX"),
        ("--scale-down-utilization-threshold=NaN", "is not a number"),
        ("--expander=random,price", "put random last"),
        ("--expander=price,price", "appears twice"),
        ("--expander=grpc", "choose from least-waste"),
        ("--feature-gates=A=true", "--feature-gates: \"A=true\" is not supported"),
        ("--gpu-total=t4:0:8", "--gpu-total"),
        ("--predicate-parallelism=many", "is not a whole number"),
        ("--reap-after=10m", "--reap-after: \"10m\" is not a number"),
        ("--reap-after=0.5", "--reap-after: it must be at least 1"),
        ("--max-kill-nodes=-1", "--max-kill-nodes: it must be at least 1"),
        ("--reap-flappy --flap-count=0", "--flap-count: it must be at least 1"),
        ("--reap-unjoined --reap-unjoined-threshold-minutes=9", "it must be at least 10"),
        ("--reap-tainted=a:NoSchedule:b", "is not a taint"),
        ("--reap-condition=KernelDeadlock=True", "write TYPE=STATUS:DURATION"),
        ("--reap-condition=KernelDeadlock=yes:1m", "write True, False or Unknown"),
        ("--reap-condition=KernelDeadlock=True:10", "is not a duration"),
        ("--reap-condition=Ready=False:1m", "use --reap-unready"),
        ("--prometheus-pushgateway=ftp://a", "not an HTTP URL"),
        ("--namespace=A/b", "is not a Kubernetes name"),
        ("--leader-elect-renew-deadline=15s", "--leader-elect-lease-duration: it must be longer"),
    ] {
        let error = try_line(line).unwrap_err();
        assert!(error.contains(words), "{line}: {error}");
    }
}

#[test]
fn reap_node_has_governors_defaults_and_none_of_the_autoscalers_flags() {
    let settings = try_command(Command::ReapNode, "--kubectl= --ignore-failure").unwrap().settings;
    let classes = ReapSettings { unready: true, unknown: true, flappy: true, ghost: true, ..ReapSettings::default() };
    assert_eq!((settings.mode, settings.write_ledger, settings.drain.max_grace), (Mode::OnePass, false, None));
    assert_eq!(settings.reap, classes);
    for (line, words) in [
        ("--scale-down-enabled=false", "unknown flag --scale-down-enabled"),
        ("--reap-unjoined --reap-unjoined-tag-key=a", "--reap-unjoined-tag-value: --reap-unjoined needs it"),
    ] {
        assert!(try_command(Command::ReapNode, line).unwrap_err().contains(words), "{line}");
    }
    let kubeconfig = |line| try_command(Command::ReapNode, line).unwrap().connection.kubeconfig;
    assert_eq!([kubeconfig("--kubeconfig=a"), kubeconfig("--kubeconfig=a --local-mode")], [None, Some("a".into())]);
    assert!(options("--reap-unjoined --reap-unjoined-tag-key=a").without_effect.contains_key("reap-unjoined-tag-key"));
}

fn markdown_tables() -> String {
    let row = |flag: &Flag| {
        let default = if flag.default.is_empty() { String::new() } else { format!("`{}` ", flag.default) };
        let value_type = format!("{:?}", flag.value_type()).to_lowercase();
        format!("| `--{}` | {value_type} | {default}| {} |\n", flag.name, flag.about)
    };
    let table = |(title, flags): (&str, Vec<&Flag>)| {
        let rows: String = flags.into_iter().map(row).collect();
        format!("\n### {title}\n\n| Flag | Type | Default | Notes |\n|---|---|---|---|\n{rows}")
    };
    let own = ("Only in `reap node`", pass::TOPIC.flags.iter().collect());
    let tables: String = Command::Run.topics().into_iter().chain([own]).map(table).collect();
    let borrowed: Vec<_> = pass::borrowed().1.iter().map(|flag| format!("`--{}`", flag.name)).collect();
    let defaults = pass::DEFAULTS.map(|(name, default)| format!("`--{name}={default}`"));
    format!(
        "{tables}\n`reap node` also takes the reaper's flags, and {}.\n\nThese defaults are its own: {}.\n",
        borrowed.join(", "),
        defaults.join(", ")
    )
}

#[test]
fn the_docs_list_every_flag_as_it_is_declared() {
    const MARKER: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test -p ebbtide --lib the_docs -->\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/configuration.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (prose, tables) = page.split_once(MARKER).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, format!("{prose}{MARKER}{}", markdown_tables())).unwrap();
    }
    assert!(tables == markdown_tables(), "docs/configuration.md was out of date; see {MARKER}");
}
