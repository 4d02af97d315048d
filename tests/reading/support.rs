//! Small files, and ways to read them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use passflow::config::DataConfig;
use passflow::events::{self, Season};
use passflow::progress::Progress;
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
