//! Buffers that the host can read and write.

use std::ptr;

use ash::vk;

use super::open_device::OpenDevice;
use crate::data::padded_words;
use crate::vulkan::error::{NameCall, RunError};

/// No device asks more of a descriptor's offset.
const ALIGNMENT: usize = 256;

/// One or more elements of one length, each where a descriptor can start.
pub struct HostBuffer {
    pub handle: vk::Buffer,
    mapping: *mut u8,
    length: usize,
    count: usize,
}

impl HostBuffer {
    pub fn new(device: &OpenDevice, usage: vk::BufferUsageFlags, elements: &[Vec<u8>]) -> Result<Self, RunError> {
        let length = elements.iter().map(Vec::len).max().unwrap_or(0);
        let stride = length.next_multiple_of(ALIGNMENT);
        let size = stride * elements.len();
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let handle = unsafe { device.create_buffer(&info, None) }.of("vkCreateBuffer")?;
        let has_address = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        let memory = device.allocate(unsafe { device.get_buffer_memory_requirements(handle) }, visible, has_address)?;
        unsafe { device.bind_buffer_memory(handle, memory, 0) }.of("vkBindBufferMemory")?;
        let mapping = unsafe { device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) }.of("vkMapMemory")?;
        let mapping = mapping.cast::<u8>();
        // SAFETY: the mapping has at least `size` bytes, and no element is longer than the stride.
        unsafe {
            ptr::write_bytes(mapping, 0, size);
            for (index, element) in elements.iter().enumerate() {
                ptr::copy_nonoverlapping(element.as_ptr(), mapping.add(index * stride), element.len());
            }
        }
        Ok(Self { handle, mapping, length, count: elements.len() })
    }

    pub fn ranges(&self) -> impl Iterator<Item = vk::DescriptorBufferInfo> {
        self.offsets().map(|offset| vk::DescriptorBufferInfo {
            buffer: self.handle,
            offset: offset as u64,
            range: self.length as u64,
        })
    }

    /// The bytes of each element. The device must be idle.
    pub fn read(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: each element lies in the mapping, and nothing else writes to it now.
        self.offsets().map(|offset| unsafe { std::slice::from_raw_parts(self.mapping.add(offset), self.length) })
    }

    /// The words of all elements, each padded to whole words.
    pub fn words(&self) -> Vec<u32> {
        self.read().flat_map(padded_words).collect()
    }

    /// The device must not have started yet.
    pub fn element_mut(&mut self, index: usize) -> &mut [u8] {
        let offset = self.offsets().nth(index).expect("an element of this buffer");
        // SAFETY: the element lies in the mapping, and nothing else uses it now.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(offset), self.length) }
    }

    fn offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.count).map(|index| index * self.length.next_multiple_of(ALIGNMENT))
    }
}
