//! Slips in a table, made at random in the sample: the same rows, or a refusal that names the cause.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::sheet::{Sheet, seeded};
use crate::support::*;

/// Makes a slip, and gives the words of the refusal that it must meet, if it must.
type Slip = fn(&mut Sheet, &mut ChaCha8Rng) -> Option<String>;

fn some_match(sheet: &Sheet, rng: &mut ChaCha8Rng) -> String {
    sheet.values("match_id").choose(rng).unwrap().clone()
}

fn running_clock(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let id = some_match(sheet, rng);
    let offset = *[2700.0, 2700.0, 3731.5].choose(rng).unwrap();
    for row in sheet.find(&[("match_id", &id), ("period", "2")]) {
        let seconds = sheet.get(row, "seconds").parse::<f64>().unwrap() + offset;
        sheet.set(row, "seconds", format!("{seconds:.1}"));
    }
    None
}

fn pasted_twice(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let first = rng.random_range(0..sheet.rows.len());
    let last = rng.random_range(first..sheet.rows.len().min(first + 2000));
    let copy = sheet.rows[first..=last].to_vec();
    let place = *[last + 1, sheet.rows.len()].choose(rng).unwrap();
    sheet.rows.splice(place..place, copy);
    None
}

fn other_spellings(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let columns: &[&str] = [&["team"][..], &["player", "receiver"]].choose(rng).unwrap();
    let name = sheet.values(columns[0]).choose(rng).unwrap().clone();
    let spellings =
        [name.to_uppercase(), name.to_lowercase(), format!("{name}\u{a0}"), format!("{name}.")];
    // A whole match may have the other spelling, or single rows.
    let id = some_match(sheet, rng);
    for column in columns {
        for row in sheet.find(&[(column, &name)]).into_iter().skip(1) {
            if rng.random_bool(if sheet.get(row, "match_id") == id { 1.0 } else { 0.05 }) {
                sheet.set(row, column, spellings.choose(rng).unwrap());
            }
        }
    }
    None
}

fn totals_and_units(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let row_of = |cells: &[(&str, &str)]| {
        let mut row = vec![String::new(); sheet.header.len()];
        cells.iter().for_each(|&(name, text)| row[sheet.column(name)] = text.to_owned());
        row
    };
    let total = row_of(&[
        ("match_id", ["Total", "Grand total", "Sum:"].choose(rng).unwrap()),
        ("seconds", "81234.5"),
        ("x", "9000"),
    ]);
    let units =
        row_of(&[("seconds", ["s", "(seconds)"].choose(rng).unwrap()), ("x", "m"), ("y", "m")]);
    sheet.rows.insert(rng.random_range(0..=sheet.rows.len()), total);
    if sheet.get(0, "x") != "m" && !sheet.get(0, "seconds").ends_with('s') {
        sheet.rows.insert(0, units);
    }
    None
}

fn other_dates(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let forms: [fn(&str) -> String; 4] = [
        |month| format!("1 {} 2000", if month == "01" { "Jan" } else { "February" }),
        |month| format!("2000{month}01"),
        |month| format!("2000/{month}/01 15:00"),
        |month| (if month == "01" { "36526" } else { "36557" }).to_owned(),
    ];
    let form = forms.choose(rng).unwrap();
    for row in 0..sheet.rows.len() {
        if let Some(month) = sheet.get(row, "date").strip_prefix("2000-") {
            sheet.set(row, "date", form(&month[..2]));
        }
    }
    None
}

fn blank_column(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let (id, column) =
        (some_match(sheet, rng), *["restart", "air", "success", "player"].choose(rng).unwrap());
    let keeps_successes = rng.random_bool(0.5);
    for row in sheet.find(&[("match_id", &id)]) {
        let stays = column == "success" && keeps_successes && sheet.get(row, column) == "true";
        if !stays && sheet.get(row, "type") != "lineup" {
            sheet.set(row, column, "");
        }
    }
    Some(format!("`{column}` is blank"))
}

