//! An optimizer with the bugs that the examples name, so that no test breaks when the real one is mended.

use std::process::Command;

use super::Workspace;

/// Each bug shows on a module with a loop. All other work is left to the real optimizer.
const OPTIMIZER: &str = r#"
for word; do case $word in *.spv) module=${module:-$word} out=$word ;; esac; done
has() { spirv-dis "$module" | grep -q "$1"; }
rewrite() { spirv-dis "$module" | sed "$1" | spirv-as --target-env spv1.0 -o "$out" -; }
case " $* " in
  *' --loop-peeling '* | *' --loop-fusion='*)
    has OpLoopMerge && kill -SEGV $$
    exec cp "$module" "$out" ;;
  *' --ssa-rewrite --loop-unroll-partial='*)
    rewrite 's/OpIAdd/OpISub/'
    exit ;;
  *' --loop-unroll-partial='*)
    has OpLoopMerge && module=$OUTSIDE/shared-merge.spv
    exec cp "$module" "$out" ;;
esac"#;

const SHARED_MERGE: &str = r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "main"
    %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %true = OpConstantTrue %bool
    %main = OpFunction %void None %action
    %outer = OpLabel OpSelectionMerge %end None OpBranchConditional %true %inner %end
    %inner = OpLabel OpSelectionMerge %end None OpBranchConditional %true %then %end
    %then = OpLabel OpBranch %end
    %end = OpLabel OpReturn OpFunctionEnd"#;

impl Workspace {
    /// From now on, `tool` first runs this piece of shell for the workspace's commands.
    pub fn stand_in(&self, tool: &str, body: &str) {
        let real = super::succeed(Command::new("sh").args(["-c", r#"command -v "$0""#, tool]));
        let real = String::from_utf8(real).unwrap();
        self.script_on_path(tool, &format!("{body}\nexec '{}' \"$@\"", real.trim()));
    }

    /// A script that the workspace's commands can start by its bare name.
    pub fn script_on_path(&self, name: &str, body: &str) {
        self.script(self.outside("bin").join(name), body);
        if cfg!(windows) {
            self.write(self.outside(&format!("bin/{name}.cmd")), format!("@sh \"%~dp0{name}\" %*\r\n"));
        }
    }

    pub fn plant_optimizer_bugs(&self) {
        self.write(self.outside("shared-merge.spv"), super::assemble(SHARED_MERGE, "spv1.0"));
        self.stand_in("spirv-opt", OPTIMIZER);
    }
}
