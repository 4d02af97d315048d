//! The outcomes of checks, for the terminal.

use crate::output::text_table;
use crate::runs::StanCheck;
use crate::verify::{Check, Crosscheck, STAN_TOLERANCE};

fn verdict(is_sound: bool) -> String {
    if is_sound { "agrees" } else { "DISAGREES" }.to_owned()
}

/// One line on a fit's check against Stan, if there was one.
pub fn stan_check_text(team: &str, check: &StanCheck) -> Option<String> {
    let StanCheck::Compared { agrees, cmdstan_version, through, relative_error } = check else {
        return None;
    };
    Some(format!(
        "{}: Stan {cmdstan_version} {} at posterior draws, through {through} (relative error: log density {:.0e}, gradient {:.0e}; limit {STAN_TOLERANCE:e})\n",
        team.replace(char::is_control, " "),
        verdict(*agrees),
        relative_error.log_density,
        relative_error.gradient
    ))
}

pub fn check_text(team: &str, check: &Check) -> String {
    let mut rows = vec![
        [team, "log density, Stan", "gradient, Stan", "gradient, differences", ""]
            .map(str::to_owned)
            .to_vec(),
    ];
    let error =
        |error: Option<f64>| error.map_or("not run".to_owned(), |error| format!("{error:.1e}"));
    rows.extend(check.regions.iter().map(|region| {
        vec![
            format!("  {}", region.name),
            error(region.stan.map(|stan| stan.log_density)),
            error(region.stan.map(|stan| stan.gradient)),
            error(Some(region.differences)),
            verdict(region.passes()),
        ]
    }));
    text_table(&rows, 1)
}

/// Each sampler's largest difference from CmdStan.
pub fn crosscheck_text(team: &str, crosscheck: &Crosscheck) -> String {
    let mut rows =
        vec![[team, "largest difference", "ours", "CmdStan", "z", ""].map(str::to_owned).to_vec()];
    for comparison in &crosscheck.comparisons {
        let Some(worst) = comparison.differences.first() else { continue };
        let chosen = if comparison.ran == comparison.method {
            String::new()
        } else {
            format!(" ({})", comparison.ran)
        };
        rows.push(vec![
            format!("  {} {}{chosen}", comparison.engine, comparison.method),
            format!("{} of {}", worst.statistic, worst.quantity),
            format!("{:.4}", worst.ours),
            format!("{:.4}", worst.reference),
            format!("{:.1}", worst.z),
            verdict(crosscheck.agrees(comparison)),
        ]);
    }
    let count: usize =
        crosscheck.comparisons.iter().map(|comparison| comparison.differences.len()).sum();
    text_table(&rows, 2)
        + &format!(
            "  z is in Monte Carlo errors; among {count} comparisons, chance explains up to {:.1}\n",
            crosscheck.critical_z
        )
}
