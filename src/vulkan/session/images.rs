//! Images, texel buffers and samplers. Every image stays in the general layout.

use ash::vk::{self, DescriptorType, FormatFeatureFlags, ImageUsageFlags, ImageViewType};
use spirv::Dim;

use super::buffers::HostBuffer;
use super::commands::Commands;
use super::open_device::OpenDevice;
use crate::data::{ImageData, TexelEncoding, number};
use crate::vulkan::blueprint::BoundImage;
use crate::vulkan::error::{NameCall, RunError, lacking};

pub struct ImageRequest {
    pub format: vk::Format,
    pub usage: ImageUsageFlags,
    pub view: ImageViewType,
    pub samples: vk::SampleCountFlags,
    pub extent: [u32; 3],
    pub layers: u32,
}

pub struct DeviceImage {
    handle: vk::Image,
    pub view: vk::ImageView,
    extent: vk::Extent3D,
    range: vk::ImageSubresourceRange,
}

/// Every device has four samples.
pub fn sample_count(image: &BoundImage) -> vk::SampleCountFlags {
    if image.ty.multisampled { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 }
}

impl DeviceImage {
    pub fn new(commands: &Commands, request: &ImageRequest) -> Result<Self, RunError> {
        let device = commands.device;
        let is_cube = matches!(request.view, ImageViewType::CUBE | ImageViewType::CUBE_ARRAY);
        let is_depth = matches!(request.format, vk::Format::D16_UNORM | vk::Format::D32_SFLOAT);
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(if is_depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR })
            .level_count(1)
            .layer_count(request.layers);
        let [width, height, depth] = request.extent;
        let extent = vk::Extent3D { width, height, depth };
        let info = vk::ImageCreateInfo::default()
            .flags(if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { vk::ImageCreateFlags::empty() })
            .image_type(match request.view {
                ImageViewType::TYPE_1D | ImageViewType::TYPE_1D_ARRAY => vk::ImageType::TYPE_1D,
                ImageViewType::TYPE_3D => vk::ImageType::TYPE_3D,
                _ => vk::ImageType::TYPE_2D,
            })
            .format(request.format)
            .extent(extent)
            .mip_levels(1)
            .array_layers(range.layer_count)
            .samples(request.samples)
            .usage(request.usage);
        require_support(device, &info)?;
        let handle = unsafe { device.create_image(&info, None) }.of("vkCreateImage")?;
        let memory =
            device.allocate(unsafe { device.get_image_memory_requirements(handle) }, Default::default(), false)?;
        unsafe { device.bind_image_memory(handle, memory, 0) }.of("vkBindImageMemory")?;
        let info = vk::ImageViewCreateInfo::default().image(handle).view_type(request.view).format(request.format);
        let view = unsafe { device.create_image_view(&info.subresource_range(range), None) }.of("vkCreateImageView")?;
        let transition = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .new_layout(vk::ImageLayout::GENERAL)
            .image(handle)
            .subresource_range(range);
        commands.barrier(&[transition]);
        Ok(Self { handle, view, extent, range })
    }

    /// The image for a descriptor, and the buffer from which it is filled.
    pub fn filled(
        commands: &Commands,
        kind: DescriptorType,
        image: &BoundImage,
    ) -> Result<(HostBuffer, Self), RunError> {
        let BoundImage { format, data: ImageData { extent, layers, .. }, .. } = *image;
        if image.atomic {
            commands.device.require_image_format(format, FormatFeatureFlags::STORAGE_IMAGE_ATOMIC)?;
        }
        let usage = match kind {
            DescriptorType::STORAGE_IMAGE => ImageUsageFlags::STORAGE | ImageUsageFlags::TRANSFER_SRC,
            DescriptorType::INPUT_ATTACHMENT => ImageUsageFlags::INPUT_ATTACHMENT,
            _ => ImageUsageFlags::SAMPLED,
        };
        let view = match (image.ty.dim, image.ty.layered) {
            (Dim::Dim1D, false) => ImageViewType::TYPE_1D,
            (Dim::Dim1D, true) => ImageViewType::TYPE_1D_ARRAY,
            (Dim::Dim3D, _) => ImageViewType::TYPE_3D,
            (Dim::DimCube, false) => ImageViewType::CUBE,
            (Dim::DimCube, true) => ImageViewType::CUBE_ARRAY,
            (_, false) => ImageViewType::TYPE_2D,
            (_, true) => ImageViewType::TYPE_2D_ARRAY,
        };
        let usage = usage | ImageUsageFlags::TRANSFER_DST;
        let made =
            Self::new(commands, &ImageRequest { format, usage, view, samples: sample_count(image), extent, layers })?;
        let both_ways = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let source = HostBuffer::new(commands.device, both_ways, &[image.to_bytes()])?;
        made.fill(commands, image, &source)?;
        Ok((source, made))
    }

    fn fill(&self, commands: &Commands, image: &BoundImage, source: &HostBuffer) -> Result<(), RunError> {
        let (device, layout) = (commands.device, vk::ImageLayout::GENERAL);
        if !image.ty.multisampled {
            unsafe {
                device.cmd_copy_buffer_to_image(commands.handle, source.handle, self.handle, layout, &[self.whole()])
            };
            return Ok(());
        }
        // Samples cannot be copied from a buffer, which is why they are all equal.
        let channels = image.data.texel([0; 3], 0).map(|bits| number(image.data.scalar, bits));
        let colour = match image.data.format.encoding {
            TexelEncoding::Depth => return lacking("it compares depths in a multisampled image, which Vulkan forbids"),
            TexelEncoding::Signed | TexelEncoding::Unsigned => {
                vk::ClearColorValue { int32: channels.map(|value| value as i32) }
            }
            _ => vk::ClearColorValue { float32: channels.map(|value| value as f32) },
        };
        unsafe { device.cmd_clear_color_image(commands.handle, self.handle, layout, &colour, &[self.range]) };
        Ok(())
    }

    pub fn copy_to(&self, commands: &Commands, buffer: &HostBuffer) {
        let (device, layout) = (commands.device, vk::ImageLayout::GENERAL);
        unsafe {
            device.cmd_copy_image_to_buffer(commands.handle, self.handle, layout, buffer.handle, &[self.whole()])
        };
    }

    /// For a copy from or to the start of a buffer.
    fn whole(&self) -> vk::BufferImageCopy {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(self.range.aspect_mask)
            .layer_count(self.range.layer_count);
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(self.extent)
    }
}

