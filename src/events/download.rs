//! Fetching the open Wyscout and StatsBomb seasons.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use indicatif::ParallelProgressIterator;
use rayon::prelude::*;
use serde::Deserialize;
use ureq::tls::TlsConfig;

use super::{files, providers};
use crate::output::OutputFolder;
use crate::progress::Progress;

const ATTEMPTS: u32 = 4;
/// Doubled after each failed attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// The numbers of the Wyscout files on figshare.
const WYSCOUT_EVENTS: &str = "14464685";
const WYSCOUT_MATCHES: &str = "14464622";
const WYSCOUT_NAMES: [(&str, &str); 2] = [("15073721", "players.json"), ("15073697", "teams.json")];

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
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

pub struct Server {
    data: OpenData,
    address: String,
    agent: ureq::Agent,
}

impl Server {
    /// `mirror` is an address to use in place of the data's own.
    pub fn new(data: OpenData, mirror: Option<&str>) -> Self {
        #[expect(
            deprecated,
            reason = "ring builds in seconds, and public data needs no post-quantum secrecy"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build())
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_recv_response(Some(Duration::from_secs(60)))
            .timeout_recv_body(Some(Duration::from_secs(1800)));
        let address = mirror.unwrap_or(data.address()).trim_end_matches('/').to_owned();
        Self { data, address, agent: config.build().into() }
    }

    pub fn offers(&self, progress: &Progress) -> Result<Vec<Offer>> {
        #[derive(Deserialize)]
        struct Competition {
            competition_id: u64,
            season_id: u64,
            competition_name: String,
            season_name: String,
        }
        let mut offers: Vec<Offer> = match self.data {
            OpenData::Wyscout => {
                let files = self.get(WYSCOUT_MATCHES, progress, |zip| members(zip, |_| true))?;
                let offer = |(file, _): (String, _)| {
                    let name = file.strip_prefix("matches_")?.strip_suffix(".json")?;
                    Some(Offer { name: name.replace('_', " "), matches: file.clone() })
                };
                files.into_iter().filter_map(offer).collect()
            }
            OpenData::Statsbomb => {
                let list: Vec<Competition> = self.get("competitions.json", progress, |bytes| {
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

    /// Puts a whole season in `folder`, or nothing.
    pub fn fetch(&self, offer: &Offer, folder: &OutputFolder, progress: &Progress) -> Result<()> {
        let save = |path: &str, name: &str, progress: &Progress| {
            let (contents, bytes) =
                self.get(path, progress, |bytes| Ok((readable(bytes, name)?, bytes.to_vec())))?;
            folder.write(name, &bytes).map(|()| contents)
        };
        match self.data {
            OpenData::Wyscout => {
                let events = offer.matches.replacen("matches", "events", 1);
                folder.ensure_replaceable([
                    &*offer.matches,
                    &events,
                    WYSCOUT_NAMES[0].1,
                    WYSCOUT_NAMES[1].1,
                ])?;
                for (path, name) in WYSCOUT_NAMES {
                    save(path, name, progress)?;
                }
                for (path, name) in [(WYSCOUT_MATCHES, &offer.matches), (WYSCOUT_EVENTS, &events)] {
                    let found =
                        self.get(path, progress, |zip| members(zip, |member| member == name))?;
                    let (_, bytes) = found
                        .first()
                        .with_context(|| format!("{}/{path} holds no {name}", self.address))?;
                    folder.write(name, bytes)?;
                }
            }
            OpenData::Statsbomb => {
                let fixtures = save(&offer.matches, &offer.matches, progress)?.fixtures;
                let ids = fixtures.iter().filter_map(|fixture| fixture.match_id.as_ref());
                let paths: Vec<String> = ids
                    .flat_map(|id| ["events", "lineups"].map(|kind| format!("{kind}/{id}.json")))
                    .collect();
                folder.ensure_replaceable(&paths)?;
                let bar = progress.bar(paths.len(), "downloading");
                paths.par_iter().progress_with(bar).try_for_each(|path| {
                    let bytes = self.get(path, &Progress::default(), |bytes| {
                        serde_json::from_slice::<serde::de::IgnoredAny>(bytes)?;
                        Ok(bytes.to_vec())
                    })?;
                    folder.write(path, &bytes)
                })?;
            }
        }
        folder.write("TERMS.txt", self.data.terms().as_bytes())?;
        folder.commit()
    }

    /// Tries again if the transfer fails or `accept` refuses what came.
    fn get<T>(
        &self,
        path: &str,
        progress: &Progress,
        accept: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let url = format!("{}/{path}", self.address);
        let mut attempt = 1;
        loop {
            let cause = match self.transfer(&url, progress).and_then(|bytes| accept(&bytes)) {
                Ok(value) => return Ok(value),
                Err(cause) => cause,
            };
            let is_final = match cause.downcast_ref() {
                Some(ureq::Error::StatusCode(status)) => {
                    *status < 500 && ![408, 429].contains(status)
                }
                Some(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => true,
                _ => false,
            };
            if is_final || attempt == ATTEMPTS {
                let cause = format!("{cause:#}");
                return Err(anyhow!(
                    "cannot download {url} (attempt {attempt}): {}\nhelp: nothing was saved; check the connection and try again",
                    cause.lines().next().unwrap_or_default()
                ));
            }
            std::thread::sleep(FIRST_PAUSE * 2u32.pow(attempt - 1));
            attempt += 1;
        }
    }

    fn transfer(&self, url: &str, progress: &Progress) -> Result<Vec<u8>> {
        let mut body = self.agent.get(url).call()?.into_body();
        let bar = match body.content_length() {
            Some(length) => progress.bar(length as usize, "downloading bytes"),
            None => progress.spinner("downloading"),
        };
        let mut bytes = Vec::new();
        bar.wrap_read(body.with_config().limit(files::MAX_FILE_BYTES).reader())
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn readable(bytes: &[u8], name: &str) -> Result<super::draft::Contents> {
    providers::read(bytes, name)?.context("it is not the file that was asked for")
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
