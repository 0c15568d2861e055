use posterity_core::{Column, Result, Transition};

/// Receives the draws of one chain as they are made. A closure is a sink.
pub trait Sink<P>: Send {
    /// Takes one draw. An error ends the chain.
    fn write(&mut self, draw: Draw<'_, P>) -> Result<()>;

    /// Makes what was written durable. Called before each checkpoint, and when the chain stops.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<P, F: FnMut(Draw<'_, P>) -> Result<()> + Send> Sink<P> for F {
    fn write(&mut self, draw: Draw<'_, P>) -> Result<()> {
        self(draw)
    }
}

/// The chain that a [`Sink`] is opened for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SinkStart<'a> {
    /// The chain, from 1.
    pub chain: usize,
    /// What [`Draw::values`] will hold.
    pub columns: &'a [Column],
    /// How many draws a resumed chain already has. Any that an earlier sink took beyond these will
    /// come again.
    pub resumed_after: usize,
}

/// One kept draw.
#[derive(Debug)]
#[non_exhaustive]
pub struct Draw<'a, P> {
    /// Its place in the chain, from 0.
    pub index: usize,
    /// The whole point, as the sampler sees it.
    pub point: &'a P,
    /// One value for each kept column.
    pub values: &'a [f64],
    /// The report on the steps since the draw before.
    pub transition: &'a Transition,
}
