//! Who has passed to whom so far in a match.

use super::MAX_ON_PITCH;

/// What has gone between the holder and each slot, earlier in the match and before any filter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Links {
    pub passed_to: [u16; MAX_ON_PITCH],
    pub received_from: [u16; MAX_ON_PITCH],
    /// The slot whose pass gave the holder the ball.
    pub last_passer: Option<usize>,
}

/// Completed passes between players, who are numbered from 0.
pub struct PairCounts {
    counts: Vec<Vec<u16>>,
    /// The passer and receiver of the latest pass, until the move breaks down.
    latest: Option<[usize; 2]>,
}

impl PairCounts {
    pub fn new(players: usize) -> Self {
        Self { counts: vec![vec![0; players]; players], latest: None }
    }

    pub fn record(&mut self, passer: usize, receiver: usize) {
        self.counts[passer][receiver] = self.counts[passer][receiver].saturating_add(1);
        self.latest = Some([passer, receiver]);
    }

    /// The ball was lost, or play has stopped.
    pub fn interrupt(&mut self) {
        self.latest = None;
    }

    /// `on_pitch` gives the player in each slot.
    pub fn links(&self, holder: usize, on_pitch: impl Iterator<Item = usize>) -> Links {
        let mut links = Links::default();
        for (slot, mate) in on_pitch.enumerate() {
            links.passed_to[slot] = self.counts[holder][mate];
            links.received_from[slot] = self.counts[mate][holder];
            if self.latest == Some([mate, holder]) {
                links.last_passer = Some(slot);
            }
        }
        links
    }
}
