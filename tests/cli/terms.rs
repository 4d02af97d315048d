//! Groups, smooths and match effects, in the results and in the commands that read them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use passflow::stan::read_csv;
use polars_core::prelude::*;
use polars_io::prelude::*;

use crate::sheet::Sheet;
use crate::stored::{folder_with, passflow, read, succeed};
use crate::support::{WHOLE_PROCESS, run};
use crate::{round, without_stan};

const FIT: &str = "fit fit.toml --data data --team Alderwick";

type Record = BTreeMap<String, String>;

/// The rows of a CSV file.
fn records(folder: &Path, name: &str) -> Vec<Record> {
    let options = CsvReadOptions::default().with_infer_schema_length(Some(0));
    let table = options.into_reader_with_file_handle(fs::File::open(folder.join(name)).unwrap());
    let table = table.finish().unwrap();
    let cell = |column: &Column, row| {
        (column.name().to_string(), column.str().unwrap().get(row).unwrap_or("").to_owned())
    };
    (0..table.height())
        .map(|row| table.columns().iter().map(|one| cell(one, row)).collect())
        .collect()
}

fn number(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap()
}

fn with<'a>(records: &'a [Record], cells: &[(&str, &str)]) -> Vec<&'a Record> {
    records.iter().filter(|one| cells.iter().all(|&(name, text)| one[name] == text)).collect()
}

#[test]
fn match_effects_leave_one_interval_and_no_stale_file() {
    let folder = folder_with("", (1..=4).map(round));
    let folder = folder.path();
    for (model, is_widened) in [("match_effects = false", true), ("preset = 'passing'", false)] {
        fs::write(
            folder.join("fit.toml"),
            format!("model = {{ {model}, modules = ['M1', 'M2'], success.covariates = ['air'] }}"),
        )
        .unwrap();
        let text = succeed(folder, &format!("{FIT} --team Corvale"));
        let [overview, report, effects] =
            ["report.html", "Alderwick/report.html", "Alderwick/effects.csv"]
                .map(|name| read(folder, &format!("results/{name}")));
        for (place, words) in [
            (&text, "wider"),
            (&text, "Clustering by match"),
            (&effects, "wider_q2.5"),
            (&report, "lustered"),
            (&report, "widened"),
            (&report, "the thin one"),
            (&overview, "widened"),
            (&overview, "the thin one"),
            (&overview, "stroke-width=\"1.1\""),
        ] {
            assert_eq!(place.contains(words), is_widened, "{model}: {words}");
        }
        assert_eq!(folder.join("results/Alderwick/clustered.csv").exists(), is_widened);
        assert_eq!(report.contains("intercepts and slopes vary by match"), !is_widened);

        assert!(read(folder, "results/summary.csv").contains(",holding,hazard[0-"));
        assert!(
            !text.contains("hazard[")
                && folder.join("results/Alderwick/figures/hazard.svg").exists()
        );
    }
}

