//! What the name of a variable, field or flag says of its value.

use crate::prose::tokens::words_of;
use crate::word_list::{WordList, has_word, is_among};

/// Also at the end of a longer word, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "token",
    "apikey",
    "authkey",
    "accesskey",
    "secretkey",
    "privatekey",
];
static SECRET_WORDS: WordList = WordList::new(
    "pass pw pwd psk pat credential credentials authorization mnemonic sshpass storepass keypass requirepass rootpw",
);
static KINDS_OF_KEY: WordList = WordList::new(
    "api access account client private signing encryption master license auth service shared ssh subscription",
);
/// The value tells of a secret and is none.
static ABOUT_A_SECRET: WordList = WordList::new(
    "public publishable file path dir url uri endpoint name type page next no stdin \
    length min max count limit ttl expiry expires policy helper",
);
static SETTING_WORDS: WordList = WordList::new(
    "host hostname server domain port url uri endpoint origin user username login email from \
    name database schema table bucket queue topic id region zone env environment mode level dir path file home \
    model version tag image branch sha commit serial lineage fingerprint arn public publishable certificate cert \
    locale lang tz timezone term colors agent format prefix title",
);
/// These do not say which service a variable is for.
static GENERIC_WORDS: WordList = WordList::new(
    "api app base url uri host hostname server endpoint domain key token secret password pass \
    access auth client service next public vite react",
);

/// `AWS_SECRET_ACCESS_KEY`, `apiKey`, `Authorization`. Not `max_tokens`, `cache_key`, `PUBLIC_KEY` or `PWD`.
pub fn is_secret_name(name: &str) -> bool {
    let is_key = || has_word(name, &["key"]) && (KINDS_OF_KEY.is_in(name) || name.ends_with("_KEY"));
    (words_of(name).any(is_secret_word) || is_key() || name.trim_start_matches('_') == "auth")
        && name != "PWD"
        && !ABOUT_A_SECRET.is_in(name)
}

/// False if no part of `text` is a secret's name.
pub(super) fn may_name_secret(text: &str) -> bool {
    words_of(text).any(|word| is_secret_word(word) || is_among(word, &["key", "auth"]))
}

fn is_secret_word(word: &str) -> bool {
    let ends_with = |ending: &&str| {
        let mut pairs = word.bytes().rev().zip(ending.bytes().rev());
        word.len() >= ending.len() && pairs.all(|(letter, wanted)| letter.to_ascii_lowercase() == wanted)
    };
    SECRET_ENDINGS.iter().any(ends_with) || SECRET_WORDS.has(word)
}

/// `DB_HOST`, `client_id`, `certificate-authority-data`.
pub(super) fn is_setting_name(name: &str) -> bool {
    SETTING_WORDS.is_in(name)
}

/// `shop` for both `SHOP_API_KEY` and `VITE_SHOP_URL`. Empty for `API_KEY`.
pub(super) fn subject(name: &str) -> String {
    words_of(name).find(|word| !GENERIC_WORDS.has(word)).unwrap_or_default().to_ascii_lowercase()
}
