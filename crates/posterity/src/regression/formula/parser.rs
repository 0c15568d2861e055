//! The grammar, from the loosest operator to the tightest: `~`, `|`, `+ -`, `* /`, `:`, `^`.

use posterity_core::Result;

use super::terms::{MAX_TERMS, Sum};
use super::{Expression, Formula, Grouped, Token, Tokens, Variable};

pub(super) fn parse(text: &str, columns: Option<&[String]>) -> Result<Formula> {
    let mut tokens = Tokens::new("formula", text)?;
    let (response, trials) = response(&mut tokens)?;
    tokens.expect('~')?;
    let in_response: Vec<&str> =
        std::iter::once(&response).chain(&trials).flat_map(Expression::columns).collect();
    let is_other = |name: &&String| {
        !name.is_empty() && !in_response.iter().any(|used| used.eq_ignore_ascii_case(name))
    };
    let others = columns.map(|columns| columns.iter().filter(is_other).cloned().collect());
    let mut parser =
        Parser { tokens, others, variables: Vec::new(), offsets: Vec::new(), groups: Vec::new() };
    let fixed = parser.sum(0)?.finish();
    match parser.tokens.peek(0) {
        Token::End => {}
        Token::Symbol('|') => {
            return Err(parser.tokens.error("a group term needs parentheses, as in `(1 | g)`"));
        }
        _ => return Err(parser.tokens.unexpected("an operator such as `+`")),
    }
    let Parser { variables, offsets, groups, .. } = parser;
    Ok(Formula { variables, response, trials, fixed, offsets, groups })
}

/// `y`, `successes / trials` or `cbind(successes, failures)`.
fn response(tokens: &mut Tokens) -> Result<(Expression, Option<Expression>)> {
    if (tokens.peek(0), tokens.peek(1)) == (Token::Name("cbind"), Token::Symbol('(')) {
        tokens.advance();
        tokens.advance();
        let successes = Expression::parse(tokens, 1)?;
        tokens.expect(',')?;
        let trials =
            Expression::Binary('+', Box::new([successes.clone(), Expression::parse(tokens, 1)?]));
        tokens.expect(')')?;
        return Ok((successes, Some(trials)));
    }
    let response = Expression::operand(tokens, 0)?;
    let trials = tokens.take('/').then(|| Expression::operand(tokens, 0)).transpose()?;
    Ok((response, trials))
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// What `.` stands for.
    others: Option<Vec<String>>,
    variables: Vec<Variable>,
    offsets: Vec<Expression>,
    groups: Vec<Grouped>,
}

