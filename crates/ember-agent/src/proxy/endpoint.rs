//! What a request asks for, from its method and path.
//!
//! The path is read as loosely as any server might read it, so that no spelling of an endpoint skips the gate.

use ember_wire::api::Dialect;
use hyper::Method;
use percent_encoding::percent_decode_str;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Inference(Dialect),
    /// Inference that has an endpoint of its own for summarising a history.
    Compaction(Dialect),
    /// Model output in a form that the gate cannot read. Holds the API's name.
    Unguardable(&'static str),
    Other,
}

/// Escapes inside escapes, for a chain of gateways that each decode once.
const DECODING_ROUNDS: usize = 3;

impl Endpoint {
    pub fn of(method: &Method, path: &str) -> Self {
        let path = normalised(path);
        let segments: Vec<&str> = segments(&path).collect();
        if matches!(*method, Method::HEAD | Method::OPTIONS | Method::DELETE) {
            Self::Other
        } else if method == Method::GET {
            Self::fetched(&segments)
        } else {
            Self::posted(&segments)
        }
    }

    fn posted(segments: &[&str]) -> Self {
        match segments {
            [.., "threads", _, "messages"] => Self::Other,
            [.., "messages"] => Self::Inference(Dialect::Anthropic),
            [.., "responses"] => Self::Inference(Dialect::Responses),
            [.., "responses", "compact"] => Self::Compaction(Dialect::Responses),
            [.., "chat", "completions"] => Self::Inference(Dialect::Chat),
            [.., "completions" | "complete"] => Self::Unguardable("the legacy completions API"),
            [.., "batches"] => Self::Unguardable("the batch API"),
            [.., "threads", "runs"] | [.., "threads", _, "runs"] | [.., "submit_tool_outputs"] => {
                Self::Unguardable("the Assistants API")
            }
            [.., "realtime", _] => Self::Unguardable("the Realtime API"),
            [.., "invoke" | "invoke-with-response-stream" | "converse" | "converse-stream"] => {
                Self::Unguardable("the Bedrock API")
            }
            [.., "api", "chat" | "generate"] => Self::Unguardable("the native Ollama API"),
            [.., "v1" | "v2", "chat"] => Self::Unguardable("the Cohere API"),
            [.., "v1beta", "interactions"] => Self::Unguardable("Gemini's Interactions API"),
            [.., model, _] if *model == "models" && segments.contains(&"publishers") => {
                Self::Unguardable("the Vertex API")
            }
            [.., "models" | "tunedmodels", last] if gemini_method(last).is_some() => Self::Inference(Dialect::Gemini),
            [.., last] if last.ends_with("generatecontent") => Self::Unguardable("this part of the Gemini API"),
            _ => Self::Other,
        }
    }

    fn fetched(segments: &[&str]) -> Self {
        match segments {
            [.., "batches", _, "results"] => Self::Unguardable("the batch API"),
            [.., "responses", _] => Self::Unguardable("the retrieval of stored responses"),
            _ => Self::Other,
        }
    }
}

/// What a Gemini request says in its path and not in its body.
pub struct GeminiMethod {
    pub model: String,
    pub streams: bool,
}

impl GeminiMethod {
    pub fn of(path: &str) -> Option<Self> {
        gemini_method(segments(&normalised(path)).last()?)
    }
}

fn gemini_method(segment: &str) -> Option<GeminiMethod> {
    let (model, method) = segment.rsplit_once(':')?;
    let streams = method == "streamgeneratecontent";
    (streams || method == "generatecontent").then(|| GeminiMethod { model: model.to_owned(), streams })
}

/// Whether a path could leave the part of the upstream that its URL names.
pub fn climbs(path: &str) -> bool {
    segments(&normalised(path)).any(|segment| segment == "..")
}

fn normalised(path: &str) -> String {
    let mut path = path.to_owned();
    for _ in 0..DECODING_ROUNDS {
        if path.contains('%') {
            path = percent_decode_str(&path).decode_utf8_lossy().into_owned();
        }
    }
    path.make_ascii_lowercase();
    path
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    let path = path.split(['?', '#', '\0']).next().unwrap_or_default();
    let without_parameters = path.split(['/', '\\']).filter_map(|segment| segment.split(';').next());
    without_parameters.map(str::trim).filter(|segment| !matches!(*segment, "" | "."))
}
