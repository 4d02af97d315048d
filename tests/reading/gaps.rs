//! Odd rows, wrong scores, rare formations and bad files, made at random in the sample. Each costs
//! only itself, and is counted.

use passflow::config::Config;
use passflow::design::{Design, Module};
use passflow::events::{Formation, Omitted};
use passflow::progress::Progress;
use passflow::rows::Dataset;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::sheet::{Sheet, seeded};
use crate::support::*;

fn designed(config: &str, data: &std::path::Path) -> (Dataset, Vec<Design>) {
    let mut config: Config = toml::from_str(config).unwrap();
    config.data.path = vec![data.to_owned()];
    let dataset = Dataset::read(&config, &Progress::default()).unwrap();
    let design = |(_, teams)| Design::of_teams(teams, &config.model, config.priors).unwrap();
    let designs = dataset.fits(&config).into_iter().map(design).collect();
    (dataset, designs)
}

fn of_sheet(config: &str, sheet: &Sheet) -> (Dataset, Vec<Design>) {
    designed(config, folder_with(&[("table.csv", sheet.csv())]).path())
}

fn observations(designs: &[Design]) -> Vec<usize> {
    let modules = designs.iter().flat_map(|design| &design.modules);
    modules.map(|module| module.response().observations()).collect()
}

const LEAGUE: &str = include_str!("../../examples/league.toml");

#[test]
fn other_formations_and_wrong_scores_cost_no_row_and_add_no_rare_position() {
    let clean = Sheet::rounds(1..=4);
    let (_, expected) = of_sheet("", &clean);
    for seed in 0..8 {
        let (mut sheet, mut rng) = (clean.clone(), seeded(seed));
        let listed = sheet.find(&[("type", "lineup"), ("period", "2"), ("position", "GK")]);
        for &keeper in listed.sample(&mut rng, 3) {
            let formation = Formation::all().choose(&mut rng).unwrap();
            let rows = (keeper..).take_while(|&row| {
                clean.get(row, "type") == "lineup"
                    && clean.get(row, "team") == clean.get(keeper, "team")
            });
            for (row, position) in rows.zip(formation.slots.keys()) {
                sheet.set(row, "formation", &formation.name);
                sheet.set(row, "position", position.name());
            }
        }
        let id = sheet.values("match_id").choose(&mut rng).unwrap().clone();
        sheet
            .find(&[("match_id", &id), ("type", "lineup")])
            .into_iter()
            .for_each(|row| sheet.set(row, "final_score", "9"));

        let (dataset, designs) = of_sheet("", &sheet);
        assert_eq!(observations(&designs), observations(&expected), "seed {seed}");
        for ((design, clean), rows) in designs.iter().zip(&expected).zip(&dataset.teams) {
            assert_eq!(design.positions, clean.positions, "seed {seed}");
            let success = &design.modules[1];
            let column = |term: &str| success.columns().iter().find(|column| column.name == term);
            let is_in_doubt =
                |row: usize| design.outings[success.origins[row].outing as usize].match_id == id;
            let in_doubt: Vec<usize> =
                (0..success.origins.len()).filter(|&row| is_in_doubt(row)).collect();
            assert_eq!(rows.audit.counts.score_unknown, in_doubt.len());
            assert_eq!(
                column("score_unknown").map_or(0.0, |one| one.values.iter().sum()),
                in_doubt.len() as f64
            );
            for term in ["winning", "losing"] {
                let known =
                    clean.modules[1].columns().iter().find(|column| column.name == term).unwrap();
                let wanted = known
                    .values
                    .iter()
                    .zip(0..)
                    .map(|(&value, row)| if is_in_doubt(row) { 0.0 } else { value });
                assert!(column(term).unwrap().values.iter().copied().eq(wanted));
            }
            assert!(design.modules[2].covariates().all(|name| name != "score_unknown"));
        }
    }
}

#[test]
fn a_rare_position_counts_as_the_nearest_usual_one_unless_it_is_kept() {
    let mut sheet = Sheet::rounds(1..=3);
    let last = *sheet.find(&[("team", "Alderwick"), ("position", "GK")]).last().unwrap();
    for (row, position) in (last..).zip(THREE_FIVE_TWO.split(' ')) {
        sheet.set(row, "formation", "3-5-2");
        sheet.set(row, "position", position);
    }
    let alderwick = |config| of_sheet(config, &sheet).0.teams.remove(0);
    let groups = alderwick("").audit.groups_in_words().unwrap();
    assert_eq!(groups, "CB as LCB, DMF as LCMF, LWB as LB, RWB as RB");
    assert_eq!(alderwick("data.rare_positions = 'keep'").positions.len(), 15);
}

