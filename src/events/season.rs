//! Reading many files into one list of matches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ParallelProgressIterator;
use rayon::prelude::*;

use super::draft::{Contents, Draft, Entity, Fixture, Name};
use super::{Event, Kind, Match, Provider, files, infer_receivers, lineups, providers, times};
use crate::config::DataConfig;
use crate::output::sha256_hex;
use crate::progress::Progress;

/// A file that was read, for the record of a run.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct InputFile {
    pub path: PathBuf,
    pub sha256: String,
}

/// Everything that was read. It need not be one season, or a whole one.
#[derive(Clone, Debug, Default)]
pub struct Season {
    /// In the order of play: by date, then by id.
    pub matches: Vec<Match>,
    pub inputs: Vec<InputFile>,
    /// Files that hold no event data.
    pub unrelated: Vec<String>,
    /// Files that hold a match which was also found elsewhere, once for each such match.
    pub repeated: Vec<String>,
}

/// Reads every match under `data.path`, and infers what its provider leaves out.
pub fn read(data: &DataConfig, progress: &Progress) -> Result<Season> {
    read_with(sha256_hex, data, progress)
}

/// As [`read`], for work that keeps no record of its inputs. Hashing them takes a fifth of the time.
pub fn read_matches(data: &DataConfig, progress: &Progress) -> Result<Vec<Match>> {
    Ok(read_with(|_| String::new(), data, progress)?.matches)
}

type Digest = fn(&[u8]) -> String;

fn read_with(digest: Digest, data: &DataConfig, progress: &Progress) -> Result<Season> {
    ensure!(
        !data.path.is_empty(),
        "no data was given\nhelp: pass --data PATH, or set `path` under [data] in a config file"
    );
    let mut paths = files::list(&data.path)?;
    paths.retain(|path| data.lineups.iter().chain(&data.locations).all(|own| own != path));
    let bar = progress.bar(paths.len(), "reading");
    let files: Vec<Result<FileRead>> = paths
        .par_iter()
        .progress_with(bar)
        .map_init(Vec::new, |buffer, path| read_file(path, digest, buffer))
        .collect();

    let mut season = Season::default();
    let mut found = Contents::default();
    for (path, file) in paths.iter().zip(files) {
        let file = file?;
        if file.input.is_none() && data.path.contains(path) {
            bail!("{} is not event data that passflow knows\n{WHAT_IS_READ}", path.display());
        }
        season.inputs.extend(file.input);
        season.unrelated.extend(file.unrelated);
        for contents in file.contents {
            found.drafts.extend(contents.drafts);
            found.fixtures.extend(contents.fixtures);
            found.names.extend(contents.names);
        }
    }
    if found.drafts.is_empty() {
        let paths: Vec<String> = data.path.iter().map(|path| path.display().to_string()).collect();
        bail!("there are no match events in {}\n{WHAT_IS_READ}", paths.join(", "));
    }

    let catalogue = Catalogue::new(&found.fixtures, &found.names);
    let matches: Vec<Result<Match>> = (found.drafts.into_par_iter())
        .map(|draft| {
            let place = format!("{}, match {}", draft.game.source, draft.game.id);
            complete(draft, &catalogue).context(place)
        })
        .collect();
    season.matches =
        without_repeats(matches.into_iter().collect::<Result<_>>()?, &mut season.repeated)?;
    name_teams(&mut season.matches);
    if let Some(path) = &data.lineups {
        season.inputs.push(lineups::apply_overrides(path, &mut season.matches)?);
    }
    note_skipped("holding no event data", &season.unrelated, progress);
    note_skipped("repeating a match", &season.repeated, progress);
    Ok(season)
}

const WHAT_IS_READ: &str = "help: passflow reads StatsBomb, Wyscout and Opta events, and its own \
    flat table (docs/flat-table.md); unpack archives other than zip and gzip, and save workbooks as CSV";

#[derive(Default)]
struct FileRead {
    /// `None` if nothing in the file was of use.
    input: Option<InputFile>,
    contents: Vec<Contents>,
    unrelated: Vec<String>,
}

fn read_file(path: &Path, digest: Digest, buffer: &mut Vec<u8>) -> Result<FileRead> {
    let name = path.display().to_string();
    let mut file = FileRead::default();
    if !files::may_be_data(path) {
        return Ok(FileRead { unrelated: vec![name], ..file });
    }
    files::load(path, buffer).with_context(|| format!("cannot read {name}"))?;
    files::unpack(&name, buffer, &mut |name, bytes| {
        match providers::read(bytes, name)? {
            Some(mut contents) => {
                for draft in &mut contents.drafts {
                    name.clone_into(&mut draft.game.source);
                    draft.game.events.shrink_to_fit();
                }
                file.contents.push(contents);
            }
            None => file.unrelated.push(name.to_owned()),
        }
        Ok(())
    })?;
    if !file.contents.is_empty() {
        file.input = Some(InputFile { path: path.to_owned(), sha256: digest(buffer) });
    }
    Ok(file)
}

