//! The attributes, attachments and draw of a script.

use ash::vk::{Format, PrimitiveTopology};

use super::sections::ScriptSections;
use super::{expectations, numbers};
use crate::data::Expected;
use crate::vulkan::blueprint::Drawing;

pub fn draw(script: &mut ScriptSections, drawing: &Drawing, expected: &Expected) {
    let Some(topology) = drawing.topology else {
        return script.gap("Amber has no mesh pipelines, so the script only holds the shaders");
    };
    script.pipeline_kind = Some("graphics");
    attributes(script, drawing);
    attachments(script, drawing, expected);
    if topology == PrimitiveTopology::PATCH_LIST {
        script.pipeline.push(format!("PATCH_CONTROL_POINTS {}", drawing.vertices));
    }
    script.runs.push("CLEAR pipeline".into());
    let Drawing { vertices, instance, .. } = *drawing;
    let instance = if instance == 0 { String::new() } else { format!(" START_INSTANCE {instance} INSTANCE_COUNT 1") };
    script.runs.push(format!("RUN pipeline DRAW_ARRAY AS {topology:?} START_IDX 0 COUNT {vertices}{instance}"));
}

fn attributes(script: &mut ScriptSections, drawing: &Drawing) {
    for (location, value) in &drawing.attributes {
        let values = numbers::data(&vec![numbers::channels(value); drawing.vertices as usize].concat());
        script.declarations.push(format!("BUFFER input_{location} DATA_TYPE {:?} {values}", value.format));
        script.pipeline.push(format!("VERTEX_DATA input_{location} LOCATION {location}"));
    }
    // Amber does not draw without a vertex buffer.
    if drawing.attributes.is_empty() {
        script.declarations.push(format!("BUFFER unused_input DATA_TYPE float SIZE {} FILL 0.0", drawing.vertices));
        script.pipeline.push("VERTEX_DATA unused_input LOCATION 0".into());
    }
}

fn attachments(script: &mut ScriptSections, drawing: &Drawing, expected: &Expected) {
    // Amber allows no gaps between the locations. No device has as many as this limit.
    let highest = drawing.colours.keys().last().map_or(0, |highest| *highest.min(&255));
    for location in 0..=highest {
        let (name, target) = (format!("output_{location}"), drawing.colours.get(&location));
        let format = target.map_or(Format::R8G8B8A8_UNORM, |target| target.format);
        script.declarations.push(format!("BUFFER {name} FORMAT {format:?}"));
        script.pipeline.push(format!("BIND BUFFER {name} AS color LOCATION {location}"));
        if let Some(target) = target.filter(|target| target.reported.contains(&true))
            && let Some(allowed) = expected.outputs.get(&location)
        {
            expectations::of_pixel(script, &format!("{name} IDX 0"), allowed, target.encoding);
        }
    }
    script.pipeline.push("FRAMEBUFFER_SIZE 1 1".into());
    if drawing.has_depth {
        script.declarations.push(format!("BUFFER depth FORMAT {:?}", Drawing::DEPTH_FORMAT));
        script.pipeline.push("BIND BUFFER depth AS depth_stencil".into());
        script.pipeline.extend(["DEPTH", "  TEST on", "  WRITE on", "  COMPARE_OP always", "END"].map(String::from));
    }
    if drawing.has_dual_source {
        let blend = ["BLEND", "  SRC_COLOR_FACTOR src1_color", "  SRC_ALPHA_FACTOR src1_alpha", "END"];
        script.pipeline.extend(blend.map(String::from));
    }
}