fn misspelt_player(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let row = *sheet.find(&[("type", "pass")]).choose(rng).unwrap();
    let (id, name) = (sheet.get(row, "match_id").to_owned(), sheet.get(row, "player").to_owned());
    let slip = format!("{name}{}", &name[name.len() - 1..]);
    sheet.set(row, "player", &slip);
    if rng.random_bool(0.5) {
        for column in ["player", "receiver"] {
            sheet
                .find(&[("match_id", &id), (column, &name)])
                .into_iter()
                .for_each(|row| sheet.set(row, column, &slip));
        }
        // If he plays in no other match, nothing can show the slip. So he does in the copy.
        if sheet.find(&[("player", &name)]).is_empty() {
            sheet.set(row, "player", &name);
        }
    }
    Some(format!("`{slip}`"))
}

fn misspelt_team(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    let row = rng.random_range(0..sheet.rows.len());
    let (id, name) = (sheet.get(row, "match_id").to_owned(), sheet.get(row, "team").to_owned());
    let slip = &name[..name.len() - 1];
    sheet
        .find(&[("match_id", &id), ("team", &name)])
        .into_iter()
        .for_each(|row| sheet.set(row, "team", slip));
    Some(format!("`{slip}`"))
}

fn one_long_period(sheet: &mut Sheet, rng: &mut ChaCha8Rng) -> Option<String> {
    for row in sheet.find(&[("match_id", &some_match(sheet, rng)), ("period", "2")]) {
        let seconds = sheet.get(row, "seconds").parse::<f64>().unwrap() + 3000.0;
        sheet.set(row, "seconds", format!("{seconds:.1}"));
        sheet.set(row, "period", "1");
    }
    Some("holds two halves".to_owned())
}

fn rows_of(sheet: &Sheet) -> anyhow::Result<String> {
    all_rows(folder_with(&[("table.csv", sheet.csv())]).path())
}

#[test]
fn slips_that_can_be_mended_give_the_clean_rows() {
    let slips: [Slip; 5] =
        [running_clock, other_spellings, other_dates, pasted_twice, totals_and_units];
    let clean = Sheet::rounds([1, 2]);
    let expected = rows_of(&clean).unwrap();
    for seed in 0..40 {
        let (mut sheet, mut rng) = (clean.clone(), seeded(seed));
        for (index, slip) in slips.iter().enumerate() {
            if index == seed as usize % slips.len() || rng.random_bool(0.3) {
                slip(&mut sheet, &mut rng);
            }
        }
        assert!(
            rows_of(&sheet).unwrap_or_else(|error| panic!("seed {seed}: {error:#}")) == expected,
            "seed {seed}"
        );
    }
}

#[test]
fn other_slips_are_refused_with_their_cause() {
    let slips: [Slip; 4] = [blank_column, misspelt_player, misspelt_team, one_long_period];
    let clean = Sheet::rounds([1, 2]);
    for (seed, slip) in (0..48).zip(slips.iter().cycle()) {
        let mut sheet = clean.clone();
        let cause = slip(&mut sheet, &mut seeded(seed)).unwrap();
        let message = format!(
            "{:#}",
            rows_of(&sheet).err().unwrap_or_else(|| panic!("seed {seed}: {cause}"))
        );
        assert!(
            message.contains(&cause)
                && message.contains("table.csv")
                && message.contains("\nhelp: "),
            "seed {seed}: {message}"
        );
    }
}

#[test]
fn one_date_that_can_be_read_only_one_way_settles_its_column() {
    let dates = |first: &str, second: &str| {
        let text =
            Sheet::rounds([1, 2]).csv().replace("2000-01-01", first).replace("2000-02-01", second);
        let matches = read_files(&[("table.csv", text)])?.matches;
        anyhow::Ok([0, 3].map(|index| matches[index].date.clone().unwrap()))
    };
    assert_eq!(dates("02/03/2000", "13/03/2000").unwrap(), ["2000-03-02", "2000-03-13"]);
    assert_eq!(dates("02/03/2000", "03/13/2000").unwrap(), ["2000-02-03", "2000-03-13"]);
    assert_eq!(dates("02.02.2000", "13-Mar-00").unwrap(), ["2000-02-02", "2000-03-13"]);
    assert!(
        refusal(dates("02/03/2000", "12/03/2000")).contains("may have its day or its month first")
    );
    assert!(refusal(dates("2000-02-30", "2000-03-01")).contains("`2000-02-30` in column `date`"));
}