#[test]
fn curves_and_maps_show_where_passes_fail() {
    // Four in five of Alderwick's passes fail from the first 35 m of the pitch's width, past half-way.
    let mut sheet = Sheet::rounds(1..=4);
    for row in sheet.find(&[("team", "Alderwick"), ("type", "pass")]) {
        let [x, y] = ["x", "y"].map(|name| sheet.get(row, name).parse::<f64>().unwrap());
        if x > 52.5 && y < 35.0 && row % 5 > 0 {
            sheet.set(row, "success", "false");
            sheet.set(row, "receiver", "");
        }
    }
    let config = |terms: &str| {
        format!(
            "model = {{ modules = ['success'], effects = 'none', match_effects = false, success.covariates = [{terms}] }}"
        )
    };
    let folder = folder_with("", [sheet.csv()]);
    let folder = folder.path();
    for (first, second) in [("x", "y"), ("y", "x")] {
        fs::write(folder.join("fit.toml"), config(&format!("'s({first}, {second})'"))).unwrap();
        succeed(folder, FIT);
        let curves = records(folder, "results/Alderwick/curves.csv");
        let worst =
            curves.iter().min_by(|a, b| number(a, "mean").total_cmp(&number(b, "mean"))).unwrap();
        assert_eq!((&*worst["covariate"], &*worst["covariate_2"]), (first, second));
        let [x, y] = if first == "x" { ["value", "value_2"] } else { ["value_2", "value"] };
        assert!(number(worst, x) > 52.5 && number(worst, y) < 35.0 && number(worst, "q97.5") < 0.0);

        // The pitch attacks upwards, so the darkest orange cell is at the top left.
        let map =
            read(folder, &format!("results/Alderwick/figures/success-curve-{first}-{second}.svg"));
        let cells = map.lines().filter_map(|line| {
            let (path, fill) = line.strip_prefix("<path d=\"M")?.split_once("z\" fill=\"#")?;
            let [red, blue] = [0, 4].map(|at| u8::from_str_radix(&fill[at..at + 2], 16).unwrap());
            let corner: Vec<f64> =
                path.split_whitespace().map(|end| end.parse().unwrap()).collect();
            (red > blue).then(|| (blue, corner[0], corner[1]))
        });
        let (_, left, top) = cells.filter(|cell| cell.2 < 505.0).min_by_key(|cell| cell.0).unwrap();
        assert!(map.contains("Attack") && left < 190.0 && top < 260.0, "{left}, {top}");
    }

    let terms = "'poly(minute, 2)', 's(length, angle, k = 8)', 's(x, k = 5, by = air)'";
    fs::write(folder.join("fit.toml"), config(terms)).unwrap();
    let text = succeed(folder, FIT);
    assert!(text.contains("Alderwick/curves.csv: success s(length,angle"), "{text}");
    assert!(
        !text.contains("poly(minute,2)[") && !read(folder, "results/summary.csv").contains(")[1]")
    );
    let report = read(folder, "results/report.html");
    let (shown, folded) = report.split_once("each part of s(x").unwrap();
    assert!(
        shown.contains("by length and angle<")
            && shown.contains("by minute<")
            && shown.contains("by x<")
    );
    assert!(folded.contains("by x: 0<") && folded.contains("by x: 1<") && !report.contains("NaN"));

    fs::write(folder.join("fit.toml"), config("'air'")).unwrap();
    succeed(folder, FIT);
    assert!(!folder.join("results/Alderwick/curves.csv").exists());
}

#[test]
fn a_users_group_takes_the_place_of_effects_and_names_its_levels() {
    // Half of one player's passes fail, and a spreadsheet would run his name.
    let mut sheet = Sheet::rounds(1..=4);
    let his = sheet.find(&[("player", "Adrow"), ("type", "pass")]);
    for &row in his.iter().step_by(2) {
        sheet.set(row, "success", "false");
        sheet.set(row, "receiver", "");
    }
    let config = "[model]\nmodules = ['success']\neffects = 'player'\nsuccess.covariates = ['air', '(1 + air | player)']";
    let folder = folder_with(config, [sheet.csv().replace("Adrow", "=A<b>")]);
    let folder = folder.path();
    succeed(folder, FIT);
    let groups = records(folder, "results/Alderwick/groups.csv");
    let players = with(&groups, &[("group", "player"), ("term", "intercept")]);
    let lowest =
        players.iter().min_by(|a, b| number(a, "median").total_cmp(&number(b, "median"))).unwrap();
    assert_eq!((&*lowest["level"], &lowest["rows"]), ("'=A<b>", &his.len().to_string()));
    assert_eq!(with(&groups, &[("group", "match"), ("term", "intercept")]).len(), 4);

    let report = read(folder, "results/report.html");
    let odds = number(lowest, "median").exp();
    assert!(
        report.contains(&format!("Lowest: =A&lt;b&gt;, ×{odds:.2} (")) && !report.contains("<b>")
    );
    assert!(
        report.contains("Each position of Alderwick") && !report.contains("Who keeps the ball")
    );

    fs::write(folder.join("fit.toml"), "model = { preset = 'paper', effects = 'none' }").unwrap();
    succeed(folder, FIT);
    assert!(!folder.join("results/Alderwick/groups.csv").exists());
}

