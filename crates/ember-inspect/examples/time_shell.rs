//! Times the shell reader on the NUL-separated command lines of standard input. None of them is run.
//!
//! `printf 'git status\0ls | wc -l' | cargo run --release -p ember-inspect --example time_shell`

use std::hint::black_box;
use std::io::{self, Write};
use std::time::Instant;

use ember_inspect::path::Place;
use ember_inspect::shell::{self, Context};

fn main() -> io::Result<()> {
    let place = Place { home: "/home/user".into(), directory: "/home/user/project".into() };
    let context = Context { place: &place, written: &|_| None, written_paths: &Vec::new };
    let time = |command| {
        let start = Instant::now();
        black_box(shell::read(command, &context));
        start.elapsed()
    };
    let commands = io::read_to_string(io::stdin())?;
    let mut times: Vec<_> = commands.split('\0').map(time).collect();
    let (first, count) = (times[0], times.len());
    times.sort();
    let (median, p99) = (times[count / 2], times[count * 99 / 100]);
    writeln!(io::stdout(), "{count} commands: first {first:?}, median {median:?}, p99 {p99:?}")
}
