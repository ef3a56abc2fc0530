//! `--crash` keeps the site of a crash. Each tool here crashes on every module, but at the input's site only on one
//! that has an `OpFDiv`.

use std::process::Command;

use crate::common::{Outcome, SHADER, Workspace, assemble, project_file, succeed};

/// Two functions that fault, and one that chooses between them.
const TWO_FAULTS: &str = "
    void divide(void) { FAULT; }
    void emit(void) { FAULT; }
    void lower(void) { has(F_DIV) ? divide() : emit(); }";
const LOWERS: &str = "static void compile(void) { lower(); }";

/// A workspace with `./tool`, built from `sites.h` and the C in `parts`.
fn with_tool(flags: &str, parts: &[&str]) -> Workspace {
    let workspace = Workspace::new();
    let source = workspace.write(workspace.outside("tool.c"), parts.join("\n"));
    let compiler = which::which("cc").expect("cc is not on PATH; run `apt-get install gcc`");
    let mut command = Command::new(compiler);
    command.args(["-w", "-pthread", "-include"]).arg(project_file("tests/integration/failures/sites.h"));
    succeed(command.args(flags.split_whitespace()).arg(source).arg("-o").arg(workspace.path("tool")));
    workspace
}

#[track_caller]
fn keeps_the_site(workspace: &Workspace, rest: &str) -> Outcome {
    let outcome = workspace.shrink(&format!("in.spv -o out.spv -j1 --step-limit 10 --crash {rest}"));
    let outcome = outcome.exits(0).never_says("warning");
    workspace.assert_reduced();
    outcome
}

/// Whether the result of a whole reduction still has this instruction.
fn result_has(workspace: &Workspace, options: &str, opcode: &str) -> bool {
    workspace.shrink(&format!("in.spv -o out.spv -j1 --crash {options} ./tool")).exits(0).never_says("warning");
    workspace.disassembly("out.spv").contains(opcode)
}

#[test]
fn the_site_is_named_when_it_is_learnt_and_in_the_report() {
    let workspace = with_tool("", &[TWO_FAULTS, LOWERS]);
    keeps_the_site(&workspace, "--report bug ./tool").says("SIGSEGV in divide, called from lower, called from compile");
    assert!(workspace.text("bug/report.md").contains("main (tool)"));
    let said = succeed(workspace.command("sh").arg("bug/repro.sh"));
    let said = String::from_utf8_lossy(&said);
    assert!(said.contains("not the site") && !said.contains("The bug shows"), "{said}");
}

#[test]
fn the_site_is_found_behind_a_shell_line_a_wrapper_and_a_launcher() {
    let workspace = with_tool("", &[TWO_FAULTS, LOWERS]);
    workspace.script("wrapper", "timeout 60 ./tool \"$1\"; status=$?; rm -f nothing; exit $status");
    for command in ["'cp {} copy && ./tool copy && echo done'", "./wrapper", "--launcher env ./tool"] {
        keeps_the_site(&workspace, command).says("in divide");
    }
}

#[test]
fn of_two_processes_that_crash_the_last_gives_the_site() {
    let workspace = with_tool("", &[TWO_FAULTS, LOWERS]);
    keeps_the_site(&workspace, "'./tool /dev/null; ./tool {}'").says("in divide");
}

#[test]
fn a_parent_that_raises_the_signal_of_its_child_is_not_the_site() {
    let parent =
        "static void compile(void) { int status; if (!fork()) lower(); wait(&status); raise(WTERMSIG(status)); }";
    keeps_the_site(&with_tool("", &[TWO_FAULTS, parent]), "./tool").says("in divide");
}

#[test]
fn the_site_is_that_of_the_thread_that_crashes() {
    let threads =
        "static void compile(void) { pthread_t other; pthread_create(&other, 0, lower, 0); pthread_join(other, 0); }";
    keeps_the_site(&with_tool("", &[TWO_FAULTS, threads]), "./tool").says("in divide");
}

#[test]
fn the_frames_of_abort_do_not_count_even_in_a_static_program_without_names() {
    let aborts = TWO_FAULTS.replace("FAULT", "abort()");
    keeps_the_site(&with_tool("", &[&aborts, LOWERS]), "./tool").says("SIGABRT in divide");
    keeps_the_site(&with_tool("-static", &[&aborts, LOWERS]), "./tool").says("SIGABRT in divide");
    keeps_the_site(&with_tool("-static -s", &[&aborts, LOWERS]), "./tool").says("in tool+0x");
}

