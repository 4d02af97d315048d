//! Damaged and reordered files never panic, and never change the rows unnoticed.

use passflow::events::{self, table};
use passflow::progress::Progress;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::*;
use crate::{opta, statsbomb, wyscout};

type Files = Vec<(&'static str, Vec<u8>)>;

/// The same kinds of file as users have, each set holding one match.
fn file_sets() -> Vec<Files> {
    let texts = [
        statsbomb::files(),
        wyscout::v2_files(),
        wyscout::v3_files(),
        opta::f24_files(),
        opta::ma3_files(),
    ];
    let mut sets: Vec<Files> = texts
        .map(|files| files.into_iter().map(|(name, text)| (name, text.into_bytes())).collect())
        .into();
    let parquet =
        table::parquet_bytes(table::frame(&read_files(&sets[0]).unwrap().matches).unwrap())
            .unwrap();
    sets.extend([
        vec![("a.zip", zipped(&sets[0]))],
        vec![("a.json.gz", gzipped(&sets[2][0].1))],
        vec![("a.parquet", parquet)],
    ]);
    sets
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_file_cut_short_is_named_in_an_error(set: Index, file: Index, length: Index) {
        let mut files = set.get(&file_sets()).clone();
        let (name, bytes) = file.get_mut(&mut files);
        bytes.truncate(length.index(bytes.len()));
        let name = *name;
        match read_files(&files) {
            Ok(season) => prop_assert_eq!(omitted(&season, events::Omitted::BadFile), [name.rsplit('/').next().unwrap()]),
            error => prop_assert!(refusal(error).contains(name)),
        }
    }

    #[test]
    fn a_wrong_byte_is_no_panic(set: Index, file: Index, place: Index, byte in prop::sample::select(&b"09-e.,:\"<>[]{}a \0\xff"[..])) {
        let mut files = set.get(&file_sets()).clone();
        *place.get_mut(&mut file.get_mut(&mut files).1) = byte;
        if let Err(error) = all_rows(folder_with(&files).path()) {
            let message = format!("{error:#}");
            prop_assert!(message.contains("\nhelp: "), "{message}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_order_of_files_does_not_matter(names in Just((0..12).collect::<Vec<u8>>()).prop_shuffle()) {
        let renumbered = |files: Vec<(&str, String)>, id: &str| {
            let renumber = |text: String| text.replace("Id\":7,", &format!("Id\":{id},")).replace("Id\":7}", &format!("Id\":{id}}}"));
            files.into_iter().map(|file| renumber(file.1)).collect::<Vec<_>>()
        };
        let texts = [renumbered(wyscout::v2_files(), "8"), renumbered(wyscout::v3_files(), "9"), renumbered(opta::f24_files(), "7"), renumbered(wyscout::v2_files(), "8"), renumbered(opta::ma3_files(), "7")].concat();
        let read_as = |names: &[u8]| {
            let names: Vec<String> = names.iter().map(|name| format!("{name}.data")).collect();
            let folder = folder_with(&names.iter().map(String::as_str).zip(&texts).collect::<Vec<_>>());
            let mut data = config(folder.path());
            data.path = names.iter().map(|name| folder.path().join(name)).collect();
            let matches = events::read(&data, &Progress::default()).unwrap().matches;
            (matches.iter().map(story).collect::<Vec<_>>(), all_rows(folder.path()).unwrap())
        };
        let shuffled = read_as(&names);
        prop_assert_eq!(shuffled.0.len(), 3);
        prop_assert_eq!(shuffled, read_as(&(0..12).collect::<Vec<_>>()));
    }
}

fn pointers(value: &Value, here: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    for (key, child) in children {
        let pointer = format!("{here}/{key}");
        pointers(child, &pointer, found);
        found.extend(value.is_object().then_some(pointer));
    }
}

/// The fields of the events file whose damage gives other rows, with no error, and no
/// change in the dates shown or in what is counted as dropped, inferred or unused.
fn silent_changes(files: &[(&str, String)], damage: fn(&mut Value, &str)) -> Vec<String> {
    let outcome = |events: &Value| {
        let mut files = files.to_vec();
        files[0].1 = events.to_string();
        let folder = folder_with(&files);
        let data = config(folder.path());
        let mut teams =
            passflow::rows::load(&data, passflow::rows::Clock::InPlay, &Progress::default())
                .ok()?
                .teams;
        // A player with no name goes by his id, which changes a label and no observation.
        teams.iter_mut().for_each(|rows| rows.players.clear());
        let notices = |rows: &passflow::rows::TeamRows| {
            let mut counts = rows.audit.counts.named();
            counts.retain(|count| !["kept", "completed"].contains(&count.0));
            format!("{} {counts:?} {:?}", rows.team, rows.audit.dates)
        };
        let mut audits: Vec<String> = teams.iter().map(notices).collect();
        audits.push(format!("{:?}", read(folder.path()).ok()?.matches[0].unused));
        Some((audits, format!("{teams:?}")))
    };
    let original: Value = serde_json::from_str(&files[0].1).unwrap();
    let (audits, rows) = outcome(&original).unwrap();
    let mut all = Vec::new();
    pointers(&original, "", &mut all);
    let mut silent = std::collections::BTreeSet::new();
    for pointer in all {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let mut damaged = original.clone();
        damage(damaged.pointer_mut(parent).unwrap(), key);
        if outcome(&damaged).is_some_and(|after| after.0 == audits && after.1 != rows) {
            silent.insert(key.to_owned());
        }
    }
    silent.into_iter().collect()
}

#[test]
fn a_mistyped_field_never_changes_the_rows_unnoticed() {
    for files in [statsbomb::files(), wyscout::v2_files(), wyscout::v3_files(), opta::ma3_files()] {
        let mistype = |fields: &mut Value, key: &str| {
            fields[key] = if fields[key].is_string() || fields[key].is_null() {
                json!([1])
            } else {
                json!("many")
            };
        };
        assert_eq!(silent_changes(&files, mistype), [""; 0], "{}", files[0].0);
    }
}

/// The fields listed here are left out of sound files too, where their absence has a meaning.
#[test]
fn a_missing_field_changes_the_rows_unnoticed_only_if_it_is_optional() {
    let remove = |fields: &mut Value, key: &str| drop(fields.as_object_mut().unwrap().remove(key));
    assert_eq!(silent_changes(&statsbomb::files(), remove), ["outcome", "type"]);
    assert_eq!(silent_changes(&wyscout::v2_files(), remove), [""; 0]);
    assert_eq!(silent_changes(&wyscout::v3_files(), remove), ["position"]);
    assert_eq!(silent_changes(&opta::ma3_files(), remove), ["playerId"]);
}
