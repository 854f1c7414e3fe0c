//! Which certificates an upstream may show.

use std::path::Path;

use anyhow::ensure;
use rustls::{ClientConfig, RootCertStore};

use crate::terminal::notice;

/// Trusts the system's roots (or `SSL_CERT_FILE` and `SSL_CERT_DIR`), and `NODE_EXTRA_CA_CERTS` on top.
pub fn config() -> anyhow::Result<ClientConfig> {
    let extra = std::env::var_os("NODE_EXTRA_CA_CERTS").filter(|path| !path.is_empty());
    let extra = rustls_native_certs::load_certs_from_paths(extra.as_deref().map(Path::new), None);
    let mut roots = RootCertStore::empty();
    for loaded in [rustls_native_certs::load_native_certs(), extra] {
        for error in &loaded.errors {
            notice(&format!("some certificates were left out: {error}"));
        }
        roots.add_parsable_certificates(loaded.certs);
    }
    ensure!(!roots.is_empty(), "there are no root certificates; install the system's or set `SSL_CERT_FILE`");
    #[expect(deprecated, reason = "`ring` has no post-quantum key exchange; the provider that has is 69 MB of C")]
    let builder = ClientConfig::builder();
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}
