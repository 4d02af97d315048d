use std::fs;

use crate::support::{run, workspace};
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
