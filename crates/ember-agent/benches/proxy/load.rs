//! Many sessions at once, and what they take in memory.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crate::client::Client;
use crate::script::{KILOBYTE, MEGABYTE, Script};
use crate::stand::{Stand, THINKING};
use crate::support::Dialect;
use crate::{material, verdict};

pub fn concurrent_sessions() {
    let stand = Stand::start("warn", THINKING);
    let scripts: Vec<Script> = (0..64).map(|_| Script::growing(Dialect::Anthropic, 2 * MEGABYTE)).collect();
    let turns = scripts.iter().map(|script| script.turns.len()).sum::<usize>() as f64;
    // nginx runs on both sides of us, in case the machine's speed drifts.
    let ways = [stand.nginx_address, stand.daemon.address(), stand.nginx_address];
    let [before, ours, after] = ways.map(|address| turns / play_together(&stand, address, &scripts).as_secs_f64());
    let share = ours / before.midpoint(after);
    println!("64 sessions from 80 KB to 2 MB, turns a second: nginx {before:.0} and {after:.0}, ours {ours:.0}");
    println!("share of nginx's: {:.0}%, {}", share * 100.0, verdict(share >= 0.7));
    println!("processor time: {:.2} ms a turn", stand.processor_time() / turns);
    report_memory("peak", stand.megabytes("VmHWM"), 250.0);
}

pub fn one_session() {
    let stand = Stand::start("warn", Duration::ZERO);
    report_memory("idle", stand.megabytes("VmRSS"), 15.0);
    play_together(&stand, stand.daemon.address(), &[Script::growing(Dialect::Anthropic, 2 * MEGABYTE)]);
    report_memory("peak with one 2 MB session", stand.megabytes("VmHWM"), 40.0);
}

/// 100,000 turns in 5,000 sessions.
pub fn soak() {
    let stand = Stand::start("warn", Duration::ZERO);
    let short_session = |_| {
        let mut script = Script::new(Dialect::Anthropic, 20 * KILOBYTE);
        (0..20).for_each(|_| script.add_turn(material::text(KILOBYTE + material::random_below(3 * KILOBYTE))));
        script
    };
    println!("sessions    turns  memory, MB  turns a second");
    for sessions in (500..=5000).step_by(500) {
        let scripts: Vec<Script> = (0..500).map(short_session).collect();
        let time: Duration = scripts.chunks(4).map(|some| play_together(&stand, stand.daemon.address(), some)).sum();
        println!("{sessions:8}{:9}{:12.1}{:16.0}", sessions * 20, stand.megabytes("VmRSS"), 1e4 / time.as_secs_f64());
    }
}

fn play_together(stand: &Stand, address: SocketAddr, scripts: &[Script]) -> Duration {
    let start = Instant::now();
    std::thread::scope(|scope| {
        for script in scripts {
            scope.spawn(move || {
                let mut client = Client::connect(address);
                for turn in 0..script.turns.len() {
                    client.play(&stand.mock, script, turn);
                }
            });
        }
    });
    start.elapsed()
}

fn report_memory(when: &str, megabytes: f64, target: f64) {
    println!("memory, {when}: {megabytes:.1} MB, under {target} {}", verdict(megabytes < target));
}
