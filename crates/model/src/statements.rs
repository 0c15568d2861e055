//! The statements of a model: what is unknown, what was seen, and what to report.

use posterity_core::Error;

use crate::graph::{Op, Source};
use crate::laws::{BoundLaw, Law};
use crate::recording::{Kind, POSITION, Term, Variable};
use crate::{Builder, Expr, Operand, Shape, centring};

impl Builder {
    /// A scalar parameter. The law's support decides its constraint.
    pub fn param<'m>(&'m self, name: &str, prior: impl Into<Law<'m>>) -> Expr<'m> {
        self.params(name, Shape::Scalar, prior)
    }

    /// A vector of parameters, given its length, or a matrix, given `(rows, columns)`.
    pub fn params<'m>(
        &'m self,
        name: &str,
        shape: impl Into<Shape>,
        prior: impl Into<Law<'m>>,
    ) -> Expr<'m> {
        let shape = shape.into();
        self.statement(name, || {
            self.check_room(shape)?;
            let law = prior.into().bind(self, name, shape)?;
            let space = law.space();
            let raw = self.extend_input(POSITION, space.dim(name, shape)?);
            let (value, unconstrained, ln_prior) = centring::declare(&law, raw, shape)
                .unwrap_or_else(|| {
                    let (value, ln_jacobian) = space.constrain(raw, shape);
                    self.add_term(name, ln_jacobian, true);
                    self.note_jacobian(ln_jacobian);
                    // A node of its own, which predictive draws can set without touching the Jacobian.
                    let value = value.copied();
                    (value, space.unconstrain(value), law.ln_density_inside(value))
                });
            self.add_term(name, ln_prior, true);
            self.add_variable(
                name,
                value,
                Kind::Parameter { unconstrained: unconstrained.id },
                Some(&law),
            );
            Ok(value)
        })
    }

    /// Data that were drawn from `law`. Each element, or each whole draw of a multivariate law,
    /// is one observation.
    pub fn observe<'m>(
        &'m self,
        name: &str,
        data: impl Into<Operand<'m>>,
        law: impl Into<Law<'m>>,
    ) {
        self.statement(name, || {
            let data = data.into().record(self, name)?;
            let Some(values) = data.values() else {
                return Err(Error::Invalid(format!("`{name}` is observed, so it cannot depend on parameters; add its law with `add_ln_density`")));
            };
            let law = law.into().bind(self, name, data.shape)?;
            law.space().check(name, data.shape, &values)?;
            let ln_likelihoods = law.ln_density(data);
            self.add_term(name, ln_likelihoods, false);
            Ok(self.add_simulated(name, data.shape, Kind::Observed { ln_likelihoods: ln_likelihoods.id }, &law))
        });
    }

    /// A quantity that has not been seen, such as a new row or a new group's effect. It appears
    /// only in predictive draws, and may be used only by other predicted and derived quantities.
    pub fn predict<'m>(
        &'m self,
        name: &str,
        shape: impl Into<Shape>,
        law: impl Into<Law<'m>>,
    ) -> Expr<'m> {
        let shape = shape.into();
        self.statement(name, || {
            Ok(self.add_simulated(
                name,
                shape,
                Kind::Predicted,
                &law.into().bind(self, name, shape)?,
            ))
        })
    }

    /// Reports `value` with the parameters, and returns it.
    pub fn derived<'m>(&'m self, name: &str, value: impl Into<Operand<'m>>) -> Expr<'m> {
        self.statement(name, || {
            let value = value.into().record(self, name)?;
            self.add_variable(name, value, Kind::Derived, None);
            Ok(value)
        })
    }

    /// Adds the sum of `term` to the log density, as part of the likelihood.
    pub fn add_ln_density<'m>(&'m self, term: impl Into<Operand<'m>>) {
        self.add_term("the added term", self.data(term), false);
    }

    pub(crate) fn add_term<'m>(&'m self, name: &str, elements: Expr<'m>, is_prior: bool) {
        let total = if elements.shape == Shape::Scalar { elements } else { elements.sum() };
        let term = Term {
            name: name.into(),
            shape: elements.shape,
            elements: elements.id,
            total: total.id,
            is_prior,
        };
        self.recording.borrow_mut().terms.push(term);
    }

    /// Notes that the terms include `elements` for a change of coordinates.
    pub(crate) fn note_jacobian(&self, elements: Expr) {
        let total = elements.sum().id;
        self.recording.borrow_mut().jacobians.push(total);
    }

    /// The sum of what [`note_jacobian`](Self::note_jacobian) was given.
    pub(crate) fn total_jacobian(&self) -> Expr<'_> {
        let ids = self.recording.borrow().jacobians.clone();
        self.concat(ids.into_iter().map(|id| Expr { builder: self, id, shape: Shape::Scalar }))
            .sum()
    }

    fn add_simulated(&self, name: &str, shape: Shape, kind: Kind, law: &BoundLaw) -> Expr<'_> {
        let value = self.push(Op::Input(Source::Simulated), &[], shape);
        self.add_variable(name, value, kind, Some(law));
        value
    }

    pub(crate) fn add_variable(&self, name: &str, value: Expr, kind: Kind, law: Option<&BoundLaw>) {
        let variable = Variable {
            name: name.into(),
            shape: value.shape,
            value: value.id,
            kind,
            law: law.map(BoundLaw::recorded),
        };
        self.recording.borrow_mut().variables.push(variable);
    }

    /// The sum of the terms whose `is_prior` passes `wanted`.
    pub(crate) fn total(&self, wanted: impl Fn(bool) -> bool) -> Expr<'_> {
        let scalar = |term: &Term| Expr { builder: self, id: term.total, shape: Shape::Scalar };
        let terms: Vec<Expr> = self
            .recording
            .borrow()
            .terms
            .iter()
            .filter(|term| wanted(term.is_prior))
            .map(scalar)
            .collect();
        self.concat(terms).sum()
    }
}
