use std::cell::RefCell;

use posterity_core::{Error, Result};
use rustc_hash::FxHashSet;

use crate::graph::{Id, Node, Op, Source};
use crate::recording::{POSITION, Recording, TUNING};
use crate::{Expr, Operand, Shape};

/// How many numbers the expressions of one model may hold. A matrix of data that is only
/// multiplied with a vector does not count.
const MOST_NUMBERS: usize = 1_000_000_000;

/// Records a model; see [`Model::build`](crate::Model::build).
///
/// Its methods and those of [`Expr`] never fail on the spot. The first mistake is kept, and
/// `build` returns it with the name of the variable that was being defined.
pub struct Builder {
    pub(crate) recording: RefCell<Recording>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    names: FxHashSet<String>,
    numbers: usize,
    error: Option<Error>,
    /// Whether the error already says which variable it concerns.
    error_is_placed: bool,
}

impl Builder {
    pub(crate) fn new() -> Self {
        let mut recording = Recording::default();
        for (id, source) in [(POSITION, Source::Position), (TUNING, Source::Tuning)] {
            let pushed =
                recording.graph.push(Node { op: Op::Input(source), args: Vec::new(), len: 0 });
            debug_assert_eq!(pushed, id);
        }
        Self { recording: RefCell::new(recording), state: RefCell::default() }
    }

    pub(crate) fn finish(self) -> Result<Recording> {
        self.state.into_inner().error.map_or(Ok(self.recording.into_inner()), Err)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.state.borrow().error.is_some()
    }

    /// Keeps `error` unless there is an earlier one, and returns a stand-in for the failed result.
    pub(crate) fn fail(&self, error: Error) -> Expr<'_> {
        self.state.borrow_mut().error.get_or_insert(error);
        let id = self.recording.borrow_mut().graph.push(Node::data(vec![f64::NAN]));
        Expr { builder: self, id, shape: Shape::Scalar }
    }

    /// Runs the statement that defines `name`. An error from an expression before it, or from one
    /// inside it, is put down to that name; `body`'s own errors are taken to name it already.
    pub(crate) fn statement<'m>(
        &'m self,
        name: &str,
        body: impl FnOnce() -> Result<Expr<'m>>,
    ) -> Expr<'m> {
        let is_new = self.state.borrow_mut().names.insert(name.into());
        let outcome = if is_new && !self.has_failed() {
            body()
        } else {
            Err(Error::Duplicate { kind: "variable", name: name.into() })
        };
        let mut state = self.state.borrow_mut();
        match &mut *state {
            State { error_is_placed: true, .. } => {}
            State {
                error:
                    Some(
                        Error::Shape(text)
                        | Error::Invalid(text)
                        | Error::OutOfRange { name: text, .. },
                    ),
                ..
            } => *text = format!("in `{name}`, {text}"),
            State { .. } => {}
        }
        state.error_is_placed = state.error.is_some() || outcome.is_err();
        drop(state);
        outcome.unwrap_or_else(|error| self.fail(error))
    }

    /// Refuses a shape that would take the model past its limit, before anything is allocated.
    pub(crate) fn check_room(&self, shape: Shape) -> Result<()> {
        let numbers = self.state.borrow().numbers.saturating_add(shape.len());
        if numbers <= MOST_NUMBERS {
            return Ok(());
        }
        Err(Error::out_of_range(
            "the count of numbers in the model",
            numbers as f64,
            format!("at most {MOST_NUMBERS}"),
        ))
    }

    /// Records an operation, or its value if it depends on data alone.
    pub(crate) fn push<'m>(&'m self, op: Op, args: &[Expr<'m>], shape: Shape) -> Expr<'m> {
        if args.iter().any(|arg| !std::ptr::eq(arg.builder, self)) {
            return self.fail(Error::Invalid("an expression belongs to another model".into()));
        }
        if let Err(error) = self.check_room(shape) {
            return self.fail(error);
        }
        self.state.borrow_mut().numbers += shape.len();
        let graph = &mut self.recording.borrow_mut().graph;
        let node = Node { op, args: args.iter().map(|arg| arg.id).collect(), len: shape.len() };
        let id = graph.push(graph.fold(&node).map_or(node, Node::data));
        Expr { builder: self, id, shape }
    }

    /// Lengthens one of the two inputs by `len`, and returns the new part.
    pub(crate) fn extend_input(&self, input: Id, len: usize) -> Expr<'_> {
        let start = self.recording.borrow().graph[input].len;
        self.recording.borrow_mut().graph.nodes[input].len += len;
        Expr { builder: self, id: input, shape: Shape::Vector(start + len) }
            .slice(start..start + len)
    }

    /// Brings numbers into the model, so that methods can be called on them. Operators and laws
    /// take numbers, slices and arrays as they are. NaN is refused.
    pub fn data<'m>(&'m self, values: impl Into<Operand<'m>>) -> Expr<'m> {
        values.into().record(self, "the data").unwrap_or_else(|error| self.fail(error))
    }

    /// Like [`data`](Self::data), with a name for error messages.
    pub fn named_data<'m>(&'m self, name: &str, values: impl Into<Operand<'m>>) -> Expr<'m> {
        values.into().record(self, name).unwrap_or_else(|error| self.fail(error))
    }
}
