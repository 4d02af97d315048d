//! Charts as SVG. Each is as narrow as a phone, so its text stays legible there, and tells its
//! series apart by shape or dash as well as by colour.

mod axis;
mod canvas;
mod forest;
mod heat;
mod legend;
mod pitch;
mod plot;
mod shade;

pub use axis::{Axis, extent};
pub use canvas::Svg;
pub use forest::{Forest, Mark};
pub use heat::HeatMap;
pub use pitch::{Node, Pitch, Zone};
pub use plot::Plot;
