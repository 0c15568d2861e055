//! What can go stale in the manual: links, the list of pages, and examples that nothing runs.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::shell::root;

pub fn faults() -> Result<Vec<String>> {
    let read = |path: &str| fs::read_to_string(root().join(path));
    let (readme, doctests) = (read("README.md")?, read("tests/src/lib.rs")?);
    let (mut pages, mut faults) = (vec!["README.md".to_owned(), "CHANGELOG.md".into()], Vec::new());
    for entry in fs::read_dir(root().join("docs"))? {
        let page = format!("docs/{}", entry?.file_name().display());
        if page.ends_with(".md") {
            faults.extend(
                (!readme.contains(&page)).then(|| format!("README.md does not list {page}")),
            );
            pages.push(page);
        }
    }
    for page in pages {
        let (text, path) = (read(&page)?, root().join(&page));
        if text.contains("```rust") && !doctests.contains(&page) {
            faults.push(format!("tests/src/lib.rs does not run the examples of {page}"));
        }
        let prose = text.split("```").step_by(2).flat_map(|prose| prose.split('`').step_by(2));
        let links = prose
            .flat_map(|prose| prose.split("](").skip(1))
            .filter_map(|link| link.split(')').next());
        let broken = links.filter(|link| !link.contains("://") && !leads_somewhere(&path, link));
        faults.extend(broken.map(|link| format!("{page} has a broken link to {link}")));
    }
    Ok(faults)
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, section) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let has_section = |text: String| text.lines().filter_map(anchor).any(|found| found == section);
    target.exists() && (section.is_empty() || fs::read_to_string(target).is_ok_and(has_section))
}

/// The name under which a heading is linked to.
fn anchor(line: &str) -> Option<String> {
    let heading = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    Some(
        heading.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "").replace(' ', "-"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_needs_its_file_and_its_section() {
        let readme = root().join("README.md");
        assert!(leads_somewhere(&readme, "docs/architecture.md#inside-model"));
        assert!(!leads_somewhere(&readme, "docs/architecture.md#outside-model"));
        assert!(!leads_somewhere(&readme, "docs/absent.md"));
    }
}
