//! Reading many files into one list of matches.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use super::completion::{Catalogue, complete, settle_billings};
use super::draft::{Contents, Draft, Origin};
use super::intake::{Digest, InputFile, Intake, WHAT_IS_READ};
use super::repeats::without_repeats;
use super::{Match, Omission, Omitted, Provider, lineups, names, providers};
use crate::progress::Observer;
use crate::{Fault, Sources, fault, sha256_hex};

/// Everything that was read. It need not be one season, or a whole one.
#[derive(Clone, Debug, Default)]
pub struct Season {
    /// In the order of play: by date, then by id.
    pub matches: Vec<Match>,
    pub inputs: Vec<InputFile>,
    pub omissions: Vec<Omission>,
}

/// Reads every match under `data.path`, and infers what its provider leaves out. Files that cannot
/// be read are among the omissions, and are an error only if no match is left.
pub fn read(data: impl Into<Sources>, progress: &dyn Observer) -> Result<Season> {
    read_with(sha256_hex, &data.into(), Vec::new(), progress)
}

/// As [`read`], for work that keeps no record of its inputs. Hashing them takes a fifth of the time.
pub fn read_unhashed(data: impl Into<Sources>, progress: &dyn Observer) -> Result<Season> {
    read_with(|_| String::new(), &data.into(), Vec::new(), progress)
}

/// As [`read`], and joins the matches to those that a run has stored.
pub fn read_beside(
    stored: Vec<Match>,
    data: impl Into<Sources>,
    progress: &dyn Observer,
) -> Result<Season> {
    read_with(sha256_hex, &data.into(), stored, progress)
}

/// A run's own copies of its matches, exactly as they were fitted. Each is taken once.
pub fn read_stored(paths: &[PathBuf]) -> Result<Vec<Match>> {
    let read = |path: &PathBuf| -> Result<Vec<Match>> {
        let drafts = providers::read_stored(&std::fs::read(path)?)?.drafts;
        let settle = |mut draft: Draft| {
            draft.game.source = path.display().to_string();
            complete(draft, &Catalogue::new(&[], &[]))
        };
        drafts.into_iter().map(settle).collect()
    };
    let files = paths.par_iter().map(|path| read(path).with_context(|| path.display().to_string()));
    let mut matches: Vec<Match> =
        files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let mut ids = HashSet::new();
    matches.retain(|game| ids.insert(game.id.clone()));
    sort(&mut matches);
    names::name_teams(&mut matches);
    Ok(matches)
}

/// Shorter ids come first, so that numbers sort as numbers.
fn sort(matches: &mut [Match]) {
    matches.sort_by_cached_key(|game| {
        (game.date.is_none(), game.date.clone(), game.id.len(), game.id.clone())
    });
}

fn read_with(
    digest: Digest,
    data: &Sources,
    stored: Vec<Match>,
    progress: &dyn Observer,
) -> Result<Season> {
    ensure!(
        !data.path.is_empty(),
        fault!("no data was given"; "pass --data PATH, or set `path` under [data] in a config file")
    );
    let Intake { mut contents, mut inputs, mut omissions } = Intake::read(data, digest, progress)?;
    let mut drafts = std::mem::take(&mut contents.drafts);
    for source in settle_billings(&mut drafts, &stored) {
        progress.warn(&format!(
            "{source} does not show which of its teams is which, so they go by their ids; another match of either would tell"
        ));
    }
    let typed = drafts.iter().filter(|draft| draft.goes_by_names);
    let typed: HashSet<String> = typed.map(|draft| draft.game.source.clone()).collect();
    let mut matches = complete_all(drafts, &contents, &mut omissions);
    if matches.is_empty() {
        return Err(nothing_read(data, &omissions));
    }

    let stored_sources: HashSet<String> = stored.iter().map(|game| game.source.clone()).collect();
    matches.splice(..0, stored);
    names::unify_spellings(&mut matches);
    let mut matches = without_repeats(matches, &mut omissions)?;
    omissions.retain(|one| !stored_sources.contains(&one.name));
    sort(&mut matches);
    names::ensure_no_misspelling(&matches, |game| typed.contains(&game.source))?;
    names::name_teams(&mut matches);
    names::name_players(&mut matches);
    if let Some(path) = &data.lineups {
        let (input, unknown) = lineups::apply_overrides(path, &mut matches)?;
        inputs.push(input);
        let reason = format!("{} has line-ups for it, and no such match was read", path.display());
        omissions.extend(unknown.into_iter().map(|id| Omitted::Lineups.of(id, &reason)));
    }
    omissions.extend(matches_without_events(&contents, &matches));
    omissions.sort();
    omissions.dedup();
    tell(&omissions, &matches, progress);
    Ok(Season { matches, inputs, omissions })
}

