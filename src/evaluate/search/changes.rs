//! What a run of the search suggests to try next.

use std::collections::BTreeSet;

use spirv::{BuiltIn, Decoration, Op};

use super::attempt::Attempt;
use super::dependencies::Dependencies;
use crate::analysis::declarations::Constant;
use crate::analysis::interface::{ScalarKind, ScalarType, SlotPlace};
use crate::data::{Block, DataOptions, Place, Setting, number};
use crate::evaluate::number::value::{InstructionNumber, UndefinedKind};
use crate::module::{Instruction, Module};

/// For one instruction that is in the way: the scalars of the data and the constants that are tried.
const MOST_INPUTS: usize = 32;
const MOST_CONSTANTS: usize = 6;
/// The instructions that are taken to be in the way.
const MOST_OBSTACLES: usize = 12;
const ARRAY_LENGTHS: [u32; 2] = [1 << 12, 1 << 16];
const IMAGE_SIDES: [u32; 4] = [32, 128, 512, 2048];
const FLOAT: ScalarType = ScalarType { kind: ScalarKind::Float, bits: 32 };
const FLOAT_AS_INTEGER: f64 = 0.75f32.to_bits() as f64;

/// Something in the data that the search can set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Scalar(Place),
    SpecConstant(u32),
}

/// A step from one set of data to the next.
#[derive(Clone, PartialEq)]
pub enum Change {
    Set(Vec<(Input, Setting)>),
    ArrayLength(u32),
    ImageSide(u32),
    Instance(u32),
    /// The integer there gets a buffer to point to.
    Address(Place),
}

impl Change {
    pub fn applied_to(&self, options: &DataOptions) -> DataOptions {
        let mut options = options.clone();
        match self {
            Self::ArrayLength(length) => options.array_length = Some(*length),
            Self::ImageSide(side) => options.image_side = Some(*side),
            Self::Instance(instance) => options.instance = Some(*instance),
            Self::Address(place) => drop(options.addresses.insert(*place)),
            Self::Set(settings) => {
                for &(input, setting) in settings {
                    match input {
                        Input::Scalar(place) => drop(options.values.insert(place, setting)),
                        Input::SpecConstant(id) => drop(options.specializations.insert(id, setting.value())),
                    }
                }
            }
        }
        options
    }
}

impl Attempt {
    /// The instructions that may keep the run from a result, the likeliest first.
    fn obstacles(&self, module: &Module) -> Vec<InstructionNumber> {
        let (diagnostics, blocks) = (&self.execution.diagnostics, self.blocks());
        let violations = diagnostics.first_violation().into_iter().chain(diagnostics.outside_image);
        let mut obstacles: Vec<_> = violations.flat_map(|each| [each.origin.at, each.effect_at]).collect();
        obstacles.extend(diagnostics.first_guess);
        let (mut has_run, mut one_way, mut both_ways, mut stores) = (false, Vec::new(), Vec::new(), Vec::new());
        for (at, instruction) in (0..).zip(&module.instructions) {
            match instruction.op {
                Op::Label => has_run = instruction.id.is_some_and(|label| blocks.contains(&label)),
                _ if !has_run => {}
                Op::Store | Op::ImageWrite => stores.push(at),
                _ if !instruction.is_conditional() => {}
                _ if instruction.branch_targets().all(|target| blocks.contains(&target.id)) => both_ways.push(at),
                _ => one_way.push(at),
            }
        }
        // A branch that went both ways may let too many invocations pass, and what is stored may only be unknown.
        obstacles
            .extend(one_way.into_iter().take(MOST_OBSTACLES / 2).chain(both_ways.into_iter().take(MOST_OBSTACLES / 3)));
        obstacles.extend(stores.pop());
        obstacles.dedup();
        obstacles.truncate(MOST_OBSTACLES);
        obstacles
    }

