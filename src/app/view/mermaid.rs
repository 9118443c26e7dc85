//! A plan's graph, for Mermaid to draw.

use petgraph::Direction::Incoming;

use super::progress::{remark, shown_state};
use crate::{
    Plan,
    plan::{decision::Edge, text::excerpt},
};

const COLOURS: [(&str, &str); 8] = [
    ("pending", "#f6f8fa"),
    ("running", "#b6e3ff"),
    ("done", "#aceebb"),
    ("failed", "#ffcecb"),
    ("blocked", "#fae17d"),
    ("skipped", "#d1d9e0"),
    ("waiting", "#b3f0ec"),
    ("undone", "#ecd8ff"),
];

/// A group is one small node. A declared dependency is a thick arrow, and a conflict a dotted one.
pub(crate) fn mermaid(plan: &Plan, interrupted: bool) -> Vec<String> {
    let tree = plan.tree();
    let mut lines = vec!["flowchart TD".to_owned()];
    lines.extend(plan.steps().enumerate().map(|(node, (step, progress))| {
        let mut text = label(&format!("{} {}", step.key, excerpt(&step.title)));
        if let Some(remark) = remark(plan, step, progress) {
            text += &format!("<br>{}", label(&remark));
        }
        format!("    n{node}[\"{text}\"]:::{}", shown_state(plan, progress, interrupted))
    }));
    let is_drawn = |node: &usize| tree.step(*node).is_some() || tree.after(*node).next().is_some();
    for node in tree.order().iter().copied().filter(is_drawn) {
        if tree.step(node).is_none() {
            lines.push(format!("    n{node}((\" \"))"));
        }
        lines.extend(tree.edges(node, Incoming).map(|(before, edge)| {
            let arrow = match edge {
                Edge::Declared => "==>",
                Edge::Order | Edge::Member => "-->",
                Edge::Adder => "-- adds -->",
                Edge::Conflict => "-.->",
            };
            format!("    n{before} {arrow} n{node}")
        }));
    }
    lines.extend(
        COLOURS.map(|(state, fill)| format!("    classDef {state} fill:{fill},color:#1f2328")),
    );
    lines
}

/// Mermaid reads quotes, tags, Markdown and directives in a label, so other marks become its entities.
fn label(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " .,-'/".contains(c);
    text.chars()
        .map(|c| if is_plain(c) { c.into() } else { format!("#{};", u32::from(c)) })
        .collect()
}
