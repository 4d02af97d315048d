//! From files to rows.

mod cases;
mod changes;
mod commands;
mod damage;
mod download;
mod files;
mod filters;
mod frames;
mod gaps;
mod groupings;
mod inference;
mod kloppy;
mod lineups;
mod opta;
mod possessions;
mod rows;
#[path = "../support/sheet.rs"]
mod sheet;
mod slips;
mod statsbomb;
mod support;
mod table;
mod wyscout;
