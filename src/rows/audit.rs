//! What was kept, inferred and dropped on the way from events to rows.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

/// Declares a struct of counts that can be added up and listed by name.
macro_rules! counts {
    ($(#[$doc:meta])* $type:ident { $($(#[$note:meta])* $field:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
        pub struct $type {
            $($(#[$note])* pub $field: usize,)+
        }

        impl $type {
            pub fn named(&self) -> Vec<(&'static str, usize)> {
                vec![$((stringify!($field), self.$field)),+]
            }
        }

        impl std::ops::AddAssign for $type {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)+
            }
        }
    };
}

counts! {
    /// What became of passes. Each is kept or is dropped for one reason, the first that applies.
    PassCounts {
        passes,
        kept,
        /// With `wrong_scores = "drop"`.
        dropped_score_mismatch,
        /// With `restarts = false`.
        dropped_restart,
        dropped_other_formation,
        dropped_unknown_outcome,
        /// The passer is not named, or is not in the line-up.
        dropped_unknown_passer,
        dropped_no_location,
        /// This and the rest count passes that were kept.
        completed,
        /// Completed, but to nobody who is known to be on the pitch.
        receiver_unknown,
        inferred_receiver,
        inferred_position,
        inferred_lineup,
        inferred_outcome,
        inferred_air,
        inferred_end,
        /// The match's goals do not add up to its official score.
        score_unknown,
    }
}

/// What was kept, inferred and dropped on the way to a team's rows. It displays as one line.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Audit {
    /// Those that gave a pass.
    pub matches: usize,
    /// Those that the filters by date, opponent, venue and number left out. Nothing below counts them.
    pub matches_filtered_out: usize,
    /// Of the first and the last of them that have a date.
    pub dates: Option<[String; 2]>,
    /// Each rare position, and the one that it counts as.
    pub grouped_positions: BTreeMap<&'static str, &'static str>,
    #[serde(flatten)]
    pub counts: PassCounts,
    /// Spells that no event locates, which take their player's location.
    pub inferred_spell_places: usize,
    /// Balls lost by other means than a pass, where all changes count.
    pub other_losses: usize,
    /// The opponents' failures that the team won in play, if it has rows of them.
    pub turnovers: usize,
    /// The rest: play stopped, the opponents kept the ball, or the winner is unknown.
    pub turnovers_not_won_in_play: usize,
    /// For each match, in order.
    #[serde(skip)]
    pub by_match: Vec<(String, PassCounts)>,
}

impl Audit {
    /// Such as `CB as LCB, LWB as LB`.
    pub fn groups_in_words(&self) -> Option<String> {
        let groups =
            self.grouped_positions.iter().map(|(rare, usual)| format!("{rare} as {usual}"));
        groups.reduce(|all, next| all + ", " + &next)
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = &self.counts;
        write!(
            f,
            "{} {}, {} of {} passes kept",
            self.matches,
            if self.matches == 1 { "match" } else { "matches" },
            counts.kept,
            counts.passes
        )?;
        match self.matches_filtered_out {
            0 => {}
            1 => write!(f, "; the filters left out 1 match")?,
            count => write!(f, "; the filters left out {count} matches")?,
        }
        if counts.dropped_other_formation > 0 {
            let share = counts.dropped_other_formation as f64 / counts.passes as f64;
            write!(f, "; the formation filter left out {:.1}%", 100.0 * share)?;
        }
        if let Some(groups) = self.groups_in_words() {
            write!(f, "; rare positions: {groups}")?;
        }
        let mut list = |heading: &str, items: &[(usize, &str)]| {
            let items = items.iter().filter(|(count, _)| *count > 0);
            let items: Vec<String> = items.map(|(count, what)| format!("{count} {what}")).collect();
            if items.is_empty() { Ok(()) } else { write!(f, "; {heading}{}", items.join(", ")) }
        };
        list(
            "dropped ",
            &[
                (counts.dropped_score_mismatch, "in matches with a wrong score"),
                (counts.dropped_restart, "restarts"),
                (counts.dropped_unknown_outcome, "with no outcome"),
                (counts.dropped_unknown_passer, "with no known passer"),
                (counts.dropped_no_location, "with no location"),
            ],
        )?;
        list(
            "",
            &[
                (counts.score_unknown, "with the score in doubt"),
                (counts.receiver_unknown, "receivers unknown"),
                (self.other_losses, "other losses of the ball"),
            ],
        )?;
        list(
            "of the opponents' failures, ",
            &[(self.turnovers, "won in play"), (self.turnovers_not_won_in_play, "not")],
        )?;
        list(
            "inferred ",
            &[
                (counts.inferred_position, "positions and formations"),
                (counts.inferred_lineup, "line-ups"),
                (counts.inferred_receiver, "receivers"),
                (counts.inferred_outcome, "outcomes"),
                (counts.inferred_air, "heights"),
                (counts.inferred_end, "end points"),
                (self.inferred_spell_places, "places of spells"),
            ],
        )
    }
}
