//! A kernel joined to data: its hyperparameters in one list, with starts on the data's scale.

use posterity_core::{Error, Result};
use posterity_math::sums::Scale;

use super::factor::Factor;
use super::{Kernel, Part, Role, Shape, Tree};
use crate::gp::points::Points;

/// What the data say of units and origins.
pub(in crate::gp) struct Scales {
    names: Vec<String>,
    inputs: Vec<Scale>,
    variance: f64,
}

impl Scales {
    pub fn new(points: &Points, variance: f64, names: Option<&[String]>) -> Result<Self> {
        let dim = points.dim();
        let names = names.map_or_else(|| (1..=dim).map(|k| k.to_string()).collect(), <[_]>::to_vec);
        if dim == 0 {
            return Err(Error::Invalid("a Gaussian process needs at least one input".into()));
        }
        if names.len() != dim {
            return Err(Error::Shape(format!("{} names for {dim} inputs", names.len())));
        }
        let inputs = (0..dim).map(|k| Scale::of(points.input(k))).collect();
        Ok(Self { names, inputs, variance })
    }
}

#[derive(Clone, Debug)]
pub(in crate::gp) struct Hyper {
    pub name: String,
    pub role: Role,
    /// What was given, or else the first start.
    pub value: f64,
    pub is_free: bool,
    /// False where another hyperparameter does the same job, so that this one is only held.
    pub is_shown: bool,
    /// The factor that it belongs to, and the input that it is for.
    pub place: (usize, usize),
}

#[derive(Clone, Debug)]
pub(in crate::gp) struct Bound {
    pub(super) tree: Tree<usize>,
    pub factors: Vec<Factor>,
    pub hypers: Vec<Hyper>,
    pub input_names: Vec<String>,
}

impl Bound {
    pub fn new(kernel: &Kernel, scales: &Scales) -> Result<Self> {
        let (factors, hypers, input_names) = (Vec::new(), Vec::new(), scales.names.clone());
        let mut bound = Self { tree: Tree::Leaf(0), factors, hypers, input_names };
        bound.tree = bound.bind(&kernel.0, Some(scales.variance), scales, 0)?;
        Ok(bound)
    }

    pub fn values(&self) -> Vec<f64> {
        self.hypers.iter().map(|hyper| hyper.value).collect()
    }

    /// Whether the kernel is a sum of factors, without any product.
    pub fn is_plain_sum(&self) -> bool {
        match &self.tree {
            Tree::Sum(terms) => terms.iter().all(|term| matches!(term, Tree::Leaf(_))),
            tree => matches!(tree, Tree::Leaf(_)),
        }
    }

    /// `variance` is the share of the targets' that `tree` starts with. Of a product only one
    /// factor gets it, since the variances of the others could not be told from that one's.
    fn bind(
        &mut self,
        tree: &Tree<Part>,
        variance: Option<f64>,
        scales: &Scales,
        depth: usize,
    ) -> Result<Tree<usize>> {
        // Each bracket can hold a sum of products.
        if self.factors.len() == Kernel::MAX_PARTS || depth > 2 * Kernel::MAX_DEPTH + 2 {
            let (parts, depth) = (Kernel::MAX_PARTS, Kernel::MAX_DEPTH);
            let rule = format!("a kernel may have {parts} parts, in brackets {depth} deep");
            return Err(Error::Invalid(rule));
        }
        let mut bind = |tree, variance| self.bind(tree, variance, scales, depth + 1);
        Ok(match tree {
            Tree::Sum(terms) => {
                let share = Some(variance.unwrap_or(1.0) / terms.len() as f64);
                Tree::Sum(terms.iter().map(|term| bind(term, share)).collect::<Result<_>>()?)
            }
            Tree::Product(factors) => {
                let is_set = |tree: &Tree<Part>| matches!(tree, Tree::Leaf(part) if part.given.contains_key(&Role::Variance));
                let carrier = (factors.iter().position(|factor| matches!(factor, Tree::Sum(_))))
                    .or_else(|| factors.iter().position(is_set))
                    .unwrap_or(0);
                let factors = factors.iter().enumerate();
                let bound =
                    factors.map(|(i, factor)| bind(factor, variance.filter(|_| i == carrier)));
                Tree::Product(bound.collect::<Result<_>>()?)
            }
            Tree::Leaf(part) => {
                let factor = self.factor(part, variance, scales)?;
                self.factors.push(factor);
                Tree::Leaf(self.factors.len() - 1)
            }
        })
    }

