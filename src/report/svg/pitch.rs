//! Players, passes and zones on a pitch, drawn upright and attacking upwards.

use std::f64::consts::TAU;

use super::axis::{Axis, extent};
use super::canvas::{FAINT, Font, INK, Pixel, Stroke, Svg, WHITE, WIDTH};
use super::legend::Look;
use super::shade::Shading;
use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M, Point};

const PIXELS_PER_M: f64 = 4.7;
const LEFT: f64 = (WIDTH - PIXELS_PER_M * PITCH_WIDTH_M) / 2.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = TOP + PIXELS_PER_M * PITCH_LENGTH_M;
const NAME_ROOM: f64 = 88.0;

/// A player or a position.
#[derive(Clone)]
pub struct Node {
    at: Point,
    label: String,
    name: String,
    detail: String,
    weight: Option<f64>,
}

impl Node {
    /// `label` goes inside the disc, and has room for about four letters.
    pub fn new(at: Point, label: impl Into<String>) -> Self {
        let (name, detail) = Default::default();
        Self { at, label: label.into(), name, detail, weight: None }
    }

    /// A name under the disc.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// A further line under the name.
    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// The heaviest node gets the largest disc.
    pub fn sized(self, weight: f64) -> Self {
        Self { weight: Some(weight), ..self }
    }
}

/// A rectangle in metres, shaded by its value.
#[derive(Clone)]
pub struct Zone {
    pub x: [f64; 2],
    pub y: [f64; 2],
    pub value: f64,
    pub label: String,
}

#[derive(Clone, Default)]
pub struct Pitch {
    nodes: Vec<Node>,
    links: Vec<(usize, usize, f64)>,
    zones: Vec<Zone>,
    shading: Axis,
}

