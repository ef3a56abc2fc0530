//! `--vulkan`, on Mesa's lavapipe and under the Khronos validation layer.

mod amber;
mod failures;
mod refusals;
mod resources;
pub mod rig;
mod stages;
