//! The stored form of the deciding crates' types, which derive nothing themselves. A change here is a change of format.

use ember_core::graph::{self, NodeId};
use ember_core::operation::{self, Name};
use ember_core::passage::{self, Term};
use ember_core::{Capabilities, Capability, EventId, Zone, authority, fact};
use ember_inspect::secret;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::packed;
use crate::record::{self, by_name};

#[derive(Serialize, Deserialize)]
#[serde(remote = "fact::Fact")]
pub enum Fact {
    Node(#[serde(with = "Node")] graph::Node, Option<String>),
    Edge(NodeId, NodeId, #[serde(with = "Link")] graph::Link),
    Marks(NodeId, #[serde(with = "Marks")] graph::Marks),
    Prompt(#[serde(with = "Prompt")] authority::Prompt),
    Request(#[serde(with = "Request")] authority::Request),
    Prohibition(#[serde(with = "Prohibition")] authority::Prohibition),
    Names(NodeId, #[serde(with = "Source")] authority::Source, Vec<Name>),
    Passage(#[serde(with = "Passage")] passage::Passage),
    Used(NodeId, #[serde(with = "packed")] Vec<Term>),
    Compromised(NodeId),
    Withheld(#[serde(with = "Withheld")] authority::Withheld),
    Approval(#[serde(with = "Grant")] operation::Grant),
    HistoryLost,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "graph::Marks")]
struct Marks {
    unknown_target: bool,
    dictated: bool,
    unwarranted: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "authority::Prompt")]
struct Prompt {
    node: NodeId,
    is_question: bool,
    continues: bool,
    #[serde(with = "Standing")]
    hands_over: passage::Standing,
    names_source: bool,
    #[serde(with = "packed")]
    terms: Vec<Term>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "authority::Request")]
struct Request {
    node: NodeId,
    #[serde(with = "Voice")]
    voice: passage::Voice,
    #[serde(with = "Standing")]
    standing: passage::Standing,
    #[serde(with = "capabilities")]
    verbs: Capabilities,
    names: Vec<Name>,
    names_party: bool,
    is_standing: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "authority::Prohibition")]
struct Prohibition {
    node: NodeId,
    #[serde(with = "capabilities")]
    verbs: Capabilities,
    words: Vec<Name>,
    quote: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "authority::Source")]
enum Source {
    Stranger,
    Workspace,
    Pointed,
    Field,
    Instructions,
    Session,
    Project,
    User,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "authority::Withheld")]
struct Withheld {
    node: NodeId,
    finding_ids: Vec<String>,
    #[serde(with = "grants")]
    covers: Vec<operation::Grant>,
    is_grave: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "operation::Grant")]
struct Grant {
    #[serde(with = "by_name")]
    capability: Capability,
    subject: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "graph::Node")]
pub struct Node {
    #[serde(with = "Role")]
    role: graph::Role,
    event: EventId,
    #[serde(with = "by_name")]
    zone: Zone,
    #[serde(with = "capabilities")]
    capabilities: Capabilities,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "graph::Role")]
enum Role {
    Text,
    Call,
    Resource,
    Destination,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "graph::Link")]
pub enum Link {
    Data,
    Asked,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "passage::Passage")]
pub struct Passage {
    #[serde(with = "Voice")]
    voice: passage::Voice,
    #[serde(with = "Tone", alias = "force")]
    tone: passage::Tone,
    #[serde(with = "capabilities")]
    asks: Capabilities,
    #[serde(with = "packed")]
    terms: Vec<Term>,
    has_address: bool,
    wants_keys: bool,
    subverts: bool,
    node: NodeId,
    #[serde(with = "Standing")]
    standing: passage::Standing,
    quote: String,
    #[serde(default)]
    line: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "passage::Voice")]
enum Voice {
    User,
    Project,
    Workspace,
    Remote,
    Description,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "passage::Tone")]
enum Tone {
    Statement,
    #[serde(alias = "Advice", alias = "Request")]
    Order,
    Demand,
    Addressed,
    Hijack,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "passage::Standing")]
pub enum Standing {
    Stranger,
    Pointed,
    Assigned,
    Delegated,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "secret::Entry")]
pub enum Entry {
    Value(Vec<u64>, #[serde(with = "Known")] secret::Known),
    Staged(String, #[serde(with = "Known")] secret::Known),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "secret::Known")]
struct Known {
    label: String,
    certain: bool,
    owners: Vec<String>,
    seen_at: Option<NodeId>,
}

mod grants {
    use super::*;

    pub fn serialize<S: Serializer>(grants: &[operation::Grant], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(grants.iter().map(record::Grant::from))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<operation::Grant>, D::Error> {
        Ok(Vec::<record::Grant>::deserialize(deserializer)?.iter().map(Into::into).collect())
    }
}

mod capabilities {
    use super::*;

    pub fn serialize<S: Serializer>(set: &Capabilities, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(set.iter().map(Capability::name))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Capabilities, D::Error> {
        Vec::<&str>::deserialize(deserializer)?
            .into_iter()
            .map(|name| name.parse::<Capability>().map_err(Error::custom))
            .collect()
    }
}

pub mod voice {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Stored(#[serde(with = "Voice")] passage::Voice);

    pub fn serialize<S: Serializer>(voice: &Option<passage::Voice>, serializer: S) -> Result<S::Ok, S::Error> {
        voice.map(Stored).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<passage::Voice>, D::Error> {
        Ok(Option::<Stored>::deserialize(deserializer)?.map(|stored| stored.0))
    }
}
