//! Parses the grammar of bash and zsh in one pass. A shell runs what precedes a syntax error, so the parser reads on.

use std::cell::OnceCell;
use std::mem::take;
use std::rc::Rc;

use super::MAX_DEPTH;
use super::cursor::Cursor;
use super::syntax::{Command, Part, Redirect, Script, Word};
use super::words::Until;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const REDIRECTIONS: [&str; 20] = [
    "<<<", "<<-", "<<", "<>", "<&", "<", "&>>|", "&>>!", "&>>", "&>|", "&>!", "&>", ">>|", ">>!", ">>&", ">>", ">&",
    ">|", ">!", ">",
];

pub struct Parser<'a> {
    pub text: Cursor<'a>,
    pub depth: usize,
    pub too_deep: bool,
    pub pending: Vec<Document>,
    /// Bytes that may still be scanned ahead to tell `((` from `( (`.
    lookahead: usize,
}

/// A here-document whose text begins at the next line.
pub struct Document {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

/// `None` if the text nests deeper than [`MAX_DEPTH`], counting from `depth`.
pub fn parse(text: &str, depth: usize) -> Option<Script> {
    let mut parser = Parser::new(text, depth);
    let script = parser.block("");
    (!parser.too_deep).then_some(script)
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, depth: usize) -> Self {
        Self { text: Cursor { rest: text }, depth, too_deep: false, pending: Vec::new(), lookahead: text.len() * 8 }
    }

    /// The commands up to `closer`, which is consumed.
    pub fn block(&mut self, closer: &str) -> Script {
        let mut script = Script::new();
        loop {
            let list = self.list();
            if matches!(closer, "fi" | "done") {
                script.push(Command::Maybe(list))
            } else {
                script.extend(list)
            }
            if self.closer().is_none_or(|found| found == closer) {
                return script;
            }
        }
    }

