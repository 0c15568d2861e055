//! The plain evaluator: one node at a time, one number at a time. It defines what each operation
//! means, and is the oracle that the compiler is tested against.

use posterity_math::Real;
use posterity_math::sums::dot;

use super::{Graph, Id, Op, Source};

impl Op {
    /// Computes any operation but an input.
    pub fn evaluate(&self, args: &[&[f64]], out: &mut [f64]) {
        let at =
            |arg: usize, i: usize| if args[arg].len() == 1 { args[arg][0] } else { args[arg][i] };
        fn fill(out: &mut [f64], value: impl Fn(usize) -> f64) {
            out.iter_mut().enumerate().for_each(|(i, out)| *out = value(i));
        }
        match self {
            Self::Input(_) => unreachable!("inputs are given, not computed"),
            Self::Data(values) => out.copy_from_slice(values),
            Self::Unary(op) => fill(out, |i| op.on_number(args[0][i])),
            Self::Binary(op) => fill(out, |i| op.apply(at(0, i), at(1, i))),
            Self::Select => fill(out, |i| at(0, i).if_positive(at(1, i), at(2, i))),
            Self::MulAdd => fill(out, |i| at(0, i) * at(1, i) + at(2, i)),
            Self::Spread => out.fill(args[0][0]),
            Self::Sum => out[0] = args[0].iter().sum(),
            Self::Dot => out[0] = dot(args[0], args[1]),
            Self::SumLn => out[0] = args[0].iter().map(|x| x.ln()).sum(),
            Self::SumLn1p => out[0] = args[0].iter().map(|x| x.ln_1p()).sum(),
            Self::Gather(indices) => fill(out, |i| args[0][indices[i] as usize]),
            Self::Scatter(indices) => {
                out.fill(0.0);
                indices
                    .iter()
                    .zip(args[0])
                    .for_each(|(&index, value)| out[index as usize] += value);
            }
            Self::Concat(starts) => {
                starts.iter().zip(args).for_each(|(&start, part)| {
                    out[start as usize..][..part.len()].copy_from_slice(part)
                });
            }
            Self::Product(matrix) => {
                out.fill(0.0);
                for (j, weight) in args[0].iter().enumerate() {
                    out.iter_mut()
                        .zip(matrix.column(j))
                        .for_each(|(out, entry)| *out += entry * weight);
                }
            }
            Self::TransposedProduct(matrix) => fill(out, |j| dot(matrix.column(j), args[0])),
            Self::Call(operation) => {
                operation.forward(args[0], out, &mut vec![0.0; operation.scratch_len()])
            }
            Self::Pullback(operation) => {
                let (mut output, mut scratch) =
                    (args[1].to_vec(), vec![0.0; operation.scratch_len()]);
                operation.forward(args[0], &mut output, &mut scratch);
                out.fill(0.0);
                operation.backward(args[0], &output, args[2], out, &mut scratch);
            }
        }
    }
}

/// Evaluates a graph as it was recorded, and keeps every value.
pub(crate) struct Evaluator<'g> {
    graph: &'g Graph,
    values: Vec<Vec<f64>>,
}

impl<'g> Evaluator<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, values: vec![Vec::new(); graph.nodes.len()] }
    }

    /// Evaluates what `outputs` need at one point.
    pub fn at(graph: &'g Graph, outputs: &[Id], position: &[f64], tuning: &[f64]) -> Self {
        let mut evaluator = Self::new(graph);
        for (id, _) in graph.uses(outputs).iter().enumerate().filter(|(_, uses)| **uses > 0) {
            match graph[id].op {
                Op::Input(Source::Position) => evaluator.values[id] = position.to_vec(),
                Op::Input(_) => evaluator.values[id] = tuning.to_vec(),
                _ => evaluator.compute(id),
            }
        }
        evaluator
    }

    pub fn value(&self, id: Id) -> &[f64] {
        self.graph.data(id).map_or(&self.values[id], |values| values)
    }

    pub fn give(&mut self, id: Id, values: impl Iterator<Item = f64>) {
        self.values[id].clear();
        self.values[id].extend(values);
    }

    /// Computes a node whose arguments are known.
    pub fn compute(&mut self, id: Id) {
        let node = &self.graph[id];
        if !matches!(node.op, Op::Data(_)) {
            self.set(id, &node.args, |args, out| node.op.evaluate(args, out));
        }
    }

    /// Lets `write` set a node from the values of `args`.
    pub fn set<R>(
        &mut self,
        id: Id,
        args: &[Id],
        write: impl FnOnce(&[&[f64]], &mut [f64]) -> R,
    ) -> R {
        let mut out = std::mem::take(&mut self.values[id]);
        out.resize(self.graph[id].len, 0.0);
        let args: Vec<&[f64]> = args.iter().map(|&arg| self.value(arg)).collect();
        let outcome = write(&args, &mut out);
        self.values[id] = out;
        outcome
    }
}
