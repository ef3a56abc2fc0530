//! Guesses from the text whether an edit added undefined behaviour, for a module that the evaluator cannot run.
//!
//! Instructions are matched across the edit by their serials.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

use crate::analysis::declarations::Decorations;
use crate::analysis::{Analysis, Block, Function, FunctionBlock};
use crate::module::view::{OpAccessChain, OpConstant, OpCopyMemory, OpStore};
use crate::module::{Id, Instruction, InstructionIndex, Module, Role, Serial};

pub fn is_added(old: &Analysis, new: &Analysis) -> bool {
    let by_serial: FxHashMap<Serial, InstructionIndex> =
        old.instructions().map(|(at, each)| (each.serial, at)).collect();
    let versions = Versions { old, new, by_serial, old_writes: writes(old), new_writes: writes(new) };
    versions.adds_undefined_value()
        || versions.adds_forbidden_write()
        || [Decoration::Aliased, Decoration::Coherent]
            .into_iter()
            .any(|kind| is_dropped(&old.module, &new.module, kind, |_| true))
        || versions.adds_unset_load()
        || versions.loses_output()
        || versions.changes_loop_exit()
}

/// Whether a pointer or an image has lost `NonUniform`. The evaluator cannot see that where it runs one vertex or pixel.
pub fn drops_non_uniform(old: &Analysis, new: &Module) -> bool {
    let is_picked_at_run_time = |chain: &Instruction| {
        let Some(OpAccessChain { base, indices: [index, ..] }) = OpAccessChain::of(chain) else { return false };
        old.is_decorated(base, Decoration::Binding) && old.is_local(index.word)
    };
    let is_resource = |value: &Instruction| {
        value.ty.is_some_and(|ty| {
            matches!(old.op_of(ty), Op::TypePointer | Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler)
        })
    };
    is_dropped(&old.module, new, Decoration::NonUniform, is_resource)
        && new.instructions.iter().any(is_picked_at_run_time)
}

/// Whether an instruction that `matters` is still there without a decoration that it had.
fn is_dropped(old: &Module, new: &Module, kind: Decoration, matters: impl Fn(&Instruction) -> bool) -> bool {
    let (before, after) = (Decorations::of(&old.instructions), Decorations::of(&new.instructions));
    let has = |decorations: &Decorations, each: &Instruction| each.id.is_some_and(|id| decorations.has(id, kind));
    let decorated: FxHashSet<Serial> =
        old.instructions.iter().filter(|each| has(&before, each) && matters(each)).map(|each| each.serial).collect();
    !decorated.is_empty() && new.instructions.iter().any(|each| decorated.contains(&each.serial) && !has(&after, each))
}

struct Versions<'a> {
    old: &'a Analysis,
    new: &'a Analysis,
    by_serial: FxHashMap<Serial, InstructionIndex>,
    old_writes: Writes,
    new_writes: Writes,
}

/// The instructions that may write through each variable or parameter, by the serial of that origin.
type Writes = FxHashMap<Serial, Vec<InstructionIndex>>;

fn serial_of(module: &Analysis, id: Id) -> Option<u32> {
    module.definition(id).map(|definition| definition.serial)
}

fn pointer_operands(module: &Analysis, user: &Instruction) -> Vec<Id> {
    user.used_ids().filter(|id| module.storage_class(*id).is_some()).collect()
}

fn writes(module: &Analysis) -> Writes {
    let mut writes = Writes::default();
    for (at, user) in module.body_instructions() {
        let written = match user.op {
            Op::Load | Op::ArrayLength | Op::AtomicLoad => continue,
            _ if user.derives_pointer() || module.is_record(user) => continue,
            Op::Store | Op::CopyMemory => user.used_ids().take(1).collect(),
            Op::ImageWrite => {
                let image = user.used_ids().next().and_then(|image| module.definition(image));
                image.into_iter().flat_map(Instruction::used_ids).take(1).collect()
            }
            _ => pointer_operands(module, user),
        };
        for origin in written.into_iter().filter_map(|pointer| serial_of(module, module.origin(pointer))) {
            writes.entry(origin).or_default().push(at);
        }
    }
    writes
}