    /// The data that an instruction has read, or may have.
    fn inputs_of(&self, instruction: &Instruction, at: InstructionNumber) -> Vec<(Input, ScalarType)> {
        let reads = self.execution.reads.get(&at).into_iter().flatten();
        let mut inputs: Vec<_> = reads.map(|&(place, scalar)| (Input::Scalar(place), scalar)).collect();
        let Some(id) = instruction.id else { return inputs };
        let constants = self.interface.spec_constants.iter().filter(|each| each.constant == id);
        inputs.extend(constants.map(|each| (Input::SpecConstant(each.spec_id), each.scalar)));
        for slot in self.interface.inputs.iter().filter(|input| input.variable == id).flat_map(|input| &input.slots) {
            if let SlotPlace::Location { location, component } = slot.place {
                inputs.push((Input::Scalar(Place { block: Block::Input(location), offset: component }), slot.scalar));
            }
        }
        inputs
    }

    /// Larger images, if the run went outside one.
    pub fn image_changes(&self, given: &DataOptions) -> impl Iterator<Item = Change> {
        let is_wanted = self.execution.diagnostics.outside_image.is_some() && given.image_side.is_none();
        IMAGE_SIDES
            .into_iter()
            .filter(move |side| is_wanted && Some(*side) > self.options.image_side)
            .map(Change::ImageSide)
    }

    /// The changes that are about more than one value: larger arrays and images, addresses, and a smaller workgroup.
    fn changes_of_shape(&self, module: &Module, dependencies: &Dependencies, given: &DataOptions) -> Vec<Change> {
        let diagnostics = &self.execution.diagnostics;
        let inputs_behind = |at| {
            let inputs = dependencies
                .sources(at)
                .into_iter()
                .flat_map(|at| self.inputs_of(&module.instructions[at as usize], at));
            inputs.filter(|(input, _)| is_free(*input, given))
        };
        let mut changes = Vec::new();
        let makes_pointer = |at: &InstructionNumber| {
            let ty = module.instructions.get(*at as usize).and_then(|each| self.interface.declarations.ty(each.ty?));
            ty.is_some_and(|ty| ty.is_address())
        };
        for (input, scalar) in
            diagnostics.first_unmodelled.filter(makes_pointer).into_iter().flat_map(inputs_behind).take(MOST_INPUTS)
        {
            if let Input::Scalar(place @ Place { block: Block::PushConstants | Block::Buffer(_), offset }) = input
                && !scalar.is_float()
                && offset.is_multiple_of(8)
            {
                changes.push(Change::Address(place));
            }
        }
        changes.extend(self.image_changes(given));
        let mut slots = self.interface.inputs.iter().filter(|input| input.used).flat_map(|input| &input.slots);
        if given.instance.is_none()
            && slots.any(|slot| matches!(slot.place, SlotPlace::BuiltIn { built_in: BuiltIn::InstanceIndex, .. }))
        {
            changes.push(Change::Instance(1));
        }
        match diagnostics.first_violation().map(|violation| violation.origin.kind) {
            Some(UndefinedKind::OutOfBounds) if given.array_length.is_none() => {
                let longer = ARRAY_LENGTHS.into_iter().filter(|length| Some(*length) > self.options.array_length);
                changes.extend(longer.map(Change::ArrayLength));
            }
            Some(UndefinedKind::Race) => {
                let gives_size = |each: &Instruction| {
                    each.op == Op::ExecutionModeId
                        || (each.is_constant()
                            && each
                                .id
                                .is_some_and(|id| self.interface.declarations.decorations.has(id, Decoration::BuiltIn)))
                };
                let sizes = (0..)
                    .zip(&module.instructions)
                    .filter(|(_, each)| gives_size(each))
                    .flat_map(|(at, _)| inputs_behind(at));
                changes.push(Change::Set(sizes.map(|(input, scalar)| (input, Setting { scalar, bits: 1 })).collect()));
            }
            _ => {}
        }
        changes
    }

