//! What the code under one entry point refers to, whether or not it runs.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, Op, Scope};

use super::globals::Globals;
use crate::analysis::definitions::words_of;
use crate::module::{Id, Instruction, Module, grammar};

#[derive(Default)]
pub struct StaticUse {
    /// Functions, global variables and other declarations.
    pub used: FxHashSet<Id>,
    /// The image and sampler variables that reach a depth comparison.
    pub compared: FxHashSet<Id>,
    /// The variables that reach an atomic operation on a texel.
    pub atomic: FxHashSet<Id>,
    pub uses_addresses: bool,
    pub uses_subgroups: bool,
}

impl StaticUse {
    pub fn new(module: &Module, globals: &Globals, entry: Id) -> Self {
        let code = &module.instructions[globals.instructions.len()..];
        let functions: FxHashMap<Id, &[Instruction]> = code
            .chunk_by(|_, next| next.op != Op::Function)
            .filter_map(|function| Some((function.first()?.id?, function)))
            .collect();
        let mut found = Self::default();
        let mut flow = HandleFlow::default();
        let mut pending = vec![entry];
        found.used.insert(entry);
        while let Some(id) = pending.pop() {
            let instructions = match (functions.get(&id), globals.definition(id)) {
                (Some(function), _) => *function,
                // A variable's initializer may point to another variable.
                (None, Some(global)) if global.is_variable() => std::slice::from_ref(global),
                _ => continue,
            };
            for instruction in instructions {
                found.uses_addresses |= globals.layout(instruction.ty).is_some_and(|ty| ty.is_address());
                found.uses_subgroups |= is_of_subgroups(instruction, globals);
                flow.note(instruction, &functions);
                for mentioned in instruction.mentions() {
                    let is_global = functions.contains_key(&mentioned) || globals.definition(mentioned).is_some();
                    if is_global && found.used.insert(mentioned) {
                        pending.push(mentioned);
                    }
                }
            }
        }
        found.compared = flow.origins(&flow.compared);
        found.atomic = flow.origins(&flow.atomic);
        found
    }
}

fn is_of_subgroups(instruction: &Instruction, globals: &Globals) -> bool {
    use BuiltIn::*;
    match instruction.op {
        Op::Variable => matches!(
            instruction.id.and_then(|id| BuiltIn::from_u32(globals.decoration(id, Decoration::BuiltIn)?)),
            Some(SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId)
                | Some(SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)
        ),
        Op::ControlBarrier => {
            instruction.leading().and_then(|[scope]| globals.declarations.number(scope)) == Some(Scope::Subgroup as u32)
        }
        op => ["GroupNonUniform", "Subgroup"].iter().any(|start| grammar::name(op).starts_with(start)),
    }
}

/// How images and samplers get from their variables to the instructions that use them.
#[derive(Default)]
struct HandleFlow {
    sources: FxHashMap<Id, Vec<Id>>,
    compared: Vec<Id>,
    atomic: Vec<Id>,
}

impl HandleFlow {
    fn note(&mut self, instruction: &Instruction, functions: &FxHashMap<Id, &[Instruction]>) {
        use Op::*;
        let result = instruction.id.unwrap_or(0);
        match (instruction.op, &words_of(instruction)[..]) {
            (Load | AccessChain | InBoundsAccessChain | CopyObject | Image | CompositeExtract, &[source, ..]) => {
                self.connect(source, result);
            }
            (SampledImage | Select | Phi, sources) => sources.iter().for_each(|source| self.connect(*source, result)),
            (Store, &[pointer, value, ..]) => self.connect(value, pointer),
            (FunctionCall, &[callee, ref arguments @ ..]) => {
                let body = functions.get(&callee).copied().unwrap_or_default().iter().skip(1);
                let parameters = body.take_while(|head| head.op != Label).filter(|head| head.op == FunctionParameter);
                for (argument, parameter) in arguments.iter().zip(parameters.filter_map(|parameter| parameter.id)) {
                    self.connect(*argument, parameter);
                }
            }
            (ImageTexelPointer, &[image, ..]) => self.atomic.push(image),
            (
                ImageSampleDrefImplicitLod
                | ImageSampleDrefExplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
                | ImageDrefGather
                | ImageSparseSampleDrefImplicitLod
                | ImageSparseSampleDrefExplicitLod
                | ImageSparseDrefGather,
                &[sampled_image, ..],
            ) => self.compared.push(sampled_image),
            _ => {}
        }
    }

    fn connect(&mut self, source: Id, target: Id) {
        self.sources.entry(target).or_default().push(source);
    }

    /// The handles, and all that they may have come from.
    fn origins(&self, handles: &[Id]) -> FxHashSet<Id> {
        let mut reached = FxHashSet::default();
        let mut pending = handles.to_vec();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.sources.get(&id).into_iter().flatten());
            }
        }
        reached
    }
}
