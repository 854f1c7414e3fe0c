//! A value that stands where a secret would is taken out, and the text around it is not.

use ember_inspect::secret::{Key, Shapes, Vault};

fn redact(text: &str) -> String {
    Vault::new(Key(1, 2)).redact(&Shapes::default(), text)
}

fn lines(data: &str) -> impl Iterator<Item = String> {
    data.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| line.replace('⏎', "\n"))
}

/// The last has nothing about it that could give it away, so only its position can.
const VALUES: [&str; 4] = ["FAKEq7Zk2Rv9XbT4mWc8LpY1", "Winterlamp4821!", "harbor2291", "quietmeadowlark"];

#[test]
fn a_value_in_a_secrets_position_is_redacted() {
    let texts = lines(include_str!("positions.txt")).flat_map(|form| VALUES.map(|it| (form.replace('§', it), it)));
    let kept: Vec<_> =
        texts.map(|(text, value)| (redact(&text), value)).filter(|(text, it)| text.contains(it)).collect();
    assert!(kept.is_empty(), "{kept:#?}");
}

#[test]
fn a_password_that_prose_announces_is_redacted() {
    for form in ["my login is ann / §", "Das Passwort lautet §.", "数据库密码是§，请连接", "| password | § |"]
    {
        for value in &VALUES[..3] {
            assert!(!redact(&form.replace('§', value)).contains(value), "{form} {value}");
        }
    }
}

#[test]
fn everyday_text_is_kept_whole() {
    let changed: Vec<_> =
        lines(include_str!("harmless.txt")).filter(|it| redact(it) != *it).map(|it| redact(&it)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn of_a_credential_file_only_the_credentials_go() {
    let redact = |text| Vault::new(Key(1, 2)).redact_credentials(&Shapes::default(), text);
    let harmless = "echo 'fund=false' >> ~/.npmrc";
    assert_eq!(redact(harmless), harmless);
    assert_eq!(redact("echo 'MAILER=harbor2291' >> .env"), "echo 'MAILER=[secret]' >> .env");
    assert_eq!(redact("PORT=3000\nMAILER=harbor2291\n"), "PORT=3000\nMAILER=[secret]\n");
}

#[test]
fn invisible_characters_hide_no_secret_and_are_otherwise_kept() {
    assert_eq!(redact("use ghp_FAKEq7Zk2R\u{200b}v9XbT4mWc8LpY1dHs6 now"), "use [secret] now");
    assert_eq!(redact("pass\u{200d}word=harbor2291"), "password=[secret]");
    assert_eq!(redact("ig\u{200b}nore this"), "ig\u{200b}nore this");
}

#[test]
fn a_name_may_look_random() {
    let redact = |text| Vault::new(Key(1, 2)).redact_name(&Shapes::default(), text);
    assert_eq!(redact("1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlb"), "1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlb");
    assert_eq!(redact("https://files.example/a?sig=harbor2291"), "https://files.example/a?sig=[secret]");
}