    /// The changes to try, the likeliest first. None touches what `given` sets.
    pub fn changes(&self, module: &Module, dependencies: &Dependencies, given: &DataOptions) -> Vec<Change> {
        let mut changes = self.changes_of_shape(module, dependencies, given);
        let declarations = &self.interface.declarations;
        let invocations = self.interface.workgroup_size.map(|size| size.into_iter().map(f64::from).product());
        let mut lists = Vec::new();
        for obstacle in self.obstacles(module) {
            let (mut groups, mut numbers) = (Vec::new(), vec![1.0, 0.0]);
            for at in dependencies.sources(obstacle) {
                let instruction = &module.instructions[at as usize];
                let inputs = self.inputs_of(instruction, at).into_iter().filter(|(input, _)| is_free(*input, given));
                groups.push(inputs.collect::<Vec<_>>());
                // Shaders from HLSL keep floats in buffers of integers.
                let result = instruction.ty.and_then(|ty| declarations.ty(ty)?.scalar());
                if instruction.op == Op::Bitcast && result == Some(FLOAT) && !numbers.contains(&FLOAT_AS_INTEGER) {
                    numbers.push(FLOAT_AS_INTEGER);
                }
                // The indexes of members are in every shader, and say nothing about its data.
                let operands = instruction.used_ids().filter(|_| !instruction.derives_pointer());
                for id in operands.filter(|id| !declarations.decorations.has(*id, Decoration::BuiltIn)) {
                    if let Some(&Constant::Scalar { scalar, bits }) = declarations.constant(id)
                        && numbers.len() < 2 + MOST_CONSTANTS
                        && !numbers.contains(&number(scalar, bits))
                    {
                        numbers.push(number(scalar, bits));
                    }
                }
            }
            // A comparison may want a number beyond its constant, and a size may have to give each invocation a part.
            let largest = numbers.iter().copied().filter(|it| *it != FLOAT_AS_INTEGER).fold(0.0, f64::max);
            numbers.extend([largest + 1.0].into_iter().chain(invocations).chain([-1.0]));
            groups.retain(|group| !group.is_empty());
            lists.push(settings_of(&groups, &numbers));
        }
        // The first few changes for each obstacle come before the many for the first.
        for round in [0..24, 24..usize::MAX] {
            for change in lists.iter().flat_map(|list| list.iter().take(round.end).skip(round.start)) {
                if !changes.contains(change) {
                    changes.push(change.clone());
                }
            }
        }
        changes
    }
}

fn is_free(input: Input, given: &DataOptions) -> bool {
    match input {
        Input::SpecConstant(id) => !given.specializations.contains_key(&id),
        Input::Scalar(place) if given.values.contains_key(&place) || given.addresses.contains(&place) => false,
        Input::Scalar(Place { block: Block::PushConstants, .. }) => given.push_constants.is_none(),
        Input::Scalar(Place { block: Block::Buffer(binding), .. }) => !given.buffers.contains_key(&binding),
        Input::Scalar(_) => true,
    }
}

/// Gives each number to each input, and a few numbers to all inputs of one kind at once. A group has what one load has read.
fn settings_of(groups: &[Vec<(Input, ScalarType)>], numbers: &[f64]) -> Vec<Change> {
    let setting = |(input, scalar): (Input, ScalarType), number: f64| {
        let bits = match scalar.kind {
            ScalarKind::Float => Some(scalar.encode_float(number)).filter(|_| number.abs() < 60_000.0)?,
            ScalarKind::Bool => Some(number as u64).filter(|_| number == 0.0 || number == 1.0)?,
            ScalarKind::Unsigned if number < 0.0 => return None,
            _ => scalar.truncate(number as i64 as u64),
        };
        Some((input, Setting { scalar, bits }))
    };
    let mut seen = BTreeSet::new();
    let mut inputs: Vec<_> =
        groups.iter().flat_map(|group| group.iter().take(4)).copied().filter(|it| seen.insert(it.0)).collect();
    inputs.truncate(MOST_INPUTS);
    let integers: Vec<_> = inputs
        .iter()
        .copied()
        .filter(|(input, scalar)| !scalar.is_float() && matches!(input, Input::Scalar(_)))
        .collect();
    let together = |inputs: &[(Input, ScalarType)], number| {
        Change::Set(inputs.iter().filter_map(|it| setting(*it, number)).collect())
    };
    let floats: Vec<_> = groups.iter().flatten().copied().filter(|(_, scalar)| scalar.is_float()).collect();
    let mut changes = vec![together(&integers, 1.0), together(&integers, 0.0)];
    // Sums and products of these are exact, so they decide comparisons that other floats leave open.
    changes.extend([together(&floats, 1.0), together(&floats, 0.5)]);
    for &number in numbers {
        changes.extend(inputs.iter().map(|input| together(&[*input], number)));
        changes.extend(groups.iter().filter(|group| group.len() > 1).take(4).map(|group| together(group, number)));
    }
    changes.retain(|change| *change != Change::Set(Vec::new()));
    changes
}
