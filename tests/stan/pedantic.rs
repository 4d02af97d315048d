//! Every program passes Stan's pedantic mode, but for one false alarm.

use std::process::Command;

use passflow::stan::{CmdStan, program};
use passflow::verify::toy_rows;

use crate::SUBSETS;
use crate::support::{design, run};

#[test]
fn the_only_warnings_are_for_priors_whose_scales_are_data() {
    let (folder, stanc) =
        (tempfile::tempdir().unwrap(), CmdStan::require(None).unwrap().folder.join("bin/stanc"));
    let variants = [
        "effects = 'position'",
        "effects = 'none'",
        "family = 'weibull'",
        "preset = 'passing'",
        "pooling = 'league'",
        "pooling = 'league', family = 'weibull', effects = 'none'",
    ];
    for modules in SUBSETS.into_iter().chain(["'turnover'", "'M1', 'M2', 'M3', 'turnover'"]) {
        for variant in variants {
            let design = design(
                &toy_rows(900, 1),
                &format!("model = {{ modules = [{modules}], {variant} }}"),
            );
            std::fs::write(folder.path().join("model.stan"), program(&design).unwrap()).unwrap();
            let outcome = run(Command::new(&stanc)
                .current_dir(&folder)
                .args(["--warn-pedantic", "model.stan"]));
            let words = outcome.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
            let is_explained = |warning: &str| {
                warning.contains("has no priors. This means either no prior is provided, or the prior(s) depend on data")
            };
            assert!(
                outcome.code == 0 && words.split("Warning").skip(1).all(is_explained),
                "{modules}, {variant}: {}",
                outcome.stderr
            );
        }
    }
}
