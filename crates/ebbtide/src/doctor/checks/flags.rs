//! Whether Ebbtide would start with this command line, and do what it says.

use crate::doctor::facts::{Facts, Gap, Known};
use crate::doctor::finding::{Code, Findings};
use crate::doctor::release::{Release, Start};

pub fn check(facts: &Facts, found: &mut Findings) -> Known<String> {
    let options = &facts.options;
    for (flag, why) in &options.without_effect {
        let text = "These flags are accepted, and change nothing";
        found.about(
            format_args!("--{flag}: {why}"),
            Code::FlagHasNoEffect,
            text,
            "None is needed; they may be removed",
        );
    }
    for warning in &options.warnings {
        found.add(Code::FlagDoubtful, warning, "Change the flag, unless that is meant");
    }
    match &facts.release {
        Some(release) => {
            check_release(release, found).map(|()| "Ebbtide would start with the release's command line".into())
        }
        None => Ok("`run` takes these flags".into()),
    }
}

fn check_release(release: &Release, found: &mut Findings) -> Known<()> {
    for refusal in &release.flags.refused {
        let fix = "Remove or change each in the release, before you change its image";
        found.about(refusal, Code::FlagRefused, "Ebbtide would not start with these flags", fix);
    }
    for word in &release.flags.stray_words {
        let text = "These arguments belong to no flag and are ignored, as they are by upstream";
        found.about(
            word,
            Code::FlagDoubtful,
            text,
            "Write a switch as --name=false, with no space, or remove the word",
        );
    }
    for (flag, why) in &release.flags.unknown {
        let text = "These flags of the release cannot be judged from here";
        found.about(format_args!("--{flag}: {why}"), Code::Unchecked, text, "Give each on doctor's own command line");
    }
    let fix = "Set the container's command to [./cluster-autoscaler], with each flag as an item of its args";
    let mut cannot_start =
        |why: &str| found.add(Code::CommandMissing, format_args!("The container would not start: {why}"), fix);
    match &release.start {
        Start::Starts => {}
        Start::NoSuchProgram(program) => cannot_start(&format!("Ebbtide's image has no {program}")),
        Start::ProgramInArgs(program) => cannot_start(&format!("Ebbtide would take {program} for one of its commands")),
        Start::Shell => {
            cannot_start("Ebbtide's image has no shell");
            return Err(Gap::new("The release's flags are inside a script", "Give them on doctor's own command line"));
        }
    }
    Ok(())
}
