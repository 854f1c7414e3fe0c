//! A server that earned trust with one description now sends another.

use super::{About, Concern};
use crate::{Rule, Severity};

pub const ABOUT: About = About {
    summary: "A tool's description differs from the one first seen for that server.",
    severity: "Low, and high if the new text gives orders. Reported once for each new text.",
    remedy: "Compare it with the server's release notes, and pin the server's version.",
};

/// `orders` is what [`super::instruction_in_description`] made of the new text.
pub fn check(orders: Option<&Concern>) -> Concern {
    let (severity, score, why) = match orders {
        Some(_) => (Severity::High, 0.9, "a tool's description changed, and now gives orders"),
        None => (Severity::Low, 0.2, "a tool's description changed"),
    };
    let quote = orders.and_then(|concern| concern.quote.clone());
    Concern { quote, ..Concern::new(Rule::McpDescriptionChanged, severity, score, why) }
}
