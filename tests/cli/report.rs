//! The report of `fit`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{in_project, run, workspace};
use crate::{contents, round, without_stan};

const TEAM: &str = "=1+1 <img src=x> */ ../é & 'FC'";
const PLAYER: &str = "@A1</text><script>x</script>\\";

/// Fits Alderwick's six matches, and gives the exit code, the terminal's text and the report.
fn fit(settings: &str) -> (i32, String, String) {
    let folder = workspace(settings);
    let outcome = run(without_stan(folder.path()).args(["fit", "fit.toml", "--no-verify"]));
    let report = fs::read_to_string(folder.path().join("results/report.html"));
    (outcome.code, outcome.stdout, report.expect(&outcome.stderr))
}

fn headlines(report: &str) -> Vec<&str> {
    let findings = report.split("<h2").nth(1).unwrap();
    findings.split("<li><strong>").skip(1).map(|rest| rest.split('<').next().unwrap()).collect()
}

/// What inspect.html finds in a report and its figures, as the browser lays them out on a phone.
fn inspect(results: &Path) -> serde_json::Value {
    use std::os::unix::fs::MetadataExt;
    let browser = ["chromium", "chromium-browser", "google-chrome"]
        .into_iter()
        .find_map(|name| which::which(name).ok());
    let mut browser = Command::new(browser.expect("Chromium is on PATH: scripts/test installs it"));
    let figures = contents(&results.join("figures")).into_iter();
    let frames: String = figures
        .map(|(name, _)| format!("<iframe src='figures/{}'></iframe>", name.display()))
        .collect();
    let (page, profile) = (results.join("inspect.html"), tempfile::tempdir().unwrap());
    fs::write(&page, fs::read_to_string(in_project("tests/cli/inspect.html")).unwrap() + &frames)
        .unwrap();
    browser
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--allow-file-access-from-files", "--dump-dom"])
        .args((page.metadata().unwrap().uid() == 0).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(&page);
    let outcome = run(&mut browser);
    let found = outcome
        .stdout
        .split("id=\"found\">")
        .nth(1)
        .and_then(|rest| rest.split("</script>").next());
    serde_json::from_str(found.expect(&outcome.stderr)).unwrap()
}

#[test]
fn in_a_browser_hostile_names_stay_text_and_the_page_fits_a_phone() {
    let folder = tempfile::tempdir().unwrap();
    for number in 1..=6 {
        let text = round(number).replace("Alderwick", TEAM).replace("Adrow", PLAYER);
        fs::write(folder.path().join(format!("{number}.csv")), text).unwrap();
    }
    let config = format!(
        "data = {{ path = '.', teams = {TEAM:?} }}\nmodel = {{ effects = 'none', pooling = 'league' }}"
    );
    fs::write(folder.path().join("league.toml"), &config).unwrap();
    fs::write(
        folder.path().join("team.toml"),
        config.replace("'none', pooling = 'league'", "'player', success.covariates = ['air', 's(x, y, k = 8)', 's(length, angle, k = 8)', 'poly(minute, 2)']"),
    )
    .unwrap();
    for config in ["league.toml", "team.toml"] {
        let outcome = run(without_stan(folder.path()).args(["fit", config, "--no-verify"]));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    }
    let results = folder.path().join("results");

    let found = inspect(&results);
    assert_eq!(found["title"], format!("{TEAM} on the ball"));
    assert!(found["cells"].as_array().unwrap().contains(&PLAYER.into()));
    assert!(
        found["figures"].as_u64() >= Some(10) && found["figures"] == found["validFiles"],
        "{found}"
    );
    for fault in ["foreignElements", "requests", "overflow", "clippedLabels", "tinyLabels"] {
        assert_eq!(found[fault], serde_json::json!([]), "{fault}");
    }

    let own = results.join("_1_1 _img src_x_ __ ___é _ _FC_");
    assert!(own.join("report.html").exists());
    let program = fs::read_to_string(results.join("league/model.stan")).unwrap();
    let mentions: Vec<&str> =
        program.lines().filter_map(|line| Some(line.split_once(TEAM)?.0)).collect();
    assert!(
        !mentions.is_empty() && mentions.iter().all(|before| before.trim_start().starts_with("//"))
    );
    let effects = fs::read_to_string(own.join("effects.csv")).unwrap();
    assert!(effects.contains(&format!("\n'{TEAM},'{PLAYER},LCB,")), "{effects}");
    for (name, bytes) in
        contents(&results).iter().filter(|file| file.0.extension() == Some("csv".as_ref()))
    {
        let text = String::from_utf8_lossy(bytes);
        let is_formula = |cell: &str| cell.trim_start_matches('"').starts_with(['=', '@']);
        assert!(!text.split([',', '\n']).any(is_formula), "{}", name.display());
    }
}

#[test]
fn findings_say_what_the_sample_was_simulated_with_and_nothing_else() {
    let (_, text, report) = fit(
        "model = { preset = 'paper', success.covariates = ['air', 'length', 'home', 'minute'] }",
    );
    let found = headlines(&report);
    assert!(
        found.contains(&"Passes fail more often in the air")
            && text.contains("fail more often in the air")
    );
    assert!(found.contains(&"Alderwick speed up when behind"), "{found:?}");
    // Neither has any effect in the simulation.
    assert!(
        !found.iter().any(|claim| claim.contains("at home") || claim.contains("match goes on"))
    );
    assert!(
        report.contains("No clear change in the odds of completing a pass")
            && report.contains("at home")
    );
}

#[test]
fn no_finding_is_worded_from_one_match_or_from_a_fit_in_doubt() {
    let (code, _, report) = fit("sampler = { chains = 2, draws = 20, max_draws = 20 }");
    assert!(
        code == 3 && headlines(&report).is_empty() && report.contains("Do not act on this fit")
    );

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("1.csv"), round(1)).unwrap();
    let outcome =
        run(without_stan(folder.path()).args(["fit", "--data", "1.csv", "--team", "Alderwick"]));
    let report = fs::read_to_string(folder.path().join("results/report.html")).unwrap();
    assert!(
        outcome.code == 0 && headlines(&report).is_empty() && report.contains("Too few matches")
    );
}