#[test]
fn a_level_without_rows_has_empty_cells() {
    let config = "model = { modules = ['success'], success.covariates = ['losing'] }";
    let folder = folder_with(config, (1..=6).map(round));
    succeed(folder.path(), FIT);
    let groups = records(folder.path(), "results/Alderwick/groups.csv");
    assert!(!with(&groups, &[("term", "losing"), ("rows", "0")]).is_empty());
    assert!(groups.iter().all(|level| level["mean"].is_empty() == (level["rows"] == "0")));
}

#[test]
fn a_piecewise_fit_words_the_ratio_of_times_and_not_of_rates() {
    // The sample's times are gamma, so their hazard rises, and the two ratios are far apart.
    let config = |family| {
        format!(
            "model = {{ modules = ['holding'], family = '{family}', match_effects = false, holding.covariates = ['losing'] }}"
        )
    };
    let folder = folder_with("", (1..=6).map(round));
    let [weibull, piecewise] = ["weibull", "piecewise"].map(|family| {
        fs::write(folder.path().join("fit.toml"), config(family)).unwrap();
        succeed(folder.path(), FIT);
        let report = read(folder.path(), "results/report.html");
        let worded = report.split("The time on the ball is ").nth(1).unwrap().split('%').next();
        let summary = records(folder.path(), "results/summary.csv");
        let rate = number(with(&summary, &[("term", "losing")])[0], "median");
        (worded.unwrap().parse::<f64>().unwrap(), 100.0 * (1.0 - (-rate).exp()))
    });
    assert!((weibull.0 - weibull.1).abs() <= 0.5, "{weibull:?}");
    assert!(
        (piecewise.0 - weibull.0).abs() < (piecewise.1 - weibull.0).abs() / 2.0,
        "{piecewise:?}, {weibull:?}"
    );
}

#[test]
fn the_named_draws_give_the_summary_and_the_log_likelihood_is_each_passes() {
    let config = "stan.generate = ['log_lik']\nsampler = { chains = 3, draws = 600, max_draws = 600 }\n\
                  model = { modules = ['success'], success.covariates = ['air', '(1 | opponent)'] }";
    let folder = folder_with(config, [1, 2].map(round));
    let folder = folder.path();
    assert_ne!(passflow(folder, FIT).code, 1);
    let file = fs::File::open(folder.join("results/Alderwick/draws.parquet")).unwrap();
    let draws = ParquetReader::new(file).finish().unwrap();
    let counts = |row| {
        [".chain", ".iteration", ".draw"]
            .map(|name| draws.column(name).unwrap().i32().unwrap().get(row).unwrap())
    };
    assert_eq!([0, 600, 1799].map(counts), [[1, 1, 1], [2, 1, 601], [3, 600, 1800]]);
    let mean = |name: String| draws.column(&name).unwrap().f64().unwrap().mean().unwrap();
    for row in records(folder, "results/summary.csv").iter().filter(|row| !row["mean"].is_empty()) {
        assert!(
            (mean(format!("{} {}", row["module"], row["term"])) - number(row, "mean")).abs()
                < 1e-12
        );
    }
    let groups = records(folder, "results/Alderwick/groups.csv");
    let opponent = with(&groups, &[("group", "opponent")])[0];
    assert!(
        (mean(format!("success intercept|opponent[{}]", opponent["level"]))
            - number(opponent, "mean"))
        .abs()
            < 1e-12
    );

    let config = "stan.generate = ['log_lik']\nsampler.chains = 1\n\
                  model = { preset = 'paper', modules = ['success'], effects = 'none', success.covariates = [] }";
    fs::write(folder.join("fit.toml"), config).unwrap();
    succeed(folder, FIT);
    let chain = read_csv(&[folder.join("results/Alderwick/draws/chain-1.csv")]).unwrap();
    let first = |name: &str| chain.column(name).unwrap()[0][0];
    let data: serde_json::Value =
        serde_json::from_str(&read(folder, "results/Alderwick/data.json")).unwrap();
    let (completed, odds) = (data["completed"].as_array().unwrap(), first("success_coef.1").exp());
    for (pass, outcome) in (1..).zip(completed) {
        let chance = if outcome == 1 { odds } else { 1.0 } / (1.0 + odds);
        assert!((first(&format!("success_log_lik.{pass}")) - chance.ln()).abs() < 1e-9);
    }
    assert!(completed.len() > 500);
}

