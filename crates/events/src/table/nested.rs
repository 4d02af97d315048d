//! Parquet's lists and records, as JSON.

use polars_core::prelude::*;
use serde_json::Value;

pub fn as_json(column: &Series) -> PolarsResult<StringChunked> {
    let values = values(column)?.into_iter();
    Ok(values.map(|value| (!value.is_null()).then(|| value.to_string())).collect())
}

fn values(column: &Series) -> PolarsResult<Vec<Value>> {
    Ok(match column.dtype() {
        DataType::List(_) => {
            let list = |items: Option<Series>| {
                items.map_or(Ok(Value::Null), |items| values(&items).map(Value::Array))
            };
            column.list()?.series_iter().map(list).collect::<PolarsResult<_>>()?
        }
        DataType::Struct(_) => {
            let record = |is_there: Option<bool>| match is_there {
                Some(true) => Value::Object(Default::default()),
                _ => Value::Null,
            };
            let mut records: Vec<Value> = column.is_not_null().iter().map(record).collect();
            for field in column.struct_()?.fields_as_series() {
                let filled =
                    records.iter_mut().zip(values(&field)?).filter(|one| one.0.is_object());
                filled.for_each(|(record, value)| record[field.name().as_str()] = value);
            }
            records
        }
        DataType::String => column.str()?.iter().map(Value::from).collect(),
        DataType::Boolean => column.bool()?.iter().map(Value::from).collect(),
        kind if kind.is_integer() => {
            column.cast(&DataType::Int64)?.i64()?.iter().map(Value::from).collect()
        }
        _ => column.cast(&DataType::Float64)?.f64()?.iter().map(Value::from).collect(),
    })
}
