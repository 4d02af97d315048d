//! Fetching the open Wyscout and StatsBomb seasons.

mod client;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Deserialize;

use super::draft::Contents;
use super::{files, providers};
use crate::progress::{Observer, Silent};
use crate::{fault, sha256_hex};
use client::Client;

const MAX_PARALLEL_REQUESTS: usize = 4;

/// The numbers of the Wyscout files on figshare.
const WYSCOUT_EVENTS: &str = "14464685";
const WYSCOUT_MATCHES: &str = "14464622";
const WYSCOUT_NAMES: [(&str, &str); 2] = [("15073721", "players.json"), ("15073697", "teams.json")];

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum OpenData {
    /// Five leagues of 2017/18, the 2018 World Cup and Euro 2016
    Wyscout,
    /// StatsBomb's open data
    Statsbomb,
}

impl OpenData {
    pub fn terms(self) -> &'static str {
        match self {
            Self::Wyscout => {
                "This data is under the licence CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/).\n\
                 Credit it as: Pappalardo et al., A public data set of spatio-temporal match events in\n\
                 soccer competitions, Scientific Data 6, 236 (2019). The events were collected by Wyscout.\n"
            }
            Self::Statsbomb => {
                "This data is StatsBomb's, under its user agreement, which you accept by using the data:\n\
                 LICENSE.pdf at https://github.com/statsbomb/open-data. It allows research and forbids\n\
                 passing the data on. Whatever you publish must name StatsBomb and show its logo.\n"
            }
        }
    }

    fn address(self) -> &'static str {
        match self {
            Self::Wyscout => "https://ndownloader.figshare.com/files",
            Self::Statsbomb => "https://raw.githubusercontent.com/statsbomb/open-data/master/data",
        }
    }
}

/// A season that can be downloaded.
pub struct Offer {
    pub name: String,
    /// The file that lists its matches.
    matches: String,
}

/// A folder that takes all of a download, or none of it.
pub trait Destination: Sync {
    fn root(&self) -> PathBuf;
    /// Fails if writing these files would destroy any of the user's.
    fn ensure_replaceable(&self, names: &[&str]) -> Result<()>;
    /// Stages a file.
    fn write(&self, name: &str, bytes: &[u8]) -> Result<()>;
    /// Moves the staged files into place.
    fn commit(&self) -> Result<()>;
}

pub struct Server {
    data: OpenData,
    address: String,
    client: Client,
}

impl Server {
    /// `mirror` is an address to use in place of the data's own.
    pub fn new(data: OpenData, mirror: Option<&str>) -> Self {
        let address = mirror.unwrap_or(data.address()).trim_end_matches('/').to_owned();
        Self { data, address, client: Client::new() }
    }

    pub fn offers(&self, progress: &dyn Observer) -> Result<Vec<Offer>> {
        #[derive(Deserialize)]
        struct Competition {
            competition_id: u64,
            season_id: u64,
            competition_name: String,
            season_name: String,
        }
        let mut offers: Vec<Offer> = match self.data {
            OpenData::Wyscout => {
                let files =
                    self.get(WYSCOUT_MATCHES, None, progress, |zip| members(zip, |_| true))?;
                let offer = |(file, _): (String, _)| {
                    let name = file.strip_prefix("matches_")?.strip_suffix(".json")?;
                    Some(Offer { name: name.replace('_', " "), matches: file.clone() })
                };
                files.into_iter().filter_map(offer).collect()
            }
            OpenData::Statsbomb => {
                let list: Vec<Competition> =
                    self.get("competitions.json", None, progress, |bytes| {
                        Ok(serde_json::from_slice(bytes)?)
                    })?;
                let offer = |one: Competition| Offer {
                    name: format!("{} {}", one.competition_name, one.season_name),
                    matches: format!("matches/{}/{}.json", one.competition_id, one.season_id),
                };
                list.into_iter().map(offer).collect()
            }
        };
        offers.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(offers)
    }

