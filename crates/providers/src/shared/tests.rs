use std::cell::Cell;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use ebbtide_core::model::{GroupOptions, GroupSpec, Taint, TaintEffect};
use ebbtide_core::protocol::CloudError;
use ebbtide_core::settings::Settings;
use ebbtide_lab::Port;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::*;
use crate::{Answer, Setup};

#[test]
fn a_blueprint_gives_pods_the_whole_machine() {
    let blueprint =
        Blueprint { zone: "z", arch: "arm64", cpu_millis: 2000, memory_bytes: 9, gpus: 1, ..Blueprint::default() };
    let template = blueprint.template();
    assert_eq!(["cpu", "memory", "pods", GPU].map(|name| template.allocatable.get(name)), [2000, 9, 110, 1]);
    assert_eq!((&template.capacity, template.overhead.cpu_millis), (&template.allocatable, 100));
    assert_eq!(
        ["topology.kubernetes.io/zone", "kubernetes.io/arch"].map(|key| template.labels.get(key).unwrap()),
        ["z", "arm64"]
    );
}

#[test]
fn a_taint_needs_a_key_and_a_known_effect() {
    assert_eq!(parse_taint("a/b=c:NoExecute"), Some(Taint::new("a/b", "c", TaintEffect::NoExecute)));
    assert_eq!(parse_taint("a:PreferNoSchedule"), Some(Taint::new("a", "", TaintEffect::PreferNoSchedule)));
    assert_eq!(["a=b", "=b:NoSchedule", "a=b:noschedule", ""].map(parse_taint), [None, None, None, None]);
}

#[test]
fn an_option_that_cannot_be_read_is_rejected_alone() {
    let (defaults, mut rejected) = (Settings::default().group_defaults, Vec::new());
    let good = [
        ("scaledownutilizationthreshold", "0.25"),
        ("scaledowngpuutilizationthreshold", "0"),
        ("scaledownunneededtime", "1m"),
        ("scaledownunreadytime", "2m"),
        ("maxnodeprovisiontime", "3m"),
        ("ignoredaemonsetsutilization", "True"),
    ];
    let bad = [
        ("scaledownutilizationthreshold", "NaN"),
        ("scaledowngpuutilizationthreshold", "-1"),
        ("scaledownunneededtime", "5"),
        ("other", "1"),
    ];
    let options = with_options(defaults, good.into_iter().chain(bad), |_, value| rejected.push(value.to_owned()));
    let [unneeded_time, unready_time, max_provision_time] = [60, 120, 180].map(Duration::from_secs);
    let (utilization_threshold, gpu_utilization_threshold) = (0.25, 0.0);
    let expected = GroupOptions {
        utilization_threshold,
        gpu_utilization_threshold,
        unneeded_time,
        unready_time,
        max_provision_time,
        ignore_daemon_utilization: true,
        ..defaults
    };
    assert_eq!(options, expected);
    assert_eq!(rejected, bad.map(|(_, value)| value));
}

#[test]
fn static_groups_are_split_at_the_first_two_colons_and_checked() {
    let read = |nodes: &[&str]| {
        let setup = Setup { nodes: nodes.iter().copied().map(Into::into).collect(), ..Setup::default() };
        static_groups(&setup, |name| if name == "?" { Err("no such form".into()) } else { Ok(name.to_lowercase()) })
    };
    assert_eq!(read(&["1:2:A:b"]), Ok(vec![GroupSpec { id: "a:b".into(), min: 1, max: 2 }]));
    let cases: [(&[&str], _); 6] = [
        (&["1:a"], "MIN:MAX:NAME"),
        (&["-1:2:a"], "whole numbers"),
        (&["3:2:a"], "MIN is above MAX"),
        (&["1:2:"], "the name is missing"),
        (&["1:2:?"], "--nodes=\"1:2:?\": no such form"),
        (&["1:2:a", "0:5:A"], "given twice"),
    ];
    for (nodes, expected) in cases {
        assert!(read(nodes).unwrap_err().0.contains(expected), "{nodes:?}");
    }
}

#[test]
fn a_backslash_escapes_only_where_the_format_says_so() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(b"[s]\nkey = a\\tb\n").unwrap();
    let setup = Setup { cloud_config: Some(file.path().into()), ..Setup::default() };
    assert_eq!(
        [&read_ini(&setup).unwrap()["s"]["key"], &read_escaped_ini(&setup).unwrap()["s"]["key"]],
        ["a\\tb", "a\tb"]
    );

    file.close().unwrap();
    assert!(read_ini(&setup).unwrap_err().0.starts_with("--cloud-config=/"));
    assert!(read_ini(&Setup::default()).unwrap().section(Some("s")).is_none());
}