#[test]
fn odd_rows_never_refuse_the_league_and_are_counted() {
    let spec = format!(
        "{LEAGUE}success.covariates = ['x', 'pressure']\nturnover.covariates = ['distance', 'ball_distance']"
    );
    let clean = Sheet::rounds(1..=2);
    for seed in 0..8 {
        let (mut sheet, mut rng) = (clean.clone(), seeded(seed));
        for row in (0..clean.rows.len()).filter(|&row| clean.get(row, "type") != "lineup") {
            match rng.random_range(0..400) {
                0..=3 => ["x", "y"].into_iter().for_each(|name| sheet.set(row, name, "")),
                4..=7 => sheet.set(row, "under_pressure", ""),
                8 => sheet.set(row, "player", format!("Stranger {row}")),
                _ => {}
            }
        }
        let (dataset, designs) = of_sheet(&spec, &sheet);
        let total = |count: fn(&passflow::rows::TeamRows) -> usize| {
            dataset.teams.iter().map(count).sum::<usize>()
        };
        assert_eq!(total(|rows| rows.audit.counts.dropped_unknown_passer), 0, "seed {seed}");
        for (module, rows) in [
            (Module::Success, total(|rows| rows.passes.len())),
            (Module::Turnover, total(|rows| rows.turnovers.len())),
        ] {
            let module = &designs[0].modules[designs[0].module_index(module).unwrap()];
            assert_eq!(module.response().observations() + module.dropped, rows);
            assert!(20 * module.dropped < rows, "seed {seed}");
        }
        assert!(designs[0].modules[1].dropped > 0);
    }
}

#[test]
fn bad_files_are_all_named_and_the_rest_give_their_own_rows() {
    let rounds: Vec<(String, String)> =
        (1..=4).map(|round| (format!("{round}.csv"), Sheet::rounds([round]).csv())).collect();
    for seed in 0..8 {
        let mut rng = seeded(seed);
        let (mut files, mut sound, mut bad) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (name, text)) in rounds.iter().enumerate() {
            let fault = if index == seed as usize % 4 { 9 } else { rng.random_range(0..5) };
            let bytes = match fault {
                0 => text.replacen(",pass,", ",pas,", 1).into_bytes(),
                1 => gzipped(text)[..rng.random_range(100..9000)].to_vec(),
                2 => [text.as_bytes(), b"\xff"].concat(),
                _ => text.clone().into_bytes(),
            };
            if fault < 3 {
                bad.push(&**name)
            } else {
                sound.push((&**name, text))
            }
            files.push((&**name, bytes));
        }
        files.push(("empty.json", Vec::new()));
        bad.push("empty.json");
        let folder = folder_with(&files);
        let season = read(folder.path()).unwrap();
        assert_eq!(omitted(&season, Omitted::BadFile), bad);
        assert!(
            rows_of_matches(&season.matches).unwrap()
                == all_rows(folder_with(&sound).path()).unwrap()
        );
        let output = passflow(folder.path(), &["convert", "--data", "."]);
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(3) && bad.iter().all(|name| warnings.contains(name)),
            "{warnings}"
        );
    }
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn both_archives_keep_their_passes_and_suit_every_example() {
    for league in ["serie-a-2017-18", "premier-league-2017-18"] {
        let (dataset, _) = designed("", &real_data(league));
        let total = |count: fn(&passflow::rows::PassCounts) -> usize| -> usize {
            dataset.teams.iter().map(|rows| count(&rows.audit.counts)).sum()
        };
        assert!(total(|counts| counts.kept) as f64 > 0.98 * total(|counts| counts.passes) as f64);
        assert!(dataset.teams.iter().all(|rows| rows.audit.matches == 38));
        // One match of the Premier League lacks its only goal.
        assert_eq!(total(|counts| counts.score_unknown) > 0, league.starts_with("premier"));
        for example in [LEAGUE, include_str!("../../examples/recommended.toml")] {
            let (_, designs) = designed(example, &real_data(league));
            assert!(
                designs.iter().flat_map(|design| &design.modules).all(|module| module.dropped < 20)
            );
        }
    }
}