    fn factor(&mut self, part: &Part, variance: Option<f64>, scales: &Scales) -> Result<Factor> {
        let (shape, roles) = (part.shape.clone(), part.shape.roles());
        let label = match self.factors.iter().filter(|f| f.shape.name() == shape.name()).count() {
            0 => shape.name().to_owned(),
            earlier => format!("{}#{}", shape.name(), earlier + 1),
        };
        if let Some(role) = part.given.keys().find(|role| !roles.contains(role)) {
            return Err(Error::Invalid(format!("`{label}` has no {}", role.name())));
        }
        let dim = self.input_names.len();
        let inputs = part.inputs.clone().unwrap_or_else(|| (0..dim).collect());
        let is_bad = |(i, &input): (usize, &usize)| input >= dim || inputs[..i].contains(&input);
        if inputs.is_empty() || inputs.iter().enumerate().any(is_bad) {
            return Err(Error::Invalid(format!(
                "`{label}` must read some of the {dim} inputs, each once"
            )));
        }
        let (is_linear, count) = (matches!(shape, Shape::Linear), inputs.len());
        let mut indices = Vec::new();
        for &role in roles {
            let (given, plain) = (part.given.get(&role), role.name().to_owned());
            let for_each = |start: &dyn Fn(usize) -> f64| -> Vec<_> {
                let entry = |&k: &usize| (format!("{plain}[{}]", scales.names[k]), start(k), k);
                inputs.iter().map(entry).collect()
            };
            let mut entries = match (role, &shape) {
                (Role::Variance, _) => vec![(plain.clone(), variance.unwrap_or(1.0), 0)],
                (Role::Length, Shape::Periodic) => for_each(&|_| (count as f64).sqrt()),
                (Role::Length, _) => for_each(&|k| scales.inputs[k].spread * (count as f64).sqrt()),
                (Role::Period, _) => for_each(&|k| scales.inputs[k].spread),
                (Role::Centre, _) => for_each(&|k| scales.inputs[k].centre),
                (_, Shape::Custom(own)) => own
                    .hyperparameters()
                    .into_iter()
                    .map(|(name, start)| (name, start, 0))
                    .collect(),
                _ => vec![(plain.clone(), 1.0, 0)],
            };
            let places = entries.len();
            let is_shared = given.map_or(role == Role::Length && part.has_shared_length, |given| {
                given.len() == 1 && role != Role::Custom
            });
            if is_shared && places > 1 {
                let start = entries.iter().map(|entry| entry.1).sum::<f64>() / places as f64;
                entries = vec![(plain.clone(), start, inputs[0])];
            }
            if let Some(given) = given.filter(|given| given.len() != entries.len()) {
                let length = given.len();
                return Err(Error::Shape(format!(
                    "{length} values of `{label}.{plain}`, not {places}"
                )));
            }
            // The lengths of a linear part set its size too.
            let is_redundant = role == Role::Variance
                && (variance.is_none() || (is_linear && !part.given.contains_key(&Role::Length)));
            let (first, own) = (self.hypers.len(), entries.len());
            for (i, (name, start, input)) in entries.into_iter().enumerate() {
                let (name, value) =
                    (format!("{label}.{name}"), given.map_or(start, |given| given[i]));
                if given.is_none() && value == 0.0 && matches!(role, Role::Length | Role::Period) {
                    return Err(Error::Invalid(format!(
                        "`{name}` cannot be learnt: its input never varies"
                    )));
                }
                if !(value.is_finite() && (value > 0.0 || role == Role::Centre)) {
                    return Err(Error::out_of_range(name, value, "positive and finite"));
                }
                let is_free = given.is_none() && !is_redundant && role != Role::Centre;
                let is_shown = given.is_some() || !is_redundant || variance.is_some();
                let place = (self.factors.len(), input);
                self.hypers.push(Hyper { name, role, value, is_free, is_shown, place });
            }
            indices.push((0..places).map(|i| first + i % own).collect::<Vec<_>>());
        }
        let mut of = |wanted: &[Role]| match roles.iter().position(|role| wanted.contains(role)) {
            Some(at) => std::mem::take(&mut indices[at]),
            None => Vec::new(),
        };
        let others = of(&[Role::Period, Role::Shape, Role::Centre, Role::Custom]);
        let (variance, lengths) = (of(&[Role::Variance])[0], of(&[Role::Length]));
        Ok(Factor { shape, inputs, variance, lengths, others })
    }

    /// The kernel with every hyperparameter set to its place in `values`.
    pub fn with_values(&self, values: &[f64]) -> Kernel {
        Kernel(self.unbind(&self.tree, values))
    }

    fn unbind(&self, tree: &Tree<usize>, values: &[f64]) -> Tree<Part> {
        let all = |trees: &[_]| trees.iter().map(|tree| self.unbind(tree, values)).collect();
        match *tree {
            Tree::Sum(ref terms) => Tree::Sum(all(terms)),
            Tree::Product(ref factors) => Tree::Product(all(factors)),
            Tree::Leaf(index) => {
                let Factor { shape, inputs, .. } = &self.factors[index];
                let mut part = Part::new(shape.clone());
                part.inputs =
                    (!inputs.iter().copied().eq(0..self.input_names.len())).then(|| inputs.clone());
                for (hyper, &value) in self.hypers.iter().zip(values) {
                    if hyper.place.0 == index && hyper.is_shown {
                        part.given.entry(hyper.role).or_default().push(value);
                    }
                }
                Tree::Leaf(part)
            }
        }
    }
}
