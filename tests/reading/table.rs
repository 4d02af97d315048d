//! The flat table, as spreadsheets save it and as people get it wrong.

use passflow::events::Extra;

use crate::support::*;

/// The first match of the sample.
fn clean() -> String {
    let text = std::fs::read_to_string(sample().join("simulated-round-1.csv")).unwrap();
    text.lines()
        .filter(|line| !line.starts_with("simulated-02"))
        .map(|line| format!("{line}\n"))
        .collect()
}

fn rows_of(text: impl AsRef<[u8]>) -> anyhow::Result<String> {
    all_rows(folder_with(&[("table.csv", text)]).path())
}

/// Changes the numbers in some columns, given the row's cells.
fn with_numbers(names: &[&str], change: impl Fn(f64, &[String]) -> f64) -> String {
    let text = clean();
    let header: Vec<&str> = text.lines().next().unwrap().split(',').collect();
    let line = |line: &str| {
        let mut cells: Vec<String> = line.split(',').map(str::to_owned).collect();
        for column in (0..header.len()).filter(|&column| names.contains(&header[column])) {
            if let Ok(number) = cells[column].parse() {
                cells[column] = change(number, &cells).to_string();
            }
        }
        cells.join(",") + "\n"
    };
    text.lines().map(line).collect()
}

#[test]
fn spreadsheet_exports_give_the_same_rows() {
    let clean = clean();
    let (header, body) = clean.split_once('\n').unwrap();
    let quoted = |line: &str| format!("\"{}\"\n", line.replace(',', "\",\"").replace('.', ","));
    let exports = [
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t"),
        clean.lines().map(quoted).collect(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        format!("{}\n{body}", header.to_uppercase().replace('_', " ").replace(',', " , ")),
        format!(
            "Season report, \"draft\n\n,,,\n{}",
            clean.replace("\nsimulated-01,2,0.0", "\n\n,,,,\nsimulated-01,2,0.0")
        ),
        format!("{clean}{header}\n\n"),
        clean.replace("true", "TRUE").replace("false", "No"),
        clean.replace("true", "1").replace("false", "0").replace(",,", ",NA,"),
        clean
            .replace("throw_in", "Throw-in")
            .replace(",pass,", ", Pass ,")
            .replace(",GK,", ",goalkeeper,"),
    ];
    let expected = rows_of(&clean).unwrap();
    for export in exports {
        assert!(rows_of(&export).unwrap() == expected, "{}", &export[..400]);
    }
}

#[test]
fn faults_are_named_with_their_place() {
    let clean = clean();
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(refusal(rows_of(utf16)).contains("not UTF-8 text"));
    let faults = [
        (
            clean.replacen("seconds", "second", 1),
            "no column `seconds`\nhelp: if `second` is that column",
        ),
        (clean.replacen("air", "X", 1), "two columns are called `x`"),
        (
            clean.replacen(",pass,", ",pas,", 1),
            "line 24: `pas` is not a `type`\nhelp: did you mean `pass`?",
        ),
        (clean.replacen(",pass,", ",pass,maybe", 1), "line 24: `maybe"),
        (
            clean.replacen("52.5", "\"52,5\"", 1),
            "line 24: the comma in `52,5` in column `x` may mark decimals or thousands",
        ),
        (clean.replacen("52.5", "52,5", 1), "it is not valid CSV"),
        (clean.replacen(",1,0.0,", ",1,,", 1), "line 2: `seconds` is empty"),
        (clean.replacen("Brackmere", "Brackmeer", 1), "is a third team"),
        (
            clean.replace("2000-01-01", "01/02/2000"),
            "line 2: `01/02/2000` in column `date` is not year-month-day",
        ),
        (clean.replace("4-4-2", "04/04/2002"), "`04/04/2002` is not a formation"),
        (with_numbers(&["y", "end_y"], |y, _| y * 100.0 / 68.0), "is off the pitch"),
        (with_numbers(&["x", "end_x"], |x, _| x - 52.5), "is off the pitch"),
        (
            with_numbers(&["x", "y", "end_x", "end_y"], |at, _| at / 105.0),
            "period 1 is played within 1.0 × 0.6 m",
        ),
        (
            with_numbers(&["y", "end_y"], |y, _| 68.0 - y),
            "left-sided players have the ball on the right",
        ),
        (
            with_numbers(
                &["x", "end_x"],
                |x, row| if row[3] == "Brackmere" { 105.0 - x } else { x },
            ),
            "do not both attack towards x = 105",
        ),
        (with_numbers(&["seconds"], |seconds, _| seconds / 60.0), "in seconds, not minutes"),
        (
            with_numbers(&["seconds"], |seconds, _| seconds * 1000.0),
            "is not a number of seconds into a period",
        ),
    ];
    for (text, expected) in faults {
        let message = refusal(rows_of(text));
        assert!(
            message.contains("table.csv")
                && message.contains(expected)
                && message.contains("\nhelp: "),
            "{expected}: {message}"
        );
    }
}

#[test]
fn the_table_in_the_docs_is_read_and_keeps_extra_columns() {
    let docs = include_str!("../../docs/flat-table.md");
    let table = docs.split("```csv\n").nth(1).unwrap().split("```").next().unwrap();
    let extras = [",Wind speed,foot", ",3.5,left", ",,right", ",4,"];
    let text: String =
        table.lines().zip(extras).map(|(line, extra)| format!("{line}{extra}\n")).collect();
    let folder = folder_with(&[("in/table.csv", text)]);
    printed(passflow(folder.path(), &["convert", "--data", "in", "--out", "out"]));
    for game in ["in", "out"].map(|name| read(&folder.path().join(name)).unwrap().matches.remove(0))
    {
        assert_eq!(
            story(&game),
            ["0 R9 pass kick_off true R6", "2.4 R6 pass false", "4.9 B2 clearance"]
        );
        assert_eq!(game.extras["wind_speed"], Extra::Numbers(vec![Some(3.5), None, Some(4.0)]));
        assert_eq!(
            game.extras["foot"],
            Extra::Texts(vec![Some("left".into()), Some("right".into()), None])
        );
    }
}

#[test]
fn ids_that_pandas_made_decimals_are_the_same_players() {
    let text = HEADER.to_owned()
        + "1,1,0,A,7,pass,true,8.0,,,,1,1,2,2\n1,1,2,A,8,pass,false,,,,,1,1,2,2\n1,1,4,B,9,duel,,,,,,1,1,,\n";
    assert_eq!(story(&read_match(&[("a.csv", text)]))[0], "0 7 pass true 8");
}