fn require_support(device: &OpenDevice, info: &vk::ImageCreateInfo) -> Result<(), RunError> {
    let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, samples, .. } = *info;
    let adapter = device.adapter;
    let offered = unsafe {
        adapter.instance.get_physical_device_image_format_properties(
            adapter.handle,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    if !offered.is_ok_and(|offered| offered.sample_counts.contains(samples)) {
        let image = format!("{image_type:?} image of {format:?} with {} samples for {usage:?}", samples.as_raw());
        return lacking(format!("{} has no {image}; pick another --device", adapter.name));
    }
    Ok(())
}

pub fn texel_buffer(device: &OpenDevice, image: &BoundImage) -> Result<(HostBuffer, vk::BufferView), RunError> {
    let (usage, feature) = match (image.ty.storage, image.atomic) {
        (false, _) => (vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER, FormatFeatureFlags::UNIFORM_TEXEL_BUFFER),
        (true, false) => (vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER, FormatFeatureFlags::STORAGE_TEXEL_BUFFER),
        (true, true) => (vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER, FormatFeatureFlags::STORAGE_TEXEL_BUFFER_ATOMIC),
    };
    device.require_buffer_format(image.format, feature)?;
    let bytes = image.to_bytes();
    let info = vk::BufferViewCreateInfo::default().format(image.format).range(bytes.len() as u64);
    let buffer = HostBuffer::new(device, usage, &[bytes])?;
    let view = unsafe { device.create_buffer_view(&info.buffer(buffer.handle), None) }.of("vkCreateBufferView")?;
    Ok((buffer, view))
}

/// It takes the nearest texel, and clamps to the edge.
pub fn sampler(device: &OpenDevice, compares: bool) -> Result<vk::Sampler, RunError> {
    let info = vk::SamplerCreateInfo::default()
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_w(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .max_lod(1.0)
        .compare_enable(compares)
        .compare_op(vk::CompareOp::LESS_OR_EQUAL);
    unsafe { device.create_sampler(&info, None) }.of("vkCreateSampler")
}
