//! One self-contained page, which every command's `report.html` is built from.

use std::sync::LazyLock;

use anyhow::Result;
use serde::Serialize;
use tera::{Context, Tera};

use super::svg::Svg;
use crate::output::{Cell, OutputFolder, Row, Table, file_name_for, printable};

const TEMPLATE_NAME: &str = "page.html";
/// A cell of up to this many characters, such as a name, stays on one line.
const SHORT_TEXT: usize = 20;
const STYLE: &str = include_str!("../../templates/html/page.css");

/// Tera escapes every value in a template whose name ends in `.html`.
static TEMPLATES: LazyLock<Tera> = LazyLock::new(|| {
    let mut templates = Tera::new();
    templates
        .add_raw_template(TEMPLATE_NAME, include_str!("../../templates/html/page.html.tera"))
        .expect("the embedded template is valid");
    templates
});

/// A report, built from top to bottom. All text is escaped.
#[derive(Clone)]
pub struct Page {
    title: String,
    subtitle: String,
    blocks: Vec<Block>,
}

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Block {
    Heading { text: String, anchor: usize },
    Subheading { text: String },
    Paragraph { text: String, class: &'static str },
    Code { text: String },
    Findings { findings: Vec<Finding> },
    Figures { figures: Vec<Figure> },
    Table { caption: String, upper_header: Vec<Span>, header: Vec<CellView>, rows: Vec<RowView> },
    OpenDetails { text: String },
    CloseDetails,
}

#[derive(Clone, Serialize)]
struct Finding {
    headline: String,
    detail: String,
}

#[derive(Clone, Serialize)]
struct Figure {
    stem: String,
    title: String,
    caption: String,
    svg: String,
}

#[derive(Clone, Serialize)]
struct Span {
    title: String,
    columns: usize,
}

/// A subheading if it has no cells.
#[derive(Clone, Serialize)]
struct RowView {
    group: String,
    cells: Vec<CellView>,
}

#[derive(Clone, Serialize)]
struct CellView {
    text: String,
    interval: Option<String>,
    class: &'static str,
    href: Option<String>,
}

impl CellView {
    fn new(cell: &Cell, is_numeric: bool) -> Self {
        let (text, interval) = cell.parts();
        let class = match (is_numeric, cell.is_strong) {
            (false, false) if text.chars().count() <= SHORT_TEXT => "short",
            (false, false) => "",
            (false, true) => "strong",
            (true, false) => "number",
            (true, true) => "number strong",
        };
        Self { text, interval, class, href: cell.link.as_deref().map(relative_url) }
    }
}

fn relative_url(path: &str) -> String {
    let encoded = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("./{}", path.bytes().map(encoded).collect::<String>())
}

impl Page {
    pub fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Self { title: title.into(), subtitle: subtitle.into(), blocks: Vec::new() }
    }

    /// Starts a section, which the contents link to.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        let anchor = self.headings().count() + 1;
        self.push(Block::Heading { text: text.into(), anchor })
    }

    pub fn subheading(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Subheading { text: text.into() })
    }

    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Paragraph { text: text.into(), class: "plain" })
    }

    /// Small print.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Paragraph { text: text.into(), class: "note" })
    }

    pub fn warning(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Paragraph { text: text.into(), class: "warning" })
    }

    pub fn code(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Code { text: text.into() })
    }

    /// A card: a short claim, and the numbers behind it.
    pub fn finding(&mut self, headline: impl Into<String>, detail: impl Into<String>) -> &mut Self {
        let finding = Finding { headline: headline.into(), detail: detail.into() };
        match self.blocks.last_mut() {
            Some(Block::Findings { findings }) => findings.push(finding),
            _ => self.blocks.push(Block::Findings { findings: vec![finding] }),
        }
        self
    }

    /// A chart, which is also saved as `figures/STEM.svg`. Neighbours sit abreast if there is room.
    pub fn figure(
        &mut self,
        stem: &str,
        title: impl Into<String>,
        caption: impl Into<String>,
        chart: impl Into<Svg>,
    ) -> &mut Self {
        let (title, base) = (title.into(), file_name_for(stem));
        let is_free = |stem: &String| {
            self.figures().all(|figure| figure.stem.to_lowercase() != stem.to_lowercase())
        };
        let numbered = (2..).map(|number| format!("{base}-{number}"));
        let stem = std::iter::once(base.clone()).chain(numbered).find(is_free).unwrap_or_default();
        let figure =
            Figure { stem, svg: chart.into().document(&title), title, caption: caption.into() };
        match self.blocks.last_mut() {
            Some(Block::Figures { figures }) => figures.push(figure),
            _ => self.blocks.push(Block::Figures { figures: vec![figure] }),
        }
        self
    }

    pub fn table(&mut self, caption: impl Into<String>, table: &Table) -> &mut Self {
        let numeric = table.numeric_columns();
        let views = |cells: &[Cell]| {
            cells
                .iter()
                .zip(&numeric)
                .map(|(cell, &numeric)| CellView::new(cell, numeric))
                .collect()
        };
        let row = |row: &Row| match row {
            Row::Group(title) => RowView { group: title.clone(), cells: Vec::new() },
            Row::Cells(cells) => RowView { group: String::new(), cells: views(cells) },
        };
        let span =
            |(title, columns): &(String, usize)| Span { title: title.clone(), columns: *columns };
        self.push(Block::Table {
            caption: caption.into(),
            upper_header: table.upper_header.iter().map(span).collect(),
            header: views(&table.header.iter().map(Cell::from).collect::<Vec<_>>()),
            rows: table.rows.iter().map(row).collect(),
        })
    }

    /// Folds what `fill` adds under `summary`.
    pub fn details<T>(
        &mut self,
        summary: impl Into<String>,
        fill: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.push(Block::OpenDetails { text: summary.into() });
        let filled = fill(self);
        self.push(Block::CloseDetails);
        filled
    }

    pub fn render(&self) -> Result<String> {
        let mut context = Context::new();
        context.insert("version", env!("CARGO_PKG_VERSION"));
        context.insert("style", STYLE);
        context.insert("title", &self.title);
        context.insert("subtitle", &self.subtitle);
        context.insert("headings", &self.headings().collect::<Vec<_>>());
        context.insert("blocks", &self.blocks);
        let page = TEMPLATES.render(TEMPLATE_NAME, &context)?;
        Ok(page.split('\n').map(printable).collect::<Vec<_>>().join("\n"))
    }

    /// Stages `report.html` and `figures/` in `folder`, which is empty for the top of `out`.
    pub fn save(&self, out: &OutputFolder, folder: &str) -> Result<()> {
        let path = |name: &str| format!("{folder}/{name}").trim_start_matches('/').to_owned();
        out.renew(&path("figures"));
        for figure in self.figures() {
            out.write(&path(&format!("figures/{}.svg", figure.stem)), figure.svg.as_bytes())?;
        }
        out.write(&path("report.html"), self.render()?.as_bytes())
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    fn headings(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| matches!(block, Block::Heading { .. }))
    }

    fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.blocks.iter().flat_map(|block| match block {
            Block::Figures { figures } => figures.as_slice(),
            _ => &[],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::Point;
    use crate::report::svg::{Forest, HeatMap, Node, Pitch, Plot, Zone};

    #[test]
    fn text_stays_text_in_every_part() {
        const NAME: &str = "<i>\"&";
        let mut table = Table::new([NAME]);
        table.spans([(NAME, 1)]).group(NAME).row([Cell::from(NAME).linked(NAME.to_owned())]);
        let node = Node::new(Point::CENTRE_SPOT, NAME).named(NAME).detail(NAME);
        let zone = Zone { x: [0.0, 50.0], y: [0.0, 68.0], value: 1.0, label: NAME.to_owned() };
        let charts: [Svg; 5] = [
            Forest::new(NAME).series([NAME]).group(NAME).row(NAME, [1.0]).into(),
            Plot::histogram(NAME, NAME, &[1.0, f64::NAN]).vertical(NAME, 1.0).into(),
            HeatMap::new(NAME, [NAME], [NAME], vec![vec![0.0]]).titles(NAME, NAME).into(),
            Pitch::network([node], []).into(),
            Pitch::zones(NAME, [zone]).into(),
        ];
        let mut page = Page::new(NAME, NAME);
        page.heading(NAME).subheading(NAME).paragraph(NAME).finding(NAME, NAME).table(NAME, &table);
        page.details(NAME, |page| {
            page.code(NAME);
        });
        for chart in charts {
            page.figure(NAME, NAME, NAME, chart);
        }
        let html = page.render().unwrap();
        assert!(!html.contains("<i>") && !html.contains("NaN"), "{html}");
        assert!(html.matches("&lt;i&gt;&quot;&amp;").count() > 40);
        assert_eq!(page.figures().last().unwrap().stem, "_i___-5");
    }
}
