//! Rounds of the simulated sample as cells, for tests to make slips in.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::path::Path;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

#[derive(Clone)]
pub struct Sheet {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

impl Sheet {
    /// Each round has two matches.
    pub fn rounds(numbers: impl IntoIterator<Item = usize>) -> Self {
        let mut sheet = Self { header: Vec::new(), rows: Vec::new() };
        for number in numbers {
            let name = format!("data/sample/simulated-round-{number}.csv");
            let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
            let text = text.unwrap();
            let mut lines = text.lines().map(|line| line.split(',').map(str::to_owned).collect());
            sheet.header = lines.next().unwrap();
            sheet.rows.extend(lines);
        }
        sheet
    }

    pub fn column(&self, name: &str) -> usize {
        self.header.iter().position(|header| header == name).unwrap()
    }

    pub fn get(&self, row: usize, name: &str) -> &str {
        &self.rows[row][self.column(name)]
    }

    pub fn set(&mut self, row: usize, name: &str, text: impl Into<String>) {
        let column = self.column(name);
        self.rows[row][column] = text.into();
    }

    /// The indices of the rows that have these cells.
    pub fn find(&self, cells: &[(&str, &str)]) -> Vec<usize> {
        let fits = |&row: &usize| cells.iter().all(|&(name, text)| self.get(row, name) == text);
        (0..self.rows.len()).filter(fits).collect()
    }

    /// A column's values, each once.
    pub fn values(&self, name: &str) -> Vec<String> {
        let cells =
            (0..self.rows.len()).map(|row| self.get(row, name)).filter(|one| !one.is_empty());
        cells.collect::<std::collections::BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }

    pub fn only(&self, keep: impl Fn(usize) -> bool) -> Self {
        let rows = (0..self.rows.len()).filter(|&row| keep(row)).map(|row| self.rows[row].clone());
        Self { header: self.header.clone(), rows: rows.collect() }
    }

    pub fn csv(&self) -> String {
        std::iter::once(&self.header).chain(&self.rows).map(|row| row.join(",") + "\n").collect()
    }
}
