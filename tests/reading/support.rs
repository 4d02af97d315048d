//! Small files, and ways to read them.

use std::path::{Path, PathBuf};

use std::io::Write;
use std::process::{Command, Output};

use anyhow::Result;
use passflow::config::DataConfig;
use passflow::events::{self, Event, Match, Omitted, Season};
use passflow::progress::Progress;
use passflow::rows::{self, Clock};
use tempfile::TempDir;

pub fn folder_with(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

pub fn config(path: &Path) -> DataConfig {
    DataConfig { path: vec![path.to_owned()], ..DataConfig::default() }
}

pub fn read(path: &Path) -> Result<Season> {
    events::read(&config(path), &Progress::default())
}

pub fn read_files(files: &[(&str, impl AsRef<[u8]>)]) -> Result<Season> {
    read(folder_with(files).path())
}

/// The names of a season's omissions of one kind, without their folders.
pub fn omitted(season: &Season, kind: Omitted) -> Vec<&str> {
    let names = season.omissions.iter().filter(|one| one.kind == kind).map(|one| &one.name);
    names.map(|name| name.rsplit('/').next().unwrap()).collect()
}

/// The one match in some files.
pub fn read_match(files: &[(&str, impl AsRef<[u8]>)]) -> Match {
    let [game] = read_files(files).unwrap().matches.try_into().unwrap();
    game
}

/// Everything that a fit of every team and formation would see, and the audit.
pub fn all_rows(path: &Path) -> Result<String> {
    rows_of_matches(&read(path)?.matches)
}

pub fn rows_of_matches(matches: &[Match]) -> Result<String> {
    let selection = rows::Selection::new(&DataConfig::default())?;
    let by_clock = [Clock::InPlay, Clock::TeamGap]
        .map(|clock| selection.rows(matches, clock, &Progress::default()));
    Ok(format!("{:?}", by_clock.into_iter().collect::<Result<Vec<_>>>()?))
}

/// Each event as `seconds player type`, and then its restart, success, air and receiver.
pub fn story(game: &Match) -> Vec<String> {
    let name = |player: usize| game.players[player].name.clone();
    let line = |event: &Event| {
        let words = [
            Some(event.seconds.to_string()),
            event.player.map(name),
            Some(event.kind.name().to_owned()),
            event.restart.map(|restart| restart.name().to_owned()),
            event.success.map(|success| success.to_string()),
            event.air.then(|| "air".to_owned()),
            event.receiver.map(name),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    game.events.iter().map(line).collect()
}

/// Each stint as its first event, its formation and its players from goalkeeper to striker.
pub fn stints(game: &Match, side: usize) -> Vec<String> {
    let line = |stint: &events::Stint| {
        let players: Vec<&str> = stint.players.iter().map(|one| &*game.players[one.1].id).collect();
        format!("{} {} {}", stint.from, stint.formation.name, players.join(","))
    };
    game.stints[side].iter().map(line).collect()
}

pub fn zipped(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Runs the program in `folder`.
pub fn passflow(folder: &Path, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_passflow"));
    command.current_dir(folder).args(args).env("NO_PROXY", "127.0.0.1");
    command.env("PASSFLOW_CACHE", folder.join(".cache")).output().unwrap()
}

/// What a run that must succeed prints.
pub fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data/sample")
}

pub fn real_data(name: &str) -> PathBuf {
    let root = std::env::var_os("PASSFLOW_TEST_DATA").expect("PASSFLOW_TEST_DATA names a folder");
    let path = Path::new(&root).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The message of the error that `result` must hold.
pub fn refusal<T>(result: Result<T>) -> String {
    format!("{:#}", result.err().expect("the input should be refused"))
}

pub const FOUR_FOUR_TWO: &str = "GK LB LCB RCB RB LW LCMF RCMF RW SS CF";
pub const THREE_FIVE_TWO: &str = "GK LCB CB RCB LWB LCMF DMF RCMF RWB SS CF";

pub const HEADER: &str = "match_id,period,seconds,team,player,type,success,receiver,restart,position,formation,x,y,end_x,end_y\n";

/// Line-up rows in which team `A`'s goalkeeper is called `A.GK`, and so on.
pub fn lineup(id: u32, (period, seconds): (u8, u32), team: &str, formation: &str) -> String {
    let positions = if formation == "4-4-2" { FOUR_FOUR_TWO } else { THREE_FIVE_TWO };
    let row =
        |at| format!("{id},{period},{seconds},{team},{team}.{at},lineup,,,,{at},{formation},,,,\n");
    positions.split(' ').map(row).collect()
}

/// Event rows from lines of `period seconds player type [success [receiver [restart]]]`, in which
/// `-` is an empty cell. Everything goes from (40, 30) to (50, 30).
pub fn play(id: u32, script: &str) -> String {
    let row = |line: &str| {
        let mut cells: Vec<&str> =
            line.split_whitespace().map(|cell| cell.trim_matches('-')).collect();
        cells.resize(7, "");
        cells.insert(2, &cells[2][..1]);
        format!("{id},{},,,40,30,50,30\n", cells.join(","))
    };
    script.trim().lines().map(row).collect()
}

/// A match between `A` in a 4-4-2 and `B` in a 3-5-2, without its header.
pub fn game(id: u32, script: &str) -> String {
    lineup(id, (1, 0), "A", "4-4-2") + &lineup(id, (1, 0), "B", "3-5-2") + &play(id, script)
}

/// Runs a script of this folder with the Python that a variable names.
pub fn run_python(variable: &str, script: &str, arguments: &[&std::ffi::OsStr]) {
    let python =
        std::env::var_os(variable).unwrap_or_else(|| panic!("scripts/test sets {variable}"));
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reading").join(script);
    printed(Command::new(python).arg(script).args(arguments).output().unwrap());
}

/// One of the jobs of `independent.py`.
pub fn python(job: &str, source: impl AsRef<std::ffi::OsStr>, out: &Path, files: &[PathBuf]) {
    let mut arguments = vec![job.as_ref(), source.as_ref(), out.as_os_str()];
    arguments.extend(files.iter().map(|file| file.as_os_str()));
    run_python("PASSFLOW_TEST_PYTHON", "independent.py", &arguments);
}

pub fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/providers").join(name)
}
