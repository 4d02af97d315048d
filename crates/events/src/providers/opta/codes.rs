//! Opta's numbers for types of event and for qualifiers.

pub mod code {
    pub const PASS: u16 = 1;
    pub const OFFSIDE_PASS: u16 = 2;
    pub const TAKE_ON: u16 = 3;
    pub const FOUL: u16 = 4;
    pub const OUT: u16 = 5;
    pub const CORNER_AWARDED: u16 = 6;
    pub const TACKLE: u16 = 7;
    pub const INTERCEPTION: u16 = 8;
    pub const SAVE: u16 = 10;
    pub const CLAIM: u16 = 11;
    pub const CLEARANCE: u16 = 12;
    pub const MISS: u16 = 13;
    pub const GOAL: u16 = 16;
    pub const CARD: u16 = 17;
    pub const PLAYER_OFF: u16 = 18;
    pub const PLAYER_ON: u16 = 19;
    pub const PLAYER_RETIRED: u16 = 20;
    pub const PLAYER_RETURNS: u16 = 21;
    pub const START_DELAY: u16 = 27;
    pub const END_DELAY: u16 = 28;
    pub const END: u16 = 30;
    pub const START: u16 = 32;
    pub const TEAM_SET_UP: u16 = 34;
    pub const FORMATION_CHANGE: u16 = 40;
    pub const PUNCH: u16 = 41;
    pub const DELETED: u16 = 43;
    pub const AERIAL: u16 = 44;
    pub const CHALLENGE: u16 = 45;
    pub const RECOVERY: u16 = 49;
    pub const DISPOSSESSED: u16 = 50;
    pub const KEEPER_PICK_UP: u16 = 52;
    pub const SMOTHER: u16 = 54;
    pub const OFFSIDE_PROVOKED: u16 = 55;
    pub const KEEPER_SWEEPER: u16 = 59;
    pub const BALL_TOUCH: u16 = 61;
    pub const FIFTY_FIFTY: u16 = 67;
    pub const BLOCKED_PASS: u16 = 74;
    pub const ATTEMPTED_TACKLE: u16 = 83;
}

pub mod qualifier {
    pub const FREE_KICK: u16 = 5;
    pub const CORNER: u16 = 6;
    pub const PENALTY: u16 = 9;
    pub const FREE_KICK_SHOT: u16 = 26;
    pub const OWN_GOAL: u16 = 28;
    pub const PLAYERS: u16 = 30;
    pub const SECOND_YELLOW: u16 = 32;
    pub const RED_CARD: u16 = 33;
    pub const RELATED_EVENT: u16 = 55;
    pub const OUTFIELD_BLOCK: u16 = 94;
    pub const THROW_IN: u16 = 107;
    pub const GOAL_KICK: u16 = 124;
    pub const FORMATION: u16 = 130;
    pub const SLOTS: u16 = 131;
    pub const END_X: u16 = 140;
    pub const END_Y: u16 = 141;
    pub const CHIPPED: u16 = 155;
    pub const LAUNCH: u16 = 157;
    pub const FROM_HANDS: u16 = 199;
    pub const KICK_OFF: u16 = 279;
}
