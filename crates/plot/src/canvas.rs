//! Axes, marks and text in SVG.

use std::fmt::{self, Write};

use posterity_diagnostics::text::{printable, width};

use crate::axis::Axis;

const WIDTH: f64 = 340.0;
pub(crate) const HEIGHT: f64 = 190.0;
/// The width of a typical character.
const CHARACTER: f64 = 6.3;

/// Okabe and Ito's colours, which stay apart under colour blindness.
pub(crate) const CHAINS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#555555"];
pub(crate) const MAIN: &str = CHAINS[0];
pub(crate) const INK: &str = "#222222";
pub(crate) const ALARM: &str = "#d7191c";

/// A plot. It prints as an SVG document, which can also stand inside HTML.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Svg(String);

impl fmt::Display for Svg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `text` as the content of an element or attribute.
pub(crate) fn escape(text: &str) -> String {
    let text = printable(text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"));
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

/// `text` without its middle, if it has more than `room` characters.
pub(crate) fn shorten(text: &str, room: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= room {
        return text.into();
    }
    characters[..room / 2]
        .iter()
        .chain(&['…'])
        .chain(&characters[characters.len() - (room - 1) / 2..])
        .collect()
}

/// What surrounds the marks.
pub(crate) struct Frame<'a> {
    pub title: &'a str,
    pub x: Axis,
    pub x_label: &'a str,
    pub y: Axis,
    pub y_label: &'a str,
    /// Labels beside the vertical axis, in place of its ticks.
    pub rows: Vec<(f64, String)>,
    pub height: f64,
    /// The width of the whole plot.
    pub span: f64,
}

impl<'a> Frame<'a> {
    pub fn new(title: &'a str, x: Axis, x_label: &'a str, y: Axis) -> Self {
        Self { title, x, x_label, y, y_label: "", rows: Vec::new(), height: HEIGHT, span: WIDTH }
    }

    /// Draws the axes.
    pub fn open(self) -> Canvas {
        let Self { title, x, x_label, y, y_label, rows, height, span } = self;
        let y_ticks = if rows.is_empty() { y.ticks(5.0) } else { rows };
        let longest = |ticks: &[(f64, String)]| {
            CHARACTER * ticks.iter().map(|tick| width(&tick.1)).max().unwrap_or(0) as f64
        };
        let left =
            14.0 + longest(&y_ticks).min(0.5 * span) + if y_label.is_empty() { 0.0 } else { 14.0 };
        let mut canvas = Canvas {
            text: String::new(),
            x,
            y,
            left,
            right: span - 14.0,
            top: 24.0,
            bottom: height - 36.0,
        };
        let Canvas { right, top, bottom, .. } = canvas;
        canvas.write(format_args!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {span} {height}" width="{span}" height="{height}" role="img" font-family="system-ui,sans-serif" font-size="11" fill="#555"><title>{}: {}</title><rect width="100%" height="100%" fill="#fff"/>"##,
            escape(title),
            escape(x_label)
        ));
        canvas.label(4.0, 13.0, &format!(r#"font-weight="600" fill="{INK}""#), &shorten(title, 46));
        for (value, label) in &y_ticks {
            let at = canvas.place((x.low, *value)).1;
            canvas.write(format_args!(r##"<path d="M{left:.1} {at:.1}H{right}" stroke="#eee"/>"##));
            canvas.label(left - 5.0, at + 4.0, r#"text-anchor="end""#, label);
        }
        let room = ((right - left) / (longest(&x.ticks(7.0)) + 14.0)).clamp(2.0, 7.0);
        for (value, label) in x.ticks(room) {
            let (at, half) = (canvas.place((value, y.low)).0, 0.5 * CHARACTER * label.len() as f64);
            canvas.write(format_args!(r##"<path d="M{at:.1} {bottom}v4" stroke="#999"/>"##));
            canvas.label(
                at.max(half).min(span - half),
                bottom + 16.0,
                r#"text-anchor="middle""#,
                &label,
            );
        }
        canvas.write(format_args!(r##"<path d="M{left:.1} {bottom}H{right}" stroke="#999"/>"##));
        canvas.label(
            left.midpoint(right),
            height - 5.0,
            r#"text-anchor="middle""#,
            &shorten(x_label, 48),
        );
        canvas.label(
            -top.midpoint(bottom),
            11.0,
            r#"text-anchor="middle" transform="rotate(-90)""#,
            &shorten(y_label, 30),
        );
        canvas
    }
}

/// An open plot. Marks are given in the data's coordinates.
pub(crate) struct Canvas {
    text: String,
    x: Axis,
    y: Axis,
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

type Point = (f64, f64);

impl Canvas {
    fn write(&mut self, text: fmt::Arguments) {
        self.text.write_fmt(text).expect("a string takes any text");
    }

    fn label(&mut self, x: f64, y: f64, attributes: &str, text: &str) {
        if !text.is_empty() {
            self.write(format_args!(
                r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#,
                escape(text)
            ));
        }
    }

    fn place(&self, (x, y): Point) -> Point {
        let (x, y) = (self.x.share(x).clamp(0.0, 1.0), self.y.share(y).clamp(0.0, 1.0));
        (self.left + x * (self.right - self.left), self.bottom - y * (self.bottom - self.top))
    }

    /// One element of several strokes, each through its points.
    fn path(
        &mut self,
        strokes: impl IntoIterator<Item: IntoIterator<Item = Point>>,
        end: &str,
        style: fmt::Arguments,
    ) {
        self.text.push_str(r#"<path d=""#);
        for stroke in strokes {
            for (index, point) in stroke.into_iter().enumerate() {
                let (x, y) = self.place(point);
                self.write(format_args!("{}{x:.1} {y:.1}", if index == 0 { 'M' } else { ' ' }));
            }
            self.text.push_str(end);
        }
        self.write(format_args!(r#"" {style}/>"#));
    }

    pub fn lines(
        &mut self,
        strokes: impl IntoIterator<Item: IntoIterator<Item = Point>>,
        colour: &str,
        width: f64,
        opacity: f64,
    ) {
        self.path(strokes, "", format_args!(r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-opacity="{opacity}" stroke-linejoin="round""#));
    }

    /// A line for reference.
    pub fn dashed(&mut self, from: Point, to: Point) {
        self.path(
            [[from, to]],
            "",
            format_args!(r##"stroke="#555" stroke-width="0.8" stroke-dasharray="3 3""##),
        );
    }

    pub fn dots(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        colour: &str,
        size: f64,
        opacity: f64,
    ) {
        let style = format_args!(
            r#"stroke="{colour}" stroke-width="{size}" stroke-opacity="{opacity}" stroke-linecap="round""#
        );
        self.path(points.into_iter().map(|point| [point]), "h.01", style);
    }

    pub fn areas(
        &mut self,
        outlines: impl IntoIterator<Item: IntoIterator<Item = Point>>,
        colour: &str,
        opacity: f64,
    ) {
        self.path(outlines, "z", format_args!(r#"fill="{colour}" fill-opacity="{opacity}""#));
    }

    /// Bars of `width` that rise from `base`, each given by its middle and its top.
    pub fn bars(
        &mut self,
        tops: impl IntoIterator<Item = Point>,
        width: f64,
        base: f64,
        colour: &str,
        opacity: f64,
    ) {
        let outline = |(x, top): Point| {
            [
                (x - width / 2.0, base),
                (x - width / 2.0, top),
                (x + width / 2.0, top),
                (x + width / 2.0, base),
            ]
        };
        self.areas(tops.into_iter().map(outline), colour, opacity);
    }

    /// A word that stays legible on top of marks.
    pub fn tag(&mut self, at: Point, text: &str) {
        let (x, y) = self.place(at);
        let style = r##"text-anchor="middle" font-weight="600" fill="#222" stroke="#fff" stroke-width="2.5" paint-order="stroke""##;
        self.label(x, y + 4.0, style, text);
    }

    /// A key to colours, at the top right.
    pub fn key(&mut self, entries: &[(&str, &str)]) {
        let mut x = self.right;
        for (text, colour) in entries.iter().rev() {
            self.label(
                x,
                13.0,
                &format!(r#"text-anchor="end" fill="{colour}""#),
                &format!("● {text}"),
            );
            x -= CHARACTER * (text.len() + 3) as f64;
        }
    }

    pub fn finish(self) -> Svg {
        Svg(self.text + "</svg>")
    }
}
