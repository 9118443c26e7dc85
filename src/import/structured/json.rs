//! JSON and JSON Lines as nodes. A raw value is a slice of the text, which gives its position.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::node::{Node, Value, check_depth};
use crate::{
    import::{report::Location, source::offset_in},
    plan::error::{Error, Result},
};

/// Each value at the top of `text`. JSON Lines has several.
pub(super) fn parse(text: &str) -> Result<Vec<Node>> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let mut nodes = Vec::new();
    for raw in values {
        let raw = raw.map_err(|cause| invalid(Location::Line(cause.line()), cause))?;
        nodes.push(node(text, raw, 0)?);
    }
    Ok(nodes)
}

fn node(text: &str, raw: &RawValue, depth: usize) -> Result<Node> {
    let raw = raw.get();
    let start = offset_in(text, raw);
    check_depth(text, start, depth)?;
    let fault = |cause| invalid(Location::of(text, start), cause);
    let inner = |raw| node(text, raw, depth + 1);
    let value = match raw.as_bytes().first() {
        Some(b'{') => {
            let Fields(fields) = serde_json::from_str(raw).map_err(fault)?;
            let fields = fields.into_iter().map(|(name, raw)| Ok((name, inner(raw)?)));
            Value::Map(fields.collect::<Result<_>>()?)
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(raw).map_err(fault)?;
            Value::List(items.into_iter().map(inner).collect::<Result<_>>()?)
        }
        Some(b'"') => Value::Text(serde_json::from_str(raw).map_err(fault)?),
        Some(b'n') => Value::Null,
        _ => Value::Text(raw.to_owned()),
    };
    Ok(Node { start, value })
}

fn invalid(location: Location, cause: serde_json::Error) -> Error {
    location.error(
        format!("not valid JSON: {cause}"),
        "mend the JSON; a plan that starts with `{` or `[{` is read as JSON",
    )
}

/// An object's fields in file order, which a map would not keep.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
