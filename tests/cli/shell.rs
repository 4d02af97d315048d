//! passflow among other programs: signals, a full disk, a second run, pipes and completions.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::support::{run, send, wait_until, workspace};
use crate::{contents, without_stan};

const QUICK: [&str; 3] = ["progression", "fit.toml", "--out=results"];

fn is_staging(folder: &Path) -> bool {
    let entries = folder.join("results").read_dir().into_iter().flatten();
    entries.flatten().any(|entry| entry.file_name().to_string_lossy().contains("staging"))
}

/// Starts a run that has opened its folder, and then waits for ever to read its zones from a pipe.
fn start_stalled(folder: &Path, mut command: Command) -> Child {
    command.args(QUICK).arg("--zones=/dev/stdin").stdin(Stdio::piped()).stdout(Stdio::null());
    let child = command.spawn().unwrap();
    wait_until("the run has opened its folder", || is_staging(folder));
    child
}

/// The binary, after some shell commands.
fn after(commands: &str, folder: &Path) -> Command {
    let mut shell = Command::new("sh");
    let script = format!("{commands}; exec \"$0\" \"$@\"");
    shell.current_dir(folder).args(["-c", &script, env!("CARGO_BIN_EXE_passflow")]);
    shell
}

#[test]
fn a_stopped_run_leaves_the_earlier_results_and_the_next_run_works() {
    let folder = workspace("");
    let (folder, results) = (folder.path(), folder.path().join("results"));
    assert_eq!(run(without_stan(folder).args(QUICK)).code, 0);
    let before = contents(&results);
    for signal in ["INT", "TERM", "KILL"] {
        let mut child = start_stalled(folder, without_stan(folder));
        let _open_pipe = child.stdin.take();
        send(signal, &child);
        assert_eq!(child.wait().unwrap().code(), None, "it dies of {signal}");
        assert!(contents(&results) == before);
        assert_eq!(is_staging(folder), signal == "KILL");
    }
    assert_eq!(run(without_stan(folder).args(QUICK)).code, 0);
    assert!(contents(&results) == before && !is_staging(folder));
}

#[test]
fn a_run_under_nohup_outlives_a_hang_up_and_another_run_in_its_folder() {
    use std::io::Write;
    let folder = workspace("");
    let mut child = start_stalled(folder.path(), after("trap '' HUP", folder.path()));
    send("HUP", &child);
    assert_eq!(run(without_stan(folder.path()).args(QUICK)).code, 0);
    let zones = b"zone,x_min,x_max,y_min,y_max\nall,0,105,0,68\n";
    child.stdin.take().unwrap().write_all(zones).unwrap();
    assert!(child.wait().unwrap().success());
    let states = std::fs::read_to_string(folder.path().join("results/states.csv")).unwrap();
    assert!(states.contains("zone all free"));
}

#[test]
fn a_write_that_fails_part_way_changes_nothing() {
    let folder = workspace("");
    assert_eq!(run(without_stan(folder.path()).args(QUICK)).code, 0);
    let before = contents(&folder.path().join("results"));
    // As on a full disk, small files fit and large ones do not.
    let mut limited = after("trap '' XFSZ; ulimit -f 40", folder.path());
    let outcome = run(limited.args(QUICK).arg("--seed=2"));
    assert!(
        outcome.code == 1 && outcome.stderr.contains("cannot write results/"),
        "{}",
        outcome.stderr
    );
    assert!(contents(&folder.path().join("results")) == before);
}

#[test]
fn runs_at_once_leave_the_whole_results_of_one() {
    let folder = workspace("progression.draws = 100");
    let start = |memory: &str, out: &str| {
        let mut command = without_stan(folder.path());
        command.args(["progression", "fit.toml", "--memory", memory, "--out", out]);
        command.stdout(Stdio::null()).spawn().unwrap()
    };
    let memories = ["simple", "action", "second-order"];
    let runs = memories.repeat(2).into_iter().map(|memory| (memory, "shared"));
    let runs = runs.chain(memories.map(|memory| (memory, memory)));
    let children: Vec<Child> = runs.map(|(memory, out)| start(memory, out)).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    let shared = contents(&folder.path().join("shared"));
    assert!(memories.iter().any(|alone| contents(&folder.path().join(alone)) == shared));
}

#[test]
fn closed_pipes_change_no_exit_code() {
    let folder = workspace("");
    let cases: [(&[&str], i32); 5] = [
        (&["fit", "fit.toml"], 0),
        (&["completions", "bash"], 0),
        (&["--help"], 0),
        (&["fit", "missing.toml"], 1),
        (&["--no-such-flag"], 2),
    ];
    for (arguments, code) in cases {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = without_stan(folder.path());
        command.args(arguments).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{arguments:?}");
    }
    assert!(folder.path().join("results/summary.csv").exists());
}

#[test]
fn no_color_takes_the_styles_out_of_help() {
    let is_styled = |no_color: &str| {
        let mut command = without_stan(Path::new("."));
        command.arg("--help").env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        run(&mut command).stdout.contains('\x1b')
    };
    assert!(is_styled("") && !is_styled("1"));
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"source <("$0" completions bash)
        COMP_WORDS=(passflow progression --mem); COMP_CWORD=2; _passflow passflow --mem progression
        echo "${COMPREPLY[@]}""#;
    let outcome = run(Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_passflow")]));
    assert_eq!(outcome.stdout, "--memory\n", "{}", outcome.stderr);
}

#[test]
fn every_command_has_examples_in_its_help() {
    let help =
        |command: &[&str]| run(without_stan(Path::new(".")).args(command).arg("--help")).stdout;
    let overview = help(&[]);
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<&str> = listed
        .map_while(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
        .collect();
    assert!(commands.contains(&"fit") && overview.contains("Examples:"));
    for command in commands {
        let help = help(&[command]);
        let examples = help.split_once("Example").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("passflow {command}")), "{command}");
    }
}
