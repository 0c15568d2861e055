use super::MarkovChain;

/// States that can all reach one another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Class {
    /// In ascending order.
    pub states: Vec<usize>,
    /// Whether the chain can never leave them. Those of a class that is not closed are transient.
    pub closed: bool,
    /// The greatest common divisor of the times of return; none if there is no return.
    pub period: Option<usize>,
}

/// Visits what `start` reaches through `is_edge` among the states that have no depth yet, gives them
/// their depths, and lists them in the order in which the search leaves them.
pub(super) fn search(
    start: usize,
    depths: &mut [Option<usize>],
    is_edge: impl Fn(usize, usize) -> bool,
) -> Vec<usize> {
    if depths[start].is_some() {
        return Vec::new();
    }
    depths[start] = Some(0);
    let (mut left, mut path) = (Vec::new(), vec![(start, 0..depths.len())]);
    while let Some((from, untried)) = path.last_mut() {
        match untried.find(|&to| depths[to].is_none() && is_edge(*from, to)) {
            Some(to) => {
                depths[to] = Some(path.len());
                path.push((to, 0..depths.len()));
            }
            None => left.extend(path.pop().map(|(state, _)| state)),
        }
    }
    left
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl MarkovChain {
    pub(super) fn can_step(&self, from: usize, to: usize) -> bool {
        self.matrix[[from, to]] > 0.0
    }

    /// The communicating classes, in the order of their first states.
    pub fn classes(&self) -> Vec<Class> {
        // Kosaraju's two passes.
        let all = 0..self.states();
        let mut depths = vec![None; all.len()];
        let order: Vec<_> =
            all.clone().flat_map(|i| search(i, &mut depths, |a, b| self.can_step(a, b))).collect();
        depths.fill(None);
        let mut classes = Vec::new();
        for start in order.into_iter().rev() {
            let mut states = search(start, &mut depths, |a, b| self.can_step(b, a));
            states.sort_unstable();
            let (mut closed, mut period) = (true, 0);
            for &from in &states {
                for to in all.clone().filter(|&to| self.can_step(from, to)) {
                    match (states.binary_search(&to), depths[from], depths[to]) {
                        // Depths count steps to the class's root, so each gap is one between cycles.
                        (Ok(_), Some(from), Some(to)) => {
                            period = gcd(period, from.abs_diff(to + 1))
                        }
                        _ => closed = false,
                    }
                }
            }
            if !states.is_empty() {
                classes.push(Class { states, closed, period: (period > 0).then_some(period) });
            }
        }
        classes.sort_unstable_by_key(|class| class.states[0]);
        classes
    }

    /// Whether every state can reach every other.
    pub fn is_irreducible(&self) -> bool {
        self.classes().len() == 1
    }

    /// The period of an irreducible chain. Each of the [`classes`](Self::classes) of another has its
    /// own.
    pub fn period(&self) -> Option<usize> {
        match &self.classes()[..] {
            [only] => only.period,
            _ => None,
        }
    }

    /// Whether the chain is irreducible and aperiodic.
    pub fn is_ergodic(&self) -> bool {
        self.period() == Some(1)
    }
}
