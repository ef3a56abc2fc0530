//! A graphics pipeline, and its one draw.

use ash::vk;

use super::buffers::HostBuffer;
use super::commands::Commands;
use super::open_device::OpenDevice;
use super::pipelines::CompiledStages;
use super::render_pass::{Canvas, RenderPass};
use crate::vulkan::error::RunError;

const PIXEL: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: 1, height: 1 } };

pub fn pipeline(
    device: &OpenDevice,
    stages: &CompiledStages,
    layout: vk::PipelineLayout,
    pass: &RenderPass,
) -> Result<vk::Pipeline, RunError> {
    let drawing = pass.drawing;
    // Each attribute has a buffer of its own.
    let (mut buffers, mut attributes) = (Vec::new(), Vec::new());
    for (binding, (&location, value)) in (0..).zip(&drawing.attributes) {
        device.require_buffer_format(value.format, vk::FormatFeatureFlags::VERTEX_BUFFER)?;
        buffers
            .push(vk::VertexInputBindingDescription::default().binding(binding).stride(value.to_bytes().len() as u32));
        attributes.push(vk::VertexInputAttributeDescription { location, binding, format: value.format, offset: 0 });
    }
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(drawing.topology.unwrap_or_default());
    let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(drawing.vertices);
    let viewports = [vk::Viewport::default().width(1.0).height(1.0).max_depth(1.0)];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[PIXEL]);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(drawing.has_depth)
        .depth_write_enable(drawing.has_depth)
        .depth_compare_op(vk::CompareOp::ALWAYS);
    let blends = vec![blending(drawing.has_dual_source); pass.colour_count];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);

    stages.link("vkCreateGraphicsPipelines", |stages| {
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(pass.handle);
        if drawing.topology.is_some() {
            info = info.vertex_input_state(&vertex_input).input_assembly_state(&assembly);
        }
        if drawing.topology == Some(vk::PrimitiveTopology::PATCH_LIST) {
            info = info.tessellation_state(&tessellation);
        }
        unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
            .map_err(|(_, result)| result)
    })
}

fn blending(has_dual_source: bool) -> vk::PipelineColorBlendAttachmentState {
    let plain = vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
    if !has_dual_source {
        return plain;
    }
    plain
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::SRC1_COLOR)
        .src_alpha_blend_factor(vk::BlendFactor::SRC1_ALPHA)
}

/// `groups` are the workgroups of a mesh pipeline.
pub fn draw(commands: &Commands, pass: &RenderPass, canvas: &Canvas, groups: [u32; 3]) -> Result<(), RunError> {
    let (device, drawing) = (commands.device, pass.drawing);
    for (binding, value) in (0..).zip(drawing.attributes.values()) {
        let bytes = value.to_bytes().repeat(drawing.vertices as usize);
        let buffer = HostBuffer::new(device, vk::BufferUsageFlags::VERTEX_BUFFER, &[bytes])?;
        unsafe { device.cmd_bind_vertex_buffers(commands.handle, binding, &[buffer.handle], &[0]) };
    }
    let zeros = vec![vk::ClearValue::default(); canvas.attachment_count];
    let info = vk::RenderPassBeginInfo::default().render_pass(pass.handle).framebuffer(canvas.framebuffer);
    unsafe {
        device.cmd_begin_render_pass(
            commands.handle,
            &info.render_area(PIXEL).clear_values(&zeros),
            vk::SubpassContents::INLINE,
        );
        if drawing.topology.is_some() {
            device.cmd_draw(commands.handle, drawing.vertices, 1, 0, drawing.instance);
        } else {
            let [x, y, z] = groups;
            ash::ext::mesh_shader::Device::new(&device.adapter.instance, device).cmd_draw_mesh_tasks(
                commands.handle,
                x,
                y,
                z,
            );
        }
        device.cmd_end_render_pass(commands.handle);
    }
    Ok(())
}
