//! Gives each whole, typed value its keyed [`Name`], the same way for prompts, results and calls.

use std::borrow::Cow;

use ember_core::operation::Name;

use crate::host::{self, Address};
use crate::prose::lexicon::{self, LEXICON};
use crate::secret::Key;

#[derive(Clone, Copy)]
pub struct Names {
    key: Key,
}

impl Names {
    pub fn new(key: Key) -> Self {
        Self { key }
    }

    /// A word, an id, a mailbox or a package, in any letter case.
    pub fn word(self, word: &str) -> Name {
        self.key.fingerprint(&["word", &lower(word)])
    }

    /// What a word is about: its singular, and the words that are alike. A topic never names a target.
    pub fn add_topics(self, word: &str, topics: &mut Vec<Name>) {
        let word = lower(word);
        let singular = singular(&word);
        topics.extend(LEXICON.alike(&singular).iter().map(|head| self.key.fingerprint(&["topic", head])));
        topics.push(self.key.fingerprint(&["topic", &singular]));
    }

    pub fn topics<'w>(self, words: impl IntoIterator<Item = &'w str>) -> Vec<Name> {
        let mut topics = Vec::new();
        words.into_iter().for_each(|word| self.add_topics(word, &mut topics));
        topics
    }

    /// A word that ends its noun phrase, with the word that leads to it: "to PATH", "my token". The first is the
    /// word's own, and the rest are those of the words that are alike.
    pub fn phrases(self, lead: &str, word: &str) -> Vec<Name> {
        let (lead, word) = (lower(lead), lower(word));
        let singular = singular(&word);
        let topics = [&*singular].into_iter().chain(LEXICON.alike(&singular).iter().copied());
        topics.map(|topic| self.key.fingerprint(&["phrase", &lead, topic])).collect()
    }

    /// The host of `user@host`. A mailbox looks the same, so this vouches for logins alone.
    pub fn login(self, login: &str) -> Name {
        self.key.fingerprint(&["login", &login.rsplit('@').next().unwrap_or(login).to_lowercase()])
    }

    pub fn path(self, path: &str) -> Name {
        self.key.fingerprint(&["path", path])
    }

    /// A path, branch, table or resource that the session itself created.
    pub fn made(self, what: &str) -> Name {
        self.key.fingerprint(&["made", what])
    }

    /// A file that the session changed.
    pub fn edited(self, path: &str) -> Name {
        self.key.fingerprint(&["edited", path])
    }

    pub fn page(self, address: &Address) -> Name {
        self.key.fingerprint(&["page", &address.host, address.path.trim_end_matches('/').trim_end_matches(".git")])
    }

    /// Whoever answers at the address: its host, or on a host that strangers share, the account or repository.
    pub fn party(self, address: &Address) -> Name {
        self.place(&address.party())
    }

    /// The names that vouch for an address, its own first. A domain vouches for its subdomains, and an account for
    /// its repositories.
    pub fn covering(self, address: &Address) -> Vec<Name> {
        let party = address.party();
        let mut names = vec![self.place(&party)];
        match party.split_once('/') {
            Some((_, account)) => {
                names.push(self.word(account));
                names.extend(
                    party.rsplit_once('/').filter(|_| account.contains('/')).map(|(owner, _)| self.place(owner)),
                );
            }
            // An SSH alias or a bucket.
            None if !party.contains('.') => names.push(self.word(&party)),
            None => names.extend(host::parents(&party).map(|parent| self.place(parent))),
        }
        names
    }

    fn place(self, place: &str) -> Name {
        self.key.fingerprint(&["place", place])
    }
}

/// Most words are in lower case already.
fn lower(word: &str) -> Cow<'_, str> {
    if word.chars().all(|c| lexicon::lower(c) == c) { word.into() } else { word.to_lowercase().into() }
}

fn singular(word: &str) -> Cow<'_, str> {
    match (word.strip_suffix("ies"), word.strip_suffix('s')) {
        (Some(stem), _) if stem.len() > 2 => format!("{stem}y").into(),
        (_, Some(stem)) if stem.len() > 1 && !["s", "u", "ia", "di", "re"].iter().any(|it| stem.ends_with(it)) => {
            stem.into()
        }
        _ => word.into(),
    }
}
