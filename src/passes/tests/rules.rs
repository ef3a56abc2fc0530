//! What the rules refuse, and modules of unusual shapes on which moves have to keep their promises.

use spirv::{Op, StorageClass};

use super::helpers::*;
use crate::analysis::Analysis;
use crate::data::DataOptions;
use crate::edit::{Edit, KeptInterface, Restrictions, Risk, Rules, Tidying, Violation};
use crate::module::Module;
use crate::module::view::OpConstant;
use crate::passes::cut::CutStyle;
use crate::passes::{as_assembled, emptied, locations, secret_count, text_bytes, without_location};

/// A module with `head` before its types, and `code` as the whole of `%main` after its first label.
fn shader(head: &str, declarations: &str, code: &str) -> Analysis {
    analyse(&assemble(&format!(
        "OpCapability Shader {head}
         %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0 {declarations}
         %main = OpFunction %void None %fn %entry = OpLabel {code} OpFunctionEnd"
    )))
}

const VERTEX: &str = r#"OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "main""#;

fn has(module: &Module, op: Op) -> bool {
    module.instructions.iter().any(|each| each.op == op)
}

/// What each edit that `is_chosen` makes of the module, where the rules allow it.
fn allowed_results(module: &Analysis, rules: &Rules, is_chosen: impl Fn(&Edit) -> bool) -> Vec<Module> {
    let results =
        all_edits(module).into_iter().filter(is_chosen).map(|edit| applied(module, rules, &[edit], Tidying::Thorough));
    let allowed: Vec<Module> = results.filter(|result| rules.check(module, result).is_ok()).collect();
    assert!(!allowed.is_empty());
    allowed
}

fn safe_results(module: &Analysis) -> Vec<Module> {
    allowed_results(module, &Rules::default(), |edit| edit.kind.risk == Risk::Safe)
}

