//! `passflow progression`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use polars_core::prelude::*;
use polars_io::prelude::*;

use crate::support::{Outcome, in_project, passflow, run, serie_a};

fn progression(folder: &Path, data: &Path, flags: &[&str]) -> Outcome {
    let mut command = passflow(folder);
    command.arg("progression").arg("--data").arg(data).args(flags);
    run(command
        .args(flags.iter().all(|flag| !flag.starts_with("--out")).then_some("--out=results")))
}

fn succeed(folder: &Path, data: &Path, flags: &[&str]) -> String {
    let outcome = progression(folder, data, flags);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.stdout
}

/// A CSV file as text.
struct Csv(DataFrame);

impl Csv {
    fn read(path: &Path) -> Self {
        let options = CsvReadOptions::default().with_infer_schema_length(Some(0));
        Self(options.into_reader_with_file_handle(fs::File::open(path).unwrap()).finish().unwrap())
    }

    fn texts(&self, name: &str) -> Vec<&str> {
        self.0.column(name).unwrap().str().unwrap().iter().map(Option::unwrap_or_default).collect()
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        self.texts(name).iter().map(|text| text.parse().unwrap_or(f64::NAN)).collect()
    }

    fn sum(&self, name: &str) -> f64 {
        self.numbers(name).iter().sum()
    }
}

#[test]
fn values_add_up_within_possessions_players_and_teams() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| Csv::read(&folder.path().join("results").join(name));
    for memory in ["simple", "second-order", "action"] {
        succeed(folder.path(), &in_project("data/sample"), &["--actions", "--memory", memory]);
        let (actions, players, teams) =
            (read("actions.csv"), read("players.csv"), read("teams.csv"));
        let keys: Vec<_> =
            actions.texts("match_id").into_iter().zip(actions.texts("possession")).collect();
        let (starts, gains) = (actions.numbers("p_goal"), actions.numbers("contribution"));
        let (outcomes, mut first) = (actions.texts("ends_in_goal"), 0);
        for possession in keys.chunk_by(|a, b| a == b) {
            let gained: f64 = gains[first..][..possession.len()].iter().sum();
            assert!((starts[first] + gained - f64::from(outcomes[first] == "true")).abs() < 1e-12);
            first += possession.len();
        }
        let mut by_player: BTreeMap<_, f64> = BTreeMap::new();
        for (key, gain) in
            actions.texts("team").into_iter().zip(actions.texts("player")).zip(&gains)
        {
            *by_player.entry(key).or_default() += gain;
        }
        let keys = players.texts("team").into_iter().zip(players.texts("player"));
        let parts = ["passes", "carries", "shots", "losses"].map(|name| players.numbers(name));
        for (row, (key, total)) in keys.zip(players.numbers("contribution")).enumerate() {
            assert!((by_player.get(&key).unwrap_or(&0.0) - total).abs() < 1e-9, "{key:?}");
            assert!((parts.iter().map(|part| part[row]).sum::<f64>() - total).abs() < 1e-9);
        }
        assert!((teams.sum("contribution") - actions.sum("contribution")).abs() < 1e-9);
        assert_eq!(read("states.csv").sum("n"), gains.len() as f64);
        assert_eq!(read("states.csv").0.height(), 84);
        assert_eq!(folder.path().join("results/chain/histories.csv").exists(), memory != "simple");
        let on_pitch = players.sum("minutes") / teams.sum("minutes");
        assert!((10.8..11.000_001).contains(&on_pitch), "{on_pitch}");
    }
    succeed(folder.path(), &in_project("data/sample"), &[]);
    assert!(
        ["actions.csv", "chain/histories.csv"].iter().all(|name| !folder
            .path()
            .join("results")
            .join(name)
            .exists())
    );
}

