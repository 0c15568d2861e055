use std::fmt::{self, Formatter};

use super::{aside, escape, open_page, plots};
use crate::Svg;

/// Text and plots for a result that is not a table of variables. It prints as an HTML page of its
/// own, or can [lead](super::Report::lead_with) a report.
#[derive(Clone, Debug)]
#[must_use]
pub struct Page {
    title: String,
    sections: Vec<(String, String, Vec<Svg>)>,
}

impl Page {
    /// An empty page.
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), sections: Vec::new() }
    }

    /// Adds a heading, a caption and any plots.
    pub fn section(mut self, heading: &str, caption: &str, plots: Vec<Svg>) -> Self {
        self.sections.push((heading.into(), caption.into(), plots));
        self
    }

    /// The title.
    pub fn title(&self) -> &str {
        &self.title
    }

    pub(super) fn contents(&self, f: &mut Formatter) -> fmt::Result {
        self.sections.iter().try_for_each(|(heading, caption, svgs)| {
            write!(f, "<h2>{}</h2>", escape(heading))?;
            aside(f, caption)?;
            plots(f, svgs.iter().cloned().map(Ok))
        })
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        open_page(f, &self.title)?;
        self.contents(f)?;
        writeln!(f, "</body></html>")
    }
}
