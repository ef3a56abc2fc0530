//! A render pass of one pixel. Its attachments are the colours, the depth if there is one, and then the inputs.

use std::collections::BTreeMap;

use ash::vk::{self, AttachmentLoadOp, ImageUsageFlags};

use super::buffers::HostBuffer;
use super::commands::Commands;
use super::images::{DeviceImage, ImageRequest, sample_count};
use super::open_device::OpenDevice;
use crate::analysis::interface::Binding;
use crate::vulkan::blueprint::{Blueprint, Drawing};
use crate::vulkan::error::{NameCall, RunError};

pub struct RenderPass<'a> {
    pub handle: vk::RenderPass,
    pub drawing: &'a Drawing,
    /// The colour attachments of the subpass, with the gaps between their locations.
    pub colour_count: usize,
    inputs: Vec<Binding>,
}

#[derive(Default)]
struct Attachments(Vec<vk::AttachmentDescription>);

impl Attachments {
    fn add(
        &mut self,
        format: vk::Format,
        samples: vk::SampleCountFlags,
        load: AttachmentLoadOp,
    ) -> vk::AttachmentReference {
        let layout = vk::ImageLayout::GENERAL;
        let description = vk::AttachmentDescription::default().format(format).samples(samples).load_op(load);
        self.0.push(description.initial_layout(layout).final_layout(layout));
        vk::AttachmentReference { attachment: self.0.len() as u32 - 1, layout }
    }
}

fn put(references: &mut Vec<vk::AttachmentReference>, index: u32, reference: vk::AttachmentReference) {
    let unused = vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, ..reference };
    references.resize(references.len().max(index as usize + 1), unused);
    references[index as usize] = reference;
}

impl<'a> RenderPass<'a> {
    pub fn new(device: &OpenDevice, blueprint: &Blueprint, drawing: &'a Drawing) -> Result<Self, RunError> {
        let single = vk::SampleCountFlags::TYPE_1;
        let mut attachments = Attachments::default();
        let mut colours = Vec::new();
        for (location, target) in &drawing.colours {
            put(&mut colours, *location, attachments.add(target.format, single, AttachmentLoadOp::CLEAR));
        }
        let depth = drawing.has_depth.then(|| attachments.add(Drawing::DEPTH_FORMAT, single, AttachmentLoadOp::CLEAR));
        let (mut inputs, mut input_references) = (Vec::new(), Vec::new());
        for (binding, resource) in &blueprint.bindings {
            if let (vk::DescriptorType::INPUT_ATTACHMENT, Some(image)) = (resource.kind, &resource.image) {
                let reference = attachments.add(image.format, sample_count(image), AttachmentLoadOp::LOAD);
                let first = image.ty.attachment_index.unwrap_or(0);
                (first..first + resource.count).for_each(|index| put(&mut input_references, index, reference));
                inputs.push(*binding);
            }
        }
        let mut subpass =
            vk::SubpassDescription::default().color_attachments(&colours).input_attachments(&input_references);
        if let Some(depth) = &depth {
            subpass = subpass.depth_stencil_attachment(depth);
        }
        let subpasses = [subpass];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments.0).subpasses(&subpasses);
        let handle = unsafe { device.create_render_pass(&info, None) }.of("vkCreateRenderPass")?;
        Ok(Self { handle, drawing, colour_count: colours.len(), inputs })
    }

    /// `descriptor_views` holds the input attachments.
    pub fn canvas(
        &self,
        commands: &Commands,
        descriptor_views: &BTreeMap<Binding, vk::ImageView>,
    ) -> Result<Canvas, RunError> {
        let attachment = |format, usage| {
            let (view, samples) = (vk::ImageViewType::TYPE_2D, vk::SampleCountFlags::TYPE_1);
            DeviceImage::new(commands, &ImageRequest { format, usage, view, samples, extent: [1; 3], layers: 1 })
        };
        let (mut views, mut pixels) = (Vec::new(), Vec::new());
        for (&location, target) in &self.drawing.colours {
            let image = attachment(target.format, ImageUsageFlags::COLOR_ATTACHMENT | ImageUsageFlags::TRANSFER_SRC)?;
            views.push(image.view);
            if target.reported.contains(&true) {
                let copy = HostBuffer::new(commands.device, vk::BufferUsageFlags::TRANSFER_DST, &[vec![0; 16]])?;
                pixels.push(OutputPixel { location, reported: target.reported, image, copy });
            }
        }
        if self.drawing.has_depth {
            views.push(attachment(Drawing::DEPTH_FORMAT, ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)?.view);
        }
        views.extend(self.inputs.iter().map(|binding| descriptor_views[binding]));
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(self.handle)
            .attachments(&views)
            .width(1)
            .height(1)
            .layers(1);
        let framebuffer = unsafe { commands.device.create_framebuffer(&info, None) }.of("vkCreateFramebuffer")?;
        Ok(Canvas { framebuffer, attachment_count: views.len(), pixels })
    }
}

struct OutputPixel {
    location: u32,
    reported: [bool; 4],
    image: DeviceImage,
    copy: HostBuffer,
}

/// A framebuffer, and the way to its colours.
pub struct Canvas {
    pub framebuffer: vk::Framebuffer,
    pub attachment_count: usize,
    pixels: Vec<OutputPixel>,
}

impl Canvas {
    pub fn copy_out(&self, commands: &Commands) {
        commands.barrier(&[]);
        self.pixels.iter().for_each(|pixel| pixel.image.copy_to(commands, &pixel.copy));
    }

    pub fn read(&self) -> BTreeMap<u32, Vec<Option<u32>>> {
        let mut outputs = BTreeMap::new();
        for pixel in &self.pixels {
            let components = pixel.reported.into_iter().zip(pixel.copy.words());
            let mut words: Vec<_> = components.map(|(is_reported, word)| is_reported.then_some(word)).collect();
            while words.pop_if(|last| last.is_none()).is_some() {}
            outputs.insert(pixel.location, words);
        }
        outputs
    }
}
