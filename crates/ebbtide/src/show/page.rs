//! Text for a terminal. Everything that goes onto a page is escaped, so no name or error can steer the terminal.

use std::fmt::{self, Display, Write};

use anstyle::{AnsiColor, Style};
use ebbtide_core::model::Moment;
use ebbtide_core::view::Reason;

use super::units;

/// Text from outside, unable to forge a line, steer a terminal or reverse what follows it.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        self.0.chars().try_for_each(|c| if steers(c) { write!(f, "{}", c.escape_default()) } else { f.write_char(c) })
    }
}

/// Colour only repeats what the words say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Warning,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        }
    }

    pub fn on(self, text: impl Display) -> Cell {
        Cell { text: Escaped(&text.to_string()).to_string(), tone: self }
    }
}

/// Escaped text with a tone.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    text: String,
    tone: Tone,
}

impl<T: Display> From<T> for Cell {
    fn from(text: T) -> Self {
        Tone::Plain.on(text)
    }
}

/// Lines with escape codes for colour, which the stream strips unless it is a terminal.
#[derive(Debug, Default)]
pub struct Page(String);

impl Page {
    /// A line at the margin.
    pub fn line(&mut self, cell: impl Into<Cell>) {
        self.at(0, cell);
    }

    /// A line that is indented so many steps.
    pub fn at(&mut self, depth: usize, cell: impl Into<Cell>) {
        self.0 += &"  ".repeat(depth);
        self.put(&cell.into());
        self.0.push('\n');
    }

    /// Begins a section.
    pub fn heading(&mut self, title: impl Display) {
        self.gap();
        self.line(Tone::Strong.on(title));
    }

    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// A reason, with when it ends and what to do about it.
    pub fn reason(&mut self, depth: usize, reason: &Reason, now: Moment) {
        self.at(depth, format_args!("- {}", units::dated(reason, now)));
        if let Some(remedy) = &reason.remedy {
            self.at(depth + 1, Tone::Faint.on(format_args!("fix: {remedy}")));
        }
    }

    /// Aligned columns, one step in. Titles that are all empty take no line.
    pub fn table<const N: usize>(&mut self, titles: [&str; N], rows: impl IntoIterator<Item = [Cell; N]>) {
        let has_titles = titles.iter().any(|title| !title.is_empty());
        let titles = has_titles.then(|| titles.map(|title| Tone::Faint.on(title)));
        let rows: Vec<[Cell; N]> = titles.into_iter().chain(rows).collect();
        let width = |cell: &Cell| cell.text.chars().count();
        let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| width(&row[at])).max().unwrap_or(0));
        for row in &rows {
            let used = row.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1);
            let mut padding = 0;
            for (cell, room) in row.iter().zip(widths).take(used) {
                self.0 += &" ".repeat(padding + 2);
                self.put(cell);
                padding = room - width(cell);
            }
            self.0.push('\n');
        }
    }

    /// Says how many of a list were left out, if any were.
    pub fn more(&mut self, total: usize, shown: usize) {
        if total > shown {
            self.at(1, Tone::Faint.on(format_args!("and {} more; --output json has all", total - shown)));
        }
    }

    fn put(&mut self, Cell { text, tone }: &Cell) {
        let style = tone.style();
        self.0 += &format!("{style}{text}{style:#}");
    }
}

impl Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_characters_that_steer_are_escaped() {
        assert_eq!(Escaped("é \"a\"\n\u{1b}[2J\u{9b}\u{202e}").to_string(), "é \"a\"\\n\\u{1b}[2J\\u{9b}\\u{202e}");
    }

    #[test]
    fn columns_line_up_whatever_the_cells_hold() {
        let mut page = Page::default();
        page.table(["", "", ""], [["é\n".into(), "1".into(), "".into()], ["b".into(), "22".into(), "c".into()]]);
        assert_eq!(page.to_string(), "  é\\n  1\n  b    22  c\n");
    }
}
