use std::fs;

use crate::support::{in_project, run, workspace};
use crate::without_stan;

#[test]
fn specs_are_ranked_unless_their_rows_or_clocks_differ() {
    let folder = workspace("model.preset = 'paper'\nmodel.modules = ['M1', 'M2']");
    let passflow = |words: &str| run(without_stan(folder.path()).args(words.split(' ')));
    let paper = fs::read_to_string(folder.path().join("fit.toml")).unwrap();
    let spec = |name: &str, keys: &str| {
        fs::write(folder.path().join(name), format!("{keys}\n{paper}")).unwrap()
    };
    // The sample's holding times are gamma, and its completion depends on the pass.
    spec("other.toml", "model.family = 'weibull'\nmodel.success.covariates = []");
    spec("gap.toml", "model.clock = 'team-gap'");
    spec("open.toml", "model.restarts = false");

    assert_eq!(passflow("fit fit.toml --out run").code, 0);
    let outcome = passflow("compare run other.toml --folds 3");
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    let table = fs::read_to_string(folder.path().join("results/comparison.csv")).unwrap();
    for criterion in ["psis_loo", "held_out"] {
        assert!(table.contains(&format!("Alderwick,holding,{criterion},1,other.toml,")), "{table}");
        assert!(table.contains(&format!("Alderwick,success,{criterion},1,run,")), "{table}");
    }
    for (other, message) in [
        ("gap.toml", "different clocks"),
        ("open.toml", "different rows in `success`"),
        ("fit.toml", "given twice"),
    ] {
        let outcome = passflow(&format!("compare fit.toml {other}"));
        assert!(outcome.code == 1 && outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}

#[test]
fn presets_are_compared_on_the_same_passes() {
    let folder = workspace("model.modules = ['M1']");
    let default = fs::read_to_string(folder.path().join("fit.toml")).unwrap();
    // The first round's scores are wrong, so the paper's preset alone would leave it out.
    let round = |number| {
        fs::read_to_string(in_project(&format!("data/sample/simulated-round-{number}.csv")))
            .unwrap()
    };
    let rescored = |line: &str| match line.rsplit_once(',') {
        Some((rest, goals)) if goals.parse::<u8>().is_ok() => format!("{rest},9\n"),
        _ => format!("{line}\n"),
    };
    fs::create_dir(folder.path().join("rounds")).unwrap();
    let rounds = [round(1).lines().map(rescored).collect(), round(2), round(3)];
    for (at, text) in rounds.into_iter().enumerate() {
        fs::write(folder.path().join(format!("rounds/{at}.csv")), text).unwrap();
    }
    fs::write(folder.path().join("paper.toml"), format!("model.preset = 'paper'\n{default}"))
        .unwrap();
    let outcome = run(without_stan(folder.path()).args([
        "compare",
        "paper.toml",
        "fit.toml",
        "--folds=2",
        "--data=rounds",
    ]));
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    let table = fs::read_to_string(folder.path().join("results/comparison.csv")).unwrap();
    assert!(table.contains("Alderwick,holding,held_out,1,fit.toml,"), "{table}");
}
