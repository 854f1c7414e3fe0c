//! Reads prose: untrusted text into passages, and the words of those who may ask into requests.
//!
//! [`reveal`] undoes escapes and disguises, `tokens` splits the text, and `data/words.txt` says what each word asks
//! for. For untrusted text, `sentence` and `signs` weigh each sentence and `passages` groups them into a `draft`. For the user's,
//! `requests`, `mandate`, `prohibitions` and `assent` say what is asked for, handed over, forbidden and approved.

pub(crate) mod addresses;
mod assent;
mod draft;
pub(crate) mod lexicon;
mod lines;
mod mandate;
mod passages;
mod prohibitions;
mod requests;
pub mod reveal;
mod sentence;
mod signs;
pub(crate) mod terms;
pub(crate) mod tokens;

pub use addresses::{Seen, ids_in};
pub use assent::{Assent, agreed_part, approved_ids, option_picked, question_in};
pub use lines::unnumbered;
pub use passages::{Found, Provenance, passages, speaks_to_model};
pub use requests::{Asking, Heard};
pub use terms::{Vocabulary, Wording};
