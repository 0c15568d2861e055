//! Gives each node its memory and its instruction.

use std::array::from_fn;
use std::ops::Range;

use posterity_math::simd::LANES;
use rustc_hash::FxHashMap;

use super::schedule::schedule;
use super::{Address, Call, IndexPlan, Instruction, Layout, Operand, Program, Reduction, TILE};
use crate::graph::{Binary, Graph, Id, Op, Source, Unary, run_start};

impl Program {
    /// The program that computes `outputs` of a lowered graph.
    pub fn new(graph: &Graph, outputs: &[Id]) -> Self {
        let (blocks, stored) = schedule(graph, outputs);
        let program = Self {
            instructions: Vec::new(),
            memory_len: 0,
            scratch_len: 0,
            constants: Vec::new(),
            position: None,
            tuning: None,
            outputs: Vec::new(),
        };
        let places = vec![Operand { at: 0, layout: Layout::Scalar }; stored.len()];
        let mut emitter =
            Emitter { graph, program, places, free_scalars: 0..0, scratches: FxHashMap::default() };
        let (mut remaining_uses, mut free_tiles) = (graph.uses(outputs), Vec::new());
        for block in blocks {
            let start = emitter.program.instructions.len();
            for id in block.nodes {
                let tile = (!stored[id])
                    .then(|| free_tiles.pop().unwrap_or_else(|| emitter.allocate(TILE)));
                emitter.emit(id, tile);
                for &arg in &graph[id].args {
                    remaining_uses[arg] -= 1;
                    if remaining_uses[arg] == 0 && !stored[arg] {
                        free_tiles.push(emitter.places[arg].at);
                    }
                }
            }
            if let Some(len) = block.tiled.filter(|_| emitter.program.instructions.len() > start) {
                emitter.push(Instruction::NextTile { len: len as u32, start: start as u32 });
            }
        }
        emitter.program.outputs = outputs.iter().map(|&output| emitter.span(output)).collect();
        // A copy of whole packs may read past the last value.
        emitter.allocate(LANES);
        emitter.program
    }
}

struct Emitter<'g> {
    graph: &'g Graph,
    program: Program,
    places: Vec<Operand>,
    free_scalars: Range<Address>,
    /// Where each call keeps what its pullback needs.
    scratches: FxHashMap<Id, Range<usize>>,
}

