//! Stored runs, and `update`.

use std::fs;
use std::path::Path;

use passflow::fit::{Model, StoredRun};
use passflow::progress::Progress;

use crate::support::{Outcome, in_project, run, run_record};
use crate::{contents, round, without_stan};

pub fn passflow(folder: &Path, line: &str) -> Outcome {
    run(without_stan(folder).args(line.split(' ')).arg("--no-verify"))
}

pub fn succeed(folder: &Path, line: &str) -> String {
    let outcome = passflow(folder, line);
    assert_eq!(outcome.code, 0, "{line}: {}", outcome.stderr);
    outcome.stdout
}

/// A folder with `fit.toml`, and these rounds as `data/1.csv` and so on.
pub fn folder_with(config: &str, rounds: impl IntoIterator<Item = String>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("fit.toml"), config).unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    for (number, text) in (1..).zip(rounds) {
        fs::write(folder.path().join(format!("data/{number}.csv")), text).unwrap();
    }
    folder
}

pub fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn a_moved_run_gives_the_fitted_design_after_its_inputs_have_gone() {
    let config = "data.locations = 'data/places.csv'\nmodel.match_effects = false\nmodel.receiver.covariates = ['distance']";
    let folder = folder_with(config, [1, 2].map(round));
    let lineups = round(1) + &round(2);
    let players: std::collections::BTreeSet<_> = (lineups.lines())
        .filter(|line| line.contains(",lineup,"))
        .map(|line| line.split(',').skip(3).take(2).collect::<Vec<_>>().join(","))
        .collect();
    let place = |(index, player)| format!("{player},{},{}\n", index * 7 % 100, index * 11 % 60);
    let places: String = players.iter().enumerate().map(place).collect();
    fs::write(folder.path().join("data/places.csv"), format!("team,player,x,y\n{places}")).unwrap();
    succeed(folder.path(), "fit fit.toml --data data");
    fs::remove_dir_all(folder.path().join("data")).unwrap();
    let moved = folder.path().join("moved");
    fs::rename(folder.path().join("results"), &moved).unwrap();

    let whole = StoredRun::open(&moved).unwrap();
    assert_eq!((whole.fits.len(), whole.matches().unwrap().matches.len()), (4, 4));
    let own = StoredRun::open(&moved.join("Corvale")).unwrap();
    for (stored, name) in [(&whole, Some("corvale")), (&own, None)] {
        let fit = stored.load(name, &Progress::default()).unwrap();
        assert_eq!(fit.draws.chains(), 4);
        let data = Model::new(fit.design).unwrap().stan_data(&[]).unwrap();
        assert!(data == read(&moved, "Corvale/data.json"));
    }
    let error = |name| whole.fit(name).err().unwrap().to_string();
    assert!(
        error(None).contains("holds 4 fits") && error(Some("Corval")).contains("mean `Corvale`")
    );
}

#[test]
fn a_damaged_or_newer_run_is_refused_with_its_cause() {
    let folder = folder_with("", [round(1)]);
    succeed(folder.path(), "fit --data data --team Alderwick");
    let results = folder.path().join("results");
    let record = read(&results, "run.json");
    let changed = |from: &str, to: &str| record.replace(from, to).into_bytes();
    let draws = fs::read(results.join("Alderwick/draws.parquet")).unwrap();
    for (name, bytes, cause) in [
        ("run.json", changed("\"format_version\": 3", "\"format_version\": 4"), "a newer passflow"),
        ("run.json", record.as_bytes()[..900].to_vec(), "run.json is damaged"),
        ("run.json", b"{}".to_vec(), "is not the record of a fit"),
        ("run.json", changed("\"stored/terms", "\"../../terms"), "which is outside it"),
        ("run.json", changed("\"air\",", ""), "no longer give the model"),
        ("Alderwick/stored/matches-1.parquet", b"PAR1".to_vec(), "missing or has been changed"),
        ("Alderwick/draws.parquet", draws[..9000].to_vec(), "draws.parquet"),
        (
            "Alderwick/draws.parquet",
            [&draws[..9000], &[!draws[9000]], &draws[9001..]].concat(),
            "has been changed",
        ),
    ] {
        let (path, sound) = (results.join(name), fs::read(results.join(name)).unwrap());
        fs::write(&path, bytes).unwrap();
        let loaded = StoredRun::open(&results).and_then(|run| run.load(None, &Progress::default()));
        let error = format!("{:#}", loaded.err().expect(cause));
        assert!(error.contains(cause) && error.contains("\nhelp: "), "{error}");
        fs::write(&path, sound).unwrap();
    }
}

