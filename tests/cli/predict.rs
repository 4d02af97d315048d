use std::fs;

use crate::support::{WHOLE_PROCESS, in_project, run};
use crate::without_stan;

#[test]
fn two_teams_fits_give_a_prediction_and_bad_scenarios_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let passflow = |words: &str| run(without_stan(folder.path()).args(words.split(' ')));
    let data = format!(
        "data = {{ path = '{}', teams = ['Alderwick', 'Corvale'] }}\n",
        in_project("data/sample").display()
    );
    fs::write(folder.path().join("paper.toml"), &data).unwrap();
    fs::write(folder.path().join("all.toml"), data.clone() + WHOLE_PROCESS).unwrap();
    let short = "sampler = { draws = 20, max_draws = 20, method = 'blocks' }\n";
    fs::write(folder.path().join("short.toml"), data + short + WHOLE_PROCESS).unwrap();
    assert_eq!(passflow("fit short.toml --out short").code, 3);
    assert_eq!(passflow("fit all.toml --preset paper").code, 0);
    let scenario = "[home]\nteam = 'alderwick'\nformation = '4-3-3'\nplayers = { cf = 'Atwol' }\n";
    fs::write(folder.path().join("derby.toml"), scenario.replace("4-3-3", "4-4-2")).unwrap();
    fs::write(folder.path().join("unseen.toml"), scenario).unwrap();

    let outcome =
        passflow("predict results --scenario derby.toml --away Corvale --swap Atwol Avenk");
    assert!(
        outcome.code == 0 && outcome.stdout.contains("the model's prediction, not a cause"),
        "{}",
        outcome.stderr
    );
    let table = |name: &str| {
        fs::read_to_string(folder.path().join(format!("results/predict/tables/{name}.csv")))
    };
    assert!(table("players").unwrap().contains("\nAlderwick,CF,Atwol,"));
    assert!(table("what-if-players").unwrap().contains("\nAlderwick,CF,Avenk,"));
    let generator = table("generator").unwrap();
    let means: Vec<f64> = generator
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(4).unwrap().parse().unwrap())
        .collect();
    assert!(
        means.len() == 22 * 22 && means.chunks(22).all(|row| row.iter().sum::<f64>().abs() < 1e-12)
    );
    // A later prediction leaves none of the earlier one's tables.
    assert_eq!(passflow("predict results --home Corvale --away Alderwick").code, 0);
    assert!(table("what-if-players").is_err());

    assert_eq!(passflow("fit paper.toml --preset paper --out paper").code, 0);
    for (words, message) in [
        ("paper --home Alderwick --away Corvale", "changes = \"all\""),
        ("short --home Alderwick --away Corvale", "cannot be trusted"),
        ("results --home Alderwick", "name it with --away"),
        ("results --home Alderwick --away Corval", "did you mean `Corvale`?"),
        ("results --home Alderwick --away Alderwick", "cannot play itself"),
        (
            "results --home Alderwick --away Corvale --swap GK Avenk",
            "needs its team, as in `Alderwick:GK`",
        ),
        ("results --home Alderwick --away Corvale --swap Abrel Adrow", "already in the line-up"),
        ("results --home Alderwick --away Corvale --remove Abrel Cadrel", "not two team-mates"),
        ("results --home Alderwick --away Corvale --set minute=60", "not a covariate of this fit"),
        ("results --scenario unseen.toml --away Corvale", "the fit has no `position` of"),
    ] {
        let outcome = passflow(&format!("predict {words}"));
        assert!(
            outcome.code == 1 && outcome.stderr.contains(message),
            "{words}: {}",
            outcome.stderr
        );
    }
}
