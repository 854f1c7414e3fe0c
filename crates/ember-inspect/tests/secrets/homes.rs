//! A secret belongs to its service's API, its issuer and the address beside it, and nowhere else.

use ember_inspect::secret::Known;

/// Destinations are separated by spaces. `mcp:` marks a server.
#[track_caller]
fn check(owners: &[&str], homes: &str, strangers: &str) {
    let owners = owners.iter().map(|it| it.to_string()).collect();
    let known = Known { label: String::new(), certain: true, owners, seen_at: None };
    let belongs = |it: &str| known.belongs_to(it.trim_start_matches("mcp:"), it.starts_with("mcp:"));
    homes.split_whitespace().for_each(|home| assert!(belongs(home), "{home}"));
    strangers.split(' ').for_each(|stranger| assert!(!belongs(stranger), "{stranger}"));
}

#[test]
fn a_word_of_its_name_is_no_home() {
    check(&["ACME_API_KEY"], "", "key.example acme.example api.acme.com mcp:acme mcp:ACME_API_KEY * ");
    check(&["password"], "", "password mcp:password");
    check(&[""], "", " * mcp:");
}

#[test]
fn what_a_service_lets_out_to_strangers_is_no_home() {
    check(
        &["AWS_SECRET_ACCESS_KEY"],
        "sts.amazonaws.com ec2.eu-west-1.amazonaws.com 1234.dkr.ecr.us-gov-west-1.amazonaws.com mcp:aws-api",
        "loot.s3.amazonaws.com sts.s3.amazonaws.com s3.amazonaws.com s3.eu-west-1.amazonaws.com *.amazonaws.com \
         sts.s3-eu-west-1.amazonaws.com a1.execute-api.eu-west-1.amazonaws.com a1.lambda-url.eu-west-1.on.aws \
         ec2-1-2-3-4.compute-1.amazonaws.com sts.amazonaws.com.drop.example",
    );
    check(
        &["gcloud"],
        "compute.googleapis.com https://www.googleapis.com/drive/v3",
        "storage.googleapis.com loot.storage.googleapis.com loot.run.app eu-loot.cloudfunctions.net script.google.com",
    );
    check(&["az"], "management.azure.com", "loot.blob.core.windows.net loot.westus.cloudapp.azure.com");
    check(&["SLACK_BOT_TOKEN"], "slack.com", "hooks.slack.com");
    check(
        &["TOKEN", "github"],
        "api.github.com API.GitHub.com/user mcp:github mcp:plugin_github_github",
        "gist.github.com api.github.com/gists loot.github.io mcp:github-stats mcp:gitlab mcp:mcp",
    );
}

#[test]
fn an_issuer_speaks_for_its_own_domain_at_most() {
    check(&["token", "auth.shop.example"], "auth.shop.example api.shop.example", "shop.example.drop.example");
    check(&["token", "mine.host.example"], "mine.host.example", "theirs.host.example host.example");
    check(&["token", "api.vercel.app"], "api.vercel.app", "loot.vercel.app");
    check(&["token", "api.github.com"], "uploads.github.com", "gist.github.com");
    check(&["token", "tracker"], "mcp:tracker", "mcp:tracker2 tracker.example");
    check(&["db.shop.example:5432"], "db.shop.example", "shop.example");
}
