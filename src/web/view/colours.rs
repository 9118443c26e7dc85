//! What a command printed for a terminal, with its colours as classes.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};
use maud::{Markup, html};

use crate::app::text::printable;

const COLOURS: [&str; 8] = ["grey", "red", "green", "amber", "blue", "violet", "teal", "grey"];

#[derive(Clone, Copy, Default, PartialEq)]
struct Style {
    colour: Option<&'static str>,
    is_bold: bool,
}

/// The text so far, in runs of one style.
#[derive(Default)]
struct Screen {
    runs: Vec<(Style, String)>,
    style: Style,
}

/// Sequences that set no colour, such as those that move the cursor, are dropped.
pub(super) fn coloured(text: &str) -> Markup {
    let mut screen = Screen::default();
    let mut parser = Parser::<DefaultCharAccumulator>::new();
    for byte in text.replace("\r\n", "\n").bytes() {
        parser.advance(&mut screen, byte);
    }
    html! {
        @for (style, run) in &screen.runs {
            @if *style == Style::default() {
                (printable(run))
            } @else {
                span class={ "ink-" (style.colour.unwrap_or("plain")) @if style.is_bold { " bold" } } { (printable(run)) }
            }
        }
    }
}

impl Perform for Screen {
    fn print(&mut self, c: char) {
        match self.runs.last_mut() {
            Some((style, run)) if *style == self.style => run.push(c),
            _ => self.runs.push((self.style, c.to_string())),
        }
    }

    fn execute(&mut self, control: u8) {
        match control {
            b'\n' | b'\r' => self.print('\n'),
            b'\t' => self.print('\t'),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: u8) {
        if action != b'm' {
            return;
        }
        let mut codes = params.iter().flatten().map(|code| usize::from(*code));
        while let Some(code) = codes.next() {
            match code {
                0 => self.style = Style::default(),
                1 => self.style.is_bold = true,
                22 => self.style.is_bold = false,
                30..=37 | 90..=97 => self.style.colour = Some(COLOURS[code % 10]),
                39 => self.style.colour = None,
                38 => self.style.colour = extended_colour(&mut codes),
                48 => _ = extended_colour(&mut codes),
                _ => {}
            }
        }
    }
}

/// Reads a colour from the table of 256, or one in red, green and blue.
fn extended_colour(codes: &mut impl Iterator<Item = usize>) -> Option<&'static str> {
    if codes.next()? != 5 {
        return Some(nearest([codes.next()?, codes.next()?, codes.next()?]));
    }
    Some(match codes.next()? {
        number @ 0..16 => COLOURS[number % 8],
        // A cube with six levels of each of the three.
        number @ 16..232 => nearest([36, 6, 1].map(|weight| (number - 16) / weight % 6)),
        _ => "grey",
    })
}

/// The basic colour that is made of the strong parts among red, green and blue.
fn nearest(parts: [usize; 3]) -> &'static str {
    let strongest = parts.into_iter().max().unwrap_or(0);
    let [red, green, blue] = parts.map(|part| usize::from(part * 2 > strongest));
    COLOURS[red + 2 * green + 4 * blue]
}

#[cfg(test)]
mod tests {
    use super::coloured;

    #[test]
    fn any_colour_gets_the_nearest_class() {
        for (code, class) in [("31", "red"), ("38;5;33", "blue"), ("38;2;250;200;9", "amber")] {
            let shown = coloured(&format!("\x1b[{code}mx")).into_string();
            assert_eq!(shown, format!(r#"<span class="ink-{class}">x</span>"#));
        }
    }
}
