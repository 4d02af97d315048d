//! Earlier formats of `run.json`, brought up to the present one as they are read.

use std::path::Path;

use serde_json::{Value, json};

use crate::config::MOST_USED;
use crate::output::OutputFolder;

/// `path` is the record's own. Whatever is malformed is left for the parser to name.
pub fn bring_up_to_date(record: &mut Value, path: &Path) {
    if record["format_version"] == 1 {
        from_format_1(record, path);
    }
    if record["format_version"] == 1 || record["format_version"] == 2 {
        from_format_2(record);
    }
}

/// Format 2 had no presets, and its model was the paper's. It has no `draws.parquet` either, and
/// its chains' own files hold every parameter.
fn from_format_2(record: &mut Value) {
    if let Some(Value::Object(model)) = record.pointer_mut("/config/model") {
        model.insert("preset".into(), "paper".into());
    }
    if let Some(Value::Object(data)) = record.pointer_mut("/config/data")
        && data.get("formation").is_none_or(Value::is_null)
    {
        data.insert("formation".into(), "any".into());
    }
}

/// Format 1 had other defaults, which its config now has to spell out.
fn from_format_1(record: &mut Value, path: &Path) {
    let has_player_effects = record["config"]["model"]["effects"] == "player";
    if let Some(Value::Object(data)) = record.pointer_mut("/config/data") {
        if data.get("formation").is_none_or(Value::is_null) && !has_player_effects {
            data.insert("formation".into(), MOST_USED.into());
        }
        data.insert("rare_positions".into(), "keep".into());
        data.insert("wrong_scores".into(), "drop".into());
    }
    record["skipped"] = json!([]);

    // The draws' hashes were only in the folder's list of files, which a copy may lack.
    let folder = path.parent().unwrap_or(path);
    let top = if record["in_fit_folder"] == true { folder.join("..") } else { folder.to_owned() };
    let written = OutputFolder::written_in(&top).unwrap_or_default();
    for fit in record["fits"].as_array_mut().into_iter().flatten().filter(|fit| fit.is_object()) {
        let prefix = format!("{}/", fit["folder"].as_str().unwrap_or_default());
        let hash_of = |name: &str| written.get(&format!("{prefix}{name}")).map(String::as_str);
        // A fit's folder may have been moved into another run's.
        let is_listed = hash_of("stored/terms.json") == fit["terms_file"]["sha256"].as_str();
        let draws = written.iter().filter_map(|(name, sha256)| {
            let name = name
                .strip_prefix(&prefix)
                .filter(|name| is_listed && name.starts_with("draws/"))?;
            Some(json!({"name": name, "sha256": sha256}))
        });
        fit["draw_files"] = draws.collect();
    }
}
