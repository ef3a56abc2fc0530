//! The one command buffer of a run.

use std::time::{Duration, Instant};

use ash::vk;

use super::buffers::HostBuffer;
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

    /// Submits the commands, waits for as long as they take, and tells how long that was.
    pub fn run(self) -> Result<Duration, RunError> {
        const FINISHED: u32 = 0x600d_600d;
        let (device, handles) = (self.device, [self.handle]);
        let last_word = HostBuffer::new(device, vk::BufferUsageFlags::TRANSFER_DST, &[vec![0; 4]])?;
        self.barrier(&[]);
        unsafe { device.cmd_fill_buffer(self.handle, last_word.handle, 0, 4, FINISHED) };
        self.barrier(&[]);
        unsafe { device.end_command_buffer(self.handle) }.of("vkEndCommandBuffer")?;
        let queue = unsafe { device.get_device_queue(device.queue_family, 0) };
        let submission = vk::SubmitInfo::default().command_buffers(&handles);
        let start = Instant::now();
        unsafe { device.queue_submit(queue, &[submission], vk::Fence::null()) }.of("vkQueueSubmit")?;
        unsafe { device.queue_wait_idle(queue) }.of("vkQueueWaitIdle")?;
        // After a reset, a driver may report success for work that it has dropped.
        if last_word.words() != [FINISHED] {
            return Err(RunError::Unfinished);
        }
        Ok(start.elapsed())
    }
}