#[test]
fn templates_of_the_standard_library_do_not_count() {
    // These are the symbols of `std::a()` and so on.
    let library = "
        void _ZSt1av(void) { FAULT; }
        void _ZSt1bv(void) { _ZSt1av(); }
        void _ZSt1cv(void) { _ZSt1bv(); }";
    let workspace = with_tool("", &[library, &TWO_FAULTS.replace("FAULT", "_ZSt1cv()"), LOWERS]);
    keeps_the_site(&workspace, "./tool").says("SIGSEGV in divide");
}

#[test]
fn however_a_handler_ends_the_process_the_site_is_that_of_the_fault() {
    for ending in [
        "signal(number, SIG_DFL); raise(number)",
        "signal(number, SIG_DFL); kill(getpid(), number)",
        "signal(number, SIG_DFL)",
        "abort()",
        "_exit(128 + number)",
    ] {
        let handler = format!(
            "void end(int number) {{ {ending}; }}
             void tidy_up(int number) {{ end(number); }}
             void on_fault(int number) {{ tidy_up(number); }}
             static void compile(void) {{
               sigaction(SIGSEGV, &(struct sigaction){{.sa_handler = on_fault, .sa_flags = length % 2 * SA_NODEFER}}, 0);
               lower();
             }}"
        );
        keeps_the_site(&with_tool("", &[TWO_FAULTS, &handler]), "./tool").says("in divide");
    }
}

#[test]
fn a_fault_that_the_tool_survives_is_not_the_site() {
    let probes = "
        sigjmp_buf recovery;
        void recover(int number) { siglongjmp(recovery, number); }
        static void compile(void) {
          signal(SIGSEGV, recover);
          if (!sigsetjmp(recovery, 1)) FAULT;
          signal(SIGSEGV, SIG_DFL);
          lower();
        }";
    keeps_the_site(&with_tool("", &[TWO_FAULTS, probes]), "./tool").says("in divide");
}

/// A tool whose handler jumps out of the fault in `work`, and which then does `after`.
fn with_guard(work: &str, after: &str) -> Workspace {
    let guard = format!(
        "sigjmp_buf recovery;
         void recover(int number) {{ siglongjmp(recovery, number); }}
         void give_up(void) {{ abort(); }}
         void give_up_too(void) {{ abort(); }}
         static void compile(void) {{
           signal(SIGSEGV, recover);
           if (!sigsetjmp(recovery, 1)) {work};
           {after};
         }}"
    );
    with_tool("", &[TWO_FAULTS, &guard])
}

#[test]
fn a_fault_that_the_tool_survives_only_to_abort_is_the_site() {
    keeps_the_site(&with_guard("lower()", "give_up()"), "./tool").says("SIGABRT in give_up, after a fault in divide");
}

#[test]
fn an_abort_after_a_harmless_fault_keeps_its_own_site_too() {
    keeps_the_site(&with_guard("FAULT", "has(F_DIV) ? give_up() : give_up_too()"), "./tool");
}

#[test]
fn a_call_through_a_null_pointer_is_the_fault_of_its_caller() {
    let calls = TWO_FAULTS.replace("FAULT", "((void (*)(void))nowhere)()");
    keeps_the_site(&with_tool("", &[&calls, LOWERS]), "./tool").says("in divide, called from lower");
}