#[test]
fn a_saved_chain_gives_the_same_ratings_on_any_number_of_threads_and_scores_new_matches() {
    let folder = tempfile::tempdir().unwrap();
    let round = |number| in_project(&format!("data/sample/simulated-round-{number}.csv"));
    let fitted = succeed(folder.path(), &round(1), &["--memory=second-order"]);
    succeed(folder.path(), &round(1), &["--chain=results", "--out=again", "--threads=1"]);
    for name in ["players.csv", "states.csv", "chain.json"] {
        let [first, second] =
            ["results", "again"].map(|out| fs::read(folder.path().join(out).join(name)).unwrap());
        assert!(first == second, "{name}");
    }
    let rated = succeed(
        folder.path(),
        &round(2),
        &["--chain=results/chain.json", "--out=new", "--actions"],
    );
    let actions = Csv::read(&folder.path().join("new/actions.csv"));
    let losses = actions.numbers("p_goal").into_iter().zip(actions.texts("ends_in_goal"));
    let losses = losses.map(|(p, scored)| -(if scored == "true" { p } else { 1.0 - p }).ln());
    let score = format!("log loss of {:.5}", losses.sum::<f64>() / actions.0.height() as f64);
    assert!(rated.contains(&score) && !fitted.contains("log loss"), "{score}\n{rated}");
}

#[test]
fn ranks_follow_the_minutes_filter_and_a_team_keeps_its_league_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| Csv::read(&folder.path().join(name));
    succeed(folder.path(), &in_project("data/sample"), &["--min-minutes=400"]);
    succeed(
        folder.path(),
        &in_project("data/sample"),
        &["--min-minutes=400", "--team=alderwick", "--out=one"],
    );
    let (all, one) = (read("results/players.csv"), read("one/players.csv"));
    let ranked = all.numbers("minutes").iter().filter(|&&minutes| minutes >= 400.0).count();
    assert!(ranked > 20 && ranked < all.0.height());
    assert_eq!(
        all.numbers("rank")[..ranked],
        (1..=ranked).map(|rank| rank as f64).collect::<Vec<_>>()
    );
    assert!(all.numbers("per_90")[..ranked].is_sorted_by(|a, b| a >= b));
    assert!(all.texts("rank")[ranked..].iter().all(|rank| rank.is_empty()));
    let ours =
        all.texts("team").into_iter().zip(all.texts("rank")).filter(|row| row.0 == "Alderwick");
    assert_eq!(ours.map(|row| row.1).collect::<Vec<_>>(), one.texts("rank"));

    let squads = read("results/squads.csv");
    let best = |squad: &str, place: &str| {
        let row = squads
            .texts("squad")
            .into_iter()
            .zip(squads.texts("place"))
            .position(|row| row == (squad, place));
        squads.texts("player")[row.unwrap()]
    };
    let keeper =
        all.texts("player")[all.texts("position").iter().position(|&at| at == "GK").unwrap()];
    assert_eq!([best("goalkeepers", "1"), best("4-4-2", "GK"), best("4-3-3", "GK")], [keeper; 3]);
    assert_ne!(best("4-4-2", "LCB"), best("4-4-2", "RCB"));
}

#[test]
fn a_possession_is_found_by_its_number_or_by_the_clock() {
    let folder = tempfile::tempdir().unwrap();
    let data = in_project("data/sample/simulated-round-1.csv");
    let by_clock = succeed(folder.path(), &data, &["--possession=simulated-01@01:02"]);
    assert!(
        by_clock.contains("00:54") && by_clock.contains("Arvok") && by_clock.contains("corner"),
        "{by_clock}"
    );
    let name = by_clock.split([' ', ',']).nth(1).unwrap();
    assert_eq!(succeed(folder.path(), &data, &["--possession", name]), by_clock);
    assert!(!folder.path().join("results").exists());
}

#[test]
fn zones_come_from_a_spreadsheet_or_a_grid() {
    let folder = tempfile::tempdir().unwrap();
    let data = in_project("data/sample/simulated-round-1.csv");
    fs::write(
        folder.path().join("z.csv"),
        "\u{feff}Zone;X min;X max;Y min;Y max\r\n1;0;52,5;0;68\r\n2;52,5;105;0;68\r\n",
    )
    .unwrap();
    let [by_file, by_grid] = ["--zones=z.csv", "--grid=2x1"].map(|flag| {
        assert!(succeed(folder.path(), &data, &[flag, "--no-pressure"]).contains("10 states"));
        fs::read(folder.path().join("results/states.csv")).unwrap()
    });
    assert!(by_file == by_grid);
}

