//! The bytes of the buffers and the push constants.

use std::collections::BTreeMap;

use super::error::DataError;
use super::fields::{Content, put};
use super::generate::{Generator, Stream, mix};
use super::options::DataOptions;
use super::place::Block;
use crate::analysis::interface::{Binding, Descriptor, Interface, Resource, ScalarKind, ScalarType, Shape};

/// For all buffers together.
pub const BUFFER_LIMIT_MIB: u64 = 256;
/// An address that only more addresses than this lead to is null, which ends a list or a tree.
const ADDRESS_DEPTH: usize = 3;
/// A buffer of no known type has room for an array of the largest vector of floats.
const UNTYPED_ELEMENT_BYTES: u64 = 16;
const MOST_ADDRESSED_BUFFERS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferData {
    pub storage: bool,
    /// One buffer for each descriptor of the binding, all of one length.
    pub elements: Vec<Vec<u8>>,
}

impl BufferData {
    /// The bytes of each element.
    pub fn length(&self) -> usize {
        self.elements.first().map_or(0, Vec::len)
    }
}

/// An address in the data, and the buffer that was made for it.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub holder: Block,
    /// Which buffer of a descriptor array holds it.
    pub element: usize,
    pub offset: u32,
    pub target: Binding,
    /// `None` if the data declares only an integer.
    pub(super) content: Option<Content>,
}

/// A made-up address. A run on a driver puts the real one in its place.
pub fn address_of(buffer: Binding) -> u64 {
    (u64::from(buffer.binding) + 1) << 32
}

pub struct BufferMaker<'a> {
    pub buffers: BTreeMap<Binding, BufferData>,
    pub push_constants: Vec<u8>,
    pub pointers: Vec<Pointer>,
    options: &'a DataOptions,
    array_length: u64,
    bytes_made: u64,
}

impl<'a> BufferMaker<'a> {
    pub fn new(options: &'a DataOptions, array_length: u64) -> Self {
        let (buffers, push_constants, pointers) = Default::default();
        Self { buffers, push_constants, pointers, options, array_length, bytes_made: 0 }
    }

    /// Adds the buffers of a binding, which all these variables name.
    pub fn add_buffer(&mut self, binding: Binding, aliases: &[&Descriptor]) -> Result<(), DataError> {
        let contents: Vec<Content> = aliases.iter().filter_map(|alias| content_of(alias)).collect();
        let count = aliases.iter().map(|alias| alias.count).max().unwrap_or(1);
        let given = self.options.buffers.get(&binding);
        let length = match given {
            Some(bytes) if !aliases.iter().any(|alias| alias.used) => bytes.len() as u64,
            // An edit may have made the block longer than the file.
            Some(bytes) => size(&contents, 0).max(bytes.len() as u64),
            None => self.generated_size(&contents),
        };
        let already_held = given.map_or(0, Vec::len);
        self.reserve(length.max(16).saturating_mul(count.into()).saturating_sub(already_held as u64))?;
        let make = |element| self.bytes(given, length, &contents, Stream::Descriptor { binding, element });
        let storage = aliases.iter().any(|alias| matches!(alias.resource, Resource::StorageBuffer(_)));
        self.buffers.insert(binding, BufferData { storage, elements: (0..count).map(make).collect() });
        Ok(())
    }

    pub fn add_push_constants(&mut self, interfaces: &[&Interface]) -> Result<(), DataError> {
        let contents: Vec<Content> = interfaces.iter().filter_map(|interface| pushed_content(interface)).collect();
        if !contents.is_empty() {
            let length = size(&contents, 0).max(1);
            self.reserve(length)?;
            let given = self.options.push_constants.as_ref();
            self.push_constants = self.bytes(given, length.next_multiple_of(4), &contents, Stream::PushConstants);
        }
        Ok(())
    }

    /// Puts a buffer behind each address in the data of a stage, the nearest first.
    pub fn add_addressed_buffers(&mut self, interface: &Interface) -> Result<(), DataError> {
        let mut holders =
            Vec::from_iter(pushed_content(interface).map(|content| (Block::PushConstants, Some(content))));
        for descriptor in interface.used_descriptors() {
            holders.extend(content_of(descriptor).map(|content| (Block::Buffer(descriptor.binding), Some(content))));
        }
        for depth in 0..=ADDRESS_DEPTH {
            for (holder, content) in std::mem::take(&mut holders) {
                for pointer in self.find_pointers(interface, holder, content.as_ref()) {
                    let mut address = 0;
                    if self.buffers.contains_key(&pointer.target) {
                        // Another stage or variable has the same address.
                        address = address_of(pointer.target);
                    } else if depth < ADDRESS_DEPTH && self.pointers.len() < MOST_ADDRESSED_BUFFERS {
                        address = address_of(pointer.target);
                        self.add_target(&pointer)?;
                        holders.push((Block::Buffer(pointer.target), pointer.content.clone()));
                        self.pointers.push(pointer.clone());
                    }
                    put(&mut self.elements(holder)[pointer.element], pointer.offset.into(), 8, address);
                }
            }
        }
        Ok(())
    }

