//! The whole paper, with published and reproduced values side by side.

use anyhow::Result;

use super::claims::claim_tables;
use super::descriptive::{descriptive_table, pitch_figures, positions_table};
use super::sensitivity::{
    estimate_cell, long_tables, overview, sensitivity_doubts, shift_table, shown_terms, terms,
};
use super::{Exhibit, add_by_module, clock_name, published_cell, recovery, save_exhibits, warn_of};
use crate::output::{Cell, OutputFolder, Table};
use crate::report::diagnosis::{predictive_histogram, predictive_verdict};
use crate::report::html::Page;
use crate::report::save_diagnosis;
use crate::study::{Club, Refits, Reproduction, Source, published_estimate, published_estimates};

/// What heads the reproduced columns, and what must be said of them.
fn provenance(source: Source) -> (&'static str, &'static str) {
    match source {
        Source::PapersSeason => {
            ("Reproduced", "Source: your own Wyscout files of Serie A 2020/21, the paper's season.")
        }
        Source::PublicSeason => (
            "2017/18",
            "Source: Wyscout's public Serie A 2017/18 (Pappalardo et al. 2019, CC BY 4.0). These are the paper's clubs three seasons earlier, so this tests whether its findings carry over, and not its numbers.",
        ),
        Source::OtherFiles => (
            "Your files",
            "Source: your own files of the paper's clubs. They are not all Wyscout matches dated 2020/21 or 2017/18, so they are not taken to be the paper's data.",
        ),
        Source::Simulated => (
            "Simulated",
            "Source: SIMULATED seasons, drawn from the published estimates at the published sizes. This is a recovery exercise: agreement is built in, and is no evidence for the paper's findings. For real data, run passflow download, and pass it with --data.",
        ),
    }
}

fn fits(reproduction: &Reproduction) -> impl Iterator<Item = (&'static Club, &Refits)> {
    reproduction.clubs.iter().copied().zip(&reproduction.team_gap.fits)
}

/// Tables 9 to 14: for each prior, the clubs of the paper's 3-5-2 and then of its 4-4-2.
fn posterior_tables(reproduction: &Reproduction) -> Vec<Exhibit> {
    let (ours, mut exhibits) = (provenance(reproduction.source).0, Vec::new());
    let panels = reproduction
        .team_gap
        .priors
        .iter()
        .enumerate()
        .flat_map(|prior| ["3-5-2", "4-4-2"].map(|shape| (prior, shape)));
    for (((index, prior), shape), number) in panels.zip(9..) {
        let panel: Vec<_> =
            fits(reproduction).filter(|(club, _)| club.formation == shape).collect();
        let sd = prior.coefficient_sd.get();
        let mut table = Table::new(
            ["Term", "Source"].into_iter().chain(panel.iter().map(|(club, _)| club.name)),
        );
        let theirs = published_estimates()
            .iter()
            .filter(|row| row.table == number)
            .map(|row| (&*row.module, &*row.term));
        let terms = terms(theirs.chain(panel.iter().flat_map(|(_, fit)| shown_terms(fit))));
        let rows = terms.into_iter().flat_map(|term| {
            let published =
                panel.iter().map(|(club, _)| published_estimate(club.name, sd, term.0, term.1));
            let published: Option<Vec<Cell>> =
                published.map(|one| one.map(published_cell)).collect();
            let reproduced = panel.iter().map(|(_, fit)| estimate_cell(fit, index, term)).collect();
            let sources =
                published.map(|cells| ("Published", cells)).into_iter().chain([(ours, reproduced)]);
            sources.map(move |(source, cells)| {
                (term.0, [vec![term.1.into(), source.into()], cells].concat())
            })
        });
        add_by_module(&mut table, rows);
        let caption = format!(
            "Table {number}. Posterior medians and 95% intervals with coefficient SD {sd}, by the team-gap clock."
        );
        exhibits.extend((!panel.is_empty()).then(|| Exhibit {
            stem: format!("table-{number}"),
            caption,
            table,
        }));
    }
    exhibits
}

fn sizes_table(reproduction: &Reproduction) -> Table {
    let mut table = Table::new(["Club", "Formation", "Passes", "Formation", "Passes"]);
    table.spans([("", 1), ("Published", 2), (provenance(reproduction.source).0, 2)]);
    for (club, fit) in fits(reproduction) {
        let formation = fit.formation.as_deref().unwrap_or("any");
        table.row([
            club.name.into(),
            club.formation.into(),
            club.passes.into(),
            formation.into(),
            Cell::from(fit.passes),
        ]);
    }
    table
}

pub fn reproduction_text(reproduction: &Reproduction) -> String {
    let mut parts = vec![
        format!("{}\n", provenance(reproduction.source).1),
        sizes_table(reproduction).to_text(),
    ];
    let under_the_papers_prior = posterior_tables(reproduction)
        .into_iter()
        .filter(|one| ["table-9", "table-10"].contains(&&*one.stem));
    let verdicts = claim_tables(reproduction).map(|[verdicts, _]| verdicts);
    parts.extend(
        under_the_papers_prior
            .chain(verdicts)
            .map(|one| format!("{}\n{}", one.caption, one.table.to_text())),
    );
    parts.extend(reproduction.coverage.map(|coverage| {
        format!("The four simulated seasons: {}\n", recovery::coverage_sentence(coverage))
    }));
    parts.push(format!(
        "The simulation study: {}\n",
        recovery::coverage_sentence(reproduction.recovery.coverage)
    ));
    parts.join("\n")
}