/// A bad match costs only itself, but in a flat table it costs the table, which its maker must mend.
fn complete_all(
    drafts: Vec<Draft>,
    contents: &Contents,
    omissions: &mut Vec<Omission>,
) -> Vec<Match> {
    let catalogue = Catalogue::new(&contents.fixtures, &contents.names);
    let outcomes: Vec<_> = (drafts.into_par_iter())
        .map(|draft| {
            let (origin, source, id) =
                (draft.origin, draft.game.source.clone(), draft.game.id.clone());
            complete(draft, &catalogue).map_err(|cause| {
                (origin, Omitted::BadFile.of(source, format!("match {id}: {cause:#}")))
            })
        })
        .collect();
    let (mut matches, mut bad_tables) = (Vec::new(), HashSet::new());
    for outcome in outcomes {
        match outcome {
            Ok(game) => matches.push(game),
            Err((Origin::Table, omission)) if !bad_tables.insert(omission.name.clone()) => {}
            Err((_, omission)) => omissions.push(omission),
        }
    }
    matches.retain(|game| !bad_tables.contains(&game.source));
    matches
}

fn with_help(omission: &Omission) -> String {
    let Omission { name, reason, .. } = omission;
    let fault = Fault::from_text(reason);
    fault.unwrap_or_else(|| Fault::new(reason, providers::GET_IT_AGAIN)).at(name).to_string()
}

fn nothing_read(data: &Sources, omissions: &[Omission]) -> anyhow::Error {
    const SHOWN: usize = 10;
    let bad: Vec<String> =
        omissions.iter().filter(|one| one.kind == Omitted::BadFile).map(with_help).collect();
    if !bad.is_empty() {
        return anyhow!(bad.join("\n"));
    }
    let paths: Vec<String> = data.path.iter().map(|path| path.display().to_string()).collect();
    // Tables that lack a few columns, and folders of results, are the likeliest to be meant.
    let mut passed_over: Vec<&Omission> = omissions.iter().collect();
    passed_over.sort_by_key(|one| (one.kind, !one.reason.contains('`'), one.reason.len()));
    let lines =
        passed_over.iter().take(SHOWN).map(|one| format!("\n  {}: {}", one.name, one.reason));
    let cause =
        format!("there are no match events in {}{}", paths.join(", "), String::from_iter(lines));
    Fault::new(cause, WHAT_IS_READ).into()
}

/// Those that a match file lists for a team that was read.
fn matches_without_events(contents: &Contents, matches: &[Match]) -> Vec<Omission> {
    let read: HashSet<&str> = matches.iter().map(|game| &*game.id).collect();
    let teams =
        matches.iter().flat_map(|game| game.teams.iter().map(move |team| (game.provider, team)));
    let keys = teams.flat_map(|(provider, team)| {
        [&team.id, &team.name].map(|key| ((provider, &**key), &*team.name))
    });
    let names: HashMap<(Provider, &str), &str> = keys.collect();
    let missing = contents.fixtures.iter().filter_map(|fixture| {
        let id = fixture.match_id.as_deref().filter(|id| !read.contains(id))?;
        let known =
            fixture.teams.each_ref().map(|team| names.get(&(fixture.provider, &*team.id)).copied());
        known.iter().any(Option::is_some).then_some(())?;
        let [home, away] = [0, 1].map(|side| known[side].unwrap_or(&fixture.teams[side].id));
        let date = fixture.date.as_ref().map_or(String::new(), |date| format!(", {date}"));
        let teams = vec![home.to_owned(), away.to_owned()];
        Some(Omission {
            teams,
            ..Omitted::MatchWithoutEvents.of(id, format!("{home} against {away}{date}"))
        })
    });
    missing.collect()
}

fn tell(omissions: &[Omission], matches: &[Match], progress: &dyn Observer) {
    for bad in omissions.iter().filter(|one| one.kind == Omitted::BadFile) {
        progress.lose_input(&format!("left out {}", with_help(bad)));
    }
    Omitted::Lineups.line(omissions).inspect(|line| progress.warn(line));
    use Omitted::*;
    for kind in [MatchWithoutEvents, RepeatedMatch, OwnResults, UnrelatedFile] {
        kind.line(omissions).inspect(|line| progress.note(&format!("passed over {line}")));
    }
    let unlisted = matches.iter().filter(|game| lacks_its_match_file(game)).count();
    if unlisted > 0 {
        progress.warn(&format!(
            "{unlisted} of the Wyscout matches are in no matches file, so their line-ups are inferred and their scores unchecked"
        ));
    }
}

/// Wyscout v2 has its dates, scores and line-ups in a file of their own.
pub fn lacks_its_match_file(game: &Match) -> bool {
    game.provider == Provider::Wyscout && game.official_score.is_none() && game.lacks_lineups()
}
