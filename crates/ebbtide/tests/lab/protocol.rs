//! Both generations of externalgrpc, and its transport.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{CloudOptions, Generation, Group, GroupOptions};

use crate::{EBBTIDE, growable_lab_with, web};

/// Two groups grow from their templates. Each then shrinks by its own timer, whatever the flag says.
async fn templates_and_options_are_understood(cloud: CloudOptions) -> Result<()> {
    let hour = Duration::from_secs(3600);
    let group = |name, unneeded_time| {
        let options =
            GroupOptions { utilization_threshold: 0.5, unneeded_time, unready_time: hour, max_provision_time: hour };
        Group { max: 1, options: Some(options), ..Group::new(name) }
    };
    let lab = growable_lab_with([group("hasty", Duration::from_secs(2)), group("patient", hour)], cloud).await?;
    lab.deploy(&web(), 8).await?;

    let ebbtide = lab.run(EBBTIDE, &["--scale-down-unneeded-time=30m"])?;
    ebbtide.until("the pods run", async || lab.view.running("web") == 8).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("the hasty group shrinks", async || lab.view.is_gone("hasty-1")).await?;

    lab.for_scans(3, "the patient group waits", async || !lab.view.was_marked("patient-1")).await?;
    lab.audit().await
}

#[tokio::test]
async fn the_old_wire_form_works_over_mutual_tls() -> Result<()> {
    let cloud = CloudOptions { generation: Generation::Old, mutual_tls: true, ..CloudOptions::default() };
    templates_and_options_are_understood(cloud).await
}

#[tokio::test]
async fn the_new_wire_form_works_in_plain_text() -> Result<()> {
    templates_and_options_are_understood(CloudOptions::default()).await
}
