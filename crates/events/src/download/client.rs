//! Getting one file from a server that may be busy, over a line that may break.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use chrono::{DateTime, Utc};
use ureq::tls::TlsConfig;

use crate::fault;
use crate::files::MAX_FILE_BYTES;
use crate::progress::Observer;

/// With the pauses between them, they span about two minutes.
const ATTEMPTS: u32 = 10;
/// A server that has never answered is more likely misspelt, or out of reach, than busy.
const ATTEMPTS_UNANSWERED: u32 = 4;
/// Doubled after each failed attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for a longer wait is better tried another time.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(600);

/// An answer that brings no file.
#[derive(Debug, thiserror::Error)]
#[error("http status: {status}")]
struct Refusal {
    status: u16,
    retry_after: Option<Duration>,
}

pub struct Client {
    agent: ureq::Agent,
    /// One `Retry-After` holds back every request.
    quiet_until: Mutex<Instant>,
    has_answered: AtomicBool,
}

impl Client {
    pub fn new() -> Self {
        #[expect(
            deprecated,
            reason = "ring builds in seconds, and public data needs no post-quantum secrecy"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build())
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_recv_response(Some(Duration::from_secs(60)))
            .timeout_recv_body(Some(Duration::from_secs(1800)));
        Self {
            agent: config.build().into(),
            quiet_until: Mutex::new(Instant::now()),
            has_answered: AtomicBool::new(false),
        }
    }

    /// Tries again if the transfer fails or `accept` refuses what came. The bytes stay in `part`,
    /// if it is given, and are not asked for again.
    pub fn get<T>(
        &self,
        url: &str,
        part: Option<&Path>,
        progress: &dyn Observer,
        accept: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = part.and_then(|part| accept(&fs::read(part).ok()?).ok()) {
            return Ok(value);
        }
        let open = |part| File::options().read(true).append(true).create(true).open(part);
        let mut file = part.map_or_else(tempfile::tempfile, open)?;
        let (mut attempt, mut furthest) = (0, 0);
        loop {
            progress.ensure_not_cancelled()?;
            let cause = match self.transfer(url, &mut file, progress).map(|bytes| accept(&bytes)) {
                Ok(Ok(value)) => return Ok(value),
                Ok(Err(cause)) => file.set_len(0).map(|()| cause)?,
                Err(cause) => cause,
            };
            // An attempt that got further than any before starts the count afresh.
            let length = file.metadata()?.len();
            attempt = if length > furthest { 1 } else { attempt + 1 };
            furthest = furthest.max(length);
            let Some(pause) = self.pause_after(&cause, attempt) else {
                bail!(fault!(
                    "cannot download {url} (attempt {attempt}): {}", format!("{cause:#}").lines().next().unwrap_or_default();
                    "check the address and the connection, and run the same command later: it goes on from what has arrived"
                ));
            };
            std::thread::sleep(pause);
        }
    }

    /// `None` if it is no use to try again.
    fn pause_after(&self, cause: &anyhow::Error, attempt: u32) -> Option<Duration> {
        let mut is_final =
            matches!(cause.downcast_ref(), Some(ureq::Error::BadUri(_) | ureq::Error::Http(_)));
        match cause.downcast_ref() {
            Some(&Refusal { retry_after: Some(wait), .. }) if wait > MAX_RETRY_AFTER => {
                return None;
            }
            Some(&Refusal { retry_after: Some(wait), .. }) => {
                let mut until = self.quiet_until.lock().expect("no holder panics");
                *until = (Instant::now() + wait).max(*until);
            }
            Some(Refusal { status, .. }) => {
                is_final = *status < 500 && ![408, 429].contains(status)
            }
            None => {}
        }
        let has_answered = self.has_answered.load(Ordering::Relaxed);
        let attempts = if has_answered { ATTEMPTS } else { ATTEMPTS_UNANSWERED };
        (!is_final && attempt < attempts).then(|| FIRST_PAUSE * 2u32.pow(attempt - 1))
    }

    /// Asks for what `file` lacks, and gives the whole of it.
    fn transfer(&self, url: &str, file: &mut File, progress: &dyn Observer) -> Result<Vec<u8>> {
        const PARTIAL_CONTENT: u16 = 206;
        const RANGE_NOT_SATISFIABLE: u16 = 416;
        let wait = || {
            self.quiet_until
                .lock()
                .expect("no holder panics")
                .checked_duration_since(Instant::now())
        };
        while let Some(wait) = wait() {
            let _spinner = progress.spinner("waiting, as the server asks");
            std::thread::sleep(wait);
        }
        let mut request = self.agent.get(url);
        if let length @ 1.. = file.metadata()?.len() {
            request = request.header("Range", format!("bytes={length}-"));
        }
        let response = request.call()?;
        self.has_answered.store(true, Ordering::Relaxed);
        match response.status().as_u16() {
            PARTIAL_CONTENT => {}
            200..300 => file.set_len(0)?,
            RANGE_NOT_SATISFIABLE => {
                file.set_len(0)?;
                bail!("the file has changed on the server");
            }
            status => {
                let header = response.headers().get("Retry-After");
                let retry_after = header.and_then(|value| retry_after(value.to_str().ok()?));
                let asked = retry_after.map(|wait| format!("it asks to wait {} s", wait.as_secs()));
                let refusal = anyhow!(Refusal { status, retry_after });
                return Err(asked.into_iter().fold(refusal, anyhow::Error::context));
            }
        }
        let mut body = response.into_body();
        let bar = match body.content_length() {
            Some(length) => progress.bar(length as usize, "downloading bytes"),
            None => progress.spinner("downloading"),
        };
        let room = MAX_FILE_BYTES.saturating_sub(file.seek(std::io::SeekFrom::End(0))?);
        std::io::copy(&mut bar.wrap_read(body.with_config().limit(room).reader()), file)?;
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// The header holds seconds, or a date (RFC 9110, section 10.2.3).
fn retry_after(header: &str) -> Option<Duration> {
    header.trim().parse().map(Duration::from_secs).ok().or_else(|| {
        let until = DateTime::parse_from_rfc2822(header).ok()?;
        Some((until.to_utc() - Utc::now()).to_std().unwrap_or_default())
    })
}
