//! Line numbers, in a text that a client may have numbered already.

/// Counts on from the last place that it was asked for, so that a text costs one pass.
#[derive(Default)]
pub struct LineCounter {
    offset: usize,
    newlines: u32,
    line_start: usize,
}

impl LineCounter {
    /// The line of the source that holds the byte at `offset`. A client's own number wins, as a read may start anywhere.
    pub fn at(&mut self, text: &str, offset: usize) -> u32 {
        let passed = text.as_bytes().get(self.offset..offset).unwrap_or_default();
        for newline in memchr::memchr_iter(b'\n', passed) {
            (self.newlines, self.line_start) = (self.newlines + 1, self.offset + newline + 1);
        }
        self.offset = self.offset.max(offset);
        numbered(text.get(self.line_start..).unwrap_or_default()).map_or(self.newlines + 1, |(number, _)| number)
    }
}

/// A line without the number that a client put in front of it.
pub fn unnumbered(line: &str) -> &str {
    numbered(line).map_or(line, |(_, rest)| rest)
}

fn numbered(line: &str) -> Option<(u32, &str)> {
    let start = crate::head(line, 16);
    let indent = start.len() - start.trim_start_matches(' ').len();
    let digits = start.bytes().skip(indent).take_while(u8::is_ascii_digit).count();
    let (number, rest) = line.split_at_checked(indent + digits)?;
    let rest = ["\t", "→", ": ", "| "].iter().find_map(|mark| rest.strip_prefix(mark))?;
    Some((number.trim_start().parse().ok()?, rest))
}
