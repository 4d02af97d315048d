//! The model and its samplers, against theory. Nothing here needs Stan.

mod calibration;
mod comparison;
mod density;
mod design;
mod diagnosis;
mod diagnostics;
mod groups;
mod layers;
mod process;
mod program;
mod progression;
mod quadrature;
mod samplers;
mod simulation;
#[path = "../support/mod.rs"]
mod support;
mod terms;
mod weights;
