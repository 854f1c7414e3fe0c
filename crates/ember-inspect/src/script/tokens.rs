//! Splits Python, JavaScript, Ruby or Perl into a tree of tokens.

use crate::shell::MAX_DEPTH;
use crate::shell::cursor::Cursor;
use crate::shell::value::unescape;

const LINE_BREAKS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];
const PYTHON_QUOTES: &[&str] = &["\"\"\"", "'''", "\"", "'"];
const QUOTES: &[&str] = &["\"", "'", "`"];

/// Marks text that JavaScript may read differently: an escape in a name, or an ambiguous slash.
pub const DOUBT: Token = Token::Mark("\\");

pub type Tokens<'t> = &'t [Token<'t>];

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, keyword or number.
    Word(&'a str),
    Mark(&'a str),
    Text(String),
    /// A string with expressions in it.
    Template(Vec<Token<'a>>),
    Group(char, Vec<Token<'a>>),
    /// The start of a statement on a new line, with its indentation.
    Line(usize),
}

/// The tokens up to the next unmatched closing bracket. `None` if they nest too deep.
pub fn tokens<'a>(text: &mut Cursor<'a>, language: &str, opener: char, depth: usize) -> Option<Vec<Token<'a>>> {
    let (is_js, mut found) = (language == "javascript", Vec::new());
    if depth >= MAX_DEPTH {
        return None;
    }
    loop {
        let space = text.take_while(|c| c.is_whitespace() || c == '\u{feff}');
        let follows_value = match found.last() {
            Some(Token::Word(word)) => !matches!(*word, "return" | "typeof" | "case" | "void" | "await"),
            last => !matches!(last, None | Some(Token::Mark(_) | Token::Line(_))),
        };
        let begins_statement = !is_js || (follows_value && text.rest.starts_with(char::is_alphabetic));
        if let Some((_, indent)) = space.rsplit_once('\n').filter(|_| begins_statement && opener == '{') {
            found.push(Token::Line(indent.len()));
        }
        let start = text.rest;
        let word = text.take_while(|c| c.is_alphanumeric() || c == '_' || c == '$');
        let is_prefix = language == "python" && word.len() < 3 && word.chars().all(|c| "rbfuRBFU".contains(c));
        let quotes = if language == "python" { PYTHON_QUOTES } else { QUOTES };
        if let Some(quote) = (word.is_empty() || is_prefix).then(|| text.eat_any(quotes)).flatten() {
            let is_raw = word.contains(['r', 'R']) || (quote == "`" && found.last() == Some(&Token::Word("raw")));
            let hole = match (language, quote) {
                ("javascript", "`") => "${",
                ("python", _) if word.contains(['f', 'F']) => "{",
                ("ruby", "\"" | "`") => "#{",
                ("perl", "\"" | "`") => "$ENV{",
                _ => quote,
            };
            let string = string(text, language, [quote, hole], is_raw, depth)?;
            let runs = quote == "`" && !is_js;
            found.extend(if runs { vec![Token::Word("qx"), Token::Group('(', vec![string])] } else { vec![string] });
        } else if !word.is_empty() {
            found.push(Token::Word(word));
        } else if text.eat(if is_js { "//" } else { "#" }) {
            text.take_while(|c| !LINE_BREAKS.contains(&c));
        } else if is_js && text.eat("/*") {
            text.quoted("*/", false);
        } else if is_js && text.rest.starts_with('/') && is_ambiguous(&found) {
            text.next();
            found.push(DOUBT);
        } else if !follows_value && language != "python" && text.eat("/") {
            skip_regex(text);
            found.push(Token::Word("RegExp"));
        } else if let Some(mark) = text.eat_any(&["...", "=>", "===", "==", "!=", "<=", ">=", "+=", "||", "&&", "??"]) {
            found.push(Token::Mark(mark));
        } else if text.eat_any(&["?.", "::", "->"]).is_some() {
            found.extend((!text.rest.starts_with(['(', '['])).then_some(Token::Mark(".")));
        } else {
            match text.next() {
                Some(c @ ('(' | '[' | '{')) => found.push(Token::Group(c, tokens(text, language, c, depth + 1)?)),
                Some(')' | ']' | '}') if depth == 0 => {}
                None | Some(')' | ']' | '}') => return Some(found),
                Some(c) => found.push(Token::Mark(&start[..c.len_utf8()])),
            }
        }
    }
}

fn string<'a>(text: &mut Cursor<'a>, language: &str, ends: [&str; 2], is_raw: bool, depth: usize) -> Option<Token<'a>> {
    let ([quote, hole], mut parts, mut start) = (ends, Vec::new(), text.rest);
    loop {
        text.take_while(|c| c != '\\' && c != '\n' && !quote.starts_with(c) && !hole.starts_with(c));
        let spelled = &start[..start.len() - text.rest.len()];
        // A one-line string ends with its line, so that a stray quote cannot hide the lines after it.
        let is_cut = matches!(quote, "'" | "\"") && text.rest.starts_with('\n');
        let is_closed = is_cut || text.rest.is_empty() || text.eat(quote);
        if !is_closed && ((hole == "{" && text.eat("{{")) || !text.eat(hole)) {
            if !text.rest.starts_with(quote) && text.next() == Some('\\') {
                text.next();
            }
            continue;
        }
        parts.push(Token::Text(if is_raw { spelled.to_owned() } else { unescape(spelled, language == "javascript") }));
        if is_closed {
            return if parts.len() == 1 { parts.pop() } else { Some(Token::Template(parts)) };
        }
        let inside = tokens(text, language, '(', depth + 1)?;
        let expression = if hole == "$ENV{" { vec![Token::Word("$ENV"), Token::Group('{', inside)] } else { inside };
        parts.push(Token::Group('(', expression));
        start = text.rest;
    }
}

/// Whether only a full parser could tell a division from a regular expression after these tokens.
fn is_ambiguous(before: &[Token]) -> bool {
    use Token::{Group, Mark, Word};
    matches!(
        before,
        [.., Group('{', _) | Mark("+" | "-") | Word("else" | "do" | "in" | "of" | "throw")]
            | [.., Word("if" | "while" | "for"), Group(..)]
    )
}

fn skip_regex(text: &mut Cursor) {
    let mut in_class = false;
    while let Some(c) = text.next().filter(|&c| c != '\n' && (c != '/' || in_class)) {
        in_class = (in_class || c == '[') && c != ']';
        if c == '\\' {
            text.next();
        }
    }
}
