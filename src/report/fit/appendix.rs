//! What a statistician checks: the estimates, the sampling, the data and the Stan program.

use super::skipped;
use super::text::sampler_line;
use super::words::listed;
use crate::config::{Config, Family, Preset};
use crate::model::{MAX_RHAT, MIN_ESS, Summary};
use crate::output::{Cell, Table};
use crate::report::html::Page;
use crate::report::svg::Plot;
use crate::report::{decimals, stan_check_text};
use crate::rows::PassCounts;
use crate::runs::{FitRecord, SavedFit, SavedRun, StanCheck};

pub fn sections(page: &mut Page, fit: &SavedFit, run: &SavedRun) {
    let record = &fit.record;
    page.heading("Sampling");
    page.paragraph(format!(
        "{}. A fit has converged when R-hat is at most {MAX_RHAT} and ESS at least {MIN_ESS}.",
        sampler_line(record)
    ));
    for (index, trace) in fit.figures.traces.iter().enumerate() {
        let chains = (1..).zip(&trace.chains);
        let plot = chains.fold(Plot::new("Draw", "").short(), |plot, (number, draws)| {
            plot.line(format!("Chain {number}"), draws.iter().copied())
        });
        let caption =
            ["The chains should overlap, with no drift.", "The quantity with the lowest ESS."];
        page.figure(
            &format!("trace-{}", index + 1),
            format!("Trace of {}", trace.label),
            caption[index.min(1)],
            plot,
        );
    }
    page.details("Estimates on the model's own scale", |page| {
        page.table("", &estimates(&fit.summary));
        page.note("Intervals are the posterior's own. summary.csv has the raw effects too, and effects.csv the centred ones.");
    });

    page.heading("Data");
    audit(page, record);
    skipped::tables(page, run, std::slice::from_ref(fit));

    page.heading("Stan");
    page.paragraph(match &record.stan_check {
        StanCheck::NotRun { reason } => format!("Stan has not checked this fit: {reason}."),
        check => stan_check_text(&record.fit, check).unwrap_or_default(),
    });
    page.details("The model", |page| {
        page.table("", &model(&run.config, fit));
    });
    page.details("The Stan program", |page| {
        page.code(&fit.program);
    });
}

fn estimates(summary: &Summary) -> Table {
    let mut table = Table::new(["Term", "Estimate", "Bulk ESS", "Tail ESS", "R-hat"]);
    let number =
        |value: Option<f64>, decimals| Cell::from(value.map(|value| Cell::number(value, decimals)));
    for module in summary.estimates.chunk_by(|a, b| a.quantity.module == b.quantity.module) {
        table.group(&module[0].quantity.module);
        for estimate in module.iter().filter(|estimate| !estimate.quantity.is_effect()) {
            let (term, checks) = (Cell::from(&estimate.quantity.term), estimate.convergence);
            if estimate.quantity.informed {
                let interval = Cell::interval(estimate.interval, decimals(estimate.sd));
                table.row([
                    term,
                    interval,
                    number(checks.ess_bulk, 0),
                    number(checks.ess_tail, 0),
                    number(checks.rhat, 3),
                ]);
            } else {
                table.row([term, "not informed".into()]);
            }
        }
    }
    table
}

fn audit(page: &mut Page, record: &FitRecord) {
    let mut counts = PassCounts::default();
    record.teams.iter().for_each(|team| counts += team.audit.counts);
    let mut table = Table::new(["", "Count", "Share of passes"]);
    for (name, count) in counts.named().into_iter().filter(|&(_, count)| count > 0) {
        let name = match name.replace('_', " ").split_once(' ') {
            Some((first @ ("dropped" | "inferred"), rest)) => format!("{first}: {rest}"),
            _ => name.replace('_', " "),
        };
        table.row([
            name.into(),
            count.into(),
            Cell::percent(count as f64 / counts.passes as f64, 1),
        ]);
    }
    let audits = || record.teams.iter().map(|team| &team.audit);
    let others: [(&str, usize); 4] = [
        ("inferred: places of spells", audits().map(|audit| audit.inferred_spell_places).sum()),
        ("other losses of the ball", audits().map(|audit| audit.other_losses).sum()),
        ("opponents' failures won in play", audits().map(|audit| audit.turnovers).sum()),
        ("opponents' other failures", audits().map(|audit| audit.turnovers_not_won_in_play).sum()),
    ];
    for (name, count) in others.into_iter().filter(|&(_, count)| count > 0) {
        table.row([name.into(), count.into()]);
    }
    for (what, by_module) in [
        ("observations", &record.observations),
        ("dropped for a missing value", &record.incomplete),
    ] {
        for (module, &count) in by_module.iter().filter(|&(_, &count)| count > 0) {
            table.row([format!("{module}: {what}").into(), count.into()]);
        }
    }
    page.table("What was kept, dropped and inferred", &table);
    for team in &record.teams {
        if let Some(groups) = team.audit.groups_in_words() {
            page.note(format!(
                "Positions that {} hardly used count as the nearest usual one: {groups}.",
                team.team
            ));
        }
    }
    if !record.uninformed.is_empty() {
        page.note(format!("The data say nothing about: {}.", listed(&record.uninformed)));
    }
}

fn model(config: &Config, fit: &SavedFit) -> Table {
    let (model, priors) = (&config.model, config.priors);
    let mut table = Table::new(["Part", "Setting"]);
    let preset = match model.preset {
        Preset::Paper => "paper",
        Preset::Passing => "passing",
    };
    table.row(["preset".into(), preset.into()]);
    for &module in &model.modules {
        let terms: Vec<String> = model.covariates(module).iter().map(ToString::to_string).collect();
        table.row([
            module.to_string().into(),
            format!("{}: {}", module.meaning(), terms.join(", ")).into(),
        ]);
    }
    let family = match model.family() {
        Family::Exponential => "exponential",
        Family::Weibull => "Weibull",
        Family::Piecewise => "piecewise exponential",
    };
    let priors = format!(
        "coefficients normal with SD {} unless they have their own, effects' SDs exponential with rate {}, correlations LKJ({})",
        priors.coefficient_sd.get(),
        priors.effect_sd_rate.get(),
        priors.lkj.get()
    );
    let match_effects = match (fit.figures.has_match_effects, model.has_match_effects()) {
        (true, _) => "intercepts and slopes vary by match",
        (false, true) => "none, since no team has two matches",
        (false, false) => "none",
    };
    for (part, setting) in
        [("holding times", family), ("match effects", match_effects), ("priors", &priors)]
    {
        table.row([part.into(), setting.into()]);
    }
    table
}
