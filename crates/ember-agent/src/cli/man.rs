use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_mangen::Man;

use crate::store::DataDir;

const CLOSING_SECTIONS: &str = "\
.SH FILES
.TP
\\fI~/.ember/agent\\-monitor/\\fR
The data folder: \\fIconfig.toml\\fR, and the logs in \\fIsessions/\\fR and \\fIfindings/\\fR.
.TP
\\fI.ember\\-agent.toml\\fR
A project's rules, known hosts and runbooks. Only its ask and deny rules apply before \\fBember\\-agent trust\\fR.
.TP
\\fI/etc/ember\\-agent/policy.toml\\fR
An administrator's rules and least mode, which no setting or flag loosens.
.SH ENVIRONMENT
.TP
\\fBEMBER_AGENT_SYSTEM_POLICY\\fR
One more administrator's file. Its allow rules are ignored.
.SH EXIT STATUS
0 on success, 1 if a check found a problem, 2 on an error.
\\fBrun\\fR exits as its agent did, or with 3 if the agent exited 0 after something was withheld or refused.
";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ember-agent man > ~/.local/share/man/man1/ember-agent.1")]
pub struct Args {}

pub fn run(_args: Args, _data_dir: &DataDir) -> anyhow::Result<ExitCode> {
    let mut out = std::io::stdout().lock();
    let mut program = super::Cli::command().disable_help_subcommand(true);
    program.build();
    let page = Man::new(program.clone());
    page.render_title(&mut out)?;
    page.render_name_section(&mut out)?;
    page.render_synopsis_section(&mut out)?;
    page.render_options_section(&mut out)?;
    writeln!(out, ".SH COMMANDS")?;
    describe_subcommands(&program, &mut out)?;
    out.write_all(CLOSING_SECTIONS.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// On the one page, since `cargo install` has nowhere to put a page for each.
fn describe_subcommands(parent: &clap::Command, out: &mut impl Write) -> anyhow::Result<()> {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help") {
        let is_shared = |argument: &clap::Arg| argument.is_global_set() || argument.get_id() == "help";
        let page = Man::new(command.clone().mut_args(|argument| {
            let is_hidden = argument.is_hide_set() || is_shared(&argument);
            argument.hide(is_hidden)
        }));
        let mut sections = Vec::new();
        page.render_description_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        let usage = command.clone().render_usage().to_string();
        let usage = usage.lines().next().unwrap_or_default().trim_start_matches("Usage: ");
        writeln!(out, ".SS \"{}\"", usage.replace('-', "\\-"))?;
        for line in String::from_utf8(sections)?.lines().filter(|line| !line.starts_with(".SH")) {
            writeln!(out, "{line}")?;
        }
        describe_subcommands(command, out)?;
    }
    Ok(())
}