pub fn save_reproduction(reproduction: &Reproduction, out: &OutputFolder) -> Result<()> {
    let (ours, source) = provenance(reproduction.source);
    let described = reproduction.descriptive.iter().map(|one| descriptive_table(one, ours));
    let descriptive: Vec<Exhibit> = [positions_table()].into_iter().chain(described).collect();
    let (posterior, claims) = (posterior_tables(reproduction), claim_tables(reproduction));
    let shifts =
        shift_table(&reproduction.team_gap.fits.iter().collect::<Vec<_>>(), "shifts".to_owned());
    let study = recovery::tables(&reproduction.recovery, true);
    let numbered = descriptive.iter().chain(&posterior).chain(&study);
    save_exhibits(
        Some(source),
        &numbered.chain([&shifts]).chain(claims.iter().flatten()).collect::<Vec<_>>(),
        out,
    )?;
    out.write("source.txt", format!("{source}\n").as_bytes())?;
    out.write("seasons.csv", &recovery::seasons_table(&reproduction.recovery).to_csv()?)?;

    let mut page = Page::new(
        "The passing process, reproduced",
        "Grieshop, Feng, Hu and Schweinberger, A continuous-time stochastic process for high-resolution network data in sports (arXiv 2303.01318)",
    );
    if reproduction.source == Source::Simulated {
        page.warning(source);
    } else {
        page.paragraph(source);
    }
    ["team-gap", "in-play"].into_iter().for_each(|folder| out.renew(folder));
    for study in [&reproduction.team_gap].into_iter().chain(&reproduction.in_play) {
        warn_of(&mut page, sensitivity_doubts(study));
        let folder = clock_name(study.config.model.clock);
        for (name, table) in ["estimates", "shifts"].into_iter().zip(long_tables(study)) {
            out.write(&format!("{folder}/{name}.csv"), &table.to_csv()?)?;
        }
        for (fit, diagnosis) in
            study.fits.iter().filter_map(|fit| Some((fit, fit.diagnosis.as_ref()?)))
        {
            save_diagnosis(diagnosis, out, &format!("{folder}/{}", fit.name))?;
        }
    }
    findings(&mut page, reproduction, claims.as_ref());
    page.heading("Tables 9 to 14: the posterior under three priors");
    let (first, others) = posterior.split_at(posterior.len() / reproduction.team_gap.priors.len());
    first.iter().for_each(|one| one.show(&mut page));
    page.note("The published medians are rounded to two decimals. Their intervals are symmetric, and these are quantiles. The published Table 10 repeats Inter's interval for receptions.");
    page.table(
        "Each club's largest shift of a posterior mean under another prior, in posterior SDs",
        &overview(&reproduction.team_gap),
    );
    page.details("Tables 11 to 14, and every shift", |page| {
        others.iter().chain([&shifts]).for_each(|one| one.show(page))
    });
    predictive_checks(&mut page, reproduction);
    page.heading("Table 15 and Figure 5: the simulation study");
    recovery::section(&mut page, &reproduction.recovery, &study);
    page.heading("Figures 1 to 3 and Tables 1 to 8: the data");
    pitch_figures(&mut page, &reproduction.graphs, &reproduction.networks, simulated(reproduction));
    descriptive.iter().for_each(|one| page.details(&one.caption, |page| one.show(page)));
    page.save(out, "")
}

fn simulated(reproduction: &Reproduction) -> &'static str {
    if reproduction.source == Source::Simulated { "simulated " } else { "" }
}

fn findings(page: &mut Page, reproduction: &Reproduction, claims: Option<&[Exhibit; 2]>) {
    if let Some([verdicts, evidence]) = claims {
        page.heading("Which findings hold").paragraph(
            "The published rates match the team-gap clock: the time since the team's previous pass, which includes the opponents' possession and stoppages. \
             The in-play clock is the paper's definition, a player's time on the ball. Only findings about tempo can differ between the two.",
        );
        verdicts.show(page);
        page.details("The estimates behind each verdict", |page| evidence.show(page));
    }
    if let Some(coverage) = reproduction.coverage {
        page.heading("What was recovered").finding(
            "Fits of seasons simulated from the published values",
            recovery::coverage_sentence(coverage),
        );
    }
    page.table("What was fitted", &sizes_table(reproduction));
    let notes = [
        (
            !reproduction.team_gap.config.model.restarts,
            "Restarts are left out, as they seem to be in the paper.",
        ),
        (true, "Receptions are counted over the season."),
        (
            reproduction.has_inferred_positions,
            "Positions and formations are inferred, since the provider gives none.",
        ),
    ];
    page.note(notes.iter().filter(|note| note.0).map(|note| note.1).collect::<Vec<_>>().join(" "));
}

fn predictive_checks(page: &mut Page, reproduction: &Reproduction) {
    page.heading("Figure 4: posterior predictive checks")
        .paragraph("An intercept all but guarantees the paper's two checks, which are drawn here. The table lists the further ones that fail.");
    let mut misfits = Table::new(["Club", "Misfit"]);
    for (fit, diagnosis) in
        fits(reproduction).filter_map(|(_, fit)| Some((fit, fit.diagnosis.as_ref()?)))
    {
        for check in diagnosis.predictive.iter().filter(|check| check.is_the_papers()) {
            let title =
                format!("Figure 4: {}{}, {}", simulated(reproduction), fit.name, check.module);
            page.figure(
                &format!("figure-4-{}-{}", fit.name, check.module),
                title,
                predictive_verdict(check),
                predictive_histogram(check),
            );
        }
        for check in diagnosis.misfits() {
            misfits.row([(&fit.name).into(), predictive_verdict(check).into()]);
        }
    }
    if misfits.is_empty() {
        page.note("No check fails.");
    } else {
        page.table("Where the model misfits, by the team-gap clock", &misfits);
    }
}
