//! The graph's edges, drawn beside a list of steps as `git log --graph` draws them.
//!
//! Steps that wait for the same steps share one rail. So a chain is a straight line, and a parallel
//! group of any width takes two lanes: one that fans out to it, and one that gathers it in.

use std::collections::BTreeMap;

use maud::{Markup, html};

/// A row's height in pixels, which the style sheet must match.
const HEIGHT: usize = 30;
const MIDDLE: usize = HEIGHT / 2;
const LANE_WIDTH: usize = 14;
/// More than this could not be followed by eye.
const MAX_LANES: usize = 12;

pub(super) struct Rails {
    rows: Vec<Vec<(usize, Piece)>>,
    /// How many lanes run beside lane 0, which holds the steps themselves.
    lanes: usize,
    /// Whether every edge found a lane.
    pub is_complete: bool,
}

/// What a rail does in one row.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Piece {
    Leaves,
    Passes,
    Arrives,
}

impl Rails {
    /// `needs` has, for each row, the earlier rows that it waits for.
    pub(super) fn lay(needs: &[Vec<usize>]) -> Self {
        let mut bundles: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (row, sources) in needs.iter().enumerate() {
            bundles.entry((sources.iter().min(), sources)).or_default().push(row);
        }
        let mut rails = Self { rows: vec![Vec::new(); needs.len()], lanes: 0, is_complete: true };
        let mut free_from = [0; MAX_LANES + 1];
        for ((first, sources), targets) in bundles {
            let Some((&first, &last)) = first.zip(targets.last()) else { continue };
            // Lane 0 runs through the steps, so only an edge between neighbours may use it.
            let nearest = if last > first + 1 { 1 } else { 0 };
            let Some(lane) = (nearest..=MAX_LANES).find(|lane| free_from[*lane] <= first) else {
                rails.is_complete = false;
                continue;
            };
            free_from[lane] = last;
            rails.lanes = rails.lanes.max(lane);
            sources.iter().for_each(|row| rails.rows[*row].push((lane, Piece::Leaves)));
            (first + 1..last).for_each(|row| rails.rows[row].push((lane, Piece::Passes)));
            targets.iter().for_each(|row| rails.rows[*row].push((lane, Piece::Arrives)));
        }
        rails
    }

    pub(super) fn draw(&self, row: usize) -> Markup {
        // Lanes take turns on the two sides, so that the edges into and out of a group do not cross.
        let node = self.lanes.div_ceil(2) * LANE_WIDTH + LANE_WIDTH / 2;
        let x_of = |lane: usize| match lane.div_ceil(2) * LANE_WIDTH {
            offset if lane.is_multiple_of(2) => node + offset,
            offset => node - offset,
        };
        let path = self.rows[row].iter().map(|&(lane, piece)| match (piece, x_of(lane)) {
            (Piece::Leaves, x) => format!("M{node} {MIDDLE}Q{x} {MIDDLE} {x} {HEIGHT}"),
            (Piece::Passes, x) => format!("M{x} 0V{HEIGHT}"),
            (Piece::Arrives, x) => format!("M{x} 0Q{x} {MIDDLE} {node} {MIDDLE}"),
        });
        html! {
            svg.rails width=((self.lanes + 1) * LANE_WIDTH) height=(HEIGHT) aria-hidden="true" {
                path d=(String::from_iter(path)) {}
                circle cx=(node) cy=(MIDDLE) r="4.5" {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Piece::*, *};

    #[test]
    fn a_chain_is_one_line() {
        let rails = Rails::lay(&[vec![], vec![0], vec![1]]);
        assert_eq!(rails.lanes, 0);
        assert_eq!(rails.rows[1], [(0, Arrives), (0, Leaves)]);
    }

    #[test]
    fn a_group_of_any_width_takes_two_lanes() {
        let needs = [vec![vec![]], vec![vec![0]; 500], vec![Vec::from_iter(1..=500)]];
        let rails = Rails::lay(&needs.concat());
        assert_eq!((rails.lanes, rails.is_complete), (2, true));
        assert_eq!(rails.rows[250], [(1, Passes), (1, Arrives), (2, Leaves), (2, Passes)]);
    }

    #[test]
    fn it_says_when_edges_are_left_out() {
        let needs = Vec::from_iter((0..40_usize).map(|row| Vec::from_iter(row.checked_sub(20))));
        let rails = Rails::lay(&needs);
        assert_eq!((rails.lanes, rails.is_complete), (MAX_LANES, false));
    }
}
