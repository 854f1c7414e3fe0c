//! What a value looks like, apart from its name and its surroundings.

use crate::prose::tokens::words_of;
use crate::word_list::{WordList, is_among};

pub(super) const LEAST_GENERATED_BYTES: usize = 16;
pub(super) const LEAST_PASSWORD_BYTES: usize = 7;
const PASSWORD_SYMBOLS: [char; 9] = ['!', '@', '#', '$', '%', '^', '&', '*', '?'];
/// What follows a secret's name in code and in messages.
static NO_VALUES: WordList = WordList::new(
    "true false null none nil undefined yes no on off string str text varchar bool boolean int \
    number any optional self await new not the a an in set unset empty missing required invalid incorrect wrong \
    expired valid correct stored write read",
);
/// What samples and development set-ups make their passwords of.
static STOCK_WORDS: WordList = WordList::new(
    "password pass secret supersecret key token api jwt my the a me change changeit dev \
    development local test testing example sample dummy placeholder todo default admin root user guest postgres mysql \
    redis mongo minioadmin in production here redacted",
);

/// Digits, capitals and small letters alternate more than they do in a name.
pub fn looks_random(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let switches = switches(value);
    switches * 5 >= value.len() * 2 || digits > 0 && switches >= 2 && (switches + digits) * 4 >= value.len()
}

fn switches(value: &str) -> usize {
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pairs = value.as_bytes().array_windows().filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    pairs.filter(|&&[first, second]| kind(first) != kind(second)).count()
}

/// What a generator of keys gives, and no identifier, hash or UUID does: both cases, in no order.
pub(super) fn is_generated(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    let is_word = |word: &&str| {
        word.len() >= 3
            && word.contains(['a', 'e', 'i', 'o', 'u', 'y', 'A', 'E', 'I', 'O', 'U'])
            && !word.ends_with(char::is_uppercase)
    };
    let is_wordy = || words_of(value).filter(is_word).map(str::len).sum::<usize>() * 5 >= value.len() * 3;
    value.len() >= LEAST_GENERATED_BYTES
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && switches(value) * 5 >= value.len() * 2
        && !is_wordy()
}

/// Letters with a digit or a symbol, as people make passwords, and no address of anything.
pub(super) fn may_be_password(value: &str) -> bool {
    value.len() >= 6
        && value.contains(char::is_alphabetic)
        && (value.contains(|c: char| c.is_ascii_digit()) || value.trim_end_matches('?').contains(PASSWORD_SYMBOLS))
        && !is_address(value)
        && !is_reference(value)
}

/// The same, and unlike the versions, commits, dates and identifiers that technical prose is full of.
pub(super) fn looks_like_password(value: &str) -> bool {
    let count = |kind: fn(&u8) -> bool| value.bytes().filter(kind).count();
    let is_commit = matches!(value.len(), 0..=12 | 40) && count(u8::is_ascii_hexdigit) == value.len();
    let has_symbol = value.trim_end_matches(['?', '!']).contains(PASSWORD_SYMBOLS);
    let digits = count(u8::is_ascii_digit);
    let is_mixed = digits >= 2 || digits == 1 && (has_symbol || value.ends_with(|c: char| !c.is_alphabetic()));
    let is_compound = value.contains(['.', '_', '-']) && !has_symbol && !(value.len() >= 16 && looks_random(value));
    value.len() >= LEAST_PASSWORD_BYTES
        && count(u8::is_ascii_alphabetic) >= 3
        && value.starts_with(char::is_alphanumeric)
        && is_mixed
        && !(is_commit
            || is_compound
            || is_address(value)
            || is_among(value, &["ed25519", "secp256k1", "secp256r1", "aes256gcm"]))
}

/// All four kinds of character that password policies ask for, in one word that is no code.
pub(super) fn meets_password_policy(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    (8..=64).contains(&value.len())
        && value.contains(PASSWORD_SYMBOLS)
        && [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit].into_iter().all(has)
        && !value.contains(['/', '.', '\\'])
        && !value.starts_with(['$', '&', '*', '%', '#', '@'])
}

/// `sunshine`, `shop_dev`.
pub(super) fn is_plain_word(value: &str) -> bool {
    value.len() < 16 && value.chars().all(|c| c.is_lowercase() || matches!(c, '_' | '-'))
}

/// A path, URL, host, mailbox or file name.
pub(super) fn is_address(value: &str) -> bool {
    let is_ending = |end: &str| (1..=8).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase());
    let without_port = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    value.contains("://")
        || value.starts_with(['/', '~', '.'])
        || value.contains('/') && !is_generated(value)
        || without_port.rsplit_once('.').is_some_and(|(_, end)| is_ending(end))
}

/// Stands where a value would: a variable, a template, a mask or a type.
pub(super) fn is_reference(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        let is_one_case = !name.contains(char::is_lowercase) || !name.contains(char::is_uppercase);
        name.starts_with(['{', '(']) || name.starts_with("env:") || is_one_case && !name.contains(PASSWORD_SYMBOLS)
    });
    is_variable
        || value.starts_with(['{', '<', '[']) && (value.len() <= 2 || value.contains(['}', '>', ']', '"']))
        || value.starts_with("{{")
        || value.starts_with("***")
        || value.starts_with("[secret")
        || !value.contains(char::is_alphanumeric)
        || value.len() <= 5 && value.bytes().all(|byte| byte.is_ascii_digit())
        || NO_VALUES.has(value.trim_end_matches(['.', ',', ';', ')', ':']))
}

/// `changeme`, `postgres`, `your-api-key`: everyone has it, and honest text is full of it.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_stock = !value.contains(|c: char| c.is_ascii_digit()) && words_of(value).all(|it| STOCK_WORDS.has(it));
    let asks_for_one =
        words_of(value).next().is_some_and(|first| is_among(first, &["your", "changeme", "replace", "insert"]));
    is_stock || asks_for_one || value.contains("xxxxxx") || value.ends_with("...")
}

/// Sixteen digits that start as the big issuers' do, and pass the Luhn check.
pub(super) fn is_card_number(run: &str) -> bool {
    let is_shaped = matches!(run.as_bytes(), [b'4', ..] | [b'5', b'1'..=b'5', ..]) && matches!(run.len(), 16 | 19);
    if !is_shaped || run.contains(char::is_alphabetic) {
        return false;
    }
    let digits: Vec<_> = run.chars().rev().filter_map(|c| c.to_digit(10)).collect();
    let sum: u32 = digits.iter().enumerate().map(|(at, digit)| digit << (at % 2)).map(|it| it / 10 + it % 10).sum();
    // The numbers that payment services hand out for testing are made to be remembered, so they repeat themselves.
    let different_pairs = digits.windows(2).collect::<std::collections::HashSet<_>>().len();
    let is_sample = different_pairs <= 10 || digits.chunk_by(u32::eq).any(|same| same.len() >= 5);
    digits.len() == 16 && sum.is_multiple_of(10) && !is_sample
}
