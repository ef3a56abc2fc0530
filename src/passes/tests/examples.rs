//! Each `tests/moves/PASS/MOVE.spvasm` is given to the move of that name, and must become the file beside it.
//!
//! The first edit of the move that changes anything is taken. `SPIRV_SHRINK_BLESS=1` writes the expected files anew.
//! Comment lines in the input change the test:
//!
//! - `; edit N` takes the Nth edit, and `; evaluated` gives the move a trace.
//! - `; Version: 1.N`, `; bound N`, `; generator N` and `; odd bytes N` set what assembly cannot say, and
//!   `; show the header` puts the same into the expected file.
//! - `; damaged` says that neither module has to be valid.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::{Captures, Regex};

use super::helpers::*;
use crate::data::DataOptions;
use crate::edit::{Rules, Tidying};
use crate::module::{Header, Instruction, Module};
use crate::passes::PASSES;
use crate::search::CORRECTIONS;

/// The ids of an example are numbered from here, so that new ones can be told from them.
const FIRST_ID: usize = 100;

macro_rules! examples {
    ($($pass:literal: $($name:ident),+;)+) => {
        const LISTED: &[&str] = &[$($(stringify!($name)),+),+];
        $($(
            #[test]
            fn $name() {
                check($pass, &stringify!($name).replace('_', "-"));
            }
        )+)+
    };
}

examples! {
    "anonymize": anonymize_everything, delete_all_that_is_undecodable, delete_undecodable_text, scramble_and_shorten,
        scramble_the_letters, scramble_undecodable_text, scramble, zero_a_string_constant;
    "blocks": drop_an_early_exit, drop_unreachable_code, join_a_merge_or_continue_block, join_blocks, return_early,
        thread_an_empty_block;
    "carriers": move_decorations_to_another_value;
    "chains": unwrap_but_keep_the_chain;
    "conditions": hand_a_condition_to_the_next_branch, let_a_selection_end_its_loop;
    "constants": bypass_a_constant_operation, freeze_a_specialization_constant, merge_constants,
        undefine_a_constant, zero_a_constant;
    "constructs": always_branch_one_way, drop_a_construct, drop_cases, keep_one_arm, straighten_a_construct,
        switch_with_one_case;
    "copies": index_the_input_itself, index_the_output_itself;
    "counters": count_a_loop_from_its_step, run_a_loop_once;
    "dead-code": drop_all_unreachable_blocks, drop_all_unused_declarations;
    "debug": bypass_a_record, drop_a_record, drop_debug_text, make_a_record_none;
    "decorations": dissolve_a_decoration_group, drop_a_decoration, drop_targets_of_a_group;
    "demote": demote_and_drop_the_layout, demote_to_an_input_or_output, demote_to_workgroup_memory, demote;
    "entry-points": drop_an_entry_point_but_not_its_code, drop_an_entry_point, drop_the_last_entry_point;
    "features": drop_a_capability, drop_a_mode, drop_an_extension, use_logical_addressing, use_the_plain_memory_model,
        weaken_a_capability;
    "fragment": make_it_a_fragment_shader;
    "functions": delete_a_function, drop_a_result, drop_parameters, empty_a_function;
    "images": make_an_image_one_dimensional, make_an_image_two_dimensional;
    "inline": inline;
    "instructions": delete;
    "loops": drop_a_loop_with_its_counter, hoist_a_loops_body, let_the_body_continue_the_loop,
        turn_a_diamond_into_a_loop;
    "members": drop_members_from_twins, merge_members;
    "mend": close_a_cut_off_module, correct_the_bound, drop_unknown_instructions;
    "operands": clear_a_mask_bit, drop_one_operand, drop_optional_operands;
    "operations": hand_an_operand_to_another_user;
    "promote": promote_a_variable;
    "raw": delete_a_raw_instruction, delete_raw_words, drop_odd_bytes;
    "renumber": lower_the_bound, name_the_assembler_as_generator, renumber;
    "retype": drop_a_conversion, give_a_stand_in_another_type;
    "scalars": vectors_to_scalars;
    "stage": make_it_a_vertex_shader, shorten_an_interface_list;
    "stores": extract_instead_of_loading, forward_a_store, insert_instead_of_loading;
    "strings": empty_a_string, keep_a_strings_end, keep_a_strings_start, make_a_set_anonymous, trim_a_strings_end,
        trim_a_strings_start;
    "strip-debug": strip_debug_records, strip_lines, strip_names, strip_source;
    "structs": drop_members, give_unused_members_a_used_type, unwrap_an_aggregate, vector_to_scalar;
    "trace": drop_what_never_ran, run_one_invocation;
    "types": merge_equal_types, merge_types, shorten_all_vectors, shorten, use_32_bits, use_a_sampler, use_bool;
    "uncalled": inline_an_uncalled_function;
    "unused": drop_an_unused_declaration;
    "users": copy_instead_of_computing, copy_instead_of_storing, take_a_phi_for_a_load,
        use_a_unary_operation;
    "values": bypass, just_mention_a_variable, make_it_zero, reuse_a_value, share_a_value, undefine_in_place;
    "variables": merge_variables;
    "version": raise_the_version;
}

fn slug(move_name: &str) -> String {
    move_name.replace('\'', "").replace(' ', "-")
}

