//! Parses one word: quotes, escapes, parameters and substitutions.

use std::mem::{replace, take};
use std::rc::Rc;

use super::parser::Parser;
use super::syntax::{Parameter, Part, Script, Word};
use super::value::unescape;

const OPERATORS: [&str; 19] =
    [":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "//", "/", "^^", ",,", "^", ",", ":"];

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    Blank,
    Closing(char),
    End,
}

impl Parser<'_> {
    pub fn word(&mut self) -> Option<Word> {
        self.skip_blanks();
        Some(self.parts(Until::Blank, false)).filter(|word| !word.is_empty())
    }

    pub fn parts(&mut self, until: Until, quoted: bool) -> Word {
        let (mut word, mut in_braces) = (Word::new(), false);
        loop {
            let plain = self.text.take_while(|c| c.is_alphanumeric() || matches!(c, '-' | '/' | '.' | '_' | '=' | ':'));
            if !plain.is_empty() {
                push_text(&mut word, plain);
            }
            if !quoted && self.at_process() {
                let is_input = self.text.eat_any(&["<(", ">("]) == Some("<(");
                word.push(Part::Process { script: Rc::new(self.substitution()), is_input });
                continue;
            }
            // zsh's `=( )` is a file that holds a command's output.
            if until == Until::Blank && matches!(&word[..], [Part::Text(text)] if text == "=") && self.text.eat("(") {
                word = vec![Part::Process { script: Rc::new(self.substitution()), is_input: true }];
                continue;
            }
            if until == Until::Blank && self.glob_group(&mut word) {
                continue;
            }
            if until == Until::Blank && plain.ends_with('=') && self.text.eat("(") {
                word.extend(self.nested(|parser| Some(Part::Array(parser.words_until(")")))));
                continue;
            }
            if until == Until::Blank && self.text.rest.starts_with([' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>'])
            {
                return word;
            }
            match self.text.next() {
                None => return word,
                Some(c) if until == Until::Closing(c) => return word,
                Some('\\') => match self.text.next() {
                    Some('\n') | None => {}
                    Some(c) if !quoted || "$`\\".contains(c) || until == Until::Closing(c) => push_char(&mut word, c),
                    Some(c) => push_text(&mut word, &format!("\\{c}")),
                },
                Some('\'') if !quoted => push_text(&mut word, self.text.quoted("'", false)),
                Some('"') if until != Until::End => {
                    push_text(&mut word, "");
                    for part in self.parts(Until::Closing('"'), true) {
                        if let Part::Text(text) = part { push_text(&mut word, &text) } else { word.push(part) }
                    }
                }
                Some('$') if !quoted && self.text.eat("'") => {
                    push_text(&mut word, &unescape(self.text.quoted("'", true), false))
                }
                Some('$') if !quoted && self.text.rest.starts_with('"') => {}
                Some('$') => match self.nested(|parser| parser.dollar(quoted)) {
                    Some(part) => word.push(part),
                    None => push_text(&mut word, "$"),
                },
                Some('`') => word.push(self.backticks(quoted)),
                Some(c @ ('{' | ',' | '}')) if until == Until::Blank && (in_braces || c == '{') => {
                    in_braces = true;
                    word.push(Part::Brace(c));
                }
                Some(c) => push_char(&mut word, c),
            }
        }
    }

    /// Takes the brackets of bash's `!(a|b)`, which may match anything, or of zsh's qualifier in `*(.)`.
    fn glob_group(&mut self, word: &mut Word) -> bool {
        let is_group = self.text.rest.starts_with('(') && !self.text.rest.starts_with("()");
        let (true, Some(Part::Text(before))) = (is_group, word.last_mut()) else { return false };
        if before.ends_with(['!', '@', '+']) {
            before.pop();
            before.push('*');
        } else if before.ends_with('=') || !before.contains(['*', '?', '/']) {
            return false;
        }
        self.text.next();
        let inside = self.nested(|parser| Some(parser.parts(Until::Closing(')'), false))).unwrap_or_default();
        for part in inside {
            match part {
                // The qualifier `e:code:` runs its code.
                Part::Text(ref text) if let Some(code) = text.strip_prefix("e:") => {
                    let script = self.within(code.trim_end_matches(':'), |parser| parser.block(""));
                    word.push(Part::Substitution { script, quoted: true });
                }
                Part::Text(_) => {}
                expansion => word.push(expansion),
            }
        }
        true
    }

    fn dollar(&mut self, quoted: bool) -> Option<Part> {
        if let Some(expression) = self.arithmetic() {
            return Some(Part::Arithmetic(expression));
        }
        if self.text.eat("[") {
            return Some(Part::Arithmetic(self.parts(Until::Closing(']'), true)));
        }
        // `${ command; }` is bash 5.3's substitution without a subshell.
        if let Some(opener) = self.text.eat_any(&["(", "{ ", "{|"]) {
            let script = if opener == "(" { self.substitution() } else { self.block("}") };
            return Some(Part::Substitution { script, quoted });
        }
        let (braced, mut parameter) = (self.text.eat("{"), Parameter { quoted, ..Parameter::default() });
        if braced {
            // zsh's flags, as in `${(f)name}`, change how a value is split and not where it comes from.
            if self.text.eat("(") {
                self.text.quoted(")", false);
            }
            self.text.take_while(|c| matches!(c, '=' | '~' | '^'));
            if self.text.rest.starts_with(['$', '"']) && !self.text.rest.starts_with("$}") {
                let argument = self.parts(Until::Closing('}'), true);
                return Some(Part::Parameter(Box::new(Parameter { operator: "+", argument, ..parameter })));
            }
        }
        if braced && !self.text.rest.starts_with("#}") {
            parameter.prefix = self.text.eat_any(&["#", "!"]).unwrap_or_default();
        }
        let is_special = |c: char| "@*#?$!-".contains(c) || (c.is_ascii_digit() && !braced);
        parameter.name =
            if self.text.rest.starts_with(is_special) { self.text.next()?.into() } else { self.text.name().into() };
        if braced {
            if self.text.eat("[") {
                parameter.index = self.parts(Until::Closing(']'), true);
            }
            parameter.operator = self.text.eat_any(&OPERATORS).unwrap_or_default();
            let is_pattern = parameter.operator.starts_with(['#', '%', '/']);
            parameter.argument = self.parts(Until::Closing('}'), quoted && !is_pattern);
        }
        (braced || !parameter.name.is_empty()).then(|| Part::Parameter(Box::new(parameter)))
    }

    /// A line break inside `$( )` does not begin the here-documents of the line around it.
    fn substitution(&mut self) -> Script {
        let outer = take(&mut self.pending);
        let script = self.block(")");
        let inner = replace(&mut self.pending, outer);
        self.pending.extend(inner);
        script
    }

    fn backticks(&mut self, quoted: bool) -> Part {
        let mut text = String::new();
        while let Some(c) = self.text.next().filter(|&c| c != '`') {
            let escapes = c == '\\' && self.text.rest.starts_with(|c| "$`\\".contains(c) || (quoted && c == '"'));
            text.extend(if escapes { self.text.next() } else { Some(c) });
        }
        Part::Substitution { script: self.within(&text, |parser| parser.block("")), quoted }
    }

    pub fn at_process(&self) -> bool {
        self.text.rest.starts_with("<(") || self.text.rest.starts_with(">(")
    }

    pub fn skip_blanks(&mut self) {
        while self.text.eat(" ") || self.text.eat("\t") || self.text.eat("\\\n") {}
        if self.text.eat("#") {
            self.text.take_while(|c| c != '\n');
        }
    }
}

fn push_text(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Text(last)) => last.push_str(text),
        _ => word.push(Part::Text(text.to_owned())),
    }
}

fn push_char(word: &mut Word, c: char) {
    push_text(word, c.encode_utf8(&mut [0; 4]));
}