#[test]
fn an_ini_file_reads_the_same_however_it_was_saved() {
    const CLEAN: &str = "[global]\nproject-id = shop\nzone = b\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        let value = |ini: &_, key| ini_value(ini, "global", key).unwrap_or_default().to_owned();
        load_ini(file.path()).map(|ini| format!("{} {}", value(&ini, "project-id"), value(&ini, "zone")))
    };
    for text in [
        format!("\u{feff}{}", CLEAN.replace('\n', " \t\r\n  ")),
        format!("# a note\n{CLEAN}").replace('\n', "\r"),
        CLEAN.replace("global", " Global ").replace("project-id", "PROJECT-ID"),
        CLEAN.replace("shop", "\"shop\"").replace("b\n", "\" b \""),
        CLEAN.replace('\n', " ; it's a note\n"),
        CLEAN.replace("shop", "\"shop\"\t# a note"),
        CLEAN.replace('\n', "\n  # an indented note\n"),
        CLEAN.replace('\n', "\nmultizone ; a bare switch\n"),
        CLEAN.replace("shop", "sh\\\r\nop"),
        format!("[global]\nzone = overridden\n{CLEAN}[other]\nzone = c\n"),
    ] {
        assert_eq!(read(text.as_bytes()).as_deref(), Ok("shop b"), "{text:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(read(&utf16).as_deref(), Ok("shop b"));
    assert!(read(CLEAN.replace("id = ", "id ").as_bytes()).unwrap_err().starts_with("line 2 is not a setting"));
    assert!(read(&vec![b'#'; (1 << 20) + 1]).unwrap_err().contains("larger than 1 MiB"));
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        Write::write(&mut *self.0.lock().unwrap(), bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn each_topic_is_warned_of_once() {
    let (log, warnings) = (Log::default(), Warnings::default());
    let writer = log.clone();
    tracing::subscriber::with_default(tracing_subscriber::fmt().with_writer(move || writer.clone()).finish(), || {
        [("a", "first"), ("a", "second"), ("b", "third")]
            .into_iter()
            .for_each(|(topic, text)| warnings.once(topic, text));
    });
    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert_eq!(["first", "second", "third"].map(|word| text.contains(word)), [true, false, true]);
}

#[tokio::test]
async fn only_a_busy_read_is_repeated_and_its_pause_doubles_and_holds_the_next() {
    let (pace, attempts, start) = (Pace::default(), Cell::new(0), Instant::now());
    let read = async |answer: Answer<()>| {
        let attempt = || async { (attempts.set(attempts.get() + 1), answer.clone()).1 };
        assert_eq!(pace.read(attempt).await, answer);
        attempts.take()
    };
    assert_eq!(read(Err(CloudError::Unknown("reset".into()))).await, 1);
    assert_eq!(read(Err(CloudError::Refused("denied".into()))).await, 1);
    assert_eq!(read(Err(CloudError::Busy("throttled".into()))).await, 3);
    assert_eq!(read(Ok(())).await, 1);
    assert!(start.elapsed() >= Duration::from_millis(100 + 200 + 400));
}

/// A server that gives one caller this reply, and hangs up. It yields the head of the request.
async fn serve_once(reply: &'static str) -> (String, tokio::task::JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let server = tokio::spawn(async move {
        let (mut stream, mut head) = (listener.accept().await.unwrap().0, Vec::new());
        while !head.ends_with(b"\r\n\r\n") {
            head.push(stream.read_u8().await.unwrap());
        }
        stream.write_all(reply.as_bytes()).await.unwrap();
        String::from_utf8(head).unwrap()
    });
    (address, server)
}

async fn get(setup: &Setup, url: String) -> Answer<u16> {
    let request = http::Request::get(url).body(Bytes::new()).unwrap();
    Web::new(setup).unwrap().send(request).await.map(|response| response.status().as_u16())
}

#[tokio::test]
async fn a_redirect_is_an_answer_and_is_not_followed() {
    let (address, server) = serve_once("HTTP/1.1 307 Elsewhere\r\nlocation: /other\r\ncontent-length: 0\r\n\r\n").await;
    assert_eq!(
        get(&Setup { user_agent: "ours".into(), ..Setup::default() }, format!("http://{address}/")).await,
        Ok(307)
    );
    assert!(server.await.unwrap().contains("user-agent: ours ebbtide/"));
}

#[tokio::test]
async fn only_a_request_that_was_never_sent_is_busy_and_no_error_quotes_its_url() {
    let closed = Port::reserve().unwrap();
    let outcome = get(&Setup::default(), format!("http://{}/?hunter2", closed.address())).await;
    assert!(matches!(&outcome, Err(CloudError::Busy(text)) if !text.contains("hunter2")), "{outcome:?}");
    for reply in ["", "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\ncut"] {
        let outcome = get(&Setup::default(), format!("http://{}/?hunter2", serve_once(reply).await.0)).await;
        assert!(matches!(&outcome, Err(CloudError::Unknown(text)) if !text.contains("hunter2")), "{outcome:?}");
    }
}

#[tokio::test]
async fn the_proxy_carries_https_alone_and_spares_excepted_hosts() {
    let (proxy, tunnel) = serve_once("HTTP/1.1 403 No\r\n\r\n").await;
    let with = |no_proxy| Setup {
        env: [("https_proxy", &*format!("http://{proxy}")), ("NO_PROXY", no_proxy)].into_iter().collect(),
        ..Setup::default()
    };
    let (plain, _server) = serve_once("HTTP/1.1 204 Fine\r\n\r\n").await;
    assert_eq!(get(&with(""), format!("http://{plain}/")).await, Ok(204));

    let [excepted, proxied] = [(); 2].map(|()| Port::reserve().unwrap());
    get(&with("127.0.0.1"), format!("https://{}/", excepted.address())).await.unwrap_err();
    get(&with(""), format!("https://{}/", proxied.address())).await.unwrap_err();
    assert!(tunnel.await.unwrap().starts_with(&format!("CONNECT {} ", proxied.address())));
}

#[test]
fn a_bad_proxy_is_named_and_not_quoted() {
    let setup = Setup { env: [("HTTPS_PROXY", "http://me:hunter2@[")].into_iter().collect(), ..Setup::default() };
    assert_eq!(Web::new(&setup).unwrap_err().0, "HTTPS_PROXY is not a URL");
}