#[test]
fn a_model_with_groups_and_a_smooth_updates_and_compares() {
    let config = "[model]\nmodules = ['M1', 'M2']\nsuccess.covariates = ['air', 's(length, k = 5)', '(1 | opponent)']";
    let folder = folder_with(config, (1..=3).map(round));
    let folder = folder.path();
    succeed(folder, &format!("{FIT} --out whole"));
    succeed(folder, "fit fit.toml --data data/1.csv --data data/2.csv --team Alderwick");
    let text = succeed(folder, "update results --data data/3.csv");
    assert!(text.contains("1 match added to 2") && !text.contains("hazard["), "{text}");
    for name in ["summary.csv", "groups.csv", "curves.csv"] {
        let [updated, whole] =
            ["results", "whole"].map(|run| read(folder, &format!("{run}/Alderwick/{name}")));
        assert!(updated == whole, "{name}");
    }

    // The sample's completion depends on `air`.
    let blind = format!(
        "data = {{ path = 'data', teams = 'Alderwick' }}\n{}",
        config.replace("'air', ", "")
    );
    fs::write(folder.join("blind.toml"), blind).unwrap();
    let outcome =
        run(without_stan(folder)
            .args("compare blind.toml results --folds 3 --out ranks".split(' ')));
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    let table = read(folder, "ranks/comparison.csv");
    for criterion in ["psis_loo", "held_out"] {
        assert!(table.contains(&format!("Alderwick,success,{criterion},1,results,")), "{table}");
    }
}

#[test]
fn a_prediction_with_match_effects_is_of_one_match_and_so_wider() {
    let terms = "success.covariates = ['s(x, k = 5)', '(1 | opponent)']";
    let folder = folder_with("", (1..=4).map(round));
    let folder = folder.path();
    let [without, with_them] = [false, true].map(|has_them| {
        fs::write(
            folder.join("fit.toml"),
            format!("{WHOLE_PROCESS}{terms}\nmatch_effects = {has_them}"),
        )
        .unwrap();
        succeed(folder, &format!("{FIT} --team Corvale"));
        let outcome =
            run(without_stan(folder)
                .args("predict results --home Alderwick --away Corvale".split(' ')));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        assert_eq!(outcome.stdout.contains("for a new match"), has_them);
        assert_eq!(records(folder, "results/predict/tables/generator.csv").len(), 22 * 22);
        let home = records(folder, "results/predict/tables/teams.csv").remove(0);
        number(&home, "Possession upper") - number(&home, "Possession lower")
    });
    assert!(with_them > 1.2 * without, "{with_them} against {without}");
}

#[test]
fn a_bad_term_is_pointed_at() {
    let folder = folder_with("", [round(1)]);
    for (term, message) in [
        ("(1 + air player)", "`(1 + air player)`"),
        ("s(x, y", "`s(x, y`"),
        ("(1 | oponent)", "did you mean `opponent`?"),
        ("(1 | pair)", "`pair` is not a group of `success`"),
        ("(1 | team)", "`team` has only one level, Alderwick"),
        ("s(air)", "`s(air)` cannot bend"),
    ] {
        fs::write(
            folder.path().join("fit.toml"),
            format!("[model.success]\ncovariates = ['{term}']"),
        )
        .unwrap();
        let outcome = passflow(folder.path(), FIT);
        let parts = [message, term, "\nhelp: "];
        assert!(
            outcome.code == 1 && parts.iter().all(|part| outcome.stderr.contains(part)),
            "{term}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn the_catalogue_lists_groups_and_a_new_config_leaves_the_family_to_its_preset() {
    let folder = folder_with("", [round(1)]);
    let stdout = |line: &str| run(without_stan(folder.path()).args(line.split(' '))).stdout;
    let catalogue = stdout("covariates");
    for start in passflow::design::GROUPS.iter().map(|group| group.name).chain(["(1 | g)", "s(a)"])
    {
        assert!(catalogue.contains(&format!("\n{start} ")), "{start}");
    }
    let config = stdout("init data");
    let family =
        |text: &str| toml::from_str::<passflow::config::Config>(text).unwrap().model.family();
    assert_ne!(
        family(&config),
        family(&config.replace("preset = \"passing\"", "preset = \"paper\""))
    );
}
