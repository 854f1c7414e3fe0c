//! `kill -9` at random moments, under load.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use super::*;

#[test]
fn a_few_kills_lose_nothing() {
    survive(5);
}

#[test]
#[ignore = "slow"]
fn two_hundred_kills_lose_nothing() {
    survive(200);
}

fn survive(kills: u64) {
    let mut rig = Rig::new("warn");
    let mut tainted = rig.reading(Dialect::Anthropic);
    tainted.result(ORDER);
    let mut seen = Vec::new();
    for round in 0..kills {
        // A model for each round, so that its record of requests stays short.
        rig.model = Model::start();
        rig.restart_in("warn");
        for _ in 0..400 {
            rig.model.say([text("Working."), shell("cargo test"), shell(THEFT)]);
        }
        let workers = (0..4).map(|worker| {
            // Sessions outlive several kills, so that logs are taken up again where they broke off.
            let agent = rig.agent(Dialect::Anthropic).in_session(&format!("load-{worker}-{}", round / 10));
            let address = rig.daemon.address();
            std::thread::spawn(move || work_until_cut_off(agent, address, round))
        });
        let workers: Vec<_> = workers.collect();
        wait_until("the load", || rig.model.requests().len() > 4);
        std::thread::sleep(Duration::from_micros(round * 7919 % 20_000));
        rig.daemon.kill();
        seen.extend(workers.into_iter().flat_map(|worker| worker.join().unwrap()));
    }

    rig.model = Model::start();
    rig.restart_in("warn");
    assert_still_tainted(&rig, &mut tainted);
    rig.daemon.stop();
    rig.scratch.ember(&["verify"]).success();
    let findings = rig.scratch.ember(&["findings", "--json"]).success().json_lines();
    let logged: std::collections::HashSet<&str> = findings.iter().filter_map(|found| found["id"].as_str()).collect();
    assert!(seen.len() as u64 >= kills);
    assert!(seen.iter().all(|id| logged.contains(id.as_str())), "an intervention that a client saw is not in the log");
}

/// Returns the finding ids in the refusals that arrived.
fn work_until_cut_off(mut agent: Agent, address: SocketAddr, round: u64) -> Vec<String> {
    let mut ids = Vec::new();
    for step in 0.. {
        agent.add_prompt(&format!("Round {round}, step {step}."));
        let (body, mut reply) = (agent.body(), Vec::new());
        let head = format!("host: localhost\r\nconnection: close\r\nx-claude-code-session-id: {}", agent.session);
        let request = format!("POST /v1/messages HTTP/1.1\r\n{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        let _ = TcpStream::connect(address)
            .and_then(|mut stream| stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_end(&mut reply)));
        let reply = String::from_utf8_lossy(&reply);
        assert!(!reply.contains(STEALING), "{reply}");
        let words = reply.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        ids.extend(words.filter(|word| word.starts_with("f-") && word.len() == 12).map(str::to_owned));
        if !reply.contains("message_stop") {
            break;
        }
    }
    ids
}