/// How many of an instruction's operands make its result undefined.
fn undefined_operands(module: &Analysis, user: &Instruction) -> usize {
    use Op::*;
    let is_zero = |id| {
        let plain = module.definition(id).filter(|constant| constant.op == Constant).and_then(OpConstant::of);
        module.op_of(id) == ConstantNull || plain.is_some_and(|constant| constant.low_word == 0)
    };
    let has_zero =
        |id| is_zero(id) || module.definition(id).is_some_and(|c| c.is_composite() && c.used_ids().any(is_zero));
    let divides_by_zero = matches!(user.op, UDiv | SDiv | UMod | SRem | SMod | FRem | FMod)
        && user.leading().is_some_and(|[_dividend, divisor]| has_zero(divisor));
    let undefs =
        user.id_operands().filter(|used| !user.is_weak(used.position) && module.op_of(used.id) == Undef).count();
    undefs + usize::from(divides_by_zero) + usize::from(user.op == Undef)
}

/// Whether an initializer, or a store that dominates the instruction at `at`, has set all of `pointer`.
fn is_set(module: &Analysis, pointer: Id, at: InstructionIndex) -> bool {
    let Some(function) = module.function_at(at) else { return true };
    let is_initialized = module.initializer(module.origin(pointer)).is_some();
    is_initialized
        || module
            .derivation(pointer)
            .any(|whole| module.stores_before(whole, at).any(|store| function.comes_before(store, at)))
}

