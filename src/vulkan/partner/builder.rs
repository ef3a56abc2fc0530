//! A module with one function, whose types come from a neighbour's interface.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel};
use spirv::{FunctionControl, MemoryModel, StorageClass};

use crate::analysis::interface::{ScalarKind, ScalarType};
use crate::module::Id;
use crate::module::words::to_bytes;

pub const FLOAT: ScalarType = ScalarType { kind: ScalarKind::Float, bits: 32 };
pub const UINT: ScalarType = ScalarType { kind: ScalarKind::Unsigned, bits: 32 };

pub type Built<T = ()> = Result<T, rspirv::dr::Error>;

#[derive(Default)]
pub struct StageBuilder {
    builder: Builder,
    main: Id,
    pub capabilities: BTreeSet<Capability>,
    variables: Vec<Id>,
    constants: FxHashMap<(ScalarType, u64), Id>,
}

impl Deref for StageBuilder {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for StageBuilder {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

/// The module whose entry point has the code that `body` adds.
pub fn build(stage: ExecutionModel, body: impl FnOnce(&mut StageBuilder) -> Built) -> Vec<u8> {
    // A default `Builder` would start its ids at 0.
    let empty = StageBuilder { builder: Builder::new(), ..StageBuilder::default() };
    empty.finish(stage, body).expect("all code goes into the one open block")
}

impl StageBuilder {
    fn finish(mut self, stage: ExecutionModel, body: impl FnOnce(&mut Self) -> Built) -> Built<Vec<u8>> {
        let void = self.type_void();
        let signature = self.type_function(void, []);
        self.main = self.begin_function(void, None, FunctionControl::NONE, signature)?;
        self.begin_block(None)?;
        self.capabilities.insert(Capability::Shader);
        body(&mut self)?;
        self.ret()?;
        self.end_function()?;

        let Self { mut builder, main, capabilities, variables, .. } = self;
        let mut minor = 0;
        for capability in capabilities {
            builder.capability(capability);
            let (extension, needed_minor) = match capability {
                Capability::StorageInputOutput16 => (Some("SPV_KHR_16bit_storage"), 0),
                Capability::GroupNonUniform => (None, 3),
                Capability::MeshShadingEXT => (Some("SPV_EXT_mesh_shader"), 4),
                Capability::RayTracingKHR => (Some("SPV_KHR_ray_tracing"), 4),
                _ => continue,
            };
            extension.into_iter().for_each(|extension| builder.extension(extension));
            minor = needed_minor.max(minor);
        }
        builder.set_version(1, minor);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        builder.entry_point(stage, main, "main", variables);
        Ok(to_bytes(builder.module().assemble()))
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        self.builder.execution_mode(self.main, mode, operands);
    }

    pub fn scalar_type(&mut self, scalar: ScalarType) -> Id {
        let is_float = matches!(scalar.kind, ScalarKind::Float | ScalarKind::OtherFloat);
        self.capabilities.extend(match scalar.bits {
            64 if is_float => Some(Capability::Float64),
            64 => Some(Capability::Int64),
            16 => Some(Capability::StorageInputOutput16),
            _ => None,
        });
        if is_float {
            self.type_float(scalar.bits, None)
        } else {
            self.type_int(scalar.bits, (scalar.kind == ScalarKind::Signed).into())
        }
    }

    pub fn vector_type(&mut self, scalar: ScalarType, count: u32) -> Id {
        let component = self.scalar_type(scalar);
        self.type_vector(component, count)
    }

    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        let length = self.constant(UINT, length.into());
        self.type_array(element, length)
    }

    /// A constant of 32 or 64 bits.
    pub fn constant(&mut self, scalar: ScalarType, value: f64) -> Id {
        let ty = self.scalar_type(scalar);
        let bits = if scalar.kind == ScalarKind::Float { scalar.encode_float(value) } else { value as i64 as u64 };
        *self.constants.entry((scalar, bits)).or_insert_with(|| match scalar.bits {
            64 => self.builder.constant_bit64(ty, bits),
            _ => self.builder.constant_bit32(ty, bits as u32),
        })
    }

    pub fn global(&mut self, class: StorageClass, content: Id) -> Built<Id> {
        let pointer = self.type_pointer(None, class, content);
        // The builder puts a variable into the selected block, if there is one.
        let block = self.selected_block();
        self.select_block(None)?;
        let variable = self.variable(pointer, None, class, None);
        self.select_block(block)?;
        // The stages that have a buffer are older than SPIR-V 1.4, where the entry point would have to list it.
        if class != StorageClass::Uniform {
            self.variables.push(variable);
        }
        Ok(variable)
    }

    pub fn built_in(&mut self, class: StorageClass, built_in: BuiltIn, ty: Id) -> Built<Id> {
        let variable = self.global(class, ty)?;
        self.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        Ok(variable)
    }

    pub fn read_built_in(&mut self, built_in: BuiltIn, ty: Id) -> Built<Id> {
        let variable = self.built_in(StorageClass::Input, built_in, ty)?;
        self.load(ty, None, variable, None, [])
    }

    /// A pointer to the part of a variable at these indices.
    pub fn part(&mut self, class: StorageClass, variable: Id, indices: &[Id], ty: Id) -> Built<Id> {
        if indices.is_empty() {
            return Ok(variable);
        }
        let pointer = self.type_pointer(None, class, ty);
        self.access_chain(pointer, None, variable, indices.iter().copied())
    }
}
