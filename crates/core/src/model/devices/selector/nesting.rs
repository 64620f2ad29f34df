//! How deep an expression's tree can be, told from its text. The parser and the evaluator both recurse.

/// A bracket or a condition takes the parser through its whole grammar again, which is as deep as so many operators.
const BRACKET: usize = 5;

/// What has been seen since a bracket was opened.
#[derive(Default)]
struct Level {
    /// The operators of the present operand of `,`, `&&` or `||`, whose lists do not nest.
    chain: usize,
    /// The deepest bracket in that operand.
    inner: usize,
    deepest: usize,
    conditions: usize,
}

impl Level {
    fn end_operand(&mut self) {
        self.deepest = self.deepest.max(self.chain + self.inner);
        (self.chain, self.inner) = (0, 0);
    }

    fn depth(mut self) -> usize {
        self.end_operand();
        BRACKET * (1 + self.conditions) + self.deepest
    }
}

pub(super) fn depth(source: &str) -> usize {
    let (text, mut at, mut level, mut outer) = (source.as_bytes(), 0, Level::default(), Vec::new());
    let close = |level: Level, mut around: Level| {
        around.inner = around.inner.max(level.depth());
        around
    };
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        match rest {
            [b'\'' | b'"', ..] => {
                let is_raw = matches!(text[..at], [.., b'r' | b'R'] | [.., b'r' | b'R', b'b' | b'B']);
                at += length_of_string(rest, is_raw) - 1;
            }
            [b'/', b'/', ..] => at += rest.iter().take_while(|byte| **byte != b'\n').count(),
            [b'(' | b'[' | b'{', ..] => {
                level.chain += 1;
                outer.push(std::mem::take(&mut level));
            }
            [b')' | b']' | b'}', ..] => level = close(level, outer.pop().unwrap_or_default()),
            [b',' | b'&' | b'|', ..] => level.end_operand(),
            [b'?', ..] => level.conditions += 1,
            [b'.' | b'+' | b'-' | b'*' | b'/' | b'%' | b'!' | b'<' | b'>' | b'=', ..] => level.chain += 1,
            [b'i', b'n', after, ..] if !after.is_ascii_alphanumeric() => level.chain += 1,
            _ => {}
        }
        at += 1;
    }
    outer.into_iter().rev().fold(level, close).depth()
}

/// With its quotes, of which it has one or three at each end.
fn length_of_string(text: &[u8], is_raw: bool) -> usize {
    let quotes = &text[..if text.starts_with(&[text[0]; 3]) { 3 } else { 1 }];
    let mut at = quotes.len();
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty() && !rest.starts_with(quotes)) {
        at += if rest[0] == b'\\' && !is_raw { 2 } else { 1 };
    }
    at + quotes.len()
}
