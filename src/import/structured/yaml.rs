//! YAML as nodes.

use std::{collections::HashMap, ops::Range};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::node::{Node, Value, check_depth};
use crate::{
    import::report::Location,
    plan::error::{Error, Result},
};

/// An alias repeats its value, so a long one could blow a small file up.
const LONGEST_ALIAS: usize = 200;

/// A list or a map that has not ended yet. A map's keys and values take turns.
struct OpenCollection {
    start: usize,
    is_map: bool,
    nodes: Vec<Node>,
}

/// The one document that lies at `range` in `text`.
pub(super) fn parse(text: &str, range: Range<usize>) -> Result<Node> {
    let mut cursor = Cursor { text: &text[..range.end], offset: range.start, line: 1, column: 0 };
    let mut open: Vec<OpenCollection> = Vec::new();
    let mut anchors = HashMap::new();
    let mut root = None;
    for event in Parser::new_from_str(&text[range.clone()]) {
        let (event, span) =
            event.map_err(|fault| invalid(text, cursor.seek(fault.marker()), fault.info()))?;
        let node = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let start = cursor.seek(&span.start);
                check_depth(text, start, open.len())?;
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(OpenCollection { start, is_map, nodes: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => match open.pop() {
                Some(ended) => ended.into_node(),
                None => continue,
            },
            Event::Scalar(scalar, style, anchor, _) => {
                if anchor > 0 && scalar.len() <= LONGEST_ALIAS {
                    anchors.insert(anchor, scalar.to_string());
                }
                let is_null = style == ScalarStyle::Plain && matches!(&*scalar, "" | "~" | "null");
                let value = if is_null { Value::Null } else { Value::Text(scalar.into_owned()) };
                Node { start: cursor.seek(&span.start), value }
            }
            Event::Alias(anchor) => {
                let start = cursor.seek(&span.start);
                let Some(scalar) = anchors.get(&anchor) else {
                    let cause = "an alias may stand only for a short text";
                    return Err(Location::of(text, start).error(cause, "write its value out"));
                };
                Node { start, value: Value::Text(scalar.clone()) }
            }
            _ => continue,
        };
        match open.last_mut() {
            Some(outer) => outer.nodes.push(node),
            None if root.is_none() => root = Some(node),
            None if matches!(node.value, Value::Null) => {}
            None => return Err(invalid(text, node.start, "a second document starts here")),
        }
    }
    Ok(root.unwrap_or(Node { start: range.start, value: Value::Null }))
}

impl OpenCollection {
    fn into_node(self) -> Node {
        if !self.is_map {
            return Node { start: self.start, value: Value::List(self.nodes) };
        }
        let mut nodes = self.nodes.into_iter();
        let mut fields = Vec::new();
        while let Some((key, value)) = nodes.next().zip(nodes.next()) {
            fields.push((key.rendered(), value));
        }
        Node { start: self.start, value: Value::Map(fields) }
    }
}

fn invalid(text: &str, offset: usize, cause: &str) -> Error {
    Location::of(text, offset)
        .error(format!("not valid YAML: {cause}"), "mend it; put a value that has `: ` in quotes")
}

/// Turns the parser's lines and columns into offsets, by moving on from the last.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    column: usize,
}

impl Cursor<'_> {
    fn seek(&mut self, marker: &Marker) -> usize {
        for c in self.text[self.offset..].chars() {
            if (self.line, self.column) >= (marker.line(), marker.col()) {
                break;
            }
            self.offset += c.len_utf8();
            self.column += 1;
            if c == '\n' {
                self.line += 1;
                self.column = 0;
            }
        }
        self.offset
    }
}