impl Versions<'_> {
    fn earlier(&self, instruction: &Instruction) -> Option<InstructionIndex> {
        self.by_serial.get(&instruction.serial).copied()
    }

    fn adds_undefined_value(&self) -> bool {
        let before = |each| self.earlier(each).map_or(0, |at| undefined_operands(self.old, &self.old[at]));
        let reached_ends = |module: &Analysis| {
            let ends = module.blocks().filter(|each| module.ends_with(each.block, Op::Unreachable));
            ends.filter(|each| each.function.dominators().is_reachable(each.block.index)).count()
        };
        self.new.instructions().any(|(_, each)| undefined_operands(self.new, each) > before(each))
            || reached_ends(self.new) > reached_ends(self.old)
    }

    fn adds_forbidden_write(&self) -> bool {
        let forbidden = |module: &Analysis| {
            let is_read_only = |id| module.decorations_of_kind(id, Decoration::NonWritable).next().is_some();
            let origins = module
                .body_instructions()
                .filter_map(|(_, each)| OpStore::of(each))
                .map(|store| module.origin(store.pointer));
            origins
                .filter(|variable| is_read_only(*variable) || module.pointee(*variable).is_some_and(is_read_only))
                .count()
        };
        forbidden(self.new) > forbidden(self.old)
    }

    fn keeps_writes(&self, origin: u32) -> bool {
        let count = |writes: &Writes| writes.get(&origin).map_or(0, Vec::len);
        count(&self.new_writes) >= count(&self.old_writes)
    }

    /// A read that no one store covers is allowed only where it was so before and every write is still there.
    fn adds_unset_load(&self) -> bool {
        // Nobody outside fills a variable that an edit made.
        let is_new = |pointer| {
            self.new.definition(self.new.origin(pointer)).is_some_and(|origin| self.earlier(origin).is_none())
        };
        let is_own = |pointer| {
            self.new.is_scratch(pointer)
                || self.new.storage_class(pointer) == Some(StorageClass::Output)
                || is_new(pointer)
        };
        let reads = |module: &Analysis, user: &Instruction| match user.op {
            Op::Load | Op::FunctionCall => pointer_operands(module, user),
            Op::CopyMemory => OpCopyMemory::of(user).map(|copy| copy.source).into_iter().collect(),
            _ => Vec::new(),
        };
        self.new.body_instructions().any(|(at, user)| {
            reads(self.new, user).into_iter().filter(|read| is_own(*read) && !is_set(self.new, *read, at)).any(|read| {
                let origin = serial_of(self.new, self.new.origin(read));
                let was_unset = self.earlier(user).is_some_and(|old_at| {
                    let mut old_reads = reads(self.old, &self.old[old_at]).into_iter();
                    old_reads.any(|old| {
                        serial_of(self.old, self.old.origin(old)) == origin && !is_set(self.old, old, old_at)
                    })
                });
                !(was_unset && origin.is_some_and(|origin| self.keeps_writes(origin)))
            })
        })
    }

    fn loses_output(&self) -> bool {
        let is_output = |variable: &Instruction| {
            let is_uniform = variable.variable_class() == Some(StorageClass::Uniform);
            let is_buffer =
                |ty| self.old.type_tree(ty).iter().any(|part| self.old.is_decorated(*part, Decoration::BufferBlock));
            variable.id.is_some_and(|id| !self.old.is_scratch(id))
                && (!is_uniform || variable.ty.is_some_and(is_buffer))
        };
        self.old_writes.iter().any(|(origin, writes)| {
            let stores = |module: &Analysis, writes: &[InstructionIndex]| {
                writes.iter().any(|at| module[*at].op != Op::FunctionCall)
            };
            self.by_serial.get(origin).is_some_and(|at| is_output(&self.old[*at]))
                && stores(self.old, writes)
                && !self.new_writes.get(origin).is_some_and(|writes| stores(self.new, writes))
        })
    }

    /// A loop that stays must end as it did, so all that feeds its first exit test has to be unchanged.
    fn changes_loop_exit(&self) -> bool {
        let old_tests: FxHashMap<Serial, Option<InstructionIndex>> = exit_tests(self.old);
        let mut pending = Vec::new();
        for (serial, test) in exit_tests(self.new) {
            let Some(old_test) = old_tests.get(&serial) else { return true };
            if old_test.map(|at| self.old[at].serial) != test.map(|at| self.new[at].serial) {
                return true;
            }
            pending.extend(test);
        }
        let mut seen = FxHashSet::default();
        while let Some(at) = pending.pop() {
            let instruction = &self.new[at];
            if !seen.insert(at) {
                continue;
            }
            let is_same = self.earlier(instruction).is_some_and(|old| meaning(self.old, old) == meaning(self.new, at));
            if !is_same || !self.keeps_writes(instruction.serial) {
                return true;
            }
            let values = instruction.used_ids().filter(|id| self.new.type_of(*id).is_some());
            pending.extend(values.filter_map(|id| self.new.index_of(id)));
            pending.extend(self.new_writes.get(&instruction.serial).into_iter().flatten());
        }
        false
    }
}

/// An instruction with its values named by serial, and without its labels, which change as blocks are joined.
fn meaning(module: &Analysis, at: InstructionIndex) -> Vec<u32> {
    let instruction = &module[at];
    let operands = instruction.operands.iter().filter_map(|operand| match operand.role {
        Role::Id => module.definition(operand.word).filter(|used| used.op != Op::Label).map(|used| used.serial),
        Role::Mask(_) => None,
        _ => Some(operand.word),
    });
    [instruction.op as u32].into_iter().chain(operands).collect()
}

/// For each loop, by serial, the first branch that decides at run time whether to leave it. The cycles of
/// unstructured code are named by their back edges, and the test is the last one before that edge.
fn exit_tests(module: &Analysis) -> FxHashMap<Serial, Option<InstructionIndex>> {
    let mut tests = FxHashMap::default();
    for FunctionBlock { function, block } in module.blocks() {
        if let Some(declaration) = block.merge_instruction
            && block.is_loop_header()
        {
            tests.insert(module[declaration].serial, exit_test(module, function, block));
        }
        if !function.dominators().is_reachable(block.index) {
            continue;
        }
        for head in function.successors(block).filter(|next| next.turn <= block.turn && !next.is_loop_header()) {
            let body = head.turn..block.turn.next();
            let leaves = |inner: &&Block| function.successors(inner).any(|next| !body.contains(&next.turn));
            let test = function.during(body.clone()).rev().find(leaves);
            tests.insert(module[head.range.start].serial, test.and_then(|inner| inner.terminator));
        }
    }
    tests
}

