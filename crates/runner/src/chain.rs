use posterity_core::{ChainRng, Result, Sampler, Target, Transition, Warmup};

/// One chain and everything it has drawn.
pub(crate) struct Chain<T: Target, S: Sampler<T>> {
    target: T,
    point: T::Point,
    state: S::State,
    rng: ChainRng,
    pub steps: usize,
    pub gradient_evaluations: u64,
    pub values: Vec<f64>,
    pub transitions: Vec<Transition>,
}

impl<T: Target, S: Sampler<T>> Chain<T, S> {
    pub fn start(mut target: T, sampler: &S, mut rng: ChainRng) -> Result<Self> {
        let point = target.initial_point(&mut rng)?;
        let state = sampler.start(&mut target, &point, &mut rng)?;
        Ok(Self {
            target,
            point,
            state,
            rng,
            steps: 0,
            gradient_evaluations: 0,
            values: Vec::new(),
            transitions: Vec::new(),
        })
    }

    /// Takes a step, then tunes if it was one of the first `warmup`, or else keeps the draw.
    pub fn advance(&mut self, sampler: &S, warmup: usize, width: usize) -> Result<()> {
        let Self { target, point, state, rng, .. } = self;
        let transition = sampler.step(target, point, state, rng)?;
        self.steps += 1;
        self.gradient_evaluations += u64::from(transition.gradient_evaluations);
        if self.steps <= warmup {
            return sampler.adapt(
                target,
                point,
                state,
                Warmup { done: self.steps, total: warmup },
                rng,
            );
        }
        let start = self.transitions.len() * width;
        self.values.resize(start + width, 0.0);
        target.record(point, &mut self.values[start..])?;
        self.transitions.push(transition);
        Ok(())
    }
}
