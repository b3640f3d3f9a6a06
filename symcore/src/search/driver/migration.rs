//! Brings a checkpoint of version 1 up to date.
//!
//! Its islands have only had fields renamed. Its hall of fame was scored in another way, so the
//! formulas are taken out, for the run to score again.

use ciborium::Value;

const RENAMED: [(&str, &str); 7] = [
    ("identity", "fingerprint"),
    ("plans", "draws"),
    ("habitat", "limits"),
    ("lens", "residuals"),
    ("shunned", "banned"),
    ("archive", "population"),
    ("residents", "individuals"),
];

pub(crate) fn migrated(value: Value) -> Value {
    let field = |(key, value): (Value, Value)| match key.as_text() {
        Some("hall") => ("unscored".into(), formulas(&value).map_or(Value::Null, Value::Array)),
        name => {
            let renamed = RENAMED.iter().find(|(old, _)| name == Some(old));
            (renamed.map_or(key, |(_, new)| (*new).into()), migrated(value))
        }
    };
    match value {
        Value::Array(items) => Value::Array(items.into_iter().map(migrated).collect()),
        Value::Map(fields) => Value::Map(fields.into_iter().map(field).collect()),
        other => other,
    }
}

/// Each formula of a hall, and whether it is exact.
fn formulas(hall: &Value) -> Option<Vec<Value>> {
    let formula = |(_, entry): &(Value, Value)| {
        let (expr, exact) = (get(get(entry, "scored")?, "expr")?, get(entry, "exact")?);
        Some(Value::Array(vec![expr.clone(), exact.clone()]))
    };
    get(hall, "entries")?.as_map()?.iter().map(formula).collect()
}

fn get<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    map.as_map()?.iter().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
}
