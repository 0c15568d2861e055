//! A compiled graph, and the machine that replays it over one preallocated block of memory.
//!
//! Long vectors are worked through in tiles that stay in the first-level cache, every operation of
//! a loop on one tile before the next.

mod emit;
mod indexing;
mod kernels;
mod machine;
mod schedule;

use std::ops::Range;
use std::sync::Arc;

use posterity_math::simd::{LANES, PackedMatrix};

use crate::Operation;
use crate::graph::{Binary, Shared, Unary};
use indexing::IndexPlan;
pub(crate) use machine::Machine;

/// How many numbers a tile holds.
const TILE: usize = 32 * LANES;

/// A place in the machine's memory, counted in numbers. A vector starts on a whole pack and owns
/// the padding of its last one, which may hold anything.
type Address = u32;

pub(crate) struct Program {
    instructions: Vec<Instruction>,
    memory_len: usize,
    scratch_len: usize,
    constants: Vec<(Address, Shared<f64>)>,
    position: Option<Range<usize>>,
    tuning: Option<Range<usize>>,
    outputs: Vec<Range<usize>>,
}

/// An argument or result of an instruction that works on the current tile.
#[derive(Clone, Copy, Debug)]
struct Operand {
    at: Address,
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    Scalar,
    /// The whole vector is stored.
    Whole,
    /// Only the current tile is stored.
    Tile,
}

#[derive(Clone, Copy, Debug)]
enum Reduction {
    Sum,
    Dot,
    Ln,
    Ln1p,
}

/// The result comes first in each.
enum Instruction {
    Add([Address; 3]),
    Sub([Address; 3]),
    Mul([Address; 3]),
    Div([Address; 3]),
    MulAdd([Address; 4]),
    Select([Address; 4]),
    Unary(Unary, [Address; 2]),
    Binary(Binary, [Address; 3]),
    Move([Address; 2]),
    /// Copies whole packs, so it may write past the numbers that are wanted.
    CopyPacks {
        to: Address,
        from: Address,
        packs: u32,
    },
    Collect {
        to: Address,
        from: Box<[Address]>,
    },
    Call(Box<Call>),

    // These work on the current tile of `len` numbers in all.
    MapUnary {
        op: Unary,
        len: u32,
        operands: [Operand; 2],
    },
    MapBinary {
        op: Binary,
        len: u32,
        operands: [Operand; 3],
    },
    MapMulAdd {
        len: u32,
        operands: [Operand; 4],
    },
    MapSelect {
        len: u32,
        operands: [Operand; 4],
    },
    Spread {
        len: u32,
        to: Operand,
        from: Address,
    },
    Reduce {
        op: Reduction,
        len: u32,
        to: Address,
        operands: [Operand; 2],
    },
    Gather {
        to: Operand,
        from: Address,
        plan: Box<IndexPlan>,
    },
    Scatter {
        to: Address,
        from: Operand,
        plan: Box<IndexPlan>,
    },
    Product {
        to: Operand,
        vector: Address,
        matrix: Arc<PackedMatrix>,
    },
    TransposedProduct {
        to: Address,
        vector: Operand,
        matrix: Arc<PackedMatrix>,
    },
    /// Goes back to the instruction `start` with the next tile, if there is one.
    NextTile {
        len: u32,
        start: u32,
    },
}

/// Either direction of an [`Operation`].
struct Call {
    operation: Arc<dyn Operation>,
    input: Range<usize>,
    output: Range<usize>,
    /// The gradients of the output and of the input, when going backward.
    gradients: Option<[Range<usize>; 2]>,
    scratch: Range<usize>,
}
