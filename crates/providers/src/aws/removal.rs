//! Terminates one instance, and finds out what has become of one that its group no longer lists.

use ebbtide_core::model::{MachineId, MachineState};
use ebbtide_core::protocol::{CloudError, Holdup, RemovalTarget, StepReport};
use serde::Deserialize;

use super::call::{Call, List, Service, Tag};
use super::client::Client;
use super::failure::Failure;
use super::group::{Asg, Instance};
use super::promptly;
use crate::Answer;

/// The tag that Auto Scaling keeps on its instances.
const GROUP_TAG: &str = "aws:autoscaling:groupName";
const BLIND: &str = "an instance that has left its group cannot be told from one that is terminated";

/// What is known of an instance that its group does not list.
enum Whereabouts {
    /// Some group, or its warm pool, has it.
    Managed(Instance),
    /// It exists, and both services say that no group has it.
    Detached,
    /// It exists, and nothing shows that it is in no group.
    Unplaced,
    ShuttingDown,
    Terminated,
    /// EC2 may not be asked, or does not show it, as it would not in another account or region.
    Unseen,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reservation {
    instances_set: List<Ec2Instance>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ec2Instance {
    instance_id: MachineId,
    instance_state: Ec2State,
    #[serde(default)]
    tag_set: List<Tag>,
}

#[derive(Deserialize)]
struct Ec2State {
    name: String,
}

/// `asg` must have been read just now: the call names no group, and cuts whichever one has the instance, even twice.
pub async fn terminate(client: &Client, asg: &Asg, target: &RemovalTarget) -> Answer<()> {
    let machine = &target.machine;
    match asg.members()?.get(machine) {
        None => return terminate_unmanaged(client, target).await,
        Some(MachineState::Deleting) => return Err(CloudError::Busy(format!("{machine} is terminating already"))),
        Some(MachineState::Aside) => return Err(CloudError::Refused(format!("{machine} is not in service"))),
        Some(_) => {}
    }
    if target.aftermath.shrinks() && asg.cut_may_cost_another(machine) {
        let why = "the group has more instances than its desired capacity, so after a cut AWS might end another";
        return Err(CloudError::Busy(why.into()));
    }
    let call = Call::new(Service::AutoScaling, "TerminateInstanceInAutoScalingGroup").with("InstanceId", machine);
    match client.write(call.with("ShouldDecrementDesiredCapacity", target.aftermath.shrinks())).await {
        Err(failure) if failure.says("No managed instance found") => terminate_unmanaged(client, target).await,
        Err(failure) if failure.says("violate group's min size") => Err(CloudError::Refused(failure.to_string())),
        answer => Ok(answer?),
    }
}

/// Terminates an instance that was in the target's group, on fresh proof that it is now in none. It changes no size.
pub async fn terminate_unmanaged(client: &Client, target: &RemovalTarget) -> Answer<()> {
    let RemovalTarget { machine, group, .. } = target;
    let refuse = |why| Err(CloudError::Refused(format!("{machine} has left group {group}, and {why}")));
    match promptly(locate(client, target)).await.map_err(Failure::before_write)? {
        Whereabouts::ShuttingDown | Whereabouts::Terminated => Ok(()),
        // A refusal would reopen its node.
        Whereabouts::Managed(instance) if instance.state() == MachineState::Deleting => {
            Err(CloudError::Unknown(format!("{machine} is terminating already")))
        }
        Whereabouts::Managed(_) => refuse("is in another group or a warm pool"),
        Whereabouts::Unplaced => refuse("may be in another group"),
        Whereabouts::Unseen => refuse("ec2:DescribeInstances does not show whether it still runs"),
        Whereabouts::Detached => {
            let call = Call::new(Service::Ec2, "TerminateInstances").with("InstanceId.1", machine);
            let answer = client.write(call).await.map_err(|failure| match failure {
                Failure::Rejected { code, text } if code == "OperationNotPermitted" => CloudError::Refused(text),
                other => other.into(),
            });
            if let Err(CloudError::Refused(error)) = &answer {
                let message = format!("{machine} has left group {group}, runs on, and cannot be terminated: {error}");
                client.warnings.once(&format!("stray {machine}"), &message);
            }
            answer
        }
    }
}

/// `asg` is the target's group in the latest listing. While that has the instance, it tells all and no call is made.
pub async fn observe(client: &Client, asg: Option<&Asg>, target: &RemovalTarget) -> Answer<StepReport> {
    if let Some(instance) = asg.and_then(|asg| asg.instance(&target.machine)) {
        return Ok(StepReport { holdup: instance.holdup(), ..StepReport::default() });
    }
    let (exists, holdup) = match locate(client, target).await? {
        Whereabouts::Managed(instance) => (Some(true), instance.holdup()),
        Whereabouts::Detached => (Some(true), Some(Holdup::Stray)),
        Whereabouts::Unplaced | Whereabouts::ShuttingDown => (Some(true), None),
        Whereabouts::Terminated => (Some(false), None),
        Whereabouts::Unseen => (None, None),
    };
    Ok(StepReport { exists, holdup, ..StepReport::default() })
}

async fn locate(client: &Client, RemovalTarget { machine, group, .. }: &RemovalTarget) -> Result<Whereabouts, Failure> {
    // A marked Node may have no instance id, and Auto Scaling would reject the question for ever.
    if machine.as_str().is_empty() {
        return Ok(Whereabouts::Unseen);
    }
    let in_groups =
        Call::new(Service::AutoScaling, "DescribeAutoScalingInstances").with_members("InstanceIds", &[machine]);
    // A filter, unlike a list of ids, makes no error of an instance that is not seen.
    let in_ec2 = Call::new(Service::Ec2, "DescribeInstances").with("Filter.1.Name", "instance-id");
    let (in_groups, in_ec2) = tokio::join!(
        client.list::<Instance>(in_groups),
        client.list::<Reservation>(in_ec2.with("Filter.1.Value.1", machine)),
    );
    let reservations = client.unless_denied(in_ec2, BLIND)?.unwrap_or_default();
    let instance = reservations.into_iter().flat_map(|it| it.instances_set.items).find(|it| it.instance_id == *machine);
    match instance.as_ref().map(|instance| instance.instance_state.name.as_str()) {
        Some("terminated") => return Ok(Whereabouts::Terminated),
        Some("shutting-down") => return Ok(Whereabouts::ShuttingDown),
        _ => {}
    }
    let in_groups = client.unless_denied(in_groups, "an instance that has left its group is never terminated")?;
    if let Some(managed) = in_groups.iter().flatten().find(|it| it.instance_id == *machine) {
        return Ok(Whereabouts::Managed(managed.clone()));
    }
    let Some(instance) = instance else { return Ok(Whereabouts::Unseen) };
    let is_free = in_groups.is_some() && instance.tag_set.get(GROUP_TAG).is_none_or(|name| name == group.as_str());
    Ok(if is_free { Whereabouts::Detached } else { Whereabouts::Unplaced })
}
