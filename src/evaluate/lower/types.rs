//! Reads the declarations of types.

use std::rc::Rc;

use smallvec::SmallVec;
use spirv::{Decoration, Dim, Op, StorageClass};

use crate::evaluate::builder::{Builder, Lowered, Obstacle, OrInvalid, require};
use crate::evaluate::types::{Arrangement, Field, Number, Type, TypeKind};
use crate::module::{Form, Id, Instruction};

/// The nesting of structs that SPIR-V asks every consumer to take.
const DEPTH_LIMIT: u32 = 255;

pub fn declare(builder: &mut Builder, id: Id, instruction: &Instruction) -> Lowered {
    if !instruction.is_type() && instruction.form == Form::Known {
        return Ok(());
    }
    let words: SmallVec<[u32; 8]> = instruction.operand_words().collect();
    let ty = Type::new(kind(builder, id, instruction.op, &words)?);
    require(ty.depth <= DEPTH_LIMIT)?;
    builder.types.insert(id, Rc::new(ty));
    Ok(())
}

/// A type that is not declared yet is a pointer to physical memory.
fn part(builder: &Builder, id: Id) -> Rc<Type> {
    builder.ty(id).unwrap_or_else(|_| Rc::new(Type::new(TypeKind::Foreign)))
}

fn kind(builder: &Builder, id: Id, op: Op, words: &[u32]) -> Lowered<TypeKind> {
    let stride = builder.decorations.parameter(id, Decoration::ArrayStride).unwrap_or(0);
    Ok(match (op, words) {
        (Op::TypeVoid, _) => TypeKind::Void,
        (Op::TypeBool, _) => TypeKind::Number(Number { is_float: false, is_signed: false, width: 1 }),
        (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), sign]) => {
            TypeKind::Number(Number { is_float: false, is_signed: sign != 0, width })
        }
        (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => {
            TypeKind::Number(Number { is_float: true, is_signed: true, width })
        }
        (Op::TypeVector, &[element, count @ 1..=16]) => match builder.ty(element)? {
            element if matches!(element.kind, TypeKind::Number(_)) => TypeKind::Vector { element, count },
            _ => TypeKind::Foreign,
        },
        (Op::TypeMatrix, &[column, count @ 1..=4]) => match builder.ty(column)? {
            column if matches!(column.kind, TypeKind::Vector { .. }) => TypeKind::Matrix { column, count },
            _ => TypeKind::Foreign,
        },
        (Op::TypeArray, &[element, length]) => match builder.constant(length) {
            Some(count) => {
                let count = u32::try_from(count).map_err(|_| Obstacle::TooLarge)?;
                TypeKind::Array { element: part(builder, element), count: Some(count), stride }
            }
            None => TypeKind::Foreign,
        },
        (Op::TypeRuntimeArray, &[element]) => TypeKind::Array { element: part(builder, element), count: None, stride },
        (Op::TypeStruct, members) => {
            let is_block =
                [Decoration::Block, Decoration::BufferBlock].iter().any(|it| builder.decorations.has(id, *it));
            TypeKind::Struct { fields: fields(builder, id, members), is_block }
        }
        (Op::TypePointer, &[class, pointee]) => match StorageClass::from_u32(class) {
            None | Some(StorageClass::PhysicalStorageBuffer | StorageClass::Image | StorageClass::AtomicCounter) => {
                TypeKind::Foreign
            }
            Some(StorageClass::ShaderRecordBufferKHR) => TypeKind::Foreign,
            Some(class) => TypeKind::Pointer { class, pointee: part(builder, pointee), stride },
        },
        (Op::TypeImage, &[sampled, dim, _depth, arrayed, ..]) => {
            let width = builder.ty(sampled)?.number().map_or(0, |number| number.width);
            TypeKind::Image { dim: Dim::from_u32(dim).or_invalid()?, is_arrayed: arrayed != 0, width }
        }
        (Op::TypeSampledImage, &[image]) => match builder.ty(image)?.kind {
            TypeKind::Image { dim, is_arrayed, width } => TypeKind::Image { dim, is_arrayed, width },
            _ => return Err(Obstacle::Invalid),
        },
        (Op::TypeSampler, _) => TypeKind::Sampler,
        _ => TypeKind::Foreign,
    })
}

fn fields(builder: &Builder, id: Id, members: &[Id]) -> Vec<Field> {
    let mut fields = Vec::with_capacity(members.len());
    let mut scalars = 0usize;
    for (index, &member) in (0..).zip(members) {
        let ty = part(builder, member);
        let parameter = |decoration| builder.decorations.member_parameter(id, index, decoration).unwrap_or(0);
        let has = |decoration| builder.decorations.member_has(id, index, decoration);
        let arrangement = match ty.without_arrays().kind {
            TypeKind::Matrix { .. } => Arrangement::Explicit {
                matrix_stride: parameter(Decoration::MatrixStride),
                is_row_major: has(Decoration::RowMajor),
            },
            _ => Arrangement::BLOCK,
        };
        let first_scalar = scalars;
        scalars = scalars.saturating_add(ty.scalars);
        fields.push(Field {
            ty,
            first_scalar,
            offset: parameter(Decoration::Offset),
            arrangement,
            is_relaxed: has(Decoration::RelaxedPrecision),
            is_read_only: has(Decoration::NonWritable),
        });
    }
    fields
}
