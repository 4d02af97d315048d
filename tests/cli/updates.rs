//! `update` loses no match and no team.

use std::fs;
use std::process::Stdio;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::cases::tables;
use crate::sheet::{Sheet, seeded};
use crate::stored::{folder_with, passflow, read, succeed};
use crate::support::run_record;
use crate::{round, without_stan};

fn passes_by_team(folder: &std::path::Path) -> Vec<(String, u64)> {
    let record = run_record(folder);
    let teams = record["fits"].as_array().unwrap().iter().map(|fit| &fit["teams"][0]);
    teams
        .map(|team| {
            (team["team"].as_str().unwrap().to_owned(), team["audit"]["kept"].as_u64().unwrap())
        })
        .collect()
}

#[test]
fn thinly_covered_teams_keep_their_matches_and_their_fits() {
    let folder = tables();
    let folder = folder.path();
    succeed(folder, "fit --preset paper --data update-first.csv.gz");
    succeed(folder, "update results --data update-second.csv.gz");
    assert!(passes_by_team(folder).contains(&("Corvale".to_owned(), 1820)));

    fs::write(folder.join("round.csv"), round(1)).unwrap();
    succeed(folder, "fit --preset paper --data round.csv");
    succeed(folder, "update results --data alderwick-more.csv.gz");
    assert_eq!(passes_by_team(folder).len(), 4);
}

#[test]
fn in_one_clubs_files_a_fitted_opponent_stays_and_a_skipped_one_comes_back_whole() {
    let season = Sheet::rounds(1..=6);
    let ids =
        season.find(&[("team", "Alderwick")]).into_iter().map(|row| season.get(row, "match_id"));
    let ids: std::collections::BTreeSet<&str> = ids.collect();
    let part =
        |keep: &dyn Fn(&str) -> bool| season.only(|row| keep(season.get(row, "match_id"))).csv();
    let is_early = |id: &str| ids.contains(id) && id <= "simulated-07";
    let folder = folder_with(
        "",
        [part(&|id| id == "simulated-03"), part(&is_early), part(&|id| !is_early(id))],
    );
    let folder = folder.path();
    let names = || passes_by_team(folder).into_iter().map(|team| team.0).collect::<Vec<_>>();
    succeed(folder, "fit --preset paper --data data/1.csv");
    succeed(folder, "update results --data data/2.csv");
    assert_eq!(names(), ["Alderwick", "Brackmere", "Corvale"]);
    succeed(folder, "update results --data data/3.csv");
    succeed(folder, "fit --preset paper --data data --out whole");
    assert!(read(folder, "results/summary.csv") == read(folder, "whole/summary.csv"));
}

#[test]
fn random_splits_of_a_season_equal_one_fit() {
    let league = "model = { pooling = 'league', effects = 'none', receiver.covariates = ['passes_received_season'] }";
    for seed in 0..8 {
        let (mut season, mut rng) = (Sheet::rounds(1..=5), seeded(seed));
        let ids = season.values("match_id");
        // Three teams play one match each, and one match has its names in capitals.
        for (id, name) in ids.sample(&mut rng, 3).zip(["Xenby", "Yarrow", "Zelle"]) {
            let team = season.get(season.find(&[("match_id", id)])[0], "team").to_owned();
            season
                .find(&[("match_id", id), ("team", &team)])
                .into_iter()
                .for_each(|row| season.set(row, "team", name));
        }
        for row in season.find(&[("match_id", ids.choose(&mut rng).unwrap())]) {
            for column in ["team", "player", "receiver"] {
                season.set(row, column, season.get(row, column).to_uppercase());
            }
        }
        let count = rng.random_range(2..=5);
        let part_of: Vec<usize> = ids.iter().map(|_| rng.random_range(0..count)).collect();
        let in_part = |part, row| {
            part_of[ids.binary_search(&season.get(row, "match_id").to_owned()).unwrap()] == part
        };
        let parts = (0..count)
            .map(|part| season.only(|row| in_part(part, row)))
            .filter(|part| !part.rows.is_empty());
        let parts: Vec<String> = parts.map(|part| part.csv()).collect();
        let folder = folder_with(if seed % 2 == 0 { "" } else { league }, parts.clone());
        let folder = folder.path();
        succeed(folder, "fit fit.toml --preset paper --data data --out whole");
        succeed(folder, "fit fit.toml --preset paper --data data/1.csv");
        for number in 2..=parts.len() {
            fs::remove_file(folder.join(format!("data/{}.csv", number - 1))).unwrap();
            succeed(folder, &format!("update results --data data/{number}.csv"));
        }
        assert!(
            read(folder, "results/summary.csv") == read(folder, "whole/summary.csv"),
            "seed {seed}"
        );
    }
}

#[test]
fn updates_at_the_same_time_lose_no_match() {
    let folder = folder_with("", (1..=4).map(round));
    let folder = folder.path();
    succeed(folder, "fit --preset paper --data data --out whole");
    succeed(folder, "fit --preset paper --data data/1.csv");
    let start = |number| {
        let mut update = without_stan(folder);
        update.args(["update", "results", "--quiet", "--data", &format!("data/{number}.csv")]);
        update.stdout(Stdio::null()).spawn().unwrap()
    };
    assert_eq!([2, 3, 4].map(start).map(|mut update| update.wait().unwrap().success()), [true; 3]);
    assert!(read(folder, "results/summary.csv") == read(folder, "whole/summary.csv"));
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn a_wyscout_update_needs_its_matches_file() {
    let folder = folder_with("", []);
    let copy = |name: &str| {
        let to = folder.path().join("data").join(name.rsplit('/').next().unwrap());
        fs::copy(crate::support::serie_a().join(name), to).unwrap()
    };
    for name in ["events/2575959.json", "matches_Italy.json", "teams.json", "players.json"] {
        copy(name);
    }
    succeed(folder.path(), "fit --preset paper --data data");
    copy("events/2575960.json");
    let outcome = passflow(folder.path(), "update results --data data/2575960.json");
    assert!(
        outcome.code == 1 && outcome.stderr.contains("its line-ups would be guessed"),
        "{}",
        outcome.stderr
    );
    succeed(folder.path(), "update results --data data");
    assert_eq!(passes_by_team(folder.path()).len(), 4);
}
