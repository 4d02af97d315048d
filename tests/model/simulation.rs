//! Simulated seasons, and what fits make of them.

use passflow::config::{Config, Preset};
use passflow::progress::Progress;
use passflow::rows::Clock;
use passflow::study::{
    CLUBS, Choice, Recovery, SeasonSize, Simulation, Truth, published_estimate, published_estimates,
};

/// Every module, with history, place, pressure, products and transforms.
const RICH: &str = "module,term,value
holding,intercept,-1.4\nholding,winning,-0.3\nholding,x,0.008\nholding,pressure,0.4\nholding,shape,1.6
success,intercept,3\nsuccess,log(length),-0.4\nsuccess,air,-1\nsuccess,air:forward,-0.5\nsuccess,home,0.3
receiver,graph_distance,-0.7\nreceiver,return_pass,0.8\nreceiver,log1p(passed_to),0.3
receiver,received_from,-0.05\nreceiver,passes_received,-0.02
turnover,distance,-0.05\nturnover,balls_won,0.1\nturnover,ball_distance,-0.02
effects,sd[success],0.5\neffects,sd[receiver],0.4\neffects,sd[turnover],0.6\neffects,\"cor[success,receiver]\",-0.3
";

fn truth(text: &str, choice: &Choice) -> anyhow::Result<Truth> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Ok(Truth::read(file.path(), choice, &Progress::default())?.remove(0))
}

fn recover(truth: Truth, passes: usize, seasons: usize) -> Recovery {
    let size = SeasonSize::new(passes, None).unwrap();
    Recovery::run(truth, size, seasons, &Config::default(), &Progress::default()).unwrap()
}

#[test]
fn a_rich_model_is_recovered_by_either_clock() {
    for clock in [Clock::InPlay, Clock::TeamGap] {
        let study = recover(
            truth(RICH, &Choice { clock: Some(clock), ..Choice::default() }).unwrap(),
            40_000,
            2,
        );
        assert_eq!(study.parameters.len(), 22);
        for one in &study.parameters {
            for (_, mean, interval) in &one.estimates {
                let is_near = (mean - one.truth.value).abs() < interval.upper - interval.lower;
                assert!(is_near, "{clock:?} {:?}: {interval:?}", one.truth);
            }
        }
    }
}

#[test]
fn a_tables_groups_and_hazard_are_recovered() {
    let text = "module,term,value
holding,intercept,-1\nholding,hazard[0-1],-1.2\nholding,hazard[2.5-],0.6\nholding,sd[intercept|match],0.3
success,intercept,1\nsuccess,air,-1\nsuccess,sd[air|match],0\nsuccess,sd[intercept|opponent:position],0.8
success,sd[forward|opponent:position],0.9\nsuccess,\"cor[forward,intercept|opponent:position]\",-0.6";
    let study = recover(truth(text, &Choice::default()).unwrap(), 20_000, 2);
    assert_eq!(study.parameters.len(), 10);
    for one in &study.parameters {
        assert_eq!(one.is_set_aside, one.truth.term == "sd[air|match]");
        for (_, mean, interval) in &one.estimates {
            let width = interval.upper - interval.lower;
            assert!(
                (mean - one.truth.value).abs() < width && width < 0.9,
                "{:?}: {interval:?}",
                one.truth
            );
        }
    }
}

#[test]
fn a_reference_level_counts_though_no_fit_has_its_term() {
    let text = "module,term,value\nsuccess,intercept,30\nsuccess,zone[defence-left],-60";
    let size = SeasonSize::new(1000, None).unwrap();
    let simulation = Simulation::new(&[truth(text, &Choice::default()).unwrap()], size, 1, 0);
    let passes = simulation.unwrap().into_dataset().unwrap().teams.remove(0).passes;
    assert!(passes.iter().any(|pass| !pass.success));
    assert!(
        passes
            .iter()
            .all(|pass| pass.success != (pass.start.x < 35.0 && pass.start.y < 68.0 / 3.0))
    );
}

#[test]
fn where_matches_differ_only_the_default_models_interval_covers() {
    let text = "module,term,value\nholding,intercept,-1.1\nholding,winning,-0.2
holding,sd[intercept|match],0.3\nholding,sd[winning|match],0.2";
    let [passing, paper] = [Preset::Passing, Preset::Paper].map(|preset| {
        let truth = truth(text, &Choice::default()).unwrap().fitted_by(preset);
        let size = SeasonSize::new(3000, Some(20)).unwrap();
        let study =
            Recovery::run(truth, size, 30, &Config::default(), &Progress::default()).unwrap();
        study.parameters.iter().find(|one| one.truth.term == "winning").unwrap().coverage()
    });
    // A true 95% gives under 25 of 30 three times in a thousand.
    assert!(passing > 24.5 / 30.0 && paper < 0.7, "{passing} and {paper}");
}

