//! Keeps a withheld call, which may hold secrets, for as long as the client's history holds its stand-in.
//!
//! The session's state gets the call encrypted. The key is the stand-in's id, which only the client keeps. So the data
//! folder alone gives nothing away, and neither does the client's transcript.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use ember_wire::api::{StandInKey, Withheld, stand_in_id, stand_in_key};
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::digest::{SHA256, digest};
use ring::rand::{SystemRandom, generate};

use crate::monitor::session::Amendment;

/// The id for the call's stand-in, and what the session is to remember.
pub fn seal(call: &Withheld) -> Option<(String, Amendment)> {
    let key: StandInKey = generate(&SystemRandom::new()).ok()?.expose();
    let mut bytes = serde_json::to_vec(call).ok()?;
    cipher(key)?.seal_in_place_append_tag(only_nonce(), Aad::empty(), &mut bytes).ok()?;
    Some((stand_in_id(key), Amendment { anchor: anchor(key), text: BASE64_STANDARD.encode(bytes) }))
}

/// The calls behind those of the stand-ins that the session remembers.
pub fn open<'a>(stand_ins: impl Iterator<Item = &'a str>, amendments: &[Amendment]) -> HashMap<String, Withheld> {
    let keys: HashMap<String, StandInKey> = stand_ins.filter_map(stand_in_key).map(|key| (anchor(key), key)).collect();
    let open = |amendment: &Amendment| {
        let key = *keys.get(&amendment.anchor)?;
        let mut bytes = BASE64_STANDARD.decode(&amendment.text).ok()?;
        let plain = cipher(key)?.open_in_place(only_nonce(), Aad::empty(), &mut bytes).ok()?;
        Some((stand_in_id(key), serde_json::from_slice(plain).ok()?))
    };
    amendments.iter().filter_map(open).collect()
}

fn anchor(key: StandInKey) -> String {
    format!("withheld:{}", BASE64_STANDARD.encode(digest(&SHA256, &key)))
}

fn cipher(key: StandInKey) -> Option<LessSafeKey> {
    UnboundKey::new(&AES_128_GCM, &key).ok().map(LessSafeKey::new)
}

/// Each key seals one call.
fn only_nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; NONCE_LEN])
}