fn exit_test(module: &Analysis, function: &Function, header: &Block) -> Option<InstructionIndex> {
    let mut leaving = function.during(header.turn..function.construct_end(header)?).filter(|block| {
        let returns =
            module.terminator(block).is_some_and(|end| matches!(end.op, Op::Return | Op::ReturnValue | Op::Kill));
        returns || block.successors.iter().any(|next| Some(*next) == header.merge)
    });
    let first = leaving.clone().next().and_then(|block| block.terminator);
    let decides = |at: &InstructionIndex| module[*at].condition().is_some_and(|condition| module.is_local(condition));
    let test = leaving.find_map(|block| {
        let guard =
            function.parent(block).filter(|parent| parent.index != header.index).and_then(|parent| parent.terminator);
        block.terminator.filter(decides).or(guard.filter(decides))
    });
    test.or(first)
}

#[cfg(test)]
mod tests {
    use spirv::{Decoration, Op};

    use super::{drops_non_uniform, is_added};
    use crate::analysis::Analysis;
    use crate::module::Module;
    use crate::module::view::OpDecorate;
    use crate::tests::compile;

    fn analysed(source: &str) -> Analysis {
        Analysis::new(Module::parse(&compile("comp", source)).unwrap())
    }

    fn without(old: &Analysis, decoration: Decoration) -> Module {
        let mut new = old.module.clone();
        new.instructions.retain(|each| !OpDecorate::of(each).is_some_and(|found| found.is(decoration)));
        assert!(new.instructions.len() < old.module.instructions.len(), "{decoration:?}");
        new
    }

    #[test]
    fn non_uniform_stays_while_a_descriptor_is_picked_at_run_time() {
        let old = analysed(
            "#extension GL_EXT_nonuniform_qualifier : require
            layout(binding = 0) buffer Cell { uint value; } cells[4];
            void main() { cells[nonuniformEXT(gl_LocalInvocationIndex)].value = 1u; }",
        );
        assert!(drops_non_uniform(&old, &without(&old, Decoration::NonUniform)));
        assert!(!drops_non_uniform(&old, &without(&old, Decoration::Offset)));
    }

    #[test]
    fn aliased_stays() {
        // GLSL cannot say `Aliased`, so it takes the place of another decoration.
        let mut module = analysed("layout(binding = 0) buffer B { uint word; }; void main() { word = 1u; }").module;
        let is_set = |found: OpDecorate| found.is(Decoration::DescriptorSet);
        let decoration = module.instructions.iter_mut().find(|each| OpDecorate::of(each).is_some_and(is_set)).unwrap();
        decoration.operands[1].word = Decoration::Aliased as u32;
        decoration.operands.truncate(2);
        let old = Analysis::new(module);
        assert!(is_added(&old, &Analysis::new(without(&old, Decoration::Aliased))));
        assert!(!is_added(&old, &Analysis::new(without(&old, Decoration::Binding))));
    }

    #[test]
    fn no_store_moves_to_memory_that_is_not_writable() {
        let stores_elsewhere = |qualifier| {
            let old = analysed(&format!(
                "layout(binding = 0) {qualifier} buffer From {{ uint given; }}; layout(binding = 1) buffer To {{ uint a, b; }};
                void main() {{ a = given; b = 1u; }}"
            ));
            let mut new = old.module.clone();
            let given = new.instructions.iter().find(|each| each.op == Op::Load).unwrap().operands[0].word;
            new.instructions.iter_mut().rfind(|each| each.op == Op::Store).unwrap().operands[0].word = given;
            is_added(&old, &Analysis::new(new))
        };
        assert!(stores_elsewhere("readonly") && !stores_elsewhere(""));
    }
}
