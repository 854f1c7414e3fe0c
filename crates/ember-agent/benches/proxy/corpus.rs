//! Turns from recorded conversations, which the proxy was not tuned to.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::latency::{print_heading, print_row};
use crate::script::{KILOBYTE, Script};
use crate::stand::{Stand, THINKING, Times};
use crate::support::Scratch;

const SIZES: [(&str, Range<usize>); 4] = [
    ("under 50 KB", 0..50 * KILOBYTE),
    ("50 to 200 KB", 50 * KILOBYTE..200 * KILOBYTE),
    ("200 to 1,000 KB", 200 * KILOBYTE..1000 * KILOBYTE),
    ("over 1,000 KB", 1000 * KILOBYTE..usize::MAX),
];

/// How many are played from the start of each file.
const CONVERSATIONS: usize = 5;

/// Plays the `.jsonl.gz` files under `folder`, which hold a conversation on each line.
pub fn turns(folder: &Path) {
    let stand = Stand::start("warn", THINKING);
    let (mut clients, mut turns) = (stand.clients(), Vec::new());
    let files = Scratch::files_under(folder).into_iter().filter(|path| path.to_string_lossy().ends_with(".jsonl.gz"));
    for file in files {
        for line in BufReader::new(MultiGzDecoder::new(File::open(file).unwrap())).lines().take(CONVERSATIONS) {
            let script = Script::recorded(&serde_json::from_str(&line.unwrap()).unwrap());
            let timed = |turn| (script.length(turn), stand.compare(&mut clients, &script, turn));
            turns.extend((0..script.turns.len()).map(timed));
        }
    }
    assert!(!turns.is_empty(), "`{}` holds no conversation", folder.display());
    print_heading();
    for (name, lengths) in SIZES {
        let samples: Vec<Times> =
            turns.iter().filter(|(length, _)| lengths.contains(length)).map(|(_, times)| *times).collect();
        if !samples.is_empty() {
            print_row(name, &samples);
            println!();
        }
    }
}
