use std::ops::Range;
use std::sync::Arc;

use posterity_math::simd::{Buffer, LANES, Pack, Simd};
use posterity_math::{Real, vectorize};

use super::kernels::Tile;
use super::{Address, Call, Instruction, Program, TILE};

/// A program with memory of its own. Running it allocates nothing.
#[derive(Clone)]
pub(crate) struct Machine {
    program: Arc<Program>,
    memory: Buffer,
    scratch: Vec<f64>,
}

impl Machine {
    pub fn new(program: Arc<Program>, tuning: &[f64]) -> Self {
        let mut memory = Buffer::zeros(program.memory_len);
        for (at, values) in &program.constants {
            memory[*at as usize..][..values.len()].copy_from_slice(values);
        }
        let mut machine = Self { memory, scratch: vec![0.0; program.scratch_len], program };
        machine.tune(tuning);
        machine
    }

    pub fn tune(&mut self, tuning: &[f64]) {
        if let Some(place) = self.program.tuning.clone() {
            // The model as written has only the first part of the tuning.
            self.memory[place.clone()].copy_from_slice(&tuning[..place.len()]);
        }
    }

    pub fn run(&mut self, position: &[f64]) {
        let (memory, scratch) = (&mut *self.memory, &mut *self.scratch);
        if let Some(place) = self.program.position.clone() {
            memory[place].copy_from_slice(position);
        }
        let instructions = &*self.program.instructions;
        vectorize!(simd => execute(simd, instructions, memory, scratch));
    }

    /// Output `k` of the last run.
    #[inline]
    pub fn output(&self, k: usize) -> &[f64] {
        &self.memory[self.program.outputs[k].clone()]
    }
}

#[inline(always)]
fn execute<S: Simd>(
    simd: S,
    instructions: &[Instruction],
    memory: &mut [f64],
    scratch: &mut [f64],
) {
    macro_rules! at {
        ($address:expr) => {
            memory[$address as usize]
        };
    }
    // The element at which the current tile starts.
    let mut first = 0;
    let mut pending = instructions.iter();
    while let Some(instruction) = pending.next() {
        match *instruction {
            Instruction::Add([to, a, b]) => at!(to) = at!(a) + at!(b),
            Instruction::Sub([to, a, b]) => at!(to) = at!(a) - at!(b),
            Instruction::Mul([to, a, b]) => at!(to) = at!(a) * at!(b),
            Instruction::Div([to, a, b]) => at!(to) = at!(a) / at!(b),
            Instruction::MulAdd([to, a, b, c]) => at!(to) = at!(a) * at!(b) + at!(c),
            Instruction::Select([to, a, b, c]) => at!(to) = at!(a).if_positive(at!(b), at!(c)),
            Instruction::Unary(op, [to, x]) => at!(to) = op.on_number(at!(x)),
            Instruction::Binary(op, [to, a, b]) => at!(to) = op.apply(at!(a), at!(b)),
            Instruction::Move([to, from]) => at!(to) = at!(from),
            Instruction::CopyPacks { to, from, packs } => {
                for offset in (0..packs as usize).map(|pack| pack * LANES) {
                    let pack: Pack = *memory[from as usize + offset..]
                        .first_chunk()
                        .expect("memory ends in a spare pack");
                    memory[to as usize + offset..][..LANES].copy_from_slice(&pack);
                }
            }
            Instruction::Collect { to, ref from } => {
                from.iter().zip(to..).for_each(|(&from, to)| at!(to) = at!(from))
            }
            Instruction::Call(ref call) => call.run(memory, scratch),

            Instruction::MapUnary { op, len, operands } => {
                Tile::new(simd, memory, first, len).unary(op, operands)
            }
            Instruction::MapBinary { op, len, operands } => {
                Tile::new(simd, memory, first, len).binary(op, operands)
            }
            Instruction::MapMulAdd { len, operands } => {
                Tile::new(simd, memory, first, len).mul_add(operands)
            }
            Instruction::MapSelect { len, operands } => {
                Tile::new(simd, memory, first, len).select(operands)
            }
            Instruction::Spread { len, to, from } => {
                let value = at!(from);
                Tile::new(simd, memory, first, len).fill(to, value);
            }
            Instruction::Reduce { op, len, to, operands } => {
                let part = Tile::new(simd, memory, first, len).reduce(op, operands);
                at!(to) = if first == 0 { part } else { at!(to) + part };
            }
            Instruction::Gather { to, from, ref plan } => {
                let (tile, rest) = carve(memory, to.start(first), tile_len(plan.len(), first));
                plan.gather(first, rest.get(from, plan.indexed_len), tile);
            }
            Instruction::Scatter { to, from, ref plan } => {
                let (sums, rest) = carve(memory, to as usize, plan.indexed_len);
                if first == 0 {
                    sums.fill(0.0);
                }
                plan.scatter(
                    simd,
                    first,
                    rest.get(from.start(first) as Address, tile_len(plan.len(), first)),
                    sums,
                );
            }
            Instruction::Product { to, vector, ref matrix } => {
                let (tile, rest) = carve(
                    memory,
                    to.start(first),
                    tile_len(matrix.rows(), first).next_multiple_of(LANES),
                );
                matrix.times(
                    simd,
                    rest.get(vector, matrix.columns()),
                    first / LANES,
                    tile.as_chunks_mut().0,
                );
            }
            Instruction::TransposedProduct { to, vector, ref matrix } => {
                Tile::new(simd, memory, first, matrix.rows() as u32).pad(vector, 0.0);
                let (sums, rest) = carve(memory, to as usize, matrix.columns());
                let tile = rest.get(
                    vector.start(first) as Address,
                    tile_len(matrix.rows(), first).next_multiple_of(LANES),
                );
                matrix.transposed_times(simd, tile.as_chunks().0, first / LANES, sums);
            }
            Instruction::NextTile { len, start } => {
                first += TILE;
                if first < len as usize {
                    pending = instructions[start as usize..].iter()
                } else {
                    first = 0
                }
            }
        }
    }
}

#[inline(always)]
fn tile_len(len: usize, first: usize) -> usize {
    (len - first).min(TILE)
}

/// The memory on either side of a result.
struct Rest<'a> {
    before: &'a [f64],
    after: &'a [f64],
    after_start: usize,
}

#[inline(always)]
fn carve(memory: &mut [f64], start: usize, len: usize) -> (&mut [f64], Rest<'_>) {
    let (before, rest) = memory.split_at_mut(start);
    let (result, after) = rest.split_at_mut(len);
    (result, Rest { before, after, after_start: start + len })
}

impl Rest<'_> {
    #[inline(always)]
    fn get(&self, at: Address, len: usize) -> &[f64] {
        match (at as usize).checked_sub(self.after_start) {
            Some(start) => &self.after[start..start + len],
            None => &self.before[at as usize..at as usize + len],
        }
    }

    fn span(&self, span: &Range<usize>) -> &[f64] {
        self.get(span.start as Address, span.len())
    }
}

impl Call {
    fn run(&self, memory: &mut [f64], scratch: &mut [f64]) {
        let scratch = &mut scratch[self.scratch.clone()];
        let Some([output_gradient, input_gradient]) = &self.gradients else {
            let (output, rest) = carve(memory, self.output.start, self.output.len());
            return self.operation.forward(rest.span(&self.input), output, scratch);
        };
        let (input_gradient, rest) = carve(memory, input_gradient.start, input_gradient.len());
        input_gradient.fill(0.0);
        self.operation.backward(
            rest.span(&self.input),
            rest.span(&self.output),
            rest.span(output_gradient),
            input_gradient,
            scratch,
        );
    }
}