    /// Puts a whole season in `folder`, or nothing. What arrives meanwhile is kept under `cache`,
    /// so that another try goes on from there.
    pub fn fetch(
        &self,
        offer: &Offer,
        folder: &dyn Destination,
        cache: &Path,
        progress: &dyn Observer,
    ) -> Result<()> {
        let job = format!("{:?}", (&self.address, std::path::absolute(folder.root())?));
        let parts = cache.join("downloads").join(&sha256_hex(job.as_bytes())[..16]);
        std::fs::create_dir_all(&parts).with_context(
            || fault!("cannot write {}", parts.display(); "set PASSFLOW_CACHE to another folder"),
        )?;
        match self.data {
            OpenData::Wyscout => self.fetch_wyscout(offer, folder, &parts, progress),
            OpenData::Statsbomb => self.fetch_statsbomb(offer, folder, &parts, progress),
        }?;
        folder.write(files::TERMS_FILE, self.data.terms().as_bytes())?;
        folder.commit()?;
        Ok(std::fs::remove_dir_all(parts)?)
    }

    fn fetch_wyscout(
        &self,
        offer: &Offer,
        folder: &dyn Destination,
        parts: &Path,
        progress: &dyn Observer,
    ) -> Result<()> {
        let events = offer.matches.replacen("matches", "events", 1);
        folder.ensure_replaceable(&[&*offer.matches, &events])?;
        folder.ensure_replaceable(&WYSCOUT_NAMES.map(|(_, name)| name))?;
        for (path, name) in WYSCOUT_NAMES {
            let bytes = self.get(path, Some(parts), progress, |bytes| {
                readable(bytes, name).map(|_| bytes.to_vec())
            })?;
            folder.write(name, &bytes)?;
        }
        for (path, name) in [(WYSCOUT_MATCHES, &offer.matches), (WYSCOUT_EVENTS, &events)] {
            let found =
                self.get(path, Some(parts), progress, |zip| members(zip, |member| member == name))?;
            let (_, bytes) = found
                .first()
                .with_context(|| format!("{}/{path} holds no {name}", self.address))?;
            folder.write(name, bytes)?;
        }
        Ok(())
    }

    fn fetch_statsbomb(
        &self,
        offer: &Offer,
        folder: &dyn Destination,
        parts: &Path,
        progress: &dyn Observer,
    ) -> Result<()> {
        // The list is asked for afresh, since a season may have grown since the last try.
        let (listed, bytes) = self.get(&offer.matches, None, progress, |bytes| {
            Ok((readable(bytes, &offer.matches)?, bytes.to_vec()))
        })?;
        folder.write(&offer.matches, &bytes)?;
        let ids = listed.fixtures.iter().filter_map(|fixture| fixture.match_id.as_ref());
        let paths: Vec<String> = ids
            .flat_map(|id| ["events", "lineups"].map(|kind| format!("{kind}/{id}.json")))
            .collect();
        folder.ensure_replaceable(&paths.iter().map(String::as_str).collect::<Vec<_>>())?;
        let bar = progress.bar(paths.len(), "downloading");
        let save = |path: &String| {
            progress.ensure_not_cancelled()?;
            let bytes = self.get(path, Some(parts), &Silent, |bytes| {
                serde_json::from_slice::<serde::de::IgnoredAny>(bytes)?;
                Ok(bytes.to_vec())
            })?;
            bar.inc(1);
            folder.write(path, &bytes)
        };
        let threads = MAX_PARALLEL_REQUESTS.min(rayon::current_num_threads());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        pool.install(|| paths.par_iter().try_for_each(save))
    }

    /// `parts` is the folder in which to keep what arrives.
    fn get<T>(
        &self,
        path: &str,
        parts: Option<&Path>,
        progress: &dyn Observer,
        accept: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let part: Option<PathBuf> = parts.map(|parts| parts.join(path.replace('/', "-")));
        self.client.get(&format!("{}/{path}", self.address), part.as_deref(), progress, accept)
    }
}

fn readable(bytes: &[u8], name: &str) -> Result<Contents> {
    match providers::read(bytes, name, Default::default())? {
        providers::Reading::Data(contents) => Ok(contents),
        providers::Reading::Unrelated(_) => anyhow::bail!("it is not the file that was asked for"),
    }
}

/// The wanted files of a zip archive, by their names without folders.
fn members(zip: &[u8], is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Vec<u8>)>> {
    let mut found = Vec::new();
    files::unpack("archive.zip", zip, &mut |path, bytes| {
        let name = path.rsplit('/').next().unwrap_or(path);
        found.extend(is_wanted(name).then(|| (name.to_owned(), bytes.to_vec())));
        Ok(())
    })?;
    Ok(found)
}
