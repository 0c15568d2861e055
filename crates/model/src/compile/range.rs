//! Bounds on the values of a node, which remove checks that can never fail.

use crate::graph::{Binary, Graph, Node, Op, Unary};

/// Bounds on every element that is not NaN. Underflow to zero is ignored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
}

const TINY: f64 = f64::MIN_POSITIVE;

/// Whether each node is positive by its construction.
pub(crate) fn proven_positive(graph: &Graph) -> Vec<bool> {
    let mut ranges = Vec::with_capacity(graph.nodes.len());
    graph.nodes.iter().for_each(|node| ranges.push(Range::of(node, &ranges)));
    ranges.iter().map(|range| range.low > 0.0).collect()
}

impl Range {
    const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// The smallest range that holds `values`; any range if one is NaN.
    fn around(values: &[f64]) -> Self {
        let (mut low, mut high, mut has_nan) = (f64::INFINITY, f64::NEG_INFINITY, false);
        for &value in values {
            low = if value < low { value } else { low };
            high = if value > high { value } else { high };
            has_nan |= value.is_nan();
        }
        if has_nan { Self::ANY } else { Self { low, high } }
    }

    fn times(self, other: Self) -> Self {
        let product = |a: f64, b: f64| {
            if a == 0.0 || b == 0.0 { 0.0 } else { (a * b).abs().max(TINY).copysign(a * b) }
        };
        Self::around(&[
            product(self.low, other.low),
            product(self.low, other.high),
            product(self.high, other.low),
            product(self.high, other.high),
        ])
    }

    fn abs(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low) }
    }

    /// The range of `node`, given those of the nodes before it.
    pub fn of(node: &Node, ranges: &[Self]) -> Self {
        let arg = |k: usize| ranges[node.args[k]];
        let hull = |args: &[usize]| {
            Self::around(
                &args
                    .iter()
                    .flat_map(|&arg| [ranges[arg].low, ranges[arg].high])
                    .collect::<Vec<_>>(),
            )
        };
        match &node.op {
            Op::Data(values) => Self::around(values),
            Op::Spread | Op::Gather(_) => arg(0),
            Op::Concat(_) => hull(&node.args),
            Op::Select => hull(&node.args[1..]),
            Op::Sum => arg(0).times(Self::around(&[node.len as f64, f64::MAX])),
            Op::Unary(Unary::Exp) => {
                Self::around(&[arg(0).low.exp().max(TINY), arg(0).high.exp().max(TINY)])
            }
            Op::Unary(Unary::Softplus) => Self { low: TINY, high: f64::INFINITY },
            Op::Unary(Unary::Sigmoid) => Self { low: TINY, high: 1f64.next_down() },
            Op::Unary(Unary::Abs) => arg(0).abs(),
            Op::Unary(Unary::Square) => arg(0).abs().times(arg(0).abs()),
            Op::Unary(Unary::Sqrt) if arg(0).low >= 0.0 => {
                Self::around(&[arg(0).low.sqrt(), arg(0).high.sqrt()])
            }
            Op::Binary(Binary::Add) => {
                Self::around(&[arg(0).low + arg(1).low, arg(0).high + arg(1).high])
            }
            Op::Binary(Binary::Sub) => {
                Self::around(&[arg(0).low - arg(1).high, arg(0).high - arg(1).low])
            }
            Op::Binary(Binary::Mul) => arg(0).times(arg(1)),
            Op::Binary(Binary::Div) if arg(1).low > 0.0 => {
                arg(0).times(Self::around(&[arg(1).high.recip().max(TINY), arg(1).low.recip()]))
            }
            _ => Self::ANY,
        }
    }
}
