//! Service accounts whose tokens can be withdrawn.

use anyhow::{Context, Result};
use serde_json::json;

use crate::{ControlPlane, status_of, try_until};

const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";

/// A service account that may do anything.
pub struct Account {
    name: String,
    /// A token that the API server signed for it.
    pub token: String,
}

impl ControlPlane {
    /// Creates an account in namespace `default`, and waits until its role has taken effect.
    pub async fn open_account(&self, name: &str) -> Result<Account> {
        self.api().post(ACCOUNTS, json!({"metadata": {"name": name}})).await?;
        let binding = json!({
            "metadata": {"generateName": "lab-"},
            "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}],
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        });
        self.api().post("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding).await?;
        let issued = self.api().post(&format!("{ACCOUNTS}/{name}/token"), json!({"spec": {}})).await?;
        let token = issued["status"]["token"].as_str().context("no token was issued")?;
        let api = self.api_with_token(token).await?;
        try_until("the account works", async || Ok(api.get(ACCOUNTS).await.is_ok())).await?;
        Ok(Account { name: name.into(), token: token.into() })
    }

    /// Deletes an account, and waits until the API server, which remembers a token for ten seconds, turns it down.
    pub async fn close_account(&self, account: Account) -> Result<()> {
        self.api().delete(&format!("{ACCOUNTS}/{}", account.name)).await?;
        let api = self.api_with_token(&account.token).await?;
        try_until("the token is turned down", async || {
            Ok(api.get(ACCOUNTS).await.is_err_and(|error| status_of(&error) == Some(401)))
        })
        .await
    }
}
