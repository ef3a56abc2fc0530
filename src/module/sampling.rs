//! A rule on sampling that some validators overlook.

use spirv::{ImageOperands, Op};

use super::instruction::Instruction;

impl Instruction {
    /// Whether it samples at an explicit level of detail, and has neither `Lod` nor `Grad` to say which.
    pub fn lacks_level_of_detail(&self) -> bool {
        let mask = match self.op {
            Op::ImageSampleExplicitLod | Op::ImageSampleProjExplicitLod | Op::ImageSparseSampleExplicitLod => {
                self.leading().map(|[_image, _coordinate, mask]| mask)
            }
            Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageSparseSampleDrefExplicitLod => {
                self.leading().map(|[_image, _coordinate, _reference, mask]| mask)
            }
            _ => return false,
        };
        mask.is_none_or(|mask| mask & (ImageOperands::LOD | ImageOperands::GRAD).bits() == 0)
    }
}
