//! Credentials that change under a running client.

use std::path::PathBuf;

use anyhow::Result;
use ebbtide_cluster::{Api, Connection, Objects, Rate};
use ebbtide_lab::{ControlPlane, User, kubeconfig_text, try_until};
use serde_json::{Value, json};

const KINDS: [&str; 6] = ["token-file", "inline", "plugin", "expiring-plugin", "certificate", "certifying-plugin"];

async fn connect(kubeconfig: PathBuf) -> Result<Objects> {
    Ok(Objects::new(
        Api::new(&Connection { kubeconfig: Some(kubeconfig), ..Connection::default() }, Rate::default()).await?,
    ))
}

/// Anonymous clients may not read this.
async fn is_let_in(client: &Objects) -> bool {
    client.get("/api").await.is_ok()
}

fn plugin(script: String) -> Value {
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never",
        "command": "/bin/sh", "args": ["-c", script],
    });
    json!({"exec": exec})
}

fn write_kubeconfig(plane: &ControlPlane, name: &str, host: &str, user: Value) -> Result<PathBuf> {
    let authority = plane.workdir().write("rotating-authority.crt", plane.authority())?;
    let server = format!("https://{host}:{}", plane.address().port());
    let text = kubeconfig_text(json!({"server": server, "certificate-authority": authority}), user);
    plane.workdir().write(&format!("{name}.kubeconfig"), text)
}

/// Writes one kubeconfig for each of [`KINDS`], with this token and the present authority's certificates.
fn write_all(plane: &ControlPlane, token: &str) -> Result<Vec<PathBuf>> {
    let (workdir, client) = (plane.workdir(), plane.certify(User::Restricted)?);
    let printing = |name: &str, status: Value| {
        let file = workdir.write(name, json!({"kind": "ExecCredential", "status": status}).to_string())?;
        anyhow::Ok(plugin(format!("cat '{}'", file.display())))
    };
    let users = [
        json!({"token": "outranked", "tokenFile": workdir.write("token", format!("{token}\n"))?}),
        json!({"token": token}),
        printing("lasting.json", json!({"token": token}))?,
        printing("expiring.json", json!({"token": token, "expirationTimestamp": "2001-01-01T00:00:00Z"}))?,
        json!({
            "client-certificate": workdir.write("client.crt", &client.certificate)?,
            "client-key": workdir.write("client.key", &client.key)?,
        }),
        printing("certified.json", json!({"clientCertificateData": client.certificate, "clientKeyData": client.key}))?,
    ];
    KINDS.into_iter().zip(users).map(|(kind, user)| write_kubeconfig(plane, kind, "127.0.0.1", user)).collect()
}

async fn until_all_are_let_in(clients: &[Objects], after: &str) -> Result<()> {
    for (kind, client) in KINDS.iter().zip(clients) {
        try_until(&format!("{kind} is let in after {after}"), async || Ok(is_let_in(client).await)).await?;
    }
    Ok(())
}

pub async fn each_kind_is_picked_up_after_a_rotation(plane: &ControlPlane) -> Result<()> {
    a_failing_plugin_is_named_and_its_output_is_not(plane).await?;
    let (old, new) = (plane.open_account("old").await?, plane.open_account("new").await?);
    let mut clients = Vec::new();
    for kubeconfig in write_all(plane, &old.token)? {
        clients.push(connect(kubeconfig).await?);
    }
    let switched = connect(write_kubeconfig(plane, "switched", "127.0.0.1", json!({"token": old.token}))?).await?;
    until_all_are_let_in(&clients, "the start").await?;
    assert!(is_let_in(&switched).await);

    write_all(plane, &new.token)?;
    // The same server under another name passes for another cluster.
    write_kubeconfig(plane, "switched", "localhost", json!({"token": new.token}))?;
    plane.close_account(old).await?;
    assert!(!is_let_in(&switched).await);
    until_all_are_let_in(&clients, "a new token").await?;
    assert!(!is_let_in(&switched).await, "a kubeconfig that names another server was followed");

    plane.rotate_authority().await?;
    write_all(plane, &new.token)?;
    until_all_are_let_in(&clients, "a new authority").await
}

async fn a_failing_plugin_is_named_and_its_output_is_not(plane: &ControlPlane) -> Result<()> {
    for (script, words) in [
        ("echo hunter2; echo sign in first >&2; exit 3", "/bin/sh failed (exit status: 3) sign in first"),
        (r#"echo '{"status": {"token": "hunter2"'"#, "no valid ExecCredential"),
    ] {
        let kubeconfig = write_kubeconfig(plane, "failing", "127.0.0.1", plugin(script.into()))?;
        let error = connect(kubeconfig).await.err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains(words) && !error.contains("hunter2"), "{error}");
    }
    Ok(())
}
