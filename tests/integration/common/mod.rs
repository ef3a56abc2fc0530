//! What the end-to-end tests share: a scratch folder to run the program in, and the tools to judge it by.

mod planted;
pub mod processes;
pub mod shaders;

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_spirv-shrink");
/// The text of the `in.spv` of every workspace. It has one `OpFDiv`, one `OpFAdd` and one `OpFMul`.
pub const SHADER: &str = include_str!("shader.spvasm");
/// A shell line that succeeds if the module in `$1` has an `OpFDiv`.
pub const HAS_FDIV: &str = r#"spirv-dis "$1" | grep -q OpFDiv"#;
/// For a script: the user's own folder, and not the sandbox's copy of it.
pub const REAL_FOLDER: &str = "$OUTSIDE/../user/project/bug";
/// The script of a bundle that runs on this system.
pub const REPRO: &str = if cfg!(windows) { "repro.cmd" } else { "repro.sh" };
/// A `--launcher` that starts its command on this machine.
pub const PLAIN_LAUNCHER: &str = if cfg!(windows) { "'cmd /d /c'" } else { "env" };

/// A user's folder that holds `in.spv` and `check.sh` (which wants an `OpFDiv`), and a temporary folder of its own.
pub struct Workspace {
    root: TempDir,
}

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self { root: TempDir::with_prefix("shrink-test-").unwrap() };
        for folder in [workspace.folder(), workspace.temporary_folder(), workspace.outside("")] {
            fs::create_dir_all(folder).unwrap();
        }
        workspace.write("in.spv", assemble(SHADER, "spv1.0"));
        workspace.script("check.sh", HAS_FDIV);
        workspace
    }

    /// Deep enough that the parents which a sandbox mirrors are all the test's own.
    pub fn folder(&self) -> PathBuf {
        self.root.path().join("user").join("project").join("bug")
    }

    pub fn temporary_folder(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    /// A path that is no part of any sandbox. Scripts know its folder as `$OUTSIDE`.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().join("outside").join(name).components().collect()
    }

    /// Here and below, a relative `name` is in the user's folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder().join(name).components().collect()
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn executable(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write(name, content);
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    pub fn script(&self, name: impl AsRef<Path>, body: &str) -> PathBuf {
        self.executable(name, format!("#!/bin/sh\n{body}\n"))
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&self.read(name)).into_owned()
    }

    /// The lines that scripts have added to `$OUTSIDE/<name>`.
    pub fn log(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.outside(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn disassembly(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&succeed(tool("spirv-dis").arg(self.path(name)))).into_owned()
    }

    pub fn is_valid(&self, name: impl AsRef<Path>, validator_args: &[&str]) -> bool {
        tool("spirv-val").args(validator_args).arg(self.path(name)).output().unwrap().status.success()
    }

    /// Any program or script, set to run in the user's folder, with the stand-ins first on its PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let needs_shell = cfg!(windows) && is_script(&self.path(program.as_ref()));
        let mut command = Command::new(if needs_shell { OsStr::new("sh") } else { program.as_ref() });
        command.args(needs_shell.then_some(program));
        command.current_dir(self.folder()).stdin(Stdio::null());
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.temporary_folder())));
        let path = std::env::var_os("PATH").unwrap();
        let path = [self.outside("bin")].into_iter().chain(std::env::split_paths(&path));
        command.env("OUTSIDE", self.outside("")).env("PATH", std::env::join_paths(path).unwrap());
        command
    }

    /// spirv-shrink with the arguments in `line`, which is split as by a shell.
    pub fn shrink_command(&self, line: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(shlex::split(line).expect("closed quotes"));
        command
    }

    pub fn shrink(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.shrink_command(line))
    }

    /// Runs a line that the program has printed, in the shell that it is meant for.
    pub fn type_line(&self, line: &str) -> Outcome {
        // The last command keeps a shell from becoming the program, and so from dying of its signal.
        #[cfg(unix)]
        return Outcome::of(self.command("sh").args(["-c", &format!("{}; exit $?", line.trim())]));
        #[cfg(windows)]
        Outcome::of(std::os::windows::process::CommandExt::raw_arg(
            &mut self.command("cmd"),
            format!("/s /c \"{}\"", line.trim()),
        ))
    }

    /// Runs the script of a bundle.
    pub fn repro(&self, bundle: impl AsRef<Path>) -> Outcome {
        Outcome::of(&mut self.command(self.path(bundle).join(REPRO)))
    }

    /// Asserts that `out.spv` is smaller than `in.spv` and still has its `OpFDiv`.
    #[track_caller]
    pub fn assert_reduced(&self) {
        assert!(self.read("out.spv").len() < self.read("in.spv").len(), "the output is no smaller");
        assert!(self.disassembly("out.spv").contains("OpFDiv"), "the output is not interesting");
    }
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// A time limit that a quick script must keep even on a busy machine. Under Wine a start takes much longer.
pub fn ample(seconds: f64) -> f64 {
    if cfg!(windows) { 3.0 * seconds } else { seconds }
}

/// A path as one word of a line for [`Workspace::shrink`], or of a script.
pub fn quoted(path: impl AsRef<Path>) -> String {
    format!("'{}'", path.as_ref().display())
}

/// A text with a relative path in it, as the program prints that on this system.
pub fn native(text: &str) -> String {
    text.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// How a run of the program ended. The assertions can be chained.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "standard error:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in standard error:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "{text:?} is in standard error:\n{}", self.stderr);
        self
    }
}

/// A tool of the Khronos Group. A test that lacks it fails; it never skips.
pub fn tool(name: &str) -> Command {
    Command::new(which::which(name).unwrap_or_else(|_| {
        panic!("{name} is not on PATH; run scripts/test, or `apt-get install spirv-tools spirv-cross glslang-tools`")
    }))
}

/// Runs a command that must succeed, and gives its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[track_caller]
pub fn assemble(text: &str, environment: &str) -> Vec<u8> {
    let source = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&source, text).unwrap();
    succeed(tool("spirv-as").args(["--preserve-numeric-ids", "--target-env", environment, "-o", "-"]).arg(&source))
}

/// A path within the checkout.
pub fn project_file(path: impl AsRef<Path>) -> PathBuf {
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// The sorted names in a folder.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned());
    let mut names: Vec<String> = entries.collect();
    names.sort();
    names
}

/// Waits for something that another process brings about. The limit only keeps a failing test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
