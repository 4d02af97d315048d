//! Shapes and text. Coordinates are pixels from the top left.

use std::fmt::Write;

use crate::output::printable;

pub const WIDTH: f64 = 380.0;
pub const FONT_SIZE: f64 = 12.0;
pub const LINE_HEIGHT: f64 = 14.0;
pub const INK: &str = "#1b2430";
pub const FAINT: &str = "#56616f";
pub const GRID: &str = "#e3e7ec";
pub const WHITE: &str = "#fff";

pub type Pixel = (f64, f64);

/// A drawn chart.
#[derive(Clone, Default)]
pub struct Svg {
    body: String,
    pub(super) height: f64,
}

#[derive(Clone, Copy)]
pub struct Stroke {
    pub colour: &'static str,
    pub width: f64,
    pub dashes: &'static str,
    pub opacity: f64,
}

impl Stroke {
    pub const fn new(colour: &'static str, width: f64) -> Self {
        Self { colour, width, dashes: "none", opacity: 1.0 }
    }
}

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub colour: &'static str,
    pub anchor: &'static str,
    pub is_bold: bool,
    /// A white outline, for text over lines.
    pub has_halo: bool,
    /// Reads from the bottom up.
    pub is_upright: bool,
}

impl Font {
    pub const START: Self = Self {
        size: FONT_SIZE,
        colour: INK,
        anchor: "start",
        is_bold: false,
        has_halo: false,
        is_upright: false,
    };
    pub const MIDDLE: Self = Self { anchor: "middle", ..Self::START };
    pub const END: Self = Self { anchor: "end", ..Self::START };

    /// An estimate that errs on the wide side, since the reader's font is not known.
    pub fn width(self, text: &str) -> f64 {
        let ems = |character: char| match character {
            'i' | 'j' | 'l' | 'I' | 'f' | 't' | 'r' | ' ' | '.' | ',' | ':' | '\'' | '-' => 0.33,
            '(' | ')' | '[' | ']' => 0.35,
            'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.9,
            '\u{2e80}'.. => 1.0,
            _ if character.is_uppercase() => 0.72,
            _ => 0.58,
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.is_bold { 1.08 } else { 1.0 }
    }

    /// Cuts text short with an ellipsis if it is wider than `room`.
    pub fn shorten(self, text: &str, room: f64) -> String {
        if self.width(text) <= room {
            return text.to_owned();
        }
        let mut used = self.size;
        let fits = |character: &char| {
            used += self.width(character.encode_utf8(&mut [0; 4]));
            used <= room
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }

    /// One line, or two if the text is wider than `room`.
    pub fn wrap(self, text: &str, room: f64) -> Vec<String> {
        const MOST_BREAKS: usize = 40;
        let breaks = text.match_indices([' ', ':', '_']).take(MOST_BREAKS).map(|(at, _)| at + 1);
        match breaks.take_while(|&at| self.width(text[..at].trim_end()) <= room).last() {
            Some(at) if self.width(text) > room => {
                vec![text[..at].trim_end().to_owned(), self.shorten(&text[at..], room)]
            }
            _ => vec![self.shorten(text, room)],
        }
    }
}

impl Svg {
    /// The chart as a file, or for a page.
    pub fn document(&self, title: &str) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" viewBox=\"0 0 {WIDTH} {height:.0}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"{FONT_SIZE}\" stroke-linejoin=\"round\">\
             <title>{}</title><rect width=\"{WIDTH}\" height=\"{height:.0}\" fill=\"{WHITE}\"/>\n{}</svg>",
            escaped(title),
            self.body,
            height = self.height
        )
    }

    pub(super) fn line(&mut self, points: impl IntoIterator<Item = Pixel>, stroke: Stroke) {
        let Stroke { colour, width, dashes, opacity } = stroke;
        self.path(points);
        self.add(format_args!("\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width:.1}\""));
        if dashes != "none" {
            self.add(format_args!(" stroke-dasharray=\"{dashes}\""));
        }
        self.close(opacity);
    }

    pub(super) fn polygon(
        &mut self,
        points: impl IntoIterator<Item = Pixel>,
        fill: &str,
        opacity: f64,
    ) {
        self.path(points);
        self.add(format_args!("z\" fill=\"{fill}\""));
        self.close(opacity);
    }

    /// Between two opposite corners.
    pub(super) fn rectangle(&mut self, from: Pixel, to: Pixel, fill: &str, opacity: f64) {
        self.polygon([from, (to.0, from.1), to, (from.0, to.1)], fill, opacity);
    }

    pub(super) fn circle(&mut self, (x, y): Pixel, radius: f64, fill: &str, outline: &str) {
        self.add(format_args!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"{fill}\" stroke=\"{outline}\"/>\n"
        ));
    }

    /// `y` is the middle of the letters' height.
    pub(super) fn text(&mut self, (x, y): Pixel, text: &str, font: Font) {
        if text.is_empty() {
            return;
        }
        let Font { size, colour, anchor, .. } = font;
        self.add(format_args!(
            "<text x=\"{x:.1}\" y=\"{:.1}\" fill=\"{colour}\" text-anchor=\"{anchor}\"",
            y + 0.35 * size
        ));
        if size != FONT_SIZE {
            self.add(format_args!(" font-size=\"{size:.1}\""));
        }
        if font.is_bold {
            self.body += " font-weight=\"bold\"";
        }
        if font.has_halo {
            self.body += " stroke=\"#fff\" stroke-width=\"4\" paint-order=\"stroke\"";
        }
        if font.is_upright {
            self.add(format_args!(" transform=\"rotate(-90 {x:.1} {y:.1})\""));
        }
        self.add(format_args!(">{}</text>\n", escaped(text)));
    }

    /// Lines of text, centred on `y`.
    pub(super) fn lines(&mut self, (x, y): Pixel, lines: &[String], font: Font) {
        let spacing = font.size + 1.0;
        let top = y - spacing * (lines.len() as f64 - 1.0) / 2.0;
        for (index, line) in lines.iter().enumerate() {
            self.text((x, top + spacing * index as f64), line, font);
        }
    }

    /// Opens a path. Tenths of a pixel are written as integers, which is far quicker than as floats.
    fn path(&mut self, points: impl IntoIterator<Item = Pixel>) {
        self.body += "<path d=\"M";
        let mut digits = itoa::Buffer::new();
        for (x, y) in points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()) {
            for coordinate in [x, y] {
                let tenths = (10.0 * coordinate + 0.5) as u32;
                self.body += digits.format(tenths / 10);
                if !tenths.is_multiple_of(10) {
                    self.body.push('.');
                    self.body += digits.format(tenths % 10);
                }
                self.body.push(' ');
            }
        }
        if self.body.ends_with('M') {
            self.body += "0 0";
        }
    }

    fn close(&mut self, opacity: f64) {
        if opacity < 1.0 {
            self.add(format_args!(" opacity=\"{opacity:.2}\""));
        }
        self.body += "/>\n";
    }

    fn add(&mut self, text: std::fmt::Arguments) {
        self.body.write_fmt(text).expect("a string takes any text");
    }
}

/// Control characters go too, since XML has no way to write them.
fn escaped(text: &str) -> String {
    let mut bytes = Vec::new();
    tera::escape_html(&printable(text), &mut bytes).expect("a vector takes any bytes");
    String::from_utf8(bytes).expect("escaping keeps UTF-8")
}