/// The run is never made again: it stands for the runs that users keep.
#[test]
fn a_run_in_format_1_still_opens_and_updates() {
    let kept = in_project("tests/stored/format-1");
    let fit = StoredRun::open(&kept).unwrap().load(None, &Progress::default()).unwrap();
    assert_eq!((&*fit.name, fit.matches.len(), fit.design.units.len()), ("Alderwick", 1, 11));
    assert_eq!(fit.design.model().parameters(&fit.draws, 1000).unwrap().len(), 40);

    let folder = folder_with("", [round(2)]);
    let arguments = ["--data", "data", "--out", "results", "--no-verify"];
    let outcome = run(without_stan(folder.path()).arg("update").arg(kept).args(arguments));
    assert!(outcome.stdout.contains("1 match added to 1"), "{}", outcome.stderr);
    let model = &run_record(folder.path())["config"]["model"];
    assert_eq!((&model["preset"], &model["family"]), (&"paper".into(), &"exponential".into()));
    assert!(folder.path().join("results/Alderwick/clustered.csv").exists());
    assert!(!read(folder.path(), "results/summary.csv").contains("|match]"));
}

/// Their table had a running clock, blank restarts, rows twice, three spellings of a name, a passer
/// who is not listed, a wrong score and a rare formation. The log densities are those of their time.
#[test]
fn runs_in_format_1_give_the_rows_that_they_were_fitted_to() {
    for (name, passes) in [("position", 743), ("player", 916)] {
        let kept = in_project(&format!("tests/stored/format-1-{name}"));
        let fit = StoredRun::open(&kept).unwrap().load(None, &Progress::default()).unwrap();
        assert_eq!(fit.teams[0].passes.len(), passes);
        let model = fit.design.model();
        let [lp, of_raw_effects, first_sd, second_sd, cor] =
            ["lp__", "effect_raw_log_prior", "effect_sd.1", "effect_sd.2", "effect_cor.1.2"]
                .map(|name| fit.draws.column(name).unwrap().concat());
        for (at, draw) in model.parameters(&fit.draws, 40).unwrap().iter().enumerate() {
            let likelihoods = (0..3).flat_map(|module| model.log_likelihoods(module, draw));
            let ours = likelihoods.sum::<f64>() + model.log_prior(draw);
            // Less the parts that depend on how the sampler's parameters were defined.
            let jacobian = first_sd[at] * second_sd[at] * (1.0 - cor[at].powi(2));
            let stored = lp[at] - of_raw_effects[at] - jacobian.ln();
            assert!((ours - stored).abs() < 1e-6, "{name}: {ours} against {stored}");
        }

        let copy = tempfile::tempdir().unwrap();
        for (path, bytes) in contents(&kept) {
            let path = copy.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let is_edited = path.ends_with("chain-2.csv");
            fs::write(path, if is_edited { [b"# Edited\n", &bytes[..]].concat() } else { bytes })
                .unwrap();
        }
        let loaded = StoredRun::open(copy.path()).unwrap().load(None, &Progress::default());
        assert!(
            format!("{:#}", loaded.err().unwrap())
                .contains("chain-2.csv is missing or has been changed")
        );
    }
}

#[test]
fn rounds_of_updates_equal_one_fit_of_all_the_data() {
    let league = "model = { preset = 'paper', pooling = 'league', effects = 'none', receiver.covariates = ['passes_received_season'] }";
    for config in ["data.teams = ['Alderwick']", league] {
        let folder = folder_with(config, (1..=6).map(round));
        let folder = folder.path();
        succeed(folder, "fit fit.toml --data data --out whole");
        succeed(folder, "fit fit.toml --data data/2.csv");
        // Out of order, with a round that comes twice, and with each file gone once it is read.
        for number in [1, 3, 3, 4, 6, 5] {
            fs::write(folder.join("new.csv"), round(number)).unwrap();
            succeed(folder, "update results --data new.csv");
        }
        assert!(read(folder, "results/summary.csv") == read(folder, "whole/summary.csv"));
        assert_eq!(run_record(folder)["inputs"].as_array().unwrap().len(), 6);
    }
}

