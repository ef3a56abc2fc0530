//! The fixed parts of a graphics pipeline: what is drawn, from which attributes, into which attachments.

use std::collections::BTreeMap;

use ash::vk::{Format, PrimitiveTopology};
use spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use super::stages::ShaderStage;
use crate::analysis::interface::{Interface, ScalarType, Shape, SlotPlace, TypeLayout};
use crate::data::{RunData, TexelEncoding, TexelFormat, number};
use crate::vulkan::error::{RunError, lacking};
use crate::vulkan::formats::{FormattedValue, encoding_of, format_of};
use crate::vulkan::partner::{MAX_PATCH_VERTICES, PATCH_VERTICES};

pub struct Drawing {
    /// `None` for a mesh pipeline.
    pub topology: Option<PrimitiveTopology>,
    /// Those of the one primitive or patch.
    pub vertices: u32,
    pub instance: u32,
    /// By location. Every vertex has the same values.
    pub attributes: BTreeMap<u32, FormattedValue>,
    /// By location.
    pub colours: BTreeMap<u32, ColourTarget>,
    pub has_depth: bool,
    pub has_dual_source: bool,
}

pub struct ColourTarget {
    pub format: Format,
    pub encoding: TexelEncoding,
    /// Which components of the attachment are the user's outputs, as the shader wrote them.
    pub reported: [bool; 4],
}

impl Drawing {
    pub const DEPTH_FORMAT: Format = Format::D16_UNORM;

    pub fn new(stages: &[ShaderStage], data: &RunData) -> Result<Self, RunError> {
        let mut drawing = Self {
            topology: None,
            vertices: 3,
            instance: data.instance,
            attributes: BTreeMap::new(),
            colours: BTreeMap::new(),
            has_depth: false,
            has_dual_source: false,
        };
        for ShaderStage { interface, is_partner, .. } in stages {
            match interface.stage {
                ExecutionModel::Vertex => {
                    drawing.topology = Some(PrimitiveTopology::TRIANGLE_LIST);
                    drawing.attributes = attributes(interface, data)?;
                }
                ExecutionModel::TessellationControl => {
                    let written = interface.mode_operand(ExecutionMode::OutputVertices).unwrap_or(0);
                    drawing.topology = Some(PrimitiveTopology::PATCH_LIST);
                    drawing.vertices = written.clamp(PATCH_VERTICES, MAX_PATCH_VERTICES);
                }
                ExecutionModel::Geometry if drawing.topology != Some(PrimitiveTopology::PATCH_LIST) => {
                    drawing.fit_geometry(interface);
                }
                ExecutionModel::Fragment => drawing.fit_fragment(interface, *is_partner)?,
                _ => {}
            }
        }
        Ok(drawing)
    }

    fn fit_geometry(&mut self, geometry: &Interface) {
        let inputs = [
            (ExecutionMode::InputPoints, PrimitiveTopology::POINT_LIST, 1),
            (ExecutionMode::InputLines, PrimitiveTopology::LINE_LIST, 2),
            (ExecutionMode::InputLinesAdjacency, PrimitiveTopology::LINE_LIST_WITH_ADJACENCY, 4),
            (ExecutionMode::InputTrianglesAdjacency, PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY, 6),
        ];
        for (mode, topology, vertices) in inputs {
            if geometry.modes.contains_key(&mode) {
                self.topology = Some(topology);
                self.vertices = vertices;
            }
        }
    }

    fn fit_fragment(&mut self, fragment: &Interface, is_partner: bool) -> Result<(), RunError> {
        self.has_dual_source = fragment.outputs.iter().any(|output| output.blend_index != 0);
        // Not every device can blend 32-bit floats, and what blending leaves is not the shader's output.
        let channels: &[u32] = if self.has_dual_source { &[16; 4] } else { &[32; 4] };
        for slot in fragment.outputs.iter().flat_map(|output| &output.slots) {
            match slot.place {
                SlotPlace::BuiltIn { built_in, .. } => self.has_depth |= built_in == BuiltIn::FragDepth,
                SlotPlace::Location { location, component } => {
                    let encoding = encoding_of(slot.scalar);
                    let Some(format) = format_of(TexelFormat { encoding, channels }) else {
                        return lacking(format!("Vulkan has no format for the output at location {location}"));
                    };
                    let target =
                        self.colours.entry(location).or_insert(ColourTarget { format, encoding, reported: [false; 4] });
                    target.reported[component as usize] = !is_partner && !self.has_dual_source;
                }
            }
        }
        Ok(())
    }
}

/// The values at one location.
struct Attribute {
    scalar: ScalarType,
    values: [f64; 4],
    length: usize,
}

fn attributes(vertex: &Interface, data: &RunData) -> Result<BTreeMap<u32, FormattedValue>, RunError> {
    let mut by_location = BTreeMap::new();
    for input in &vertex.inputs {
        // A vector of 64-bit scalars is one attribute, even where it goes on in the next location.
        for vector in input.slots.chunks(vector_length(&input.layout)) {
            let SlotPlace::Location { location, component } = vector[0].place else { continue };
            let scalar = vector[0].scalar;
            let attribute = by_location.entry(location).or_insert(Attribute { scalar, values: [0.0; 4], length: 0 });
            for (channel, slot) in ((component / scalar.bits.div_ceil(32)) as usize..4).zip(vector) {
                attribute.values[channel] = number(slot.scalar, data.input(slot).unwrap_or(0));
                attribute.length = attribute.length.max(channel + 1);
            }
        }
    }
    let mut attributes = BTreeMap::new();
    for (location, Attribute { scalar, values, length }) in by_location {
        let channels: &[u32] = if scalar.bits == 64 { &[64; 4][..length] } else { &[32; 4] };
        let Some(value) = FormattedValue::new(TexelFormat { encoding: encoding_of(scalar), channels }, &values) else {
            return lacking(format!("Vulkan has no format for the input at location {location}"));
        };
        attributes.insert(location, value);
    }
    Ok(attributes)
}

fn vector_length(layout: &TypeLayout) -> usize {
    match &layout.shape {
        Shape::Vector { count, .. } | Shape::Matrix { rows: count, .. } => *count as usize,
        Shape::Array { element, .. } => vector_length(element),
        _ => 1,
    }
}
