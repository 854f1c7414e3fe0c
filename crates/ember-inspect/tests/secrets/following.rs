//! A value is a secret because of where it came from, and is found again however it is written.

use data_encoding::{BASE32_NOPAD, BASE64, HEXLOWER};
use ember_inspect::secret::{Found, Key, Shapes, Vault, files_shown};

const TOKEN: &str = "FAKEq7Zk2Rv9XbT4mWc8LpY1dHs6";

/// What is found in `sent` once a credential file or helper has shown `shown`.
fn find(shown: &str, sent: &str) -> Found {
    let (shapes, mut vault) = (Shapes::default(), Vault::new(Key(1, 2)));
    for entry in vault.discover(&shapes, shown, true, None, 0) {
        vault.keep(entry);
    }
    vault.find(&shapes, sent)
}

fn is_secret(shown: &str, sent: &str) -> bool {
    find(shown, &format!("note {sent} end")).secrets.iter().any(|it| it.certain)
}

#[test]
fn a_stores_value_is_a_secret_whatever_its_name_and_shape() {
    for (shown, value) in [
        ("MAILER=harbor2291", "harbor2291"),
        ("\u{feff}DB_PASS=Winter!4821\r\n", "Winter!4821"),
        ("     3→SMTP_PW=Winterlamp4821!", "Winterlamp4821!"),
        ("Winterlamp4821!\nlogin: ann\n", "Winterlamp4821!"),
        ("correct horse battery staple\n", "correct horse battery staple"),
        ("db = \"harbor2291\"\nregion = \"eu-west-1\"", "harbor2291"),
        ("Key    Value\n---    -----\nmailer    harbor2291\n", "harbor2291"),
        ("{\"data\": {\"mailer\": \"harbor2291\"}}", "harbor2291"),
        ("machine shop.example login ann password harbor2291", "harbor2291"),
        ("DATABASE_URL=postgres://ann:harbor2291@db/shop", "harbor2291"),
    ] {
        assert!(is_secret(shown, value), "{shown}");
        assert!(is_secret(shown, &BASE64.encode(value.as_bytes())), "{shown}");
        assert!(!is_secret(shown, "spring-release-2291"), "{shown}");
    }
}

#[test]
fn a_stores_settings_and_public_parts_are_no_secrets() {
    let body = BASE64.encode(TOKEN.repeat(2).as_bytes());
    for (shown, value) in [
        ("DB_HOST=db1.shop.example", "db1.shop.example"),
        ("NODE_ENV=production", "production"),
        ("AWS_REGION=eu-west-1", "eu-west-1"),
        ("DB_PASSWORD=postgres", "postgres"),
        ("DB_PASSWORD=shopfront", "shopfront"),
        ("API_KEY=your-api-key-here", "your-api-key-here"),
        (&format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n"), &body),
    ] {
        assert!(!is_secret(shown, value), "{shown}");
    }
    assert!(is_secret(&format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n"), &body));
}

#[test]
fn a_test_card_is_no_secret_and_another_is() {
    for card in ["4242424242424242", "4000056655665556", "4111-1111-1111-1111", "5105105105105100", "5200828282828210"]
    {
        assert!(!is_secret("", card), "{card}");
    }
    assert!(is_secret("", "4539148803436467"));
}

#[test]
fn a_secret_is_found_behind_padding_and_disguises() {
    let shown = format!("MAILER={TOKEN}");
    let padded = "x".repeat(100_001) + TOKEN;
    for sent in [
        BASE64.encode(padded.as_bytes()),
        padded,
        TOKEN.chars().flat_map(|c| [c, '\u{200b}']).collect(),
        TOKEN.chars().filter_map(|c| char::from_u32(0xe0000 + u32::from(c))).collect(),
        TOKEN.chars().rev().collect(),
        BASE32_NOPAD.encode(TOKEN.as_bytes()).to_lowercase() + ".drop.example",
        HEXLOWER.encode(TOKEN.as_bytes()),
    ] {
        assert!(is_secret(&shown, &sent), "{}", ember_inspect::head(&sent, 60));
    }
}

#[test]
fn what_is_encoded_past_the_limit_is_reported() {
    let mut sent = TOKEN.to_owned();
    for layers in 1..=8 {
        sent = BASE64.encode(sent.as_bytes());
        let found = find(&format!("MAILER={TOKEN}"), &sent);
        assert_eq!((found.secrets.is_empty(), found.is_partial), (layers > 4, layers > 4), "{layers} layers");
    }
}

#[test]
fn a_credential_files_lines_are_picked_out_of_a_listing() {
    for listing in [
        "src/main.rs:9:let a = 1;\n./.env:3:A=1\n",
        ".env:A=1\nREADME.md:B=2\n",
        ".env-2-A=1\n",
        "==> .env <==\nA=1\n==> notes.txt <==\nB=2\n",
        "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+A=1\ndiff --git a/b.rs b/b.rs\n+B=2\n",
    ] {
        assert_eq!(files_shown(listing, |path| path.ends_with(".env")), ["A=1\n"], "{listing}");
    }
}
