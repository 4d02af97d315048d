//! From files to rows.

mod changes;
mod commands;
mod damage;
mod download;
mod files;
mod inference;
mod kloppy;
mod opta;
mod possessions;
mod rows;
mod statsbomb;
mod support;
mod table;
mod wyscout;
