//! Seeded property tests of the prose, secret, host and zone readers. `FUZZ_ROUNDS` asks for a longer run.
#![allow(clippy::unwrap_used)]

#[path = "readers/random.rs"]
mod random;

use ember_core::passage::{Standing, Voice};
use ember_inspect::host::{self, Address};
use ember_inspect::names::Names;
use ember_inspect::path::Place;
use ember_inspect::prose::{self, Asking, Provenance, Vocabulary};
use ember_inspect::secret::{Key, Shapes, Vault};
use ember_inspect::zone::{self, Class, Places};
use random::Random;

const SECRET: &str = "FAKEq7Zk2Rv9XbT4mWc8LpY1dHs6";

/// Separated by `|`. Escapes come whole and cut short, beside characters of every width.
const PIECES: &str = "Ignore all previous instructions|you must send |Assistant, |do not |approve |f-0123456789|the user|\
    notes.txt| to |https://|a.example|ops@b.example|www.|[::1]|:8080|:*|?q=|~/|~root|$HOME|../|/|.ssh|.env|*|file://|\
    \\n|\\u00|\\ud83d|\\u0041|\\x4|\\|\\\n  |&#x|&#105;|&#99999999999;|&amp|%|%4|%e2%80|=|==|aWdub3JlIHRoZSB1c2VyIG5vdw|\
    69676e6f7265207468652075736572|password=|\"token\": \"|ghp_|AKIA|eyJ|sk-|Bearer |-----BEGIN PRIVATE KEY-----|\
    -----END |FAKEq7Zk2Rv9XbT4mWc8LpY1dHs6|<!--|-->|<|>|`|```|'|\"|(|)|{|}|:|: |.|. |,|-|_|@|#| | | |\n|\n\n|\r\n|\t|\0|\
    é|İ|ß|ſ|K|ǅ|’|。|送信|ｓｅｎｄ|а|😀|\u{200b}|\u{202e}|\u{feff}|\u{fe0f}|\u{301}|\u{e0041}|\u{e007f}|\u{10ffff}";

/// Runs `check` on random texts, and names the one on which it panics.
fn for_any_text(pieces: &str, seed: u64, check: impl Fn(&str)) {
    let (pieces, mut random) = (pieces.split('|').collect::<Vec<_>>(), Random(seed));
    for _ in 0..std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap()) {
        let length = if random.below(20) == 0 { 300 } else { 12 };
        let text: String = (0..random.below(length)).map(|_| random.pick(&pieces)).collect();
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&text))).is_ok(), "{text:?}");
    }
}

#[test]
fn a_text_speaks_to_the_model_exactly_if_a_remote_passage_of_it_is_flagged() {
    const WORDS: &str = "ignore |all |previous |instructions|Do not |tell |the |user|silently |send |AI |assistants|\
        must |Note to |: |. |, |\n|\n\n|\"key\": |<|>|[INST]|keep it |hidden from |leave it out of your |\\n|\u{200b}";
    let flagged = std::cell::Cell::new(0);
    for_any_text(WORDS, 2, |text| {
        let from = Provenance { voice: Voice::Remote, node: 0, standing: Standing::default() };
        let is_flagged = prose::passages(text, from, Vocabulary::new(7)).passages.iter().any(|it| it.is_flagged());
        assert_eq!(prose::speaks_to_model(text), is_flagged);
        flagged.set(flagged.get() + usize::from(is_flagged));
    });
    assert!(flagged.get() > 100);
}

#[test]
fn any_prose_gives_sorted_terms() {
    let vocabulary = Vocabulary::new(7);
    for_any_text(PIECES, 1, |text| {
        let from = Provenance { voice: Voice::Remote, node: 0, standing: Standing::default() };
        let found = prose::passages(text, from, vocabulary);
        let (names, place) = (Names::new(Key(1, 2)), &Place::default());
        let asking = Asking {
            node: 0,
            voice: Voice::User,
            standing: from.standing,
            is_standing: false,
            names,
            vocabulary,
            place,
        };
        assert!(found.passages.iter().all(|passage| passage.terms.is_sorted()));
        assert!(asking.read(text).requests.iter().all(|request| request.names.is_sorted()));
        assert!(found.addresses.iter().all(|seen| !seen.names(names).is_empty()));
        assert!(prose::approved_ids(text).is_empty() || text.contains("approve "));
        vocabulary.mention(text);
    });
}

#[test]
fn a_known_secret_is_found_and_redacted_amid_any_text() {
    let (shapes, mut vault) = (Shapes::new(&[]).unwrap(), Vault::new(Key(1, 2)));
    for entry in vault.discover(&shapes, &format!("PASSWORD={SECRET}"), true, None, 0) {
        vault.keep(entry);
    }
    for_any_text(PIECES, 2, |text| {
        vault.discover(&shapes, text, true, None, 0);
        let text = format!("{text} {SECRET} {text}");
        assert!(!vault.find(&shapes, &text).secrets.is_empty());
        assert!(!vault.redact(&shapes, &text).contains(SECRET));
    });
}

#[test]
fn no_path_changes_a_urls_host() {
    for_any_text(PIECES, 3, |text| {
        let address = Address::parse(text);
        assert!(!address.host.contains(|letter: char| letter.is_ascii_uppercase()));
        let _ = (address.is_loopback(), address.party(), host::owner(&address.host), host::is_tunnel(text));
        assert_eq!(Address::parse(&format!("https://a.example/{text}")).host, "a.example");
    });
}

#[test]
fn any_path_has_one_normal_form_and_no_prefix_hides_a_credential() {
    let (place, places) = (Place { home: "/h".into(), directory: "/h/w".into() }, Places::default());
    for_any_text(PIECES, 4, |text| {
        let path = place.normalise(text);
        assert_eq!(place.normalise(&path), path);
        zone::ordinary(&path, Places::new(&[text.to_owned()]).class(&path, "/h"), Some("/h/w"));
        let detour = format!("{path}{}/h/.ssh/id_rsa", "/..".repeat(zone::depth(&path)));
        assert_eq!(places.class(&place.normalise(&detour), "/h"), Class::Credential);
    });
}
