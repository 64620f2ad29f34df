//! Clusters in which a move is worth making.

use ebbtide_core::view::{Chronicle, MoveView};

use crate::bench::*;
use crate::build::*;

pub fn priced(id: &str, cores: i64, price: f64) -> Pool {
    let mut pool = pool(id, cores);
    pool.details.declared_price = Some(price.into());
    pool
}

pub fn consolidating(pools: impl IntoIterator<Item = Pool>) -> Bench {
    let mut bench = Bench::new(pools);
    bench.settings.moves.enabled = true;
    bench
}

/// Adds a node to the group for each list of pods, which are given in thousandths of a core.
pub fn fill(bench: &mut Bench, id: &str, nodes: &[&[i64]]) {
    for pods in nodes {
        bench.add_nodes(id, 1);
        let name = format!("{id}-{}", bench.pool(id).launched);
        for (at, cpu_millis) in pods.iter().enumerate() {
            bench.add_pod(&format!("{name}-pod{at}"), &replica("web", *cpu_millis).on(&name));
        }
    }
}

/// `large-1` has one small pod. Left alone, a node of `small` is asked for at 60 s.
pub fn oversized() -> Bench {
    let mut bench = consolidating([priced("large", 16, 0.8), priced("small", 2, 0.1)]);
    fill(&mut bench, "large", &[&[1000]]);
    bench
}

impl Bench {
    pub fn moves(&mut self) -> Vec<MoveView> {
        self.engine.as_mut().unwrap().overview(&Chronicle::default()).moves
    }

    /// The moves that the first scan finds, in words.
    pub fn found(mut self) -> Vec<String> {
        self.run_to(1);
        self.moves().into_iter().map(|it| format!("{}: {}", it.action, it.effect)).collect()
    }
}
