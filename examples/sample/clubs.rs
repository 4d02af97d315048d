//! Four invented clubs, and how each position plays.

use passflow::events::{Flank, Line, Position};

pub struct Club {
    pub name: &'static str,
    pub formation: &'static str,
    /// Added to the log-odds of completing a pass.
    pub skill: f64,
    /// The eleven starters, from goalkeeper to striker, and then two substitutes.
    pub players: &'static str,
}

pub const CLUBS: [Club; 4] = [
    Club {
        name: "Alderwick",
        formation: "4-4-2",
        skill: 0.3,
        players: "Abrel Achlin Adrow Aflet Agmor Aldoz Amvic Anbry Aprel Arvok Astrin Atwol Avenk",
    },
    Club {
        name: "Brackmere",
        formation: "3-5-2",
        skill: 0.1,
        players: "Baldiv Barsk Belvor Benzik Birlo Blenn Bodrel Bolsk Bravik Brund Bucar Bulmo Byrel",
    },
    Club {
        name: "Corvale",
        formation: "4-3-3",
        skill: -0.1,
        players: "Cadrel Calvik Cavro Celmor Cendry Cirvo Clavin Cobrel Colsk Crelo Cudry Culvo Cyrren",
    },
    Club {
        name: "Dunmarrow",
        formation: "4-2-3-1",
        skill: -0.3,
        players: "Dabrin Dalvo Darsk Delmik Dervo Dilmar Dobrel Dolvik Dravo Drenn Dulmo Durvik Dyrel",
    },
];

pub struct Habits {
    /// From the start of the incoming pass to the player's own.
    pub mean_hold_s: f64,
    /// Added to the log-odds of completing a pass.
    pub accuracy: f64,
    /// Added to the log-odds of being chosen as the receiver.
    pub appeal: f64,
}

pub fn habits(position: Position) -> Habits {
    let (mean_hold_s, accuracy, appeal) = match (position.line(), position.flank()) {
        (Line::Goal, _) => (5.0, 0.4, -1.0),
        (Line::Defence, _) if position.name().ends_with("CB") => (4.0, 0.5, 0.1),
        (Line::Defence, _) => (3.3, 0.0, 0.3),
        (Line::Midfield, _) if position.name().ends_with("MF") => (2.9, 0.3, 0.3),
        (Line::Attack, Flank::Centre) => (2.3, -0.6, -0.4),
        _ => (3.1, -0.3, 0.0),
    };
    Habits { mean_hold_s, accuracy, appeal }
}
