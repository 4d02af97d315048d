//! A matrix as shaded cells.

use super::axis::Axis;
use super::canvas::{FAINT, Font, Svg, WIDTH};
use super::shade::Shading;

const LABEL_ROOM: f64 = 100.0;
const LARGEST_CELL: f64 = 34.0;

#[derive(Clone)]
pub struct HeatMap {
    axis: Axis,
    rows: Vec<String>,
    columns: Vec<String>,
    values: Vec<Vec<f64>>,
    /// Of the rows and of the columns.
    titles: [String; 2],
}

impl HeatMap {
    /// `values` is row by row. NaN leaves a cell blank.
    pub fn new(
        axis: impl Into<Axis>,
        rows: impl IntoIterator<Item = impl Into<String>>,
        columns: impl IntoIterator<Item = impl Into<String>>,
        values: Vec<Vec<f64>>,
    ) -> Self {
        Self {
            axis: axis.into(),
            rows: rows.into_iter().map(Into::into).collect(),
            columns: columns.into_iter().map(Into::into).collect(),
            values,
            titles: Default::default(),
        }
    }

    pub fn titles(self, rows: impl Into<String>, columns: impl Into<String>) -> Self {
        Self { titles: [rows.into(), columns.into()], ..self }
    }
}

impl From<HeatMap> for Svg {
    fn from(map: HeatMap) -> Self {
        let mut svg = Self::default();
        let font = Font { size: if map.columns.len() > 16 { 10.0 } else { 11.0 }, ..Font::END };
        let room = |labels: &[String], title: &str| {
            let widest = labels.iter().map(|label| font.width(label)).fold(0.0, f64::max);
            widest.min(LABEL_ROOM) + if title.is_empty() { 5.0 } else { 23.0 }
        };
        let (left, top) = (room(&map.rows, &map.titles[0]), room(&map.columns, &map.titles[1]));
        let cell = ((WIDTH - left) / map.columns.len() as f64).min(LARGEST_CELL);
        let font = Font { size: font.size.min(cell), ..font };
        let along = |start: f64, cells: usize, offset: f64| start + cell * (cells as f64 + offset);

        let shading = Shading::new(&map.axis, map.values.iter().flatten().copied());
        for (row, (label, values)) in map.rows.iter().zip(&map.values).enumerate() {
            svg.text((left - 4.0, along(top, row, 0.5)), &font.shorten(label, LABEL_ROOM), font);
            for (column, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                let (x, y) = (along(left, column, 0.0), along(top, row, 0.0));
                svg.rectangle(
                    (x, y),
                    (x + cell - 0.8, y + cell - 0.8),
                    &shading.colours(value).0,
                    1.0,
                );
            }
        }
        let upright = Font { anchor: "start", is_upright: true, ..font };
        for (column, label) in map.columns.iter().enumerate() {
            svg.text(
                (along(left, column, 0.5), top - 4.0),
                &font.shorten(label, LABEL_ROOM),
                upright,
            );
        }
        let (right, bottom) =
            (along(left, map.columns.len(), 0.0), along(top, map.rows.len(), 0.0));
        let title = Font { colour: FAINT, ..Font::MIDDLE };
        svg.text((7.0, (top + bottom) / 2.0), &map.titles[0], Font { is_upright: true, ..title });
        svg.text(((left + right) / 2.0, 8.0), &map.titles[1], title);
        svg.height = shading.draw_key(&mut svg, bottom + 10.0);
        svg
    }
}