#[test]
fn long_spells_survive_the_in_play_clock_and_every_pass_is_kept() {
    let slow = truth("module,term,value\nholding,intercept,-3.5", &Choice::default()).unwrap();
    let size = SeasonSize::new(10_007, None).unwrap();
    let rows =
        Simulation::new(&[slow], size, 1, 0).unwrap().into_dataset().unwrap().teams.remove(0);
    assert_eq!((rows.passes.len(), rows.matches.len()), (10_007, 38));
    let kick_offs = rows.passes.iter().filter(|pass| pass.holder.moment.restart).count();
    assert_eq!(rows.spells.iter().filter(|spell| !spell.censored).count(), rows.spells.len());
    assert_eq!(rows.spells.len(), 10_007 - kick_offs);
    let mean =
        rows.spells.iter().map(|spell| spell.seconds).sum::<f64>() / rows.spells.len() as f64;
    assert!((mean / 3.5f64.exp() - 1.0).abs() < 0.035, "{mean}");
}

#[test]
fn intervals_cover_the_papers_table_15() {
    let table_15 =
        Truth::published(&Choice { table: Some(15), ..Choice::default() }).unwrap().remove(0);
    let study = recover(table_15, 1000, 40);
    let set_aside: Vec<&str> = study
        .parameters
        .iter()
        .filter(|one| one.is_set_aside)
        .map(|one| &*one.truth.term)
        .collect();
    assert_eq!(set_aside, ["cor[success,receiver]", "sd[success]", "sd[receiver]"]);
    // Independent intervals would give an error of 0.7 points.
    let coverage = study.coverage;
    assert!(
        (coverage.share - 0.95).abs() < 0.03 && (0.007..0.015).contains(&coverage.error),
        "{coverage:?}"
    );
    let winning = study.parameters.iter().find(|one| one.truth.value == -0.47).unwrap();
    assert!(
        winning.bias().0.abs() < 3.0 * winning.bias().1 && (0.05..0.15).contains(&winning.rmse())
    );
}

#[test]
fn the_published_values_give_the_papers_clubs_and_formations() {
    assert_eq!(published_estimates().len(), 13 * 26);
    assert_eq!(published_estimate("Inter", 5.0, "success", "intercept").unwrap().median, 3.24);
    for (truth, club) in Truth::published(&Choice::default()).unwrap().iter().zip(&CLUBS) {
        assert_eq!((&*truth.name, &*truth.teams[0].1.name), (club.name, club.formation));
        assert_eq!(
            truth.get("success", "air"),
            published_estimate(club.name, 10.0, "success", "air").map(|one| one.median)
        );
        assert_eq!(truth.config.model.clock, Clock::TeamGap);
    }
}

#[test]
fn what_cannot_be_simulated_is_refused_with_its_line() {
    for (rows, message) in [
        ("sucess,air,1", "line 2: `sucess` is not a module\nhelp: did you mean `success`?"),
        ("success,lenght,1", "line 2: `lenght` is not a built-in covariate of `success`"),
        ("holding,air,1", "`air` is not a covariate of `holding`"),
        ("success,standardise(length),1", "its scale or levels came from the fitted data"),
        ("success,\"poly(length,2)[1]\",1", "help: name the fit's folder"),
        ("success,\"sd[s(x,y)]\",1", "help: name the fit's folder"),
        ("success,sd[air],1", "`air` names no group"),
        ("success,sd[home|match],1", "line 2: no fit has `success sd[home|match]`"),
        ("holding,hazard[2-1],1", "names no interval of seconds"),
        ("holding,hazard[0-2],1\nholding,hazard[1-3],1", "intervals of `hazard` overlap"),
        ("success,effect[Abrel],1", "players' effects cannot be simulated"),
        ("success,zone[atack-left],1", "did you mean `attack-left`?"),
        ("success,air,1\nSuccess,Air,2", "line 3: `success air` is given twice"),
        ("success,air,one", "line 2: `one` in column `value` is not a number"),
        ("holding,position[GK],-1", "not those of one formation"),
        ("success,air,NA", "line 2: `air` has no value"),
        ("holding,shape,0", "must be above 0"),
        ("effects,sd[success],-1", "an SD cannot be -1"),
        ("effects,\"cor[success,receiver]\",1.2", "correlations are not possible"),
        ("", "it has no rows"),
    ] {
        let error = truth(&format!("module,term,value\n{rows}"), &Choice::default()).unwrap_err();
        assert!(format!("{error:#}").contains(message), "{error:#}");
    }
}

#[test]
fn play_that_no_reader_would_take_is_refused() {
    for (log_rate, message) in [(3, "under 0.5 s apart"), (-9, "more than three hours")] {
        let text = format!("module,term,value\nholding,intercept,{log_rate}");
        let choice = Choice { clock: Some(Clock::TeamGap), ..Choice::default() };
        let size = SeasonSize::new(1000, None).unwrap();
        let error = Simulation::new(&[truth(&text, &choice).unwrap()], size, 1, 0).err().unwrap();
        assert!(format!("{error:#}").contains(message), "{error:#}");
    }
}

#[test]
fn a_spreadsheets_export_gives_the_same_values() {
    let text = "\u{feff}My values\r\nModule;Term;Value\r\n Success ;Start half;0,25\r\n\r\neffects;cor[receiver,success];-0,5\r\n";
    let truth = truth(text, &Choice::default()).unwrap();
    assert_eq!(truth.get("success", "start_half"), Some(0.25));
    assert_eq!(truth.get("effects", "cor[success,receiver]"), Some(-0.5));
}