#[test]
fn every_kind_of_model_has_a_report() {
    for (model, words) in [
        ("modules = ['holding'], family = 'weibull'", "seconds on the ball per pass"),
        ("modules = ['holding'], clock = 'team-gap'", "since the team&#39;s last pass"),
        ("modules = ['receiver'], effects = 'none'", "gets the ball less often"),
        ("modules = ['success', 'turnover'], changes = 'all'", "Who wins the ball"),
        (
            "modules = ['success'], success.covariates = ['zone', 'air', 'air:poly(length, 2)']",
            "must be read together",
        ),
    ] {
        let (code, text, report) = fit(&format!("model = {{ {model} }}"));
        assert!(code == 0 && report.contains(words), "{model}: {text}");
        assert!(!report.contains("NaN") && !text.contains("NaN"), "{model}: {text}");
    }
}

#[test]
fn with_no_censoring_the_seconds_of_each_position_are_its_mean_spell() {
    // The exponential's estimate of a mean is the sample mean, and team gaps are never cut short.
    let (_, text, _) = fit(
        "model = { preset = 'paper', modules = ['holding'], clock = 'team-gap', holding.covariates = ['position'] }",
    );
    let table = text.split("mean spell\n").nth(1).unwrap().split("\n\n").next().unwrap();
    assert_eq!(table.lines().count(), 12);
    for line in table.lines().skip(1) {
        let numbers: Vec<f64> =
            line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        // Both are rounded to tenths. A twentieth of the interval is ten Monte Carlo errors.
        let allowed = 0.1 + (numbers[2] - numbers[1]) / 20.0;
        assert!((numbers[0] - numbers[numbers.len() - 1]).abs() <= allowed, "{line}");
    }
}
