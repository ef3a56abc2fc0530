//! A later version of SPIR-V, in which an extension is no longer one.

use spirv::{Op, StorageClass};

use crate::analysis::Analysis;
use crate::edit::{Edit, KeptInterface, Move, Risk};
use crate::module::{Instruction, Version, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let is_promoted_later =
        |extension| core_since(extension).is_some_and(|since| since > module.module.header.version());
    module.globals_of(Op::Extension).filter(|(_, each)| is_promoted_later(each)).map(|(at, _)| RAISE.at(at)).collect()
}

/// From the specification's list of changes, which names the extensions that each version took in.
fn core_since(extension: &Instruction) -> Option<Version> {
    let minor = match extension.first_text().strip_prefix("SPV_")? {
        "KHR_16bit_storage" | "KHR_device_group" | "KHR_multiview" | "KHR_shader_draw_parameters" => 3,
        "KHR_storage_buffer_storage_class" | "KHR_variable_pointers" => 3,
        "GOOGLE_decorate_string" | "GOOGLE_hlsl_functionality1" => 4,
        "KHR_float_controls" | "KHR_no_integer_wrap_decoration" => 4,
        "EXT_descriptor_indexing" | "EXT_physical_storage_buffer" | "KHR_physical_storage_buffer" => 5,
        "KHR_8bit_storage" | "KHR_vulkan_memory_model" => 5,
        "EXT_demote_to_helper_invocation" | "KHR_integer_dot_product" => 6,
        "KHR_non_semantic_info" | "KHR_terminate_invocation" => 6,
        _ => return None,
    };
    Some(Version::new(1, minor))
}

static RAISE: Move = Move::new("raise the version", 0.6, Risk::Asks, |draft, site| {
    let module = draft.base;
    // The device of a fixed pipeline may not take a later version.
    let restrictions = &draft.rules().restrictions;
    if restrictions.keeps_version || restrictions.interface != KeptInterface::Nothing {
        return None;
    }
    let version = core_since(&module[site.at])?;
    draft.set_header(|header| header.version = version.to_word());
    draft.delete_where(|each| each.op == Op::Extension && core_since(each).is_some_and(|since| since <= version));
    if module.module.header.version() < Version::LISTS_ALL_VARIABLES && version >= Version::LISTS_ALL_VARIABLES {
        let is_unlisted = |global: &Instruction| {
            global.variable_class().is_some_and(|class| !matches!(class, StorageClass::Input | StorageClass::Output))
        };
        let unlisted = module.global_instructions().filter(|(_, global)| is_unlisted(global));
        let used: Vec<_> =
            unlisted.filter_map(|(_, variable)| variable.id).filter(|id| module.is_used(*id)).map(id).collect();
        for (at, _) in module.entry_points() {
            draft.replace(at, module[at].with_operands([&module[at].operands[..], &used].concat()));
        }
    }
    Some(())
});
