//! A trace of pods from a CSV file, played on a scenario's groups.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use ebbtide_config::FileError;
use ebbtide_config::table::{Row, Table};
use ebbtide_config::yaml::Flaw;

use super::{Action, Cpu, Memory, Name, Scenario, Step, Time, Workload};
use crate::agenda::seconds;

const COLUMNS: [&str; 4] = ["creation_time", "deletion_time", "cpu_milli", "memory_mib"];
const GPU_COLUMN: &str = "num_gpu";
const LONGEST: Duration = seconds(366 * 24 * 3600);
const MAX_WORKLOADS: usize = 5000;
/// Time enough for one pod to stop before its workload stands for the next.
const TURNAROUND: Duration = seconds(60);

/// Thousandths of a core, MiB and GPUs.
type Size = (u32, u32, u8);

struct TracedPod {
    created: u64,
    /// `None` if it outlives the trace.
    deleted: Option<u64>,
    size: Size,
}

impl Scenario {
    /// Adds the trace's pods. Each is a Deployment of one replica, and so is made again if it is evicted.
    pub fn add_trace(&mut self, path: &Path) -> Result<(), FileError> {
        Table::load(path, 64, |table| self.schedule(read(&table.rows)?))
    }

    /// Pods of one size take turns in a few workloads, since each workload costs time for the whole run.
    fn schedule(&mut self, mut pods: Vec<TracedPod>) -> Result<(), Flaw> {
        pods.sort_by_key(|pod| pod.created);
        let first = pods.first().ok_or(Flaw(None, "the trace has no pods".into()))?.created;
        let mut lanes: BTreeMap<Size, Vec<(usize, Duration)>> = BTreeMap::new();
        for TracedPod { created, deleted, size } in pods {
            let (from, until) = (seconds(created - first), deleted.map(|at| seconds(at - first)));
            if until.unwrap_or(from) > LONGEST || self.workloads.len() > MAX_WORKLOADS {
                let most = format!("a year, and {MAX_WORKLOADS} pods at one time");
                return Err(Flaw(None, format!("the trace is too large: keep it to {most}, with times in seconds")));
            }
            let lanes = lanes.entry(size).or_default();
            let free = lanes.iter().position(|(_, free_at)| *free_at <= from).unwrap_or_else(|| {
                lanes.push((self.add_lane(size), Duration::ZERO));
                lanes.len() - 1
            });
            lanes[free].1 = until.map_or(Duration::MAX, |until| until + TURNAROUND);
            let workload = Some(self.workloads[lanes[free].0].name.clone());
            let step = |to, at| Step {
                at: Time(at),
                action: Action::Scale,
                workload: workload.clone(),
                to: Some(to),
                ..Step::default()
            };
            self.timeline.extend([step(1, from)].into_iter().chain(until.map(|until| step(0, until))));
        }
        self.is_traced = true;
        Ok(())
    }

    fn add_lane(&mut self, (cpu, mib, gpus): Size) -> usize {
        // No workload of a scenario file has a dot in its name.
        let name = Name(format!("trace.{}", self.workloads.len()).into());
        let (cpu, memory) = (Cpu(cpu.into()), Memory(i64::from(mib) << 20));
        self.workloads.push(Workload { name, replicas: 0, cpu, memory, gpus, ..Workload::default() });
        self.workloads.len() - 1
    }
}

fn read(rows: &[Row]) -> Result<Vec<TracedPod>, Flaw> {
    let column = |row: &Row, name: &str| {
        row.cells.iter().position(|cell| cell.replace([' ', '-'], "_").eq_ignore_ascii_case(name))
    };
    let header = rows.iter().position(|row| COLUMNS.iter().any(|name| column(row, name).is_some()));
    let header = header
        .ok_or_else(|| Flaw(None, format!("the trace has no header: name the columns {}", COLUMNS.join(", "))))?;
    let (head, rows) = (&rows[header], &rows[header + 1..]);
    let [created, deleted, cpu, memory] = COLUMNS.map(|name| {
        column(head, name).map(|at| (at, name)).ok_or_else(|| head.flaw(format!("no column is named {name}: add it")))
    });
    let (created, deleted, cpu, memory) = (created?, deleted?, cpu?, memory?);
    let gpus = column(head, GPU_COLUMN).map(|at| (at, GPU_COLUMN));
    let pod = |row: &Row| {
        if row.cells.len() > head.cells.len() {
            return Err(row.flaw("the row has more cells than the header: write whole numbers with no marks".into()));
        }
        let is_given = |(at, _): &(usize, &str)| !row.cell(*at).is_empty();
        let gpus = gpus.filter(is_given).map(|gpus| number(row, gpus)).transpose()?.unwrap_or(0);
        let deleted = Some(deleted).filter(is_given).map(|deleted| number(row, deleted)).transpose()?;
        let pod = TracedPod {
            created: number(row, created)?,
            deleted,
            size: (number(row, cpu)?, number(row, memory)?, gpus),
        };
        match deleted.is_some_and(|deleted| deleted < pod.created) {
            true => Err(row.flaw("the pod is deleted before it is created".into())),
            false => Ok(pod),
        }
    };
    rows.iter().map(pod).collect()
}

fn number<T: std::str::FromStr>(row: &Row, (at, name): (usize, &str)) -> Result<T, Flaw> {
    let text = row.cell(at);
    // A column with a gap in it comes out of many tools as 12.0.
    let whole = [".0", ",0", ".00", ",00"].into_iter().find_map(|end| text.strip_suffix(end)).unwrap_or(text);
    whole
        .parse()
        .map_err(|_| row.flaw(format!("{name} is {text:?}: write a whole number that is not negative, with no marks")))
}
