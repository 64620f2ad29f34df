//! Many groups.

use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::{Machines, Platform};
use ebbtide_lab::stand_in::{Class, StandIn};

use crate::bench::{Bench, is_resize};

async fn with_groups<P: Platform>(count: usize) -> Bench<Machines<P>> {
    let groups: Vec<_> = (0..count).map(|number| Group { max: 1, ..Group::new(&format!("g{number}")) }).collect();
    let mut bench = Bench::<Machines<P>>::start(&groups).await;
    bench.is_paused = true;
    bench
}

pub async fn idle_calls_do_not_grow_with_the_groups<P: Platform>() {
    let mut calls = Vec::new();
    for count in [2, 50] {
        let mut bench = with_groups::<P>(count).await;
        bench.run_for(90).await;
        assert_eq!(bench.provider.list_groups().await.unwrap().groups.len(), count);
        calls.push(bench.cloud.gate().journal().len());
    }
    assert_eq!(calls[0], calls[1]);
}

pub async fn ten_groups_grow_in_one_pass<P: Platform>() {
    let mut bench = with_groups::<P>(12).await;
    (0..10).for_each(|number| bench.want_node(&format!("web-{number}")));
    bench.run_to(is_resize).await;
    let first_at = bench.now;
    bench.run_until("ten groups have grown", |bench| bench.truth.sizes.values().sum::<u32>() == 10).await;
    assert_eq!((bench.now, bench.calls(Class::Resize)), (first_at, 10));
}
