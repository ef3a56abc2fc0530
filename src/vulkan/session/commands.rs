//! The one command buffer of a run.

use ash::vk;

use super::open_device::OpenDevice;
use crate::vulkan::error::{NameCall, RunError};

pub struct Commands<'a> {
    pub device: &'a OpenDevice<'a>,
    pub handle: vk::CommandBuffer,
}

impl<'a> Commands<'a> {
    pub fn begin(device: &'a OpenDevice) -> Result<Self, RunError> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        let pool = unsafe { device.create_command_pool(&info, None) }.of("vkCreateCommandPool")?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let handle = unsafe { device.allocate_command_buffers(&info) }.of("vkAllocateCommandBuffers")?[0];
        unsafe { device.begin_command_buffer(handle, &Default::default()) }.of("vkBeginCommandBuffer")?;
        Ok(Self { device, handle })
    }

    /// Makes all that was written so far visible to all that follows, the host included.
    pub fn barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ);
        let before = vk::PipelineStageFlags::ALL_COMMANDS;
        let after = before | vk::PipelineStageFlags::HOST;
        unsafe {
            self.device.cmd_pipeline_barrier(self.handle, before, after, Default::default(), &[memory], &[], images)
        };
    }

    /// Submits the commands, and waits for as long as they take.
    pub fn run(self) -> Result<(), RunError> {
        self.barrier(&[]);
        let (device, handles) = (self.device, [self.handle]);
        let submission = vk::SubmitInfo::default().command_buffers(&handles);
        unsafe {
            device.end_command_buffer(self.handle).of("vkEndCommandBuffer")?;
            let queue = device.get_device_queue(device.queue_family, 0);
            device.queue_submit(queue, &[submission], vk::Fence::null()).of("vkQueueSubmit")?;
            device.queue_wait_idle(queue).of("vkQueueWaitIdle")
        }
    }
}
