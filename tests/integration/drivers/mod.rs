//! `--vulkan`, on Mesa's lavapipe and under the Khronos validation layer.

mod amber;
mod data;
mod failures;
mod outputs;
mod refusals;
mod resources;
pub mod rig;
mod stages;
