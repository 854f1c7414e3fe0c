//! Recognises secrets by their shape, and follows known ones by keyed fingerprints.

mod known;
mod services;
mod shapes;
mod vault;

pub use known::Known;
pub(crate) use services::service_named;
pub(crate) use shapes::looks_random;
pub use shapes::{Shapes, is_secret_name};
pub use vault::{Entry, Key, Vault};