#[test]
fn bad_zones_chains_and_possessions_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let data = in_project("data/sample/simulated-round-1.csv");
    succeed(folder.path(), &data, &[]);
    let chain = fs::read_to_string(folder.path().join("results/chain.json")).unwrap();
    let zones = |rows: &str| format!("zone,x_min,x_max,y_min,y_max\n{rows}");
    let cases = [
        ("--zones=f", zones("a,0,50,0,68"), "no zone holds the point (50, 0)"),
        ("--zones=f", zones("a,0,60,0,68\nb,50,105,0,68"), "`a` and `b` overlap at (50, 0)"),
        ("--zones=f", zones("a,0,120,0,80"), "off the pitch"),
        ("--zones=f", zones("a,0,105,0,"), "line 2: `y_max` is empty"),
        ("--zones=f", zones(""), "no zone holds"),
        ("--chain=f", chain[..100].to_owned(), "cannot read a chain from f"),
        ("--chain=f", chain.replace("\"format_version\":1", "\"format_version\":2"), "version 2"),
        ("--chain=f", chain.replace("\"state\":83", "\"state\":84"), "do not agree"),
        ("--possession=simulated-01:9999", String::new(), "is at `9999`"),
        ("--possession=simulated-1@1:00", String::new(), "such as `simulated-01`"),
        ("--team=Aldervick", String::new(), "did you mean `Alderwick`?"),
    ];
    for (flag, file, message) in cases {
        fs::write(folder.path().join("f"), file).unwrap();
        let Outcome { code, stderr, .. } = progression(folder.path(), &data, &[flag]);
        assert!(
            code == 1 && stderr.contains(message) && stderr.contains("\nhelp: "),
            "{message}: {stderr}"
        );
    }
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn serie_a_has_46_states_and_the_events_goals() {
    let folder = tempfile::tempdir().unwrap();
    let stdout = succeed(folder.path(), &serie_a(), &[]);
    assert!(
        stdout.contains("so the chain has 46 states") && stdout.contains("carries"),
        "{stdout}"
    );
    let read = |name: &str| Csv::read(&folder.path().join("results").join(name));
    assert_eq!(read("chain/counts.csv").sum("goal"), 1017.0);
    assert_eq!(read("teams.csv").numbers("games"), [38.0; 20]);
    // The season's top scorers had 29 goals each.
    let players = read("players.csv");
    assert!(
        ["C. Immobile", "M. Icardi"]
            .iter()
            .all(|name| players.texts("player")[..10].contains(name))
    );

    succeed(folder.path(), &in_project("data/sample"), &["--out=pressed"]);
    let refused = progression(folder.path(), &serie_a(), &["--chain=pressed"]);
    assert!(refused.code == 1 && refused.stderr.contains("does not record pressure"));
}

/// Two halves of a season rate the same players, so their gap should lie within the two intervals'
/// joint margin about 95% of the time.
#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn players_intervals_account_for_the_gap_between_two_halves_of_a_season() {
    let folder = tempfile::tempdir().unwrap();
    let entries = serie_a().join("events").read_dir().unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let halves = [0, 1].map(|half| {
        let data =
            files.iter().skip(half).step_by(2).map(|file| format!("--data={}", file.display()));
        let flags: Vec<String> = data.chain(["--min-minutes=450".to_owned()]).collect();
        let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
        succeed(folder.path(), &serie_a().join("matches_Italy.json"), &flags);
        Csv::read(&folder.path().join("results/players.csv"))
    });
    for measure in ["per_90", "per_90_without_shots"] {
        let [first, second] = halves.each_ref().map(|half| {
            let [rate, lower, upper] =
                ["", "_q2.5", "_q97.5"].map(|end| half.numbers(&format!("{measure}{end}")));
            let keys = half.texts("team").into_iter().zip(half.texts("player_id"));
            let ranked = half.texts("rank").iter().filter(|rank| !rank.is_empty()).count();
            let rows = (0..ranked).map(|row| (rate[row], (upper[row] - lower[row]) / 2.0));
            keys.zip(rows).collect::<BTreeMap<_, _>>()
        });
        let pairs: Vec<_> =
            first.iter().filter_map(|(key, a)| Some((a, second.get(key)?))).collect();
        let agree = pairs.iter().filter(|(a, b)| (a.0 - b.0).abs() < a.1.hypot(b.1)).count();
        let share = agree as f64 / pairs.len() as f64;
        println!("{measure}: {agree} of {}", pairs.len());
        assert!(pairs.len() > 200 && (0.92..0.99).contains(&share), "{measure}: {share}");
    }
}