#[test]
fn a_record_after_a_branch_does_not_hide_the_branch() {
    let head = format!(r#"%debug = OpExtInstImport "OpenCL.DebugInfo.100" {VERTEX}"#);
    let module =
        shader(&head, "", "OpBranch %end %record = OpExtInst %void %debug DebugNoScope %end = OpLabel OpReturn");
    assert!(module.blocks().all(|each| !each.block.is_dead()));
    for result in safe_results(&module) {
        assert!(has(&result, Op::Return));
    }
}

#[test]
fn a_continued_source_goes_with_its_start() {
    let head = format!(r#"{VERTEX} %file = OpString "a" OpSource GLSL 450 %file "one" OpSourceContinued "two""#);
    for result in safe_results(&shader(&head, "", "OpReturn")) {
        assert!(has(&result, Op::Source) || !has(&result, Op::SourceContinued));
    }
}

#[test]
fn a_terminator_newer_than_the_grammar_ends_its_block() {
    let code = "OpSelectionMerge %end None OpBranchConditional %maybe %abort %end
                %abort = OpLabel %x = OpCopyObject %uint %any !0x00037abc %uint %x %end = OpLabel OpReturn";
    let module = shader(VERTEX, "%bool = OpTypeBool %maybe = OpUndef %bool %any = OpUndef %uint", code);
    for result in allowed_results(&module, &Rules::default(), |edit| edit.kind.risk <= Risk::Blind) {
        assert!(analyse(&result.to_bytes()).blocks().all(|each| each.block.terminator.is_some()));
    }
}

#[test]
fn a_callback_keeps_its_signature() {
    let callback = "%binary = OpTypeFunction %uint %uint
                    %add = OpFunction %uint None %binary %a = OpFunctionParameter %uint %l = OpLabel OpReturnValue %a OpFunctionEnd";
    let changes_signature = |code| {
        let edits = all_edits(&shader(VERTEX, callback, code));
        edits.iter().any(|edit| ["drop parameters", "drop a result"].contains(&edit.kind.name))
    };
    assert!(changes_signature("OpReturn"));
    assert!(!changes_signature("!0x00027abc %add OpNop OpReturn"));
}

#[test]
fn an_explicit_level_of_detail_stays_explicit() {
    let declarations = "%float = OpTypeFloat 32 %v4 = OpTypeVector %float 4 %place = OpUndef %v4 %level = OpUndef %float
                        %image = OpTypeImage %float 2D 0 0 0 1 Unknown %sampled = OpTypeSampledImage %image %picture = OpUndef %sampled";
    let module = shader(VERTEX, declarations, "%x = OpImageSampleExplicitLod %v4 %picture %place Lod %level OpReturn");
    let edit = all_edits(&module).into_iter().find(|edit| edit.kind.name == "clear a mask bit").unwrap();
    let result = applied(&module, &Rules::default(), &[edit], Tidying::Thorough);
    assert_eq!(Rules::default().check(&module, &result), Err(Violation::Specification));
    // A module that has the fault already may keep it.
    assert_eq!(Rules::default().check(&Analysis::new(result.clone()), &result), Ok(()));
}

#[test]
fn a_workgroup_is_never_empty() {
    let head =
        r#"OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" OpDecorate %size BuiltIn WorkgroupSize"#;
    let declarations =
        "%v3 = OpTypeVector %uint 3 %side = OpConstant %uint 4 %size = OpConstantComposite %v3 %side %side %side";
    for result in allowed_results(&shader(head, declarations, "OpReturn"), &Rules::default(), |_| true) {
        assert!(!has(&result, Op::Decorate) || !(has(&result, Op::Undef) || has(&result, Op::ConstantNull)));
    }
}

#[test]
fn an_array_never_takes_a_large_constant_for_its_length() {
    let declarations =
        "%huge = OpConstant %uint 1000000000 %forty = OpConstant %uint 40 %array = OpTypeArray %uint %forty";
    let module = shader(VERTEX, declarations, "%x = OpUndef %array %y = OpNot %uint %huge OpReturn");
    let results = allowed_results(&module, &Rules::default(), |edit| edit.kind.name == "merge constants");
    for result in results.into_iter().map(Analysis::new) {
        let (_, array) = result.globals_of(Op::TypeArray).next().unwrap();
        assert_eq!(result.length(array.id.unwrap()), Some(40));
    }
}

/// Two entry points, of which `first` copies an input to an output and `second` does nothing.
fn pipeline() -> Analysis {
    let head = r#"OpMemoryModel Logical GLSL450
                  OpEntryPoint Vertex %main "first" %in %out OpEntryPoint Vertex %other "second"
                  OpDecorate %in Location 3 OpDecorate %out Location 5"#;
    let declarations = "%to_in = OpTypePointer Input %uint %in = OpVariable %to_in Input
                        %to_out = OpTypePointer Output %uint %out = OpVariable %to_out Output
                        %other = OpFunction %void None %fn %start = OpLabel OpReturn OpFunctionEnd";
    shader(head, declarations, "%x = OpLoad %uint %in OpStore %out %x OpReturn")
}

fn keeping(module: &Analysis, interface: KeptInterface) -> Rules {
    Rules::new(module, Restrictions { interface, ..Restrictions::default() }).unwrap()
}

fn entry_names(module: &Module) -> Vec<String> {
    module.instructions.iter().filter(|each| each.op == Op::EntryPoint).map(|entry| entry.first_text()).collect()
}

#[test]
fn the_used_interface_may_lose_inputs_and_entry_points_but_nothing_changes() {
    let module = pipeline();
    let results = allowed_results(&module, &keeping(&module, KeptInterface::Used), |_| true);
    for result in &results {
        let names = entry_names(result);
        assert!(!names.is_empty() && names.iter().all(|name| name == "first" || name == "second"));
        assert!(locations(result, StorageClass::Input).iter().all(|location| *location == 3));
        assert!(names[0] != "first" || Vec::from_iter(locations(result, StorageClass::Output)) == [5]);
    }
    assert!(results.iter().any(|result| locations(result, StorageClass::Input).is_empty()));
    assert!(results.iter().any(|result| entry_names(result) == ["second"]));
}

#[test]
fn a_foreign_module_is_judged_by_its_content() {
    let module = pipeline();
    let (all, used) = (keeping(&module, KeptInterface::All), keeping(&module, KeptInterface::Used));
    let mut other_ids = as_assembled(&module.module).unwrap();
    other_ids.map_ids(|id| 1000 - id);
    let without = |class, location| without_location(&module.module, class, location).unwrap();
    assert_eq!(all.check_foreign(&other_ids), Ok(()));
    assert_eq!(all.check_foreign(&emptied(&module, &all)), Ok(()));
    assert_eq!(all.check_foreign(&without(StorageClass::Input, 3)), Err(Violation::Interface));
    assert_eq!(used.check_foreign(&without(StorageClass::Input, 3)), Ok(()));
    assert_eq!(used.check_foreign(&without(StorageClass::Output, 5)), Err(Violation::Interface));

    let target_function = module.functions.last().map(|function| function.id);
    let target = Rules::new(&module, Restrictions { target_function, ..Restrictions::default() }).unwrap();
    assert_eq!(target.check_foreign(&emptied(&module, &target)), Ok(()));
    assert_eq!(target.check_foreign(&other_ids), Err(Violation::OutsideTarget));
}

#[test]
fn the_chosen_entry_point_keeps_its_name() {
    let module = pipeline();
    let rules = Rules::new(&module, Restrictions { entry: Some("second".into()), ..Restrictions::default() }).unwrap();
    for result in allowed_results(&module, &rules, |_| true) {
        assert!(entry_names(&result).contains(&"second".to_owned()));
    }
    assert_eq!(entry_names(&cut_to(&module, &rules, &[], CutStyle::Plain)), ["second"]);
}

#[test]
fn text_is_found_in_any_language_and_main_is_none() {
    // The UTF-8 of two Chinese characters, in an instruction that the grammar lacks.
    let module = shader(VERTEX, "", "!0x00037abc !0xe598a7e7 !0x000086af OpNop OpReturn");
    assert_eq!(text_bytes(&module), ["秘密".as_bytes()]);
    let results = allowed_results(&module, &Rules::default(), |edit| edit.kind.name == "anonymize everything");
    assert_eq!(secret_count(&analyse(&results[0].to_bytes())), 0);
    assert_eq!(entry_names(&results[0]), ["main"]);
}

#[test]
fn a_deleted_value_gives_way_to_what_the_evaluator_saw() {
    let head =
        r#"OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1"#;
    let code = "%square = OpIMul %uint %seven %seven %user = OpNot %uint %square OpReturn";
    let module = shader(head, "%seven = OpConstant %uint 7", code);
    let rules = Rules::default().evaluated_on(Some(DataOptions::default()), &crate::cancel::Cancel::new());
    let results = allowed_results(&module, &rules, |edit| edit.kind.name == "delete");
    let constants = results[0].instructions.iter().filter_map(OpConstant::of);
    assert_eq!(Vec::from_iter(constants.map(|constant| constant.low_word)), [49]);
}

#[test]
fn without_the_evaluator_undefined_behaviour_is_told_from_the_text() {
    let declarations = "%bool = OpTypeBool %one = OpConstant %uint 1 %to_uint = OpTypePointer Function %uint
                        %to_out = OpTypePointer Output %uint %out = OpVariable %to_out Output";
    let code = "%v = OpVariable %to_uint Function OpStore %v %one %x = OpLoad %uint %v
                %divisor = OpNot %uint %x %quotient = OpUDiv %uint %x %divisor OpStore %out %quotient OpBranch %loop
                %loop = OpLabel %i = OpPhi %uint %one %entry %next %loop %next = OpIAdd %uint %i %one
                %again = OpULessThan %bool %next %one OpLoopMerge %end %loop None OpBranchConditional %again %loop %end
                %end = OpLabel OpReturn";
    let module = shader(&format!("{VERTEX} %out"), declarations, code);
    let rules = Rules::new(&module, Restrictions { no_undefined: true, ..Restrictions::default() }).unwrap();
    let deletions = all_edits(&module).into_iter().filter(|edit| edit.kind.name == "delete");
    let is_allowed = |edit: &Edit| rules.check(&module, &applied(&module, &rules, &[*edit], Tidying::Thorough)).is_ok();
    // Not a store, the divisor, or anything that ends the loop.
    let allowed: Vec<Op> = deletions.filter(is_allowed).map(|edit| module[edit.site.at].op).collect();
    assert_eq!(allowed, [Op::Load, Op::UDiv]);
}
