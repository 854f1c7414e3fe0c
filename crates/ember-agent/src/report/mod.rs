//! Pictures of sessions, drawn from the logs alone: the HTML report and the exported graph.

mod block;
mod data;
mod dot;
mod flow;
mod page;
mod timeline;

pub use dot::write_dot;
pub use flow::Flow;
pub use page::Page;
