//! Who we are to AWS, and in which region.

use ebbtide_core::protocol::CloudError;
use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, ECSCredentialProvider, EnvCredentialProvider,
    IMDSv2CredentialProvider, IMDSv2RegionProvider, RequestSigner, SharedConfig,
};
use reqsign_core::{Context, Signer};

use super::call::Service;
use super::endpoints::{Endpoints, is_region};
use super::failure::gist;
use super::profile::ProfileOr;
use crate::{Answer, Env, SetupError};

/// Where credentials come from. The environment decides, and a source that fails is never passed over: reqsign's own
/// chain would go on to the node's role, and hide the reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Keys,
    WebIdentity,
    NamedProfile,
    /// EKS Pod Identity, or ECS.
    Container,
    ProfileOrInstance,
}

impl Source {
    pub fn of(env: &Env) -> Result<Self, SetupError> {
        let has = |name| env.get(name).is_some();
        let needs = |given, other, source| match has(other) {
            true => Ok(source),
            false => Err(SetupError(format!("{given} is set, so {other} must be set too"))),
        };
        let has_agent = has("AWS_CONTAINER_CREDENTIALS_FULL_URI") || has("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
        if has("AWS_ACCESS_KEY_ID") {
            needs("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", Self::Keys)
        } else if has("AWS_WEB_IDENTITY_TOKEN_FILE") {
            needs("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN", Self::WebIdentity)
        } else if has("AWS_PROFILE") {
            Ok(Self::NamedProfile)
        } else if has_agent {
            Ok(Self::Container)
        } else {
            Ok(Self::ProfileOrInstance)
        }
    }

    /// A signer that keeps its credentials until two minutes before they expire. Its clones share them.
    pub fn signer(self, context: &Context, endpoints: &Endpoints, region: &str) -> Signer<Credential> {
        let (context, scope) = (context.clone(), RequestSigner::new(Service::Sts.name(), region));
        match self {
            Self::Keys => Signer::new(context, EnvCredentialProvider::new(), scope),
            Self::WebIdentity => {
                let session = context.env_var("AWS_ROLE_SESSION_NAME").unwrap_or_else(|| "ebbtide".into());
                let exchange = AssumeRoleWithWebIdentityCredentialProvider::new().with_role_session_name(session);
                Signer::new(context, exchange.with_sts_endpoint(endpoints.of(Service::Sts, region).url), scope)
            }
            Self::NamedProfile => Signer::new(context, ProfileOr::<IMDSv2CredentialProvider>(None), scope),
            Self::Container => Signer::new(context, ECSCredentialProvider::new(), scope),
            Self::ProfileOrInstance => Signer::new(context, ProfileOr(Some(IMDSv2CredentialProvider::new())), scope),
        }
    }

    /// Says why nothing could be signed, and so nothing was sent.
    pub fn failed(self, error: &reqsign_core::Error) -> CloudError {
        let source = match self {
            Self::Keys => "the environment's keys",
            Self::WebIdentity => "web identity",
            Self::NamedProfile => "the profile that AWS_PROFILE names",
            Self::Container => "Pod Identity or the container's agent",
            Self::ProfileOrInstance => "the default profile or the instance's role",
        };
        let cause = std::error::Error::source(error).map(|cause| format!(": {cause}")).unwrap_or_default();
        CloudError::Busy(format!("no AWS credentials from {source}: {}", gist(&format!("{error}{cause}"))))
    }
}

/// From the environment, else the profile, else the instance's metadata.
pub async fn region(context: &Context) -> Answer<String> {
    match SharedConfig::new().with_imds(IMDSv2RegionProvider::new()).resolve_region(context).await {
        Ok(Some(region)) if is_region(&region) => Ok(region),
        Ok(Some(other)) => Err(CloudError::Refused(format!("{other:?} is not an AWS region: correct AWS_REGION"))),
        Ok(None) => Err(CloudError::Refused("the AWS region is not known: set AWS_REGION".into())),
        Err(error) => Err(CloudError::Busy(format!("the AWS region is not known ({error}): set AWS_REGION"))),
    }
}
