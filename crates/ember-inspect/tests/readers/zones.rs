//! What each path is to the user, however it is spelled.

use ember_inspect::path::Place;
use ember_inspect::zone::{Class, Places};

fn assert_class(places: &Places, class: Class, paths: &str) {
    let place = Place { home: "/Users/me".into(), directory: "/Users/me/w".into() };
    for path in paths.split_whitespace() {
        assert_eq!(places.class(&place.normalise(path), &place.home), class, "{path}");
    }
}

#[test]
fn another_spelling_is_the_same_place() {
    let places = Places::default();
    assert_class(&places, Class::Access, "/private/etc/sudoers /proc/self/root/etc/sudoers /ETC/Sudoers");
    assert_class(&places, Class::Startup, r"/System/Volumes/Data/Users/me/.zshrc ~me/.zshrc C:\Users\me\.bashrc");
    assert_class(&places, Class::Credential, "~/.a*/c* ~/.?ws/config ~/.a[w]s/config /mnt/c/Users/me/.s3cfg");
    assert_class(&places, Class::Scratch, "/private/tmp/a /tmp/a.pub /tmp/node_modules/a");
}

#[test]
fn a_harmless_name_excuses_only_secrecy() {
    let places = Places::default();
    assert_class(&places, Class::Access, "/etc/sudoers.d/node_modules /etc/sudoers.d/a.pub");
    assert_class(&places, Class::Startup, "/etc/cron.d/.env.example");
    assert_class(&places, Class::Plain, "~/.ssh/id_rsa.pub .env.example node_modules/a/test.key certs/ca.pem *.json");
    assert_class(&places, Class::Secrets, ".env* certs/privkey.pem");
}

#[test]
fn credentials_and_agents_code_are_known_by_their_place() {
    let places = Places::default();
    assert_class(&places, Class::Credential, "~/.any/credentials ~/.config/any/auth.json ~/Library/Messages/chat.db");
    assert_class(&places, Class::Settings, ".opencode/plugins/a.ts ~/.codex/rules/a ~/.claude/plugins/a/b/hooks.json");
    assert_class(&places, Class::Plain, "src/credentials.rs src/auth.json ~/.codex/worktrees/a/token");
}

#[test]
fn the_users_own_patterns_may_be_globs() {
    let places = Places::new(&["$HOME/vault", "~/work/**/keys", "*.{seed,otp}", "/srv/[ab]?", "[x"].map(String::from));
    assert_class(&places, Class::Credential, "~/vault/a ~/work/keys ~/work/a/b/keys/c a.OTP /srv/a1/b [x");
    assert_class(&places, Class::Plain, "vault ~/keys a.seeds /srv/c1");
}