impl Parser<'_> {
    fn within_limit(&self, sum: Option<Sum>) -> Result<Sum> {
        sum.ok_or_else(|| {
            self.tokens.error(&format!("the formula expands to more than {MAX_TERMS} terms"))
        })
    }

    fn extras(&self) -> usize {
        self.offsets.len() + self.groups.len()
    }

    /// Offsets and group terms are set aside as they are read, so no operator may apply to them.
    fn refuse_extras(&self, before: usize, place: usize) -> Result<()> {
        if self.extras() == before {
            return Ok(());
        }
        Err(self
            .tokens
            .error_at(place, "an offset or a group term can only be added to the rest with `+`"))
    }

    fn sum(&mut self, depth: usize) -> Result<Sum> {
        let mut sum = Sum::default();
        let mut is_removed = self.tokens.take('-');
        loop {
            let (before, place) = (self.extras(), self.tokens.place());
            let part = self.product(depth)?;
            sum = if is_removed {
                self.refuse_extras(before, place)?;
                sum.minus(&part)
            } else {
                self.within_limit(sum.plus(part))?
            };
            is_removed = self.tokens.take('-');
            if !is_removed && !self.tokens.take('+') {
                return Ok(sum);
            }
        }
    }

    fn product(&mut self, depth: usize) -> Result<Sum> {
        self.chain(depth, &['*', '/'], |parser, depth| parser.chain(depth, &[':'], Self::power))
    }

    fn chain(
        &mut self,
        depth: usize,
        operators: &[char],
        operand: fn(&mut Self, usize) -> Result<Sum>,
    ) -> Result<Sum> {
        let (before, place) = (self.extras(), self.tokens.place());
        let mut left = operand(self, depth)?;
        while let Some(operator) = operators.iter().find(|&&operator| self.tokens.take(operator)) {
            let right = operand(self, depth)?;
            self.refuse_extras(before, place)?;
            if left.terms.is_empty() || right.terms.is_empty() {
                return Err(self
                    .tokens
                    .error_at(place, "for arithmetic, wrap the term as in `I(1 / x)`"));
            }
            left = self.within_limit(match operator {
                '*' => left.crossed(right),
                '/' => left.nesting(&right),
                _ => left.times(&right),
            })?;
        }
        Ok(left)
    }

    /// `(a + b + c)^2`: every interaction up to that degree.
    fn power(&mut self, depth: usize) -> Result<Sum> {
        let (before, place) = (self.extras(), self.tokens.place());
        let base = self.atom(depth)?;
        if !self.tokens.take('^') {
            return Ok(base);
        }
        self.refuse_extras(before, place)?;
        let degree = match self.tokens.peek(0) {
            Token::Number(degree)
                if base.terms.len() > 1 && degree >= 1.0 && degree.fract() == 0.0 =>
            {
                degree as usize
            }
            _ => {
                return Err(self
                    .tokens
                    .error_at(place, "`^` crosses a sum of terms; for a power write `I(x^2)`"));
            }
        };
        self.tokens.advance();
        (1..degree.min(base.terms.len()))
            .try_fold(base.clone(), |sum, _| self.within_limit(sum.crossed(base.clone())))
    }

    fn atom(&mut self, depth: usize) -> Result<Sum> {
        let tokens = &mut self.tokens;
        let variable = match (tokens.peek(0), tokens.peek(1) == Token::Symbol('(')) {
            (Token::Symbol('('), _) => return self.parenthesised(depth),
            (Token::Symbol('.'), _) => {
                let others = self
                    .others
                    .clone()
                    .ok_or_else(|| tokens.error("`.` needs a table to stand for"))?;
                tokens.advance();
                return self.main_effects(others.into_iter().map(Variable::Column));
            }
            (Token::Number(number), _) if number == 0.0 || number == 1.0 => {
                tokens.advance();
                let mut sum = Sum::default();
                sum.intercept = Some(number == 1.0);
                return Ok(sum);
            }
            (Token::Number(_), _) => {
                return Err(tokens.error(
                    "only 0 and 1 stand alone; for arithmetic, wrap the term as in `I(2 * x)`",
                ));
            }
            (Token::Name("offset"), true) => {
                tokens.advance();
                self.offsets.push(Expression::operand(tokens, depth)?);
                return Ok(Sum::default());
            }
            (Token::Name("factor" | "as.factor" | "C"), true) => {
                tokens.advance();
                tokens.advance();
                let name = tokens.name("a column")?;
                tokens.expect(')')?;
                Variable::Factor(name.into())
            }
            (Token::Name(_), _) => match Expression::operand(tokens, depth)? {
                Expression::Column(name) => Variable::Column(name),
                computed => Variable::Computed(computed.to_string(), computed),
            },
            _ => return Err(tokens.unexpected("a term")),
        };
        self.main_effects([variable])
    }

    fn main_effects(&mut self, variables: impl IntoIterator<Item = Variable>) -> Result<Sum> {
        let sum = Sum::of(variables.into_iter().map(|variable| {
            vec![self.variables.iter().position(|known| *known == variable).unwrap_or_else(|| {
                self.variables.push(variable);
                self.variables.len() - 1
            })]
        }));
        self.within_limit(sum.filter(|_| self.variables.len() <= MAX_TERMS))
    }

    /// `(terms)`, `(terms | g)` or `(terms || g)`, where `g` may be `a:b` or `a / b`.
    fn parenthesised(&mut self, depth: usize) -> Result<Sum> {
        let (before, place) = (self.extras(), self.tokens.place());
        self.tokens.advance();
        let inner = self.sum(self.tokens.deeper(depth)?)?;
        if !self.tokens.take('|') {
            return self.tokens.expect(')').map(|()| inner);
        }
        self.refuse_extras(before, place)?;
        let (terms, is_correlated) = (inner.finish(), !self.tokens.take('|'));
        if !terms.intercept && terms.terms.is_empty() {
            return Err(self.tokens.error_at(place, "nothing varies in this group term"));
        }
        let mut by = Vec::new();
        loop {
            self.tokens.deeper(by.len())?;
            by.push(self.tokens.name("a grouping column")?.to_owned());
            if self.tokens.take(':') {
                continue;
            }
            self.groups.push(Grouped { terms: terms.clone(), by: by.clone(), is_correlated });
            if !self.tokens.take('/') {
                return self.tokens.expect(')').map(|()| Sum::default());
            }
        }
    }
}