/// What the files beside the events say.
struct Catalogue<'a> {
    fixtures: HashMap<(Provider, Option<&'a str>), Vec<&'a Fixture>>,
    names: HashMap<(Provider, Entity, &'a str), &'a Name>,
}

impl<'a> Catalogue<'a> {
    fn new(all_fixtures: &'a [Fixture], names: &'a [Name]) -> Self {
        let mut fixtures: HashMap<_, Vec<_>> = HashMap::new();
        for fixture in all_fixtures {
            fixtures
                .entry((fixture.provider, fixture.match_id.as_deref()))
                .or_default()
                .push(fixture);
        }
        let names = names.iter().map(|name| ((name.provider, name.entity, &*name.id), name));
        Self { fixtures, names: names.collect() }
    }

    fn fixture_of(&self, game: &Match) -> Result<Option<&'a Fixture>> {
        let listed = |id| self.fixtures.get(&(game.provider, id)).into_iter().flatten().copied();
        let has_its_teams = |fixture: &&Fixture| {
            game.teams.iter().all(|team| fixture.teams.iter().any(|other| other.id == team.id))
        };
        if let Some(fixture) = listed(Some(&game.id)).max_by_key(|one| one.teams[0].starters.len())
        {
            ensure!(
                has_its_teams(&fixture),
                "the match file lists other teams under this id\nhelp: check that the events file has its own name, and that both come from one source"
            );
            return Ok(Some(fixture));
        }
        let candidates: Vec<&Fixture> = listed(None).filter(has_its_teams).collect();
        Ok(candidates.first().copied().filter(|first| candidates.iter().all(|one| one == first)))
    }
}

fn complete(mut draft: Draft, catalogue: &Catalogue) -> Result<Match> {
    ensure!(
        draft.game.teams.iter().all(|team| !team.id.is_empty()) && !draft.game.events.is_empty(),
        "it does not have events of two teams\nhelp: give whole matches, since the opponents' events end spells and change the score"
    );
    times::mend(&mut draft.game.events)?;
    if let Some(fixture) = catalogue.fixture_of(&draft.game)? {
        draft.set_home(usize::from(draft.game.teams[1].id == fixture.teams[0].id));
        let [home, away] = &fixture.teams;
        draft.game.date = fixture.date.clone().or(draft.game.date);
        draft.game.official_score = home.goals.zip(away.goals).map(<[u32; 2]>::from);
        lineups::follow_fixture(&mut draft, fixture)?;
    }
    let game = &mut draft.game;
    let listed = |entity, id: &str| catalogue.names.get(&(game.provider, entity, id)).copied();
    let settle = |name: &mut String, id: &str, listed: Option<&Name>| match listed {
        Some(listed) => name.clone_from(&listed.name),
        None if name.is_empty() => id.clone_into(name),
        None => {}
    };
    for team in &mut game.teams {
        settle(&mut team.name, &team.id, listed(Entity::Team, &team.id));
    }
    for player in &mut game.players {
        let listed = listed(Entity::Player, &player.id);
        settle(&mut player.name, &player.id, listed);
        player.role = listed.and_then(|listed| listed.role);
    }
    if game.events.iter().all(|event| event.receiver.is_none()) {
        infer_receivers(&mut game.events);
    }
    lineups::settle(draft)
}

/// Sorts the matches into the order of play, keeping the best-described copy of each.
fn without_repeats(mut matches: Vec<Match>, repeated: &mut Vec<String>) -> Result<Vec<Match>> {
    matches.sort_by_cached_key(|game| {
        let is_bare = (game.official_score.is_none(), game.date.is_none(), game.unused.is_empty());
        (is_bare, game.id.len(), game.id.clone(), game.source.clone())
    });
    let mut kept: Vec<Match> = Vec::new();
    let mut fingerprints = BTreeSet::new();
    let mut sources = HashMap::new();
    for game in matches {
        if !fingerprints.insert(fingerprint(&game)) {
            repeated.push(game.source);
        } else if let Some(other) = sources.insert(game.id.clone(), game.source.clone()) {
            bail!(
                "{other} and {} both hold match {}, with different events\nhelp: keep one of them, or give different matches different ids",
                game.source,
                game.id
            );
        } else {
            kept.push(game);
        }
    }
    // Shorter ids come first, so that numbers sort as numbers.
    kept.sort_by_cached_key(|game| {
        (game.date.is_none(), game.date.clone(), game.id.len(), game.id.clone())
    });
    Ok(kept)
}

/// The same for two copies of a match, whatever their ids and formats.
fn fingerprint(game: &Match) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    let is_telling = |event: &&Event| matches!(event.kind, Kind::Pass | Kind::Shot | Kind::OwnGoal);
    for event in game.events.iter().filter(is_telling) {
        (event.period, event.seconds.to_bits(), event.success, event.air).hash(&mut hasher);
        [event.start, event.end]
            .map(|at| at.map(|at| [at.x, at.y].map(f64::to_bits)))
            .hash(&mut hasher);
        [event.player, event.receiver]
            .map(|who| who.map(|who| &game.players[who].id))
            .hash(&mut hasher);
    }
    hasher.finish()
}

/// Gives each team its latest name, and adds ids to names that two teams share.
fn name_teams(matches: &mut [Match]) {
    let mut latest: BTreeMap<(Provider, String), String> = BTreeMap::new();
    for game in matches.iter() {
        for team in &game.teams {
            let name = latest.entry((game.provider, team.id.clone())).or_default();
            if team.name != team.id || name.is_empty() {
                name.clone_from(&team.name);
            }
        }
    }
    let mut bearers: HashMap<String, usize> = HashMap::new();
    latest.values().for_each(|name| *bearers.entry(crate::lookup::fold(name)).or_default() += 1);
    for game in matches {
        for team in &mut game.teams {
            let name = &latest[&(game.provider, team.id.clone())];
            team.name = match bearers[&crate::lookup::fold(name)] {
                1 => name.clone(),
                _ => format!("{name} ({} {})", game.provider.name(), team.id),
            };
        }
    }
}

fn note_skipped(reason: &str, names: &[String], progress: &Progress) {
    const SHOWN: usize = 5;
    if !names.is_empty() {
        let more = match names.len().saturating_sub(SHOWN) {
            0 => String::new(),
            more => format!(" and {more} more, which `passflow inspect` lists"),
        };
        progress.note(&format!(
            "skipped as {reason}: {}{more}",
            names[..names.len().min(SHOWN)].join(", ")
        ));
    }
}