#[test]
fn an_update_keeps_the_formation_and_reports_new_players_and_shifts() {
    // From the second round on, Alderwick's name is on Brackmere's 3-5-2.
    let swapped = |text: String| {
        text.replace("Alderwick", "#").replace("Brackmere", "Alderwick").replace('#', "Brackmere")
    };
    let rounds =
        [round(1), swapped(round(2)), swapped(round(3)), round(5).replace("Astrin", "Newman")];
    let folder = folder_with("model.effects = 'player'\ndata.formation = '4-4-2'", rounds);
    let folder = folder.path();
    succeed(folder, "fit --data data/1.csv --team Alderwick --formation most-used");
    succeed(folder, "update results --data data/2.csv --data data/3.csv");
    let team = &run_record(folder)["fits"][0]["teams"][0];
    assert_eq!((&team["formation"], &team["audit"]["matches"]), (&"4-4-2".into(), &1.into()));
    succeed(
        folder,
        "fit --data data/1.csv --data data/2.csv --data data/3.csv --team Alderwick --formation most-used",
    );
    assert_eq!(run_record(folder)["fits"][0]["teams"][0]["formation"], "3-5-2");

    succeed(folder, "fit fit.toml --data data/1.csv --team Alderwick --out first");
    let before = contents(&folder.join("first"));
    let text = succeed(folder, "update first --data data/1.csv --data data/4.csv --out second");
    assert!(text.contains("Alderwick: 1 match added to 1. New: Newman"), "{text}");
    assert!(before == contents(&folder.join("first")));
    let numbers = |file: &str| -> Vec<f64> {
        let table = read(folder, file);
        let row = table.lines().find_map(|line| line.strip_prefix("Alderwick,success,air,"));
        row.unwrap().split(',').map(|cell| cell.parse().unwrap()).collect()
    };
    let [first, second, moved] =
        ["first/summary.csv", "second/summary.csv", "second/moved.csv"].map(numbers);
    assert_eq!((&moved[..3], &moved[3..6]), (&first[2..5], &second[2..5]));
    let shift = (second[2] - first[2]) / first[1];
    assert!((moved[6] / shift - 1.0).abs() < 0.1, "{} against {shift}", moved[6]);
}

#[test]
fn an_update_with_no_matches_or_a_changed_one_changes_nothing() {
    let changed = round(1).replacen("pass,true,52.5,34.0,61.4", "pass,true,52.5,34.0,60.0", 1);
    let folder = folder_with("", [round(1), changed]);
    succeed(folder.path(), "fit --data data/1.csv --team Alderwick");
    fs::create_dir(folder.path().join("empty")).unwrap();
    let before = contents(&folder.path().join("results"));
    for (line, cause) in [
        ("update results --data empty", "there are no match events in empty"),
        ("update results --data data/2.csv", "both hold match simulated-01"),
        ("update results/Alderwick --data data/1.csv", "is one fit of a run"),
        ("update data --data data/1.csv", "name the folder that `passflow fit` wrote"),
    ] {
        let outcome = passflow(folder.path(), line);
        assert!(outcome.code == 1 && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
    assert!(before == contents(&folder.path().join("results")));
}

#[test]
fn a_team_that_cannot_be_fitted_loses_neither_the_others_nor_its_matches() {
    let without_receiver = |line: &str| {
        let mut cells: Vec<&str> = line.split(',').collect();
        if cells[3] == "Alderwick" {
            cells[14] = "";
        }
        cells.join(",") + "\n"
    };
    let folder = folder_with("", [round(1).lines().map(without_receiver).collect(), round(2)]);
    let outcome = passflow(folder.path(), "fit --data data/1.csv");
    assert!(
        outcome.code == 3 && outcome.stderr.contains("cannot fit Alderwick"),
        "{}",
        outcome.stderr
    );
    assert_eq!(run_record(folder.path())["fits"].as_array().unwrap().len(), 3);
    assert!(read(folder.path(), "results/report.html").contains("Alderwick could not be fitted"));
    assert!(!folder.path().join("results/Alderwick").exists());
    let text = succeed(folder.path(), "update results --data data/2.csv");
    assert!(text.contains("Alderwick: fitted for the first time, on 2 matches"), "{text}");
}

#[test]
fn results_among_the_data_do_not_bring_a_removed_match_back() {
    let folder = folder_with("", [1, 2].map(round));
    let line = "fit --data data --team Alderwick --out data/results";
    assert!(succeed(folder.path(), line).contains("2 matches"));
    fs::remove_file(folder.path().join("data/2.csv")).unwrap();
    assert!(succeed(folder.path(), line).contains("\n1 match,"));
}

/// `predicted-teams.csv` is what the passflow that made the run predicted from it.
#[test]
fn a_run_in_format_2_predicts_as_it_did_and_updates_to_the_papers_model() {
    let (kept, folder) = (in_project("tests/stored/format-2"), folder_with("", [round(2)]));
    let on_kept = |command: &str, flags: &str| {
        let outcome =
            run(without_stan(folder.path()).arg(command).arg(&kept).args(flags.split(' ')));
        assert_ne!(outcome.code, 1, "{}", outcome.stderr);
    };
    on_kept("predict", "--home Alderwick --away Brackmere --out match");
    let numbers =
        |text: String| -> Vec<f64> { text.split([',', '\n']).flat_map(str::parse).collect() };
    let now = numbers(read(folder.path(), "match/tables/teams.csv"));
    let then = numbers(read(&kept, "predicted-teams.csv"));
    assert!(now.len() == 18 && now.iter().zip(&then).all(|(a, b)| (a - b).abs() < 1e-9), "{now:?}");

    on_kept("update", "--data data --out results --no-verify");
    let record = run_record(folder.path());
    let model = &record["config"]["model"];
    assert_eq!((&model["preset"], &model["match_effects"]), (&"paper".into(), &false.into()));
    assert_eq!(record["fits"][0]["match_ids"].as_array().unwrap().len(), 3);
}
