//! Commands that wait for a program on their input, which `write_stdin` can then send past the hook.

const INTERPRETERS: [&str; 19] = [
    "bash", "bun", "csh", "dash", "deno", "fish", "ipython", "irb", "ksh", "lua", "node", "perl", "php", "pwsh",
    "python", "ruby", "sh", "tcsh", "zsh",
];
/// They start the command that follows.
const WRAPPERS: [&str; 7] = ["doas", "env", "exec", "nice", "nohup", "sudo", "time"];
/// With these an interpreter ends by itself, or finds its own work.
const ENDING_OPTIONS: [&str; 6] = ["--version", "-version", "--help", "--test", "-V", "-h"];

pub fn is_opened_by(command: &str) -> bool {
    // What follows may be a document's text.
    let commands = command.split_inclusive("<<").next().unwrap_or_default();
    let pipelines = commands.split([';', '\n', '&']).flat_map(|list| list.split("||"));
    // Only a pipeline's first stage reads the terminal.
    pipelines.filter_map(|pipeline| pipeline.split('|').next()).any(awaits_input)
}

fn awaits_input(command: &str) -> bool {
    let is_prefix = |word: &&str| WRAPPERS.contains(word) || word.contains('=') || word.starts_with('-');
    let mut words = command.split_whitespace().skip_while(is_prefix);
    let Some(program) = words.next().and_then(|path| path.rsplit('/').next()) else { return false };
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let arguments: Vec<_> = words.collect();
    // To a shell and to Python, `-v` means "verbose".
    let is_verbose = name.ends_with("sh") || name == "python";
    let ends = |word: &&str| ENDING_OPTIONS.contains(word) || (*word == "-v" && !is_verbose);
    let stays = arguments.first() == Some(&"-i") && !arguments.contains(&"-c") && matches!(name, "python" | "node");
    INTERPRETERS.contains(&name) && (stays || arguments.iter().all(|word| word.starts_with('-') && !ends(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_interpreter_without_a_program_awaits_input() {
        for command in
            ["bash", "/bin/sh -i", "cd a && python3.12 -q", "env A=1 node", "sudo -E zsh -l", "python -i a.py"]
        {
            assert!(is_opened_by(command), "{command}");
        }
        for command in [
            "bash build.sh",
            "python3 --version; node -v",
            "node --test",
            "python - <<EOF\nbash\nEOF",
            "cat a.py | python",
            "sh < steps",
            "which bash",
            "command -v python3",
            "git commit -m 'Fix; bash'",
        ] {
            assert!(!is_opened_by(command), "{command}");
        }
    }
}