fn check(pass: &str, name: &str) {
    let path = project_path("tests/moves").join(pass).join(name).with_extension("spvasm");
    let text = fs::read_to_string(&path).unwrap();
    let id = Regex::new(r"%(\w+)").unwrap();
    let mut names: Vec<String> = Vec::new();
    let numbered = id.replace_all(&text, |found: &Captures| {
        if !names.iter().any(|name| *name == found[1]) {
            names.push(found[1].to_owned());
        }
        format!("%{}", FIRST_ID + names.iter().position(|name| *name == found[1]).unwrap())
    });
    let input = input_module(&numbered);
    let result = edited(&input, pass, name, &text);
    if directive(&text, "damaged").is_none() {
        assert_eq!(complaint(&input), None, "the input is invalid");
        assert_eq!(complaint(&result.to_bytes()), None, "the result is invalid");
    }

    let listing = listing(&result, directive(&text, "show the header").is_some());
    let named =
        id.replace_all(&listing, |found: &Captures| match found[1].parse::<usize>().unwrap().checked_sub(FIRST_ID) {
            Some(index) => format!("%{}", names[index]),
            None => format!("%new{}", &found[1]),
        });
    if std::env::var_os("SPIRV_SHRINK_BLESS").is_some() {
        fs::write(path.with_extension(EXPECTED), &*named).unwrap();
    }
    assert_eq!(named, fs::read_to_string(path.with_extension(EXPECTED)).unwrap());
}

fn number(text: &str, name: &str) -> Option<u32> {
    directive(text, name).map(|value| value.parse().unwrap())
}

fn input_module(text: &str) -> Vec<u8> {
    let mut module = Module::parse(&assemble(text)).unwrap();
    module.header.bound = number(text, "bound").unwrap_or(module.header.bound);
    module.header.generator = number(text, "generator").unwrap_or(module.header.generator);
    module.odd_bytes = vec![1; number(text, "odd bytes").unwrap_or(0) as usize];
    module.to_bytes()
}

fn edited(input: &[u8], pass: &str, name: &str, text: &str) -> Module {
    let module = analyse(input);
    let rules = Rules::default()
        .evaluated_on(directive(text, "evaluated").map(|_| DataOptions::default()), &crate::cancel::Cancel::new());
    let pass = PASSES.iter().find(|each| each.name == pass).expect("the folder names a pass");
    let edits = (pass.propose)(&module).into_iter().filter(|edit| slug(edit.kind.name) == name);
    let results = edits.map(|edit| applied(&module, &rules, &[edit], Tidying::Thorough));
    let skipped = number(text, "edit").unwrap_or(1) as usize - 1;
    results.filter(|result| result.to_bytes() != input).nth(skipped).expect("there is no such edit")
}

/// The output of `spirv-dis`, with what it cannot read as plain words.
fn listing(module: &Module, shows_header: bool) -> String {
    let mut readable = module.clone();
    readable.instructions.retain(|each| !each.is_undecoded());
    let output = run_tool("spirv-dis", &["--raw-id", "--no-header", "--no-indent"], &readable.to_bytes());
    let disassembly = String::from_utf8(output.stdout).unwrap();
    let mut lines = disassembly.lines();

    let mut listing = String::new();
    if shows_header {
        let (Header { generator, bound, .. }, odd) = (module.header, module.odd_bytes.len());
        listing += &format!(
            "; Version: {}\n; generator {generator}\n; bound {bound}\n; odd bytes {odd}\n",
            module.header.version()
        );
    }
    let raw = |each: &Instruction| Vec::from_iter(each.words().map(|word| format!("!{word:#010x}"))).join(" ");
    for instruction in &module.instructions {
        listing += &if instruction.is_undecoded() { raw(instruction) } else { lines.next().unwrap().to_owned() };
        listing.push('\n');
    }
    // A string may hold line breaks.
    listing.extend(lines.flat_map(|line| [line, "\n"]));
    listing
}

#[test]
fn each_move_has_an_example_and_each_example_a_test() {
    let declaration = Regex::new(r#"Move::new\(\s*"([^"]+)""#).unwrap();
    let mut moves = BTreeSet::new();
    for source in files_under(&project_path("src/passes"), ".rs") {
        moves.extend(declaration.captures_iter(&fs::read_to_string(source).unwrap()).map(|found| slug(&found[1])));
    }
    let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    assert_eq!(moves, example_inputs().iter().map(|path| stem(path)).collect());
    assert_eq!(moves, LISTED.iter().map(|name| name.replace('_', "-")).collect());
}

#[test]
fn the_fitted_table_names_only_moves_that_exist() {
    let is_stale = |name: &&str| !LISTED.contains(&&*slug(name).replace('-', "_"));
    let stale: Vec<&str> = CORRECTIONS.iter().map(|(name, _)| *name).filter(is_stale).collect();
    assert_eq!(stale, [""; 0]);
}

#[test]
fn the_manual_lists_each_pass_as_the_program_does() {
    let manual = fs::read_to_string(project_path("docs/passes.md")).unwrap();
    let listed: Vec<&str> = manual.lines().filter(|line| line.starts_with("| `")).take(PASSES.len()).collect();
    assert_eq!(listed, PASSES.iter().map(|pass| format!("| `{}` | {} |", pass.name, pass.summary)).collect::<Vec<_>>());
}
