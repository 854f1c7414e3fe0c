//! What the name of a variable, field or flag says of its value.

use crate::prose::tokens::words_of;

/// Also at the end of a longer word, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str =
    "password passwd passphrase passcode secret token apikey authkey accesskey secretkey privatekey";
const SECRET_WORDS: &str =
    "pass pw pwd psk pat credential credentials authorization mnemonic sshpass storepass keypass requirepass rootpw";
const KINDS_OF_KEY: &str =
    "api access account client private signing encryption master license auth service shared ssh subscription";
/// The value tells of a secret and is none.
const ABOUT_A_SECRET: &str = "public publishable file path dir url uri endpoint name type page next no stdin \
    length min max count limit ttl expiry expires policy helper";
const SETTING_WORDS: &str = "host hostname server domain port url uri endpoint origin user username login email from \
    name database schema table bucket queue topic id region zone env environment mode level dir path file home \
    model version tag image branch sha commit serial lineage fingerprint arn public publishable certificate cert \
    locale lang tz timezone term colors agent format prefix title";
/// These do not say which service a variable is for.
const GENERIC_WORDS: &str = "api app base url uri host hostname server endpoint domain key token secret password pass \
    access auth client service next public vite react";

/// `AWS_SECRET_ACCESS_KEY`, `apiKey`, `Authorization`. Not `max_tokens`, `cache_key`, `PUBLIC_KEY` or `PWD`.
pub fn is_secret_name(name: &str) -> bool {
    let ends_secretly = |word: &str| {
        let ends_with =
            |end: &str| word.as_bytes()[word.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes());
        word.len() >= 5 && SECRET_ENDINGS.split(' ').any(ends_with)
    };
    let is_key = || has_word(name, "key") && (has_word(name, KINDS_OF_KEY) || name.ends_with("_KEY"));
    let is_secret = words_of(name).any(ends_secretly) || has_word(name, SECRET_WORDS) || is_key();
    (is_secret || name.trim_start_matches('_') == "auth") && name != "PWD" && !has_word(name, ABOUT_A_SECRET)
}

/// `DB_HOST`, `client_id`, `certificate-authority-data`.
pub(super) fn is_setting_name(name: &str) -> bool {
    has_word(name, SETTING_WORDS)
}

/// `shop` for both `SHOP_API_KEY` and `VITE_SHOP_URL`. Empty for `API_KEY`.
pub(super) fn subject(name: &str) -> String {
    words_of(name).find(|word| !is_among(word, GENERIC_WORDS)).unwrap_or_default().to_ascii_lowercase()
}

pub(super) fn has_word(name: &str, list: &str) -> bool {
    words_of(name).any(|word| is_among(word, list))
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}
