//! `download`, against a server on this machine.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use crate::support::*;
use crate::{statsbomb, wyscout};

/// Serves `files`, but spoils the first three answers for `flaky`, each in its own way.
fn serve(files: Vec<(&'static str, Vec<u8>)>, flaky: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let files: HashMap<_, _> = files.into_iter().collect();
    let mut spoiled = 0;
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = &request[0].split(' ').nth(1).unwrap()[1..];
            spoiled += usize::from(path == flaky);
            let (status, body, missing): (_, &[u8], _) = match (files.get(path), spoiled) {
                (None, _) => (404, b"", 0),
                (_, 1) if path == flaky => (503, b"", 0),
                (Some(body), 2) if path == flaky => (200, &body[..10], body.len() - 10),
                (_, 3) if path == flaky => (200, b"<html>Please sign in</html>", 0),
                (Some(body), _) => (200, body, 0),
            };
            let head = format!(
                "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len() + missing
            );
            stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        }
    });
    address
}

fn statsbomb_files() -> Vec<(&'static str, Vec<u8>)> {
    let list = r#"[{"competition_id": 1, "season_id": 1, "competition_name": "Top League", "season_name": "1999/2000"}]"#;
    let files = statsbomb::files().into_iter().chain([("competitions.json", list.to_owned())]);
    files.map(|(name, text)| (name, text.into_bytes())).collect()
}

fn assert_same_rows(downloaded: &Path, files: &[(&str, String)]) {
    assert!(all_rows(downloaded).unwrap() == all_rows(folder_with(files).path()).unwrap());
}

#[test]
fn a_statsbomb_season_arrives_whole_despite_failed_attempts() {
    let (address, folder) =
        (serve(statsbomb_files(), "events/7.json"), tempfile::tempdir().unwrap());
    let listing = printed(passflow(folder.path(), &["download", "statsbomb", "--from", &address]));
    assert!(listing.contains("user agreement") && listing.contains("  Top League 1999/2000\n"));
    printed(passflow(
        folder.path(),
        &["download", "statsbomb", "top league 1999/2000", "--from", &address],
    ));
    assert_same_rows(&folder.path().join("downloads/Top-League-1999_2000"), &statsbomb::files());
}

#[test]
fn a_wyscout_season_is_taken_out_of_the_archives() {
    let [events, matches, players, teams] = wyscout::v2_files().try_into().unwrap();
    let files = vec![
        ("14464685", zipped(&[("events_Other.json", "[]".to_owned()), events])),
        ("14464622", zipped(&[matches])),
        ("15073721", players.1.into_bytes()),
        ("15073697", teams.1.into_bytes()),
    ];
    let (address, folder) = (serve(files, "14464685"), tempfile::tempdir().unwrap());
    let text = printed(passflow(
        folder.path(),
        &["download", "wyscout", "Land", "--from", &address, "--out", "."],
    ));
    assert!(text.contains("CC BY 4.0") && !folder.path().join("events_Other.json").exists());
    assert_same_rows(folder.path(), &wyscout::v2_files());
}

#[test]
fn a_failed_download_leaves_no_file() {
    let mut files = statsbomb_files();
    files.retain(|file| file.0 != "lineups/7.json");
    let (address, folder) = (serve(files, ""), tempfile::tempdir().unwrap());
    let output = passflow(
        folder.path(),
        &["download", "statsbomb", "Top League 1999/2000", "--from", &address, "--out", "."],
    );
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("lineups/7.json (attempt 1): http status: 404")
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
