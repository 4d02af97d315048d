//! From files to rows.

mod rows;
mod support;
