//! The unread part of a text.

pub struct Cursor<'a> {
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.as_bytes().first() == token.as_bytes().first()
            && self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub fn eat_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.eat(token))
    }

    pub fn take_while(&mut self, mut keeps: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !keeps(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub fn name(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    /// The text before `closer`, which is consumed too.
    pub fn quoted(&mut self, closer: &str, has_escapes: bool) -> &'a str {
        let start = self.rest;
        loop {
            self.take_while(|c| c != '\\' && !closer.starts_with(c));
            let text = &start[..start.len() - self.rest.len()];
            if self.rest.is_empty() || self.eat(closer) {
                return text;
            }
            if self.next() == Some('\\') && has_escapes {
                self.next();
            }
        }
    }
}

/// The slice, then all but its first item, and so on.
pub fn tails<T>(items: &[T]) -> impl Iterator<Item = &[T]> {
    std::iter::successors(Some(items), |rest| rest.get(1..))
}
