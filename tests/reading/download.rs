//! `download`, against a server on this machine.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rand::RngExt;

use crate::sheet::seeded;
use crate::support::*;
use crate::{statsbomb, wyscout};

#[derive(Clone)]
enum Answer {
    Sound,
    /// A status, and any `Retry-After`.
    Refused(u16, Option<String>),
    /// The line breaks after this many bytes.
    Cut(usize),
    SignInPage,
}

/// What a server was asked: a path, the first byte wanted, and when.
type Log = Arc<Mutex<Vec<(String, usize, Instant)>>>;

/// Serves `files`. `answer` gets a path, and how often it has been asked for before.
fn serve_with(
    files: Vec<(impl Into<String>, Vec<u8>)>,
    answer: impl Fn(&str, usize) -> Answer + Send + Sync + 'static,
) -> (String, Log) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let files: HashMap<String, _> =
        files.into_iter().map(|(name, body)| (name.into(), body)).collect();
    let log = Log::default();
    let shared = Arc::new((files, answer, log.clone()));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let shared = shared.clone();
            std::thread::spawn(move || {
                let (files, answer, log) = &*shared;
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = &request[0].split(' ').nth(1).unwrap()[1..];
                let range = |line: &String| {
                    line.to_lowercase()
                        .strip_prefix("range: bytes=")?
                        .trim_end_matches('-')
                        .parse()
                        .ok()
                };
                let first: usize = request.iter().find_map(range).unwrap_or(0);
                let before = log.lock().unwrap().iter().filter(|asked| asked.0 == path).count();
                log.lock().unwrap().push((path.to_owned(), first, Instant::now()));
                let (found, rest) =
                    (if first > 0 { 206 } else { 200 }, files.get(path).map(|body| &body[first..]));
                let (status, body, sent, wait): (_, &[u8], _, _) =
                    match (rest, answer(path, before)) {
                        (None, _) => (404, b"", 0, None),
                        (_, Answer::Refused(status, wait)) => (status, b"", 0, wait),
                        (Some(body), Answer::Cut(sent)) => (found, body, sent, None),
                        (_, Answer::SignInPage) => {
                            (200, b"<html>Please sign in</html>", usize::MAX, None)
                        }
                        (Some(body), Answer::Sound) => (found, body, usize::MAX, None),
                    };
                let wait = wait.map_or(String::new(), |wait| format!("Retry-After: {wait}\r\n"));
                let head = format!(
                    "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n{wait}Connection: close\r\n\r\n",
                    body.len()
                );
                let _ =
                    stream.write_all(&[head.as_bytes(), &body[..sent.min(body.len())]].concat());
            });
        }
    });
    (address, log)
}

/// Spoils the first three answers for `flaky`, each in its own way.
fn serve(files: Vec<(&'static str, Vec<u8>)>, flaky: &'static str) -> String {
    let faults = [Answer::Refused(503, None), Answer::Cut(10), Answer::SignInPage];
    serve_with(files, move |path, before| {
        faults.get(before).filter(|_| path == flaky).cloned().unwrap_or(Answer::Sound)
    })
    .0
}

fn download(folder: &Path, address: &str) -> std::process::Output {
    let season = ["download", "statsbomb", "Top League 1999/2000"];
    passflow(
        folder,
        &[&season[..], &["--from", address, "--out", "season", "--threads", "16"]].concat(),
    )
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
fn a_failed_download_leaves_no_file_and_the_next_asks_only_for_the_rest() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let (address, log) = serve_with(statsbomb_files(), move |path, before| match (path, before) {
        _ if mended.load(SeqCst) => Answer::Sound,
        ("lineups/7.json", 0) => Answer::Cut(10),
        ("lineups/7.json", _) => Answer::Refused(429, Some("3600".into())),
        _ => Answer::Sound,
    });
    let folder = tempfile::tempdir().unwrap();
    let output = download(folder.path(), &address);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1)
            && message.contains("lineups/7.json (attempt 2): it asks to wait 3600 s"),
        "{message}"
    );
    assert_eq!(folder.path().join("season").read_dir().unwrap().count(), 0);

    is_mended.store(true, SeqCst);
    log.lock().unwrap().clear();
    printed(download(folder.path(), &address));
    let asked: Vec<_> =
        log.lock().unwrap().iter().map(|(path, first, _)| format!("{path} {first}")).collect();
    assert_eq!(asked, ["competitions.json 0", "matches/1/1.json 0", "lineups/7.json 10"]);
    assert_same_rows(&folder.path().join("season"), &statsbomb::files());
    assert_eq!(folder.path().join(".cache/downloads").read_dir().unwrap().count(), 0);
}

#[test]
fn retry_after_is_honoured_in_seconds_and_as_a_date() {
    let (address, log) = serve_with(statsbomb_files(), |path, before| {
        let date = chrono::Utc::now() + Duration::from_secs(3);
        match (path, before) {
            ("matches/1/1.json", 0) => Answer::Refused(429, Some("2".into())),
            ("matches/1/1.json", 1) => {
                Answer::Refused(503, Some(date.format("%a, %d %b %Y %T GMT").to_string()))
            }
            _ => Answer::Sound,
        }
    });
    printed(download(tempfile::tempdir().unwrap().path(), &address));
    let log = log.lock().unwrap();
    assert!(log[1..4].windows(2).all(|pair| pair[1].2 - pair[0].2 >= Duration::from_secs(2)));
}

#[test]
fn a_season_survives_random_faults_with_at_most_four_requests_at_once() {
    let [events, matches, lineups, list] = statsbomb_files().try_into().unwrap();
    let entry = String::from_utf8(matches.1).unwrap();
    let entries: Vec<String> = (10..20)
        .map(|id| {
            entry.trim_matches(['[', ']']).replace("\"match_id\":7", &format!("\"match_id\":{id}"))
        })
        .collect();
    let mut files = vec![
        (list.0.to_owned(), list.1),
        (matches.0.to_owned(), format!("[{}]", entries.join(",")).into_bytes()),
    ];
    files.extend((10..20).flat_map(|id| {
        [
            (format!("events/{id}.json"), events.1.clone()),
            (format!("lineups/{id}.json"), lineups.1.clone()),
        ]
    }));
    for seed in 0..3 {
        let most = Arc::new(AtomicUsize::new(0));
        let (most_seen, open) = (most.clone(), AtomicUsize::new(0));
        let (address, _) = serve_with(files.clone(), move |path, before| {
            most_seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
            std::thread::sleep(Duration::from_millis(20));
            open.fetch_sub(1, SeqCst);
            let mut rng = seeded(path.bytes().fold(seed + 10 * before as u64, |sum, byte| {
                sum.wrapping_mul(31).wrapping_add(byte.into())
            }));
            match rng.random_range(0..10) {
                _ if before > 1 => Answer::Sound,
                0 => Answer::Refused(500, None),
                1 => Answer::Cut(rng.random_range(0..100)),
                2 => Answer::SignInPage,
                _ => Answer::Sound,
            }
        });
        let folder = tempfile::tempdir().unwrap();
        printed(download(folder.path(), &address));
        assert!(
            files[1..].iter().all(|(name, body)| std::fs::read(
                folder.path().join("season").join(name)
            )
            .unwrap()
                == *body)
        );
        assert!(most.load(SeqCst) <= 4);
    }
}
