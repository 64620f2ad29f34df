//! Bars for each measure, on a linear scale of its own.

use crate::beside::CHARTED;
use crate::figures::{OURS, Sheet, median};

const WIDTH: usize = 720;
const MARGIN: usize = 16;
const BARS_START: usize = 210;
const LONGEST_BAR: f64 = 420.0;
const LINE: usize = 20;

pub fn draw(sheet: &Sheet) -> String {
    let (mut shapes, mut y) = (Vec::new(), MARGIN);
    for measure in CHARTED {
        let bar = |contender| Some((contender, median(&sheet.samples(measure, contender))?));
        let bars: Vec<_> = sheet.contenders().into_iter().filter_map(bar).collect();
        let longest = bars.iter().map(|(_, sample)| sample.number()).fold(f64::MIN_POSITIVE, f64::max);
        y += LINE;
        shapes.push(text(MARGIN, y, r#" font-weight="bold""#, measure));
        for (contender, sample) in bars {
            y += LINE;
            let length = (sample.number() / longest * LONGEST_BAR).ceil() as usize;
            let (top, colour) = (y - 12, if contender == OURS { "#0b7285" } else { "#adb5bd" });
            shapes.push(text(MARGIN, y, "", contender));
            shapes.push(format!(r#"<rect x="{BARS_START}" y="{top}" width="{length}" height="14" fill="{colour}"/>"#));
            shapes.push(text(BARS_START + length + 6, y, "", &sample.to_string()));
        }
        y += LINE / 2;
    }
    let height = y + MARGIN;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13" fill="#212529">
<title>Medians on {} nodes. Shorter is better.</title>
<rect width="100%" height="100%" fill="#fff"/>
{}
</svg>
"##,
        sheet.nodes,
        shapes.join("\n")
    )
}

fn text(x: usize, y: usize, attributes: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}"{attributes}>{}</text>"#, words.replace('&', "&amp;").replace('<', "&lt;"))
}
