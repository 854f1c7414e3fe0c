//! Writing to a terminal, where text from a session must stay text, and reading keys from it.

use std::io::{IsTerminal, Write};

use rustix::termios::{self, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios};

/// `text` on one line, with controls and invisible characters spelled out.
pub fn escape(text: &str) -> String {
    // Accents and vowel signs combine with their letter, and can be seen.
    let is_mark = |c| matches!(c, '\u{300}'..='\u{34e}' | '\u{900}'..='\u{e7f}' | '\u{3099}' | '\u{309a}');
    let spell = |c: char| {
        if is_mark(c) || matches!(c, '\\' | '"' | '\'') { c.to_string() } else { c.escape_debug().to_string() }
    };
    text.chars().map(spell).collect()
}

/// Prints our own message on standard error. A closed stream is no reason to stop guarding.
pub fn notice(message: &str) {
    let lines: Vec<_> = message.lines().map(escape).collect();
    let _ = writeln!(std::io::stderr(), "ember-agent: {}", lines.join("\n"));
}

/// Prints each on a line of its own, escaped.
pub fn print_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    lines.into_iter().try_for_each(|line| writeln!(out, "{}", escape(line.as_ref())))
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// `text` escaped line by line, and broken at spaces into lines of about `width` characters. A command in
/// backticks stays whole, so that it can be copied.
pub fn wrap(text: &str, width: usize) -> String {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in unbreakable_runs(paragraph, width) {
            if !line.is_empty() && line.chars().count() + word.chars().count() >= width {
                lines.push(std::mem::take(&mut line));
            }
            line.extend([if line.is_empty() { "" } else { " " }, &word]);
        }
        lines.push(line);
    }
    lines.join("\n")
}

fn unbreakable_runs(paragraph: &str, width: usize) -> Vec<String> {
    let mut runs = Vec::<String>::new();
    for word in paragraph.split_whitespace().map(escape) {
        match runs.last_mut().filter(|run| run.len() < width && run.matches('`').count() % 2 == 1) {
            Some(open) => open.extend([" ", &word]),
            None => runs.push(word),
        }
    }
    runs
}

/// Standard input, giving each key as it is pressed. The terminal is put back when this is dropped.
pub struct Keyboard {
    before: Termios,
}

impl Keyboard {
    const CONTROL_C: u8 = 3;
    const CONTROL_D: u8 = 4;

    pub fn open() -> std::io::Result<Self> {
        let before = termios::tcgetattr(std::io::stdin())?;
        let mut modes = before.clone();
        // Ctrl-C comes as a key too: a signal would leave the terminal without its echo.
        modes.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG);
        modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        termios::tcsetattr(std::io::stdin(), OptionalActions::Now, &modes)?;
        Ok(Self { before })
    }

    pub fn discard_pending(&self) -> std::io::Result<()> {
        Ok(termios::tcflush(std::io::stdin(), QueueSelector::IFlush)?)
    }

    /// `None` once the user wants out. What comes in one burst, as a paste or an arrow key does, is no key.
    pub fn next_key(&self) -> std::io::Result<Option<u8>> {
        let mut buffer = [0; 4096];
        loop {
            let length = rustix::io::retry_on_intr(|| rustix::io::read(std::io::stdin(), &mut buffer))?;
            match buffer[..length] {
                [] | [Self::CONTROL_C | Self::CONTROL_D, ..] => return Ok(None),
                [key] | [key, b'\n'] => return Ok(Some(key)),
                _ => {}
            }
        }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(std::io::stdin(), OptionalActions::Flush, &self.before);
    }
}
