//! Another process's command line, judged flag by flag so that one fault hides no other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ebbtide_core::model::ObjectKey;

use super::declare::Flag;
use super::{Command, Invocation, Options, UsageError, apply, parse, syntax, value};

/// They lead to the other process's cluster. Taken over, they could send the caller's credentials anywhere.
const CONNECTION: [&str; 3] = ["kubeconfig", "context", "kubernetes"];
const FILES: [&str; 2] = ["cloud-config", "config"];

/// What became of the other process's flags.
#[derive(Debug, Default)]
pub struct Inheritance {
    /// Why `run` would not start.
    pub refused: Vec<String>,
    /// The flags whose values cannot be had here, each with the reason.
    pub unknown: BTreeMap<&'static str, String>,
    pub stray_words: Vec<String>,
    /// The flags that either command line sets.
    pub given: BTreeSet<&'static str>,
    pub has_own_kubeconfig: bool,
}

/// Reads `theirs` as `run` would, if it is known. A flag in `own`, doctor's command line, replaces every use of it there.
pub fn inherit(theirs: Option<&[String]>, own: &[String]) -> Result<(Options, Inheritance), UsageError> {
    // Doctor's namespace is that of the Deployment, which need not be that of its Lease.
    let own: Vec<_> =
        cut(Command::Doctor, own).given.into_iter().filter(|(flag, _)| flag.name != "namespace").collect();
    let Cut { given, faults, variables, stray_words } = cut(Command::Run, theirs.unwrap_or_default());
    let is_overridden = |name: &str| own.iter().any(|(flag, _)| flag.name == name);
    let mut legacy = Inheritance {
        refused: faults.into_iter().filter(|(name, _)| !is_overridden(name)).map(|(_, why)| why).collect(),
        stray_words,
        given: given.iter().chain(&own).map(|(flag, _)| flag.name).collect(),
        has_own_kubeconfig: given.iter().any(|(flag, text)| flag.name == "kubeconfig" && !text.is_empty()),
        unknown: BTreeMap::new(),
    };
    for (flag, word) in variables.into_iter().filter(|(flag, _)| !is_overridden(flag.name)) {
        legacy.given.insert(flag.name);
        legacy.has_own_kubeconfig |= flag.name == "kubeconfig";
        legacy.unknown.insert(flag.name, format!("{word} has a variable whose value is not known here"));
    }
    // Upstream's default, which a look does not share.
    let is_default = theirs.is_some() && !legacy.given.contains("cloud-provider");
    let mut kept = Vec::from_iter(is_default.then(|| "--cloud-provider=gce".to_owned()));
    for (at, (flag, text)) in given.iter().enumerate() {
        let is_repeated = given[at + 1..].iter().any(|(later, _)| later.name == flag.name);
        if is_overridden(flag.name)
            || CONNECTION.contains(&flag.name)
            || (is_repeated && !flag.value_type().accumulates())
        {
            continue;
        }
        if FILES.contains(&flag.name) && !text.is_empty() && !Path::new(text).is_file() {
            legacy.unknown.insert(flag.name, format!("the pod's file {text} is not on this machine"));
        } else if let Err(problem) = apply(flag, text, &mut Options::default()) {
            legacy.refused.push(flag.error(&problem).0);
        } else {
            kept.push(written(flag, text));
        }
    }
    let own: Vec<_> = own.iter().map(|(flag, text)| written(flag, text)).collect();
    Ok((combine(kept, &own, &mut legacy.refused)?, legacy))
}

/// Leaves out the flags that are wrong only beside others, such as a deadline that is longer than its Lease.
fn combine(mut theirs: Vec<String>, own: &[String], refused: &mut Vec<String>) -> Result<Options, UsageError> {
    let attempt = |theirs: &[String]| match parse(Command::Doctor, &[theirs, own].concat())? {
        Invocation::Run(options) => Ok(*options),
        Invocation::Help => Err(UsageError("--help is not a flag to run with".into())),
    };
    loop {
        let fault = match attempt(&theirs) {
            Err(UsageError(fault)) => fault,
            fine => return fine,
        };
        let count = theirs.len();
        let is_named = |word: &String| {
            let name = word.split('=').next().unwrap_or_default();
            fault.split([' ', ':']).any(|part| part == name)
        };
        theirs.retain(|word| !is_named(word));
        if theirs.len() == count {
            return Err(UsageError(fault));
        }
        refused.push(fault);
    }
}

/// The Lease and the status ConfigMap of whatever runs with these flags, if it has them.
pub fn homes(words: &[String]) -> (Option<ObjectKey>, Option<ObjectKey>) {
    let given = cut(Command::Run, words).given;
    let setting = |name: &str| {
        let last = given.iter().rfind(|(flag, _)| flag.name == name).map(|(_, text)| text.as_str());
        last.or_else(|| Some(Command::Run.flags().find(|flag| flag.name == name)?.default)).unwrap_or_default()
    };
    let home = |switch, name| {
        (value::boolean(setting(switch)) == Ok(true)).then(|| ObjectKey::new(setting("namespace"), setting(name)))
    };
    (home("leader-elect", "leader-elect-resource-name"), home("write-status-configmap", "status-config-map-name"))
}

fn written(flag: &Flag, text: &str) -> String {
    format!("--{}={text}", flag.name)
}

#[derive(Default)]
struct Cut {
    given: Vec<(&'static Flag, String)>,
    /// The name as written, and what is wrong.
    faults: Vec<(String, String)>,
    /// Flags whose words still hold a `$(NAME)`.
    variables: Vec<(&'static Flag, String)>,
    stray_words: Vec<String>,
}

/// Cuts a command line into flags, and goes on past those that are wrong.
fn cut(command: Command, mut words: &[String]) -> Cut {
    let mut all = Cut::default();
    while let Some(first) = words.first() {
        let split = |count: usize| syntax::split(command, &words[..count.min(words.len())]);
        let may_be_value = words.get(1).is_some_and(|next| !next.starts_with('-') || split(2).is_ok());
        let count = match first.as_str() {
            "--" => words.len(),
            _ if !first.contains('=') && split(1).is_err() && may_be_value => 2,
            _ => 1,
        };
        let (whole, name) =
            (words[..count].join(" "), first.trim_start_matches('-').split('=').next().unwrap_or_default());
        let name = name.replace('_', "-");
        let named = command.flags().find(|flag| first.starts_with('-') && flag.name == name);
        match (named.filter(|_| command == Command::Run && whole.contains("$(")), split(count)) {
            (Some(flag), _) => all.variables.push((flag, whole)),
            (None, Ok(Some(line))) => {
                all.given
                    .extend(command.flags().flat_map(|flag| line.values_of(flag).map(move |text| (flag, text.into()))));
                all.stray_words.extend(line.stray_words);
            }
            (None, Ok(None)) => all.faults.push((name, format!("{first}: it prints the help, and exits"))),
            (None, Err(UsageError(why))) => all.faults.push((name, why)),
        }
        words = &words[count..];
    }
    all
}
