//! Project tasks, run as `cargo xtask TASK`.

#[path = "../../crates/lab/src/cache.rs"]
mod cache;
mod dist;
#[path = "../../crates/lab/src/python.rs"]
mod python;
mod tidy;

use std::num::NonZero;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "\
usage: cargo xtask TASK

  test [ARGS]     check formatting and lints, then run every test; ARGS go to the test harness
  dist            make the release archive in target/dist; needs helm
  image           try the image's file system with no container engine; needs root
  python          check the formatting, lints and types of the Python files
  bench [ARGS]    measure speed and memory, alone or beside a peer; `bench --help` lists the parts
  demo [--once]   watch Ebbtide grow and shrink a real cluster on this machine";

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const INSTALLER: &str = "--manifest-path=crates/lab/installer/Cargo.toml";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, [])) if task == "dist" => dist::archive(),
        Some((task, [])) if task == "image" => dist::try_image(),
        Some((task, rest)) if task == "test" => test(rest),
        Some((task, [])) if task == "python" => lint_python(),
        Some((task, rest)) if task == "bench" => bench(rest),
        Some((task, rest)) if task == "demo" => demo(rest),
        Some((task, _)) if matches!(task.as_str(), "help" | "--help" | "-h") => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn test(harness_arguments: &[String]) -> Result<()> {
    tidy::refuse_conflict_markers(Path::new(ROOT))?;
    run(cargo(&["fmt", "--all", "--check"]))?;
    run(cargo(&["fmt", INSTALLER, "--check"]))?;
    lint_python()?;
    run(cargo(&["clippy", "--workspace", "--all-targets", "--locked", "--", "--deny=warnings"]))?;
    run(cargo(&["clippy", INSTALLER, "--target-dir=target/installer", "--locked", "--", "--deny=warnings"]))?;

    let mut tests = cargo(&["test", "--workspace", "--locked", "--no-fail-fast", "--"]);
    tests.args(harness_arguments);
    if env::var_os("RUST_TEST_THREADS").is_none() {
        tests.env("RUST_TEST_THREADS", test_threads().to_string());
    }
    run(tests)
}

fn lint_python() -> Result<()> {
    let interpreter = python::interpreter()?;
    for words in [&["ruff", "format", "--check"][..], &["ruff", "check"], &["mypy"]] {
        let mut command = Command::new(&interpreter);
        command.current_dir(ROOT).arg("-m").args(words);
        run(command)?;
    }
    Ok(())
}

/// A lab test mostly waits on timers, so two fit on a core. Each takes about 500 MB, hence the cap.
fn test_threads() -> usize {
    (2 * thread::available_parallelism().map_or(1, NonZero::get)).min(8)
}

fn bench(arguments: &[String]) -> Result<()> {
    let this = env::current_exe()?;
    let release = this.parent().context("xtask is in no folder")?.with_file_name("release");
    run(cargo(&["build", "--release", "--locked", "--package=ebbtide", "--package=ebbtide-bench"]))?;
    Err(Command::new(release.join("ebbtide-bench")).args(arguments).exec()).context("cannot start the benchmarks")
}

fn demo(arguments: &[String]) -> Result<()> {
    if let Some(unknown) = arguments.iter().find(|argument| *argument != "--once") {
        bail!("unknown argument {unknown:?}\n{USAGE}");
    }
    let this = env::current_exe()?;
    run(cargo(&["build", "--workspace", "--bins", "--locked"]))?;
    // Becoming the demo leaves it alone to answer Ctrl-C.
    let mut demo = Command::new(this.with_file_name("ebbtide-demo"));
    Err(demo.arg(this.with_file_name("ebbtide")).args(arguments).exec()).context("cannot start the demo")
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(ROOT).args(arguments);
    // `cargo run` describes xtask in these. Build scripts that watch them would rerun, and rebuild their dependents.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

fn run(mut command: Command) -> Result<()> {
    let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy().into_owned()).collect();
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display();
    let (line, start) = (format!("{program} {}", words.join(" ")), Instant::now());
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    eprintln!("  done in {} s", start.elapsed().as_secs());
    Ok(())
}