#[test]
fn generated_code_is_one_site_wherever_it_lies() {
    // Neither x86-64 nor AArch64 can run these bytes.
    let generates = "
        void emit(void) { raise(SIGILL); }
        static void compile(void) {
          char *code = mmap(0, 1 << 16, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          memset(code, 0xff, 1 << 16);
          has(F_DIV) ? ((void (*)(void))(code + 4 * length))() : emit();
        }";
    keeps_the_site(&with_tool("", &[generates]), "./tool").says("in generated code");
}

#[test]
fn an_overflow_keeps_the_functions_that_recur_wherever_the_stack_ends() {
    let recurs = "
        void walk_type(void);
        void walk_member(void) { walk_type(); }
        void walk_struct(void) { walk_member(); }
        void walk_type(void) { walk_struct(); }
        void walk_block(void) { walk_block(); }
        static void compile(void) {
          volatile char scratch[16 * length + 1];
          scratch[0] = 0;
          has(F_DIV) ? walk_type() : walk_block();
        }";
    keeps_the_site(&with_tool("", &[recurs]), "'ulimit -s 1024; ./tool {}'")
        .says("overflows in walk_member, walk_struct, walk_type");
}

#[test]
fn only_as_many_functions_count_as_are_asked_for() {
    let tool = "
        void find(void) { FAULT; }
        void look_up(void) { find(); }
        void divide(void) { look_up(); }
        void fold(void) { divide(); }
        void emit(void) { look_up(); }
        static void compile(void) { !has(F_DIV) ? emit() : has(F_MUL) ? fold() : divide(); }";
    let workspace = with_tool("-s", &[tool]);
    assert!(!result_has(&workspace, "", "OpFMul"));
    workspace.assert_reduced();
    assert!(result_has(&workspace, "--crash-frames 4", "OpFMul"));
    for options in ["--crash-frames 2", "--crash-frames 0"] {
        workspace.shrink(&format!("in.spv -o out.spv -j1 --crash {options} ./tool")).exits(0).never_says("unknown");
        assert!(!workspace.disassembly("out.spv").contains("OpFDiv"));
    }
}

#[test]
fn two_faults_in_one_function_are_two_failures_with_two_descriptions() {
    let workspace = with_tool("", &["static void compile(void) { if (has(F_DIV)) FAULT;\n FAULT; }"]);
    keeps_the_site(&workspace, "./tool");
    workspace.write("in/a.spv", workspace.read("in.spv"));
    workspace.write("in/b.spv", assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0"));
    workspace.shrink("in -o bugs --step-limit 0 --crash ./tool").exits(0);
    let failures = &workspace.json("bugs/summary.json")["failures"];
    assert!(failures[1].is_object() && failures[0]["description"] != failures[1]["description"], "{failures}");
}

#[test]
fn one_warning_says_that_there_is_no_site() {
    let workspace = Workspace::new();
    workspace.script("remote", r#"./check.sh "$1" && exit 139"#);
    let outcome = workspace.shrink("in.spv -o out.spv --step-limit 5 --crash ./remote").exits(0);
    assert_eq!(outcome.stderr.matches("the site of the crash is unknown").count(), 1);
    workspace.assert_reduced();
}

#[test]
fn a_sanitizer_gives_the_site_whatever_the_exit_status() {
    keeps_the_site(&with_tool("-fsanitize=address", &[TWO_FAULTS, LOWERS]), "./tool").says("in divide").says("SEGV");
    let overflows = TWO_FAULTS.replace("FAULT", "volatile int most = 0x7fffffff; most += (int)length");
    keeps_the_site(&with_tool("-fsanitize=undefined", &[&overflows, LOWERS]), "./tool").says("integer overflow");
}

#[test]
fn a_leak_is_found_though_its_sanitizer_cannot_work_when_traced() {
    let leaks = TWO_FAULTS.replace("FAULT", "for (int i = 0; i < 9; i++) malloc(8)");
    keeps_the_site(&with_tool("-fsanitize=address", &[&leaks, LOWERS]), "./tool")
        .says("memory leaks")
        .says("in divide");
}

#[test]
fn a_run_that_starts_a_debugger_is_repeated_without_tracing() {
    let workspace = with_tool("", &[TWO_FAULTS, LOWERS]);
    // This stands in for one: it succeeds only if it is not traced itself.
    succeed(workspace.command("cp").args(["/bin/sh", "gdb"]));
    workspace.script("wrapper", r#"./gdb -c 'grep -q "^TracerPid:.0$" /proc/$$/status' && ./tool "$1""#);
    workspace
        .shrink("in.spv -o out.spv --step-limit 2 --crash ./wrapper")
        .exits(0)
        .says("site of the crash is unknown");
}

#[test]
fn a_traced_process_gets_its_signals_and_can_be_paused() {
    let signals = "
        volatile int got;
        void note(int number) { got = number; }
        static void compile(void) {
          int status, child = fork();
          if (!child) { raise(SIGSTOP); _exit(0); }
          waitpid(child, &status, WUNTRACED);
          usleep(20000);
          if (!WIFSTOPPED(status) || waitpid(child, &status, WNOHANG)) return;
          kill(child, SIGCONT);
          waitpid(child, &status, 0);
          signal(SIGRTMIN, note);
          raise(SIGRTMIN);
          if (got == SIGRTMIN) lower();
        }";
    keeps_the_site(&with_tool("", &[TWO_FAULTS, signals]), "./tool").says("in divide");
}

#[test]
fn a_traced_run_leaves_no_process_even_if_it_times_out() {
    let workspace = with_tool("", &[TWO_FAULTS, LOWERS]);
    let daemon = r#"setsid sleep 300 & echo $! >>"$OUTSIDE/pids""#;
    workspace.script("wrapper", &format!("{daemon}\n./check.sh \"$1\" || sleep 300\n./tool \"$1\""));
    keeps_the_site(&workspace, "--timeout 1.5 -j4 --step-limit 4 ./wrapper");
    assert_eq!(crate::common::processes::survivors(&workspace), [""; 0]);
}
