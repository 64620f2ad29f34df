//! The report: one HTML page with no script and no outside asset. The templates escape everything put into them.

mod changes;
mod chart;
mod digest;
mod groups;
mod moves;
mod pools;
mod sections;

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use ebbtide_core::view::Overview;
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::changes::{draw_changes, draw_surge_gain};
pub use self::digest::{Staying, cause_of, earliest, name_of, size_afterwards, staying, troubles};
pub use self::moves::{draw_moves, sum_of_moves, when};
pub use self::pools::{bounds, draw_pools};
use crate::show::{Escaped, units};

const STYLE: &str = include_str!("style.css");

/// A browser loads and runs nothing but the page's own style sheet.
pub static POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash = BASE64_STANDARD.encode(digest(&SHA256, STYLE.as_bytes()));
    format!("default-src 'none'; style-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'")
});

pub struct Report<'a> {
    pub title: String,
    /// What to know if nothing else is read.
    pub lead: Vec<String>,
    pub warnings: &'a [String],
    pub assumed: &'a [String],
    /// As flags.
    pub settings: &'a [String],
    pub overview: &'a Overview,
}

impl<'a> Report<'a> {
    /// The daemon's own page.
    pub fn live(overview: &'a Overview) -> Self {
        let role = if overview.dry_run { "This is a dry run, which changes nothing." } else { "This instance leads." };
        let planned = overview.planned_at.map_or("It has not planned yet.".into(), |at| {
            format!("It planned {} before this page was made.", units::age(at, overview.at))
        });
        Self {
            title: overview.owner.to_string(),
            lead: vec![format!("{role} {planned}")],
            warnings: &[],
            assumed: &[],
            settings: &[],
            overview,
        }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        std::fs::write(path, self.render()).with_context(|| format!("--report: cannot write {}", path.display()))
    }

    pub fn render(&self) -> String {
        // Escaping for HTML leaves the characters that reverse the text after them.
        let body = Escaped(&self.body().into_string()).to_string();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(*POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Ebbtide: " (Escaped(&self.title)) }
                    style { (PreEscaped(STYLE)) }
                }
                body { (PreEscaped(body)) }
            }
        };
        page.into_string()
    }

    fn body(&self) -> Markup {
        let overview = self.overview;
        html! {
            (groups::patterns())
            header {
                p.faint { "Ebbtide, as of " (units::date(overview.at)) }
                h1 { (self.title) }
                @for line in &self.lead { p.lead { (line) } }
            }
            main {
                (sections::list("alarm", "Needs attention", &troubles(overview)))
                (sections::list("caution", "Warnings", self.warnings))
                (sections::figures(overview))
                (chart::section(&overview.timeline))
                (groups::section(overview))
                (sections::removals(overview))
                (sections::resizes(overview))
                (sections::departures(overview))
                (moves::section(overview))
                (sections::reservations(overview))
                (sections::waiting(overview))
                (sections::staying(overview))
                (sections::recent(overview))
                (sections::list("plain", "Assumed", self.assumed))
                (sections::settings(self.settings))
            }
        }
    }
}

/// A table whose rows beyond the first few are folded away, so that the page stays short and a search still finds them.
fn table(titles: &[&str], rows: impl IntoIterator<Item = Markup>, shown: usize) -> Markup {
    let rows = Vec::from_iter(rows);
    let (first, rest) = rows.split_at(shown.min(rows.len()));
    let part = |rows: &[Markup]| {
        html! {
            div.scroll { table {
                thead { tr { @for title in titles { th scope="col" { (title) } } } }
                tbody { @for row in rows { tr { (row) } } }
            } }
        }
    };
    html! {
        @if !first.is_empty() { (part(first)) }
        @if !rest.is_empty() {
            details { summary { @if first.is_empty() { "List the nodes" } @else { (rest.len()) " more" } } (part(rest)) }
        }
    }
}

fn percent(part: i64, whole: i64) -> String {
    format!("{:.0}%", part as f64 * 100.0 / whole.max(1) as f64)
}
