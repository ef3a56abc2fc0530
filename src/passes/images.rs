//! Images with fewer dimensions, whose coordinates need no vector.

use spirv::{Capability, Dim, Op};

use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{Id, Instruction, grammar, literal};

/// Positions in `OpTypeImage`.
const DIM: usize = 1;
const ARRAYED: usize = 3;
/// The position of the coordinate in every instruction that has one.
const COORDINATE: usize = 1;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, image) in module.globals_of(Op::TypeImage) {
        let Some([_sampled_type, dim, _depth, arrayed]) = image.leading() else { continue };
        if dim != Dim::Dim1D as u32 || arrayed != 0 {
            edits.push(ONE_DIMENSION.at(at));
        }
        // These need a capability that a plain image does not.
        if dim > Dim::DimCube as u32 || (dim == Dim::DimCube as u32 && arrayed != 0) {
            edits.push(TWO_DIMENSIONS.at(at));
        }
    }
    edits
}

/// Whether the instruction takes a coordinate in an image of type `image`.
fn has_coordinate_in(module: &Analysis, instruction: &Instruction, image: Id) -> bool {
    let ty = instruction.used_ids().next().and_then(|first| module.definition(module.type_of(first)?));
    let is_of_image = |ty: &Instruction| ty.id == Some(image) || ty.used_ids().next() == Some(image);
    grammar::name(instruction.op).starts_with("Image") && ty.is_some_and(is_of_image)
}

/// Coordinates that are not computed become scalars. A longer one than the image needs is valid too.
static ONE_DIMENSION: Move = Move::new("make an image one-dimensional", 0.3, Risk::Asks, |draft, site| {
    /// The value of "sampled" in an image that is read and written.
    const STORAGE: u32 = 2;
    let module = draft.base;
    let [_sampled_type, _dim, _depth, _arrayed, _multisampled, sampled] = module[site.at].leading()?;
    draft.set_operand(site.at, DIM, Dim::Dim1D as u32);
    draft.set_operand(site.at, ARRAYED, 0);
    let capability = if sampled == STORAGE { Capability::Image1D } else { Capability::Sampled1D };
    if !module.has_capability(capability) {
        draft.insert_before(module.whole().start, Instruction::statement(Op::Capability, [literal(capability as u32)]));
    }
    let image = module[site.at].id?;
    for (at, user) in module.body_instructions().filter(|(_, each)| has_coordinate_in(module, each, image)) {
        if let Some(coordinate) = user.operands.get(COORDINATE).filter(|each| !module.is_local(each.word))
            && let Some(scalar) = module.type_of(coordinate.word).and_then(|ty| module.element_type(ty, None))
        {
            let stand_in = draft.new.stand_in(scalar, module.function_at(at)?.id)?;
            draft.set_operand(at, COORDINATE, stand_in);
        }
    }
    Some(())
});

static TWO_DIMENSIONS: Move = Move::new("make an image two-dimensional", 0.3, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, DIM, Dim::Dim2D as u32);
    draft.set_operand(site.at, ARRAYED, 0);
    Some(())
});