    fn closer(&mut self) -> Option<&'static str> {
        self.text.eat_any(&[")", ";;&", ";;", ";&"]).or_else(|| CLOSERS.into_iter().find(|word| self.keyword(word)))
    }

    fn list(&mut self) -> Script {
        let mut script = Script::new();
        loop {
            self.skip_lines();
            let start = self.text.rest;
            if start.is_empty() || self.closer().is_some() {
                self.text.rest = start;
                return script;
            }
            let (first, mut others) = (self.pipeline(), Script::new());
            while self.text.eat_any(&["&&", "||"]).is_some() {
                self.skip_lines();
                others.push(self.pipeline());
            }
            let chain = [first].into_iter().chain((!others.is_empty()).then_some(Command::Maybe(others)));
            if self.text.eat_any(&["&!", "&|", "&"]).is_some() {
                script.push(Command::Subshell(chain.collect()))
            } else {
                script.extend(chain)
            }
            if !self.text.rest.starts_with(";;") && !self.text.rest.starts_with(";&") {
                self.text.eat(";");
            }
        }
    }

    fn pipeline(&mut self) -> Command {
        let (first, mut stages) = (self.command(), Script::new());
        while !self.text.rest.starts_with("||") && self.text.eat_any(&["|&", "|"]).is_some() {
            self.skip_lines();
            stages.push(self.command());
        }
        if stages.is_empty() { first } else { Command::Pipeline([first].into_iter().chain(stages).collect()) }
    }

    fn command(&mut self) -> Command {
        while ["!", "time -p", "time", "coproc"].iter().any(|word| self.keyword(word)) {}
        let mut redirects = Vec::new();
        let command = self.nested(|parser| parser.compound().or_else(|| Some(parser.simple(&mut redirects))));
        while self.redirect(&mut redirects) {}
        let command = command.unwrap_or(Command::Group(Script::new()));
        if redirects.is_empty() { command } else { Command::Redirected(Box::new(command), redirects) }
    }

    fn compound(&mut self) -> Option<Command> {
        Some(if let Some(expression) = self.arithmetic() {
            Command::Test(vec![expression])
        } else if self.text.eat("(") {
            Command::Subshell(self.block(")"))
        } else if self.keyword("{") {
            Command::Group(self.block("}"))
        } else if self.keyword("if") {
            Command::Group(self.block("fi"))
        } else if self.keyword("while") || self.keyword("until") {
            Command::Group(self.block("done"))
        } else if self.keyword("for") || self.keyword("select") || self.keyword("foreach") {
            self.for_loop()
        } else if self.keyword("case") {
            self.case()
        } else if self.keyword("[[") {
            Command::Test(self.words_until("]]"))
        } else if self.keyword("function") {
            let name = self.text.take_while(|c| !" \t\n(".contains(c)).to_owned();
            self.function(name)
        } else {
            return None;
        })
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> Command {
        let mut words = Vec::new();
        loop {
            while self.redirect(redirects) {}
            let Some(mut word) = self.word() else { break };
            // In `name[1 << 2]=`, `<<` begins no here-document.
            if words.is_empty()
                && matches!(&word[..], [Part::Text(text)] if text.find('[') > Some(0) && !text.contains([']', '=']))
            {
                word.extend(self.parts(Until::Closing(']'), false));
            }
            words.push(word);
        }
        if let [word] = words.as_slice()
            && let [Part::Text(name)] = word.as_slice()
            && self.text.rest.strip_prefix('(').is_some_and(|rest| rest.trim_start().starts_with(')'))
        {
            return self.function(name.clone());
        }
        Command::Simple(words)
    }

    fn function(&mut self, name: String) -> Command {
        self.skip_blanks();
        if let Some(rest) = self.text.rest.strip_prefix('(').and_then(|rest| rest.trim_start().strip_prefix(')')) {
            self.text.rest = rest;
        }
        self.skip_lines();
        Command::Function { name, body: Rc::new(self.command()) }
    }

    fn for_loop(&mut self) -> Command {
        let mut items = Vec::from_iter(self.arithmetic().map(|expression| vec![Part::Arithmetic(expression)]));
        let name = if items.is_empty() { self.text.name().to_owned() } else { String::new() };
        self.skip_lines();
        if self.keyword("in") {
            items.extend(std::iter::from_fn(|| self.word()));
        } else if self.text.eat("(") {
            items.extend(self.words_until(")"));
        }
        self.skip_blanks();
        self.text.eat(";");
        self.skip_lines();
        // Without `do`, zsh takes one command for the body.
        let body = if self.keyword("do") { self.block("done") } else { vec![self.pipeline()] };
        Command::For { name, items, body }
    }

    fn case(&mut self) -> Command {
        let mut script = vec![Command::Test(self.words_until("in"))];
        loop {
            self.skip_lines();
            if self.text.rest.is_empty() || self.keyword("esac") {
                return Command::Group(script);
            }
            script.extend([Command::Test(self.words_until(")")), Command::Maybe(self.list())]);
            self.text.eat_any(&[";;&", ";;", ";&"]);
        }
    }

    /// Words up to `end`, with the operators between them dropped.
    pub fn words_until(&mut self, end: &str) -> Vec<Word> {
        let mut words = Vec::new();
        loop {
            self.skip_lines();
            if self.text.rest.is_empty() || self.keyword(end) || (end == ")" && self.text.eat(end)) {
                return words;
            }
            match self.word() {
                Some(word) => words.push(word),
                None => drop(self.text.next()),
            }
        }
    }

    /// The inside of `(( ))`, unless the brackets turn out to be two subshells.
    pub fn arithmetic(&mut self) -> Option<Word> {
        let (inside, mut open) = (self.text.rest.strip_prefix("((")?, 1);
        let end = inside.bytes().position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        match self.lookahead.checked_sub(end.unwrap_or(inside.len())) {
            Some(left) => self.lookahead = left,
            None => return self.give_up(),
        }
        let (expression, rest) = inside.split_at(end?);
        self.text.rest = rest.strip_prefix("))")?;
        Some(self.within(expression, |parser| parser.parts(Until::End, true)))
    }

    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        self.skip_blanks();
        let start = self.text.rest;
        let number = self.text.take_while(|c| c.is_ascii_digit()).parse().ok();
        let is_operator = self.text.rest.starts_with(['<', '>', '&']) && !self.at_process();
        let Some(operator) = is_operator.then(|| self.text.eat_any(&REDIRECTIONS)).flatten() else {
            self.text.rest = start;
            return false;
        };
        self.skip_blanks();
        let (start, word, target) = (self.text.rest, self.word().unwrap_or_default(), Rc::new(OnceCell::new()));
        if matches!(operator, "<<" | "<<-") {
            let spelled = start[..start.len() - self.text.rest.len()].replace("\\\n", "");
            let plain = spelled.replace(['\'', '"', '\\'], "");
            let delimiter = if let [Part::Text(text)] = word.as_slice() { text.clone() } else { plain.clone() };
            let (expands, strips_tabs) = (plain == spelled, operator == "<<-");
            self.pending.push(Document { delimiter, expands, strips_tabs, text: Rc::clone(&target) });
        } else {
            target.get_or_init(|| word);
        }
        let descriptor = number.unwrap_or(u32::from(!operator.starts_with('<')));
        redirects.push(Redirect { descriptor, operator, target });
        true
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.text.eat("\n") {
            take(&mut self.pending).iter().for_each(|document| self.document(document));
            self.skip_blanks();
        }
    }

    fn document(&mut self, document: &Document) {
        let mut text = String::new();
        while !self.text.rest.is_empty() {
            self.text.take_while(|c| c == '\t' && document.strips_tabs);
            // Inside `$( )`, bash also ends a document at `EOF)`.
            if let Some(rest) = self.text.rest.strip_prefix(&document.delimiter)
                && self.depth > 0
                && rest.starts_with(')')
            {
                self.text.rest = rest;
                break;
            }
            let start = text.len();
            loop {
                let line = self.text.take_while(|c| c != '\n');
                let continues = document.expands && (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
                text.push_str(&line[..line.len() - usize::from(continues)]);
                if !self.text.eat("\n") || !continues {
                    break;
                }
            }
            if text[start..] == document.delimiter {
                text.truncate(start);
                break;
            }
            text.push('\n');
        }
        let expanded = document.expands.then(|| self.within(&text, |parser| parser.parts(Until::End, true)));
        document.text.get_or_init(|| expanded.unwrap_or(vec![Part::Text(text)]));
    }

    /// Parses other text as if it stood here.
    pub fn within<T: Default>(&mut self, text: &str, parse: impl FnOnce(&mut Parser) -> T) -> T {
        let mut parser = Parser::new(text, self.depth);
        let parsed = parser.nested(|parser| Some(parse(parser)));
        if parser.too_deep { self.give_up() } else { parsed }.unwrap_or_default()
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = if self.depth > MAX_DEPTH { self.give_up() } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    fn give_up<T>(&mut self) -> Option<T> {
        (self.too_deep, self.text.rest) = (true, "");
        None
    }

    fn keyword(&mut self, word: &str) -> bool {
        let ends = |rest: &str| rest.chars().next().is_none_or(|c| " \t\n;&|()<>".contains(c));
        let found = self.text.rest.strip_prefix(word).is_some_and(ends) && self.text.eat(word);
        if found {
            self.skip_blanks();
        }
        found
    }
}