impl Pitch {
    /// A link is two nodes' indices and a weight, which sets its width.
    pub fn network(
        nodes: impl IntoIterator<Item = Node>,
        links: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Self {
        let (nodes, links) = (nodes.into_iter().collect(), links.into_iter().collect());
        Self { nodes, links, ..Self::default() }
    }

    pub fn zones(shading: impl Into<Axis>, zones: impl IntoIterator<Item = Zone>) -> Self {
        Self { zones: zones.into_iter().collect(), shading: shading.into(), ..Self::default() }
    }

    fn draw_zones(&self, svg: &mut Svg) {
        let shading = Shading::new(&self.shading, self.zones.iter().map(|zone| zone.value));
        let corners = |zone: &Zone| [0, 1].map(|end| pixel(zone.x[end], zone.y[end]));
        for zone in &self.zones {
            let [from, to] = corners(zone);
            svg.rectangle(from, to, &shading.colours(zone.value).0, 1.0);
            svg.line([from, (to.0, from.1), to, (from.0, to.1), from], Stroke::new(WHITE, 1.0));
        }
        draw_markings(svg, Stroke { opacity: 0.3, ..Stroke::new(INK, 1.0) });
        for zone in &self.zones {
            let [from, to] = corners(zone);
            let font = Font { size: 11.5, colour: shading.colours(zone.value).1, ..Font::MIDDLE };
            if font.width(&zone.label) <= (to.0 - from.0).abs()
                && font.size <= (to.1 - from.1).abs()
            {
                svg.text(((from.0 + to.0) / 2.0, (from.1 + to.1) / 2.0), &zone.label, font);
            }
        }
        svg.height = shading.draw_key(svg, BOTTOM + 14.0);
    }

    fn draw_network(&self, svg: &mut Svg) {
        svg.rectangle(pixel(0.0, 0.0), pixel(PITCH_LENGTH_M, PITCH_WIDTH_M), "#f2f7f2", 1.0);
        draw_markings(svg, Stroke::new("#b5c4b8", 1.0));
        let [_, heaviest] = extent(self.nodes.iter().filter_map(|node| node.weight));
        let radius = |node: &Node| {
            node.weight.map_or(16.0, |weight| (22.0 * (weight / heaviest).sqrt()).max(13.0))
        };
        let [lightest, strongest] = extent(self.links.iter().map(|link| link.2));
        for &(from, to, weight) in self.links.iter().filter(|link| link.2 > 0.0) {
            let share = if lightest < strongest { weight / strongest } else { 0.3 };
            let stroke =
                Stroke { opacity: 0.2 + 0.55 * share, ..Stroke::new(INK, 0.5 + 6.0 * share) };
            svg.line(
                [from, to].map(|end| pixel(self.nodes[end].at.x, self.nodes[end].at.y)),
                stroke,
            );
        }
        svg.height = BOTTOM + TOP;
        for node in &self.nodes {
            let centre = pixel(node.at.x, node.at.y);
            svg.circle(centre, radius(node), Look(0).colour(), WHITE);
            let font = Font { colour: WHITE, is_bold: true, ..Font::MIDDLE };
            let shrink = ((2.0 * radius(node) - 1.0) / font.width(&node.label)).clamp(0.65, 0.95);
            let font = Font { size: font.size * shrink, ..font };
            svg.text(centre, &font.shorten(&node.label, 2.5 * radius(node)), font);
        }
        for node in &self.nodes {
            let (x, y) = pixel(node.at.x, node.at.y);
            let font = Font { size: 11.5, has_halo: true, ..Font::MIDDLE };
            let names = font.wrap(&node.name, NAME_ROOM).into_iter().map(|line| (line, font));
            let detail =
                (font.shorten(&node.detail, 1.3 * NAME_ROOM), Font { colour: FAINT, ..font });
            let lines = names.chain([detail]).filter(|(line, _)| !line.is_empty());
            for (index, (line, font)) in lines.enumerate() {
                let (y, half) =
                    (y + radius(node) + 8.0 + 12.5 * index as f64, font.width(&line) / 2.0);
                svg.text((x.min(WIDTH - half).max(half), y), &line, font);
                svg.height = svg.height.max(y + 9.0);
            }
        }
    }
}

impl From<Pitch> for Svg {
    fn from(pitch: Pitch) -> Self {
        let mut svg = Self::default();
        if pitch.zones.is_empty() {
            pitch.draw_network(&mut svg);
        } else {
            pitch.draw_zones(&mut svg);
        }
        let font = Font { size: 11.0, colour: FAINT, is_upright: true, ..Font::MIDDLE };
        svg.text((LEFT - 10.0, (TOP + BOTTOM) / 2.0), "Attack →", font);
        svg
    }
}

fn pixel(x_m: f64, y_m: f64) -> Pixel {
    (LEFT + PIXELS_PER_M * y_m, BOTTOM - PIXELS_PER_M * x_m)
}

/// The lines of the laws of the game, in metres.
fn draw_markings(svg: &mut Svg, stroke: Stroke) {
    const CIRCLE_RADIUS_M: f64 = 9.15;
    /// Depth and width of the goal, goal area, penalty area and half.
    const BOXES_M: [(f64, f64); 4] =
        [(-1.2, 7.32), (5.5, 18.32), (16.5, 40.32), (PITCH_LENGTH_M / 2.0, PITCH_WIDTH_M)];
    let Point { x: middle_x, y: middle_y } = Point::CENTRE_SPOT;
    for (goal_line, inwards) in [(0.0, 1.0), (PITCH_LENGTH_M, -1.0)] {
        for (depth, width) in BOXES_M {
            let corners = [(0.0, -0.5), (depth, -0.5), (depth, 0.5), (0.0, 0.5), (0.0, -0.5)];
            let corners =
                corners.map(|(x, y)| pixel(goal_line + inwards * x, middle_y + width * y));
            svg.line(corners, stroke);
        }
    }
    let circle = (0..=36).map(|step| (TAU * f64::from(step) / 36.0).sin_cos());
    let on_circle =
        |(x, y): Pixel| pixel(middle_x + CIRCLE_RADIUS_M * x, middle_y + CIRCLE_RADIUS_M * y);
    svg.line(circle.map(on_circle), stroke);
}
