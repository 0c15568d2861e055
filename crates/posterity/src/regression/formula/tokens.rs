//! The words of a formula or a prior, and errors that point at one.

use posterity_core::{Error, Result};

/// How deeply parentheses and operators may nest.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::regression) enum Token<'a> {
    Name(&'a str),
    Number(f64),
    Symbol(char),
    End,
}

pub(in crate::regression) struct Tokens<'a> {
    /// What the text is, for messages.
    kind: &'static str,
    text: &'a str,
    /// Each token with its first byte.
    tokens: Vec<(Token<'a>, usize)>,
    next: usize,
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.' || unicode_normalization::char::is_combining_mark(c)
}

/// `name` as a formula must spell it.
pub(super) fn quoted(name: &str) -> String {
    let is_plain =
        name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(is_name_part);
    if is_plain { name.into() } else { format!("`{name}`") }
}

impl<'a> Tokens<'a> {
    pub fn new(kind: &'static str, text: &'a str) -> Result<Self> {
        let mut this = Self { kind, text, tokens: Vec::new(), next: 0 };
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            let at = text.len() - rest.len();
            let word_end = |from: usize| {
                rest[from..].find(|c| !is_name_part(c)).map_or(rest.len(), |end| from + end)
            };
            let mut length = word_end(0);
            let token = if first == '`' {
                length = 2 + rest[1..]
                    .find('`')
                    .ok_or_else(|| this.error_at(at, "this back-quote is never closed"))?;
                Token::Name(&rest[1..length - 1])
            } else if rest
                .strip_prefix('.')
                .unwrap_or(rest)
                .starts_with(|c: char| c.is_ascii_digit())
            {
                if rest[..length].ends_with(['e', 'E']) && rest[length..].starts_with(['+', '-']) {
                    length = word_end(length + 1);
                }
                let number = rest[..length].parse().ok().filter(|number: &f64| number.is_finite());
                Token::Number(number.ok_or_else(|| this.error_at(at, "this is not a number; put back-quotes around a name that starts with a digit"))?)
            } else if length > 0 && &rest[..length] != "." {
                Token::Name(&rest[..length])
            } else {
                length = first.len_utf8();
                Token::Symbol(first)
            };
            this.tokens.push((token, at));
            rest = rest[length..].trim_start();
        }
        this.tokens.push((Token::End, text.len()));
        Ok(this)
    }

    /// The token `ahead` places after the next.
    pub fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.next + ahead).map_or(Token::End, |&(token, _)| token)
    }

    pub fn advance(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
    }

    /// Takes the next token if it is `symbol`.
    pub fn take(&mut self, symbol: char) -> bool {
        let found = self.peek(0) == Token::Symbol(symbol);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, symbol: char) -> Result<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    pub fn name(&mut self, expected: &str) -> Result<&'a str> {
        let Token::Name(name) = self.peek(0) else { return Err(self.unexpected(expected)) };
        self.advance();
        Ok(name)
    }

    /// One level below `depth`, if that is allowed.
    pub fn deeper(&self, depth: usize) -> Result<usize> {
        if depth < MAX_DEPTH {
            Ok(depth + 1)
        } else {
            Err(self.error(&format!("more than {MAX_DEPTH} levels of nesting")))
        }
    }

    /// The first byte of the next token.
    pub fn place(&self) -> usize {
        self.tokens[self.next].1
    }

    pub fn unexpected(&self, expected: &str) -> Error {
        let follows_name = self.next > 0 && matches!(self.tokens[self.next - 1].0, Token::Name(_));
        self.error(&match self.peek(0) {
            Token::End => format!("expected {expected}, but the {} ends", self.kind),
            Token::Name(_) if follows_name => {
                format!("expected {expected}; put back-quotes around a name with spaces")
            }
            _ => format!("expected {expected}"),
        })
    }

    /// An error at the next token.
    pub fn error(&self, message: &str) -> Error {
        self.error_at(self.place(), message)
    }

    pub fn error_at(&self, byte: usize, message: &str) -> Error {
        const CONTEXT: usize = 60;
        let (before, after) = self.text.split_at(byte);
        let column = before.chars().count();
        let on_one_line = |c: char| if c.is_control() { ' ' } else { c };
        let before: String =
            before.chars().skip(column.saturating_sub(CONTEXT)).map(on_one_line).collect();
        let after: String = after.chars().take(CONTEXT).map(on_one_line).collect();
        let indent = " ".repeat(posterity_diagnostics::text::width(&before));
        Error::Invalid(format!(
            "in the {} at character {}: {message}\n  {before}{after}\n  {indent}^",
            self.kind,
            column + 1
        ))
    }
}