impl Emitter<'_> {
    fn allocate(&mut self, len: usize) -> Address {
        if len == 1 {
            if self.free_scalars.is_empty() {
                let start = self.allocate(LANES);
                self.free_scalars = start..start + LANES as Address;
            }
            return self.free_scalars.next().expect("just refilled");
        }
        let start = self.program.memory_len;
        self.program.memory_len += len.next_multiple_of(LANES);
        // The limit on the size of a model keeps this in range.
        start as Address
    }

    fn span(&self, id: Id) -> Range<usize> {
        let start = self.places[id].at as usize;
        start..start + self.graph[id].len
    }

    fn push(&mut self, instruction: Instruction) {
        self.program.instructions.push(instruction);
    }

    fn emit(&mut self, id: Id, tile: Option<Address>) {
        let node = &self.graph[id];
        let layout = if node.len == 1 { Layout::Scalar } else { Layout::Whole };
        let run = if let Op::Gather(indices) = &node.op { run_start(indices) } else { None };
        let run = run.map(|start| self.places[node.args[0]].at + start as Address);
        // An element, or a slice of whole packs, is read where it lies.
        if let Some(at) = run.filter(|&at| {
            node.len == 1 || tile.is_none() && (at as usize | node.len).is_multiple_of(LANES)
        }) {
            self.places[id] = Operand { at, layout };
            return;
        }
        let overshoot = if matches!(node.op, Op::Concat(_)) { LANES } else { 0 };
        self.places[id] = match tile {
            Some(at) => Operand { at, layout: Layout::Tile },
            None => Operand { at: self.allocate(node.len + overshoot), layout },
        };
        let to = self.places[id].at;
        match (&node.op, run) {
            (Op::Input(Source::Position), _) => self.program.position = Some(self.span(id)),
            (Op::Input(_), _) => self.program.tuning = Some(self.span(id)),
            (Op::Data(values), _) => self.program.constants.push((to, values.clone())),
            (Op::Concat(starts), _) => self.concat(id, starts),
            (_, Some(from)) if node.len <= TILE => self.push(copy(to, from, node.len)),
            _ => {
                let instruction = self.instruction(id);
                self.push(instruction);
            }
        }
    }

    fn concat(&mut self, id: Id, starts: &[u32]) {
        let (node, to) = (&self.graph[id], self.places[id].at);
        if node.args.len() > 4 && node.len < 3 * node.args.len() {
            let from = node
                .args
                .iter()
                .flat_map(|&part| self.span(part))
                .map(|at| at as Address)
                .collect();
            return self.push(Instruction::Collect { to, from });
        }
        for (&part, start) in node.args.iter().zip(starts) {
            self.push(copy(to + start, self.places[part].at, self.graph[part].len));
        }
    }

    fn instruction(&mut self, id: Id) -> Instruction {
        let node = &self.graph[id];
        let (to, first) = (self.places[id], self.places[node.args[0]]);
        let operand = |k: usize| if k == 0 { to } else { self.places[node.args[k - 1]] };
        let (len, arg_len) = (node.len as u32, self.graph[node.args[0]].len);
        let reduce = |op| Instruction::Reduce {
            op,
            len: arg_len as u32,
            to: to.at,
            operands: [first, operand(node.args.len())],
        };
        let at = |k: usize| operand(k).at;
        match &node.op {
            Op::Binary(Binary::Add) if len == 1 => Instruction::Add(from_fn(at)),
            Op::Binary(Binary::Sub) if len == 1 => Instruction::Sub(from_fn(at)),
            Op::Binary(Binary::Mul) if len == 1 => Instruction::Mul(from_fn(at)),
            Op::Binary(Binary::Div) if len == 1 => Instruction::Div(from_fn(at)),
            Op::Unary(Unary::Square) if len == 1 => Instruction::Mul([to.at, first.at, first.at]),
            Op::Binary(op) if len == 1 => Instruction::Binary(*op, from_fn(at)),
            Op::Unary(op) if len == 1 => Instruction::Unary(*op, from_fn(at)),
            Op::MulAdd if len == 1 => Instruction::MulAdd(from_fn(at)),
            Op::Select if len == 1 => Instruction::Select(from_fn(at)),
            Op::Unary(op) => Instruction::MapUnary { op: *op, len, operands: from_fn(operand) },
            Op::Binary(op) => Instruction::MapBinary { op: *op, len, operands: from_fn(operand) },
            Op::MulAdd => Instruction::MapMulAdd { len, operands: from_fn(operand) },
            Op::Select => Instruction::MapSelect { len, operands: from_fn(operand) },
            Op::Spread => Instruction::Spread { len, to, from: first.at },
            Op::Sum => reduce(Reduction::Sum),
            Op::Dot => reduce(Reduction::Dot),
            Op::SumLn => reduce(Reduction::Ln),
            Op::SumLn1p => reduce(Reduction::Ln1p),
            Op::Gather(indices) => Instruction::Gather {
                to,
                from: first.at,
                plan: Box::new(IndexPlan::new(indices, arg_len)),
            },
            Op::Scatter(indices) => Instruction::Scatter {
                to: to.at,
                from: first,
                plan: Box::new(IndexPlan::new(indices, node.len)),
            },
            Op::Product(matrix) => {
                Instruction::Product { to, vector: first.at, matrix: matrix.0.clone() }
            }
            Op::TransposedProduct(matrix) => Instruction::TransposedProduct {
                to: to.at,
                vector: first,
                matrix: matrix.0.clone(),
            },
            Op::Call(operation) | Op::Pullback(operation) => {
                let call = node.args.get(1).copied().unwrap_or(id);
                let gradients =
                    node.args.get(2).map(|&gradient| [self.span(gradient), self.span(id)]);
                let end = &mut self.program.scratch_len;
                let scratch = self.scratches.entry(call).or_insert_with(|| {
                    *end += operation.scratch_len();
                    *end - operation.scratch_len()..*end
                });
                let scratch = scratch.clone();
                Instruction::Call(Box::new(Call {
                    operation: operation.0.clone(),
                    input: self.span(node.args[0]),
                    output: self.span(call),
                    gradients,
                    scratch,
                }))
            }
            Op::Input(_) | Op::Data(_) | Op::Concat(_) => unreachable!("handled by `emit`"),
        }
    }
}

fn copy(to: Address, from: Address, len: usize) -> Instruction {
    if len == 1 {
        Instruction::Move([to, from])
    } else {
        Instruction::CopyPacks { to, from, packs: len.div_ceil(LANES) as u32 }
    }
}