    fn find_pointers(&mut self, interface: &Interface, holder: Block, content: Option<&Content>) -> Vec<Pointer> {
        let (mut pointers, addresses) = (Vec::new(), &self.options.addresses);
        for (element, bytes) in self.elements(holder).iter().enumerate() {
            let given = addresses.iter().filter(|place| place.block == holder).map(|place| place.offset);
            for offset in given.filter(|offset| u64::from(*offset) + 8 <= bytes.len() as u64) {
                pointers.push(Pointer {
                    holder,
                    element,
                    offset,
                    target: target_of(holder, element, offset),
                    content: None,
                });
            }
            let Some(content) = content else { continue };
            content.for_each_field(bytes.len(), |field| {
                if let Shape::Pointer { stride, .. } = field.layout.shape
                    && let Some(layout) = interface.pointee(field.layout)
                    && let Ok(offset) = u32::try_from(field.offset)
                    && field.offset + 8 <= bytes.len() as u64
                {
                    let target = target_of(holder, element, offset);
                    pointers.push(Pointer {
                        holder,
                        element,
                        offset,
                        target,
                        content: Some(Content { layout, stride }),
                    });
                }
            });
        }
        pointers
    }

    fn add_target(&mut self, pointer: &Pointer) -> Result<(), DataError> {
        let (binding, contents) = (pointer.target, pointer.content.as_slice());
        let given = self.options.buffers.get(&binding);
        let length = match given {
            Some(bytes) => size(contents, 0).max(bytes.len() as u64),
            None if contents.is_empty() => UNTYPED_ELEMENT_BYTES * self.array_length,
            None => self.generated_size(contents),
        };
        self.reserve(length)?;
        let bytes = self.bytes(given, length, contents, Stream::Descriptor { binding, element: 0 });
        self.buffers.insert(binding, BufferData { storage: true, elements: vec![bytes] });
        Ok(())
    }

    fn elements(&mut self, block: Block) -> &mut [Vec<u8>] {
        match block {
            Block::PushConstants => std::slice::from_mut(&mut self.push_constants),
            Block::Buffer(binding) => self.buffers.get_mut(&binding).map_or(&mut [], |buffer| &mut buffer.elements),
            Block::Input(_) => &mut [],
        }
    }

    fn bytes(&self, given: Option<&Vec<u8>>, length: u64, contents: &[Content], stream: Stream) -> Vec<u8> {
        let mut bytes = given.cloned().unwrap_or_default();
        bytes.resize(length.max(1) as usize, 0);
        if given.is_none() {
            let generator = Generator::new(self.options.seed, stream);
            // Where variables overlap, the first one's types decide.
            contents.iter().rev().for_each(|content| generator.fill(&mut bytes, content));
            if contents.is_empty() {
                let float = ScalarType { kind: ScalarKind::Float, bits: 32 };
                (0..length).step_by(4).for_each(|offset| put(&mut bytes, offset, 4, generator.scalar(offset, float)));
            }
        }
        let block = match stream {
            Stream::Descriptor { binding, .. } => Block::Buffer(binding),
            Stream::PushConstants | Stream::Inputs => Block::PushConstants,
        };
        for (place, setting) in self.options.values.iter().filter(|(place, _)| place.block == block) {
            put(&mut bytes, place.offset.into(), setting.scalar.bytes(), setting.bits);
        }
        bytes
    }

    /// In whole words.
    fn generated_size(&self, contents: &[Content]) -> u64 {
        size(contents, self.array_length).max(1).checked_next_multiple_of(4).unwrap_or(u64::MAX)
    }

    fn reserve(&mut self, bytes: u64) -> Result<(), DataError> {
        self.bytes_made = self.bytes_made.saturating_add(bytes);
        if self.bytes_made > BUFFER_LIMIT_MIB << 20 {
            return Err(DataError::TooLarge { limit_mib: BUFFER_LIMIT_MIB });
        }
        Ok(())
    }
}

/// The number follows from where the address lies, so that the buffer keeps its data while the module shrinks.
fn target_of(holder: Block, element: usize, offset: u32) -> Binding {
    const FIRST_HASHED: u32 = 100_000_000;
    let binding = match holder {
        Block::Buffer(Binding { set, binding }) => {
            let hash =
                [set, binding, element as u32, offset].into_iter().fold(0, |hash, part| mix(hash ^ u64::from(part)));
            FIRST_HASHED + (hash % u64::from(9 * FIRST_HASHED)) as u32
        }
        Block::PushConstants | Block::Input(_) => offset,
    };
    Binding { set: Binding::ADDRESSED_SET, binding }
}

pub fn content_of(descriptor: &Descriptor) -> Option<Content> {
    match &descriptor.resource {
        Resource::UniformBuffer(layout) | Resource::StorageBuffer(layout) => Some(Content::single(layout)),
        _ => None,
    }
}

fn pushed_content(interface: &Interface) -> Option<Content> {
    interface.push_constants.as_ref().filter(|block| block.used).map(|block| Content::single(&block.layout))
}

fn size(contents: &[Content], array_length: u64) -> u64 {
    contents.iter().map(|content| content.size(array_length)).max().unwrap_or(0)
}
