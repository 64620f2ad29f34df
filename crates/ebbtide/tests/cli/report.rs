//! The report page, as a browser sees it.

use anyhow::Result;
use serde_json::{Value, json};

use crate::browser::{Scheme, measure};
use crate::saved::{SNAPSHOT_V1, Shell, list, node, pod};

fn words(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn text(page: &Value) -> &str {
    page["text"].as_str().unwrap_or_default()
}

#[test]
fn hostile_names_and_errors_stay_text_in_the_page_and_the_terminal() -> Result<()> {
    let markup = r#""'></title></svg></style><script>alert(1)</script><img src=x onerror=alert(1)>"#;
    let hostile = json!(format!("{markup}\u{1b}[2J\u{202e}{}", "w".repeat(200))).to_string();
    let mut snapshot = SNAPSHOT_V1.to_owned();
    for word in ["web", "train", "access denied"] {
        snapshot = snapshot.replace(word, &format!("{}{}", word.to_uppercase(), &hostile[1..hostile.len() - 1]));
    }
    let shell = Shell::new()?;
    let answer = shell.pipe(snapshot, "plan --from=- --report=report.html")?.exits(1).says(markup);
    assert!(!answer.stdout.contains(['\u{1b}', '\u{202e}']));

    let (light, dark) = (measure(&shell.path(""), Scheme::Light)?, measure(&shell.path(""), Scheme::Dark)?);
    for word in ["WEB", "TRAIN", "ACCESS DENIED"] {
        assert!(text(&light).contains(&format!("{word}{markup}")), "{word}");
    }
    assert!(!text(&light).contains('\u{202e}'));
    assert!(!words(&light["tags"]).iter().any(|tag| ["script", "img", "link", "a"].contains(tag)), "{}", light["tags"]);
    assert!(!words(&light["attributes"]).iter().any(|name| name.starts_with("on") || ["src", "href"].contains(name)));
    assert!(light["width"].as_u64() <= Some(1280), "a long name makes it {} wide", light["width"]);
    // The policy lets the style sheet in, and each state has a pattern.
    assert_eq!([&light["background"], &dark["background"]], ["rgb(245, 246, 248)", "rgb(17, 22, 29)"]);
    assert!(words(&light["fills"]).len() >= 3 && words(&light["fills"]).iter().all(|fill| fill.starts_with("url(")));
    Ok(())
}

#[test]
fn five_thousand_nodes_are_all_drawn_on_a_few_screens() -> Result<()> {
    let both = |at: usize| {
        let name = format!("node-{at}");
        let cpu = if at.is_multiple_of(10) { "0".into() } else { format!("{}m", 2100 + at % 1900) };
        [node(&name, &format!("pool-{}", at % 4)), pod(&format!("team-{}", at % 2), &name, &cpu, &name)]
    };
    let shell = Shell::new()?;
    let input = list(&Vec::from_iter((0..5000).flat_map(both))).to_string();
    let answer = shell.pipe(input, "plan --from=- --report=report.html")?.exits(0).says("remove 500 of 5000 nodes");
    assert!(answer.stdout.lines().count() < 70);
    let page = measure(&shell.path(""), Scheme::Light)?;
    assert_eq!(page["bars"], 5000);
    assert!(page["height"].as_u64() < Some(2400) && page["width"].as_u64() <= Some(1280), "{}", page["height"]);
    assert!(text(&page).contains("node-4999") && shell.path("report.html").metadata()?.len() < 4 << 20);
    Ok(())
}

#[test]
fn a_simulation_shows_nodes_against_demand_and_is_not_changed_by_being_watched() -> Result<()> {
    let shell = Shell::new()?;
    let watched = shell.pipe(SNAPSHOT_V1, "simulate --from=- --report=report.html")?.exits(0);
    assert_eq!(watched.stdout, shell.pipe(SNAPSHOT_V1, "simulate --from=-")?.stdout);
    let page = measure(&shell.path(""), Scheme::Light)?;
    assert!(text(&page).contains("Every guarantee held") && text(&page).contains("Nodes against demand"));
    assert!(!text(&page).contains("Needs attention"));
    assert_eq!(page["curves"], 5);
    Ok(())
}
