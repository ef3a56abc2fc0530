//! Reduces benchmark cases in this process, and prints the bytes, the runs and the moves of each. `bench/run ablate`
//! starts it once for each mechanism that it switches off.
//!
//! Usage: ablate MEMO ENVIRONMENT CASE...
//!
//! What a case's script and `spirv-val` have said of a module is kept in the folder MEMO, so that only new modules
//! cost a process.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use sha2::{Digest, Sha256};
use spirv_shrink::{Event, Reducer};

/// A program that accepts or refuses modules, with its answers so far.
struct Judge {
    program: PathBuf,
    args: Vec<String>,
    scratch: PathBuf,
    memo: Mutex<(HashMap<String, bool>, File)>,
}

impl Judge {
    fn new(program: PathBuf, args: &[&str], memo: &Path) -> Self {
        let known = fs::read_to_string(memo).unwrap_or_default();
        let answers = known.lines().filter_map(|line| line.split_once(' '));
        let answers = answers.map(|(hash, answer)| (hash.to_owned(), answer == "true")).collect();
        let file = File::options().create(true).append(true).open(memo).expect("the memo can be written");
        let scratch = memo.with_extension(format!("{}.spv", std::process::id()));
        let args = args.iter().map(|arg| (*arg).to_owned()).collect();
        Self { program, args, scratch, memo: Mutex::new((answers, file)) }
    }

    fn accepts(&self, module: &[u32]) -> bool {
        let bytes: Vec<u8> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
        let hash: String = Sha256::digest(&bytes)[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        let (answers, file) = &mut *self.memo.lock().expect("no judge has panicked");
        *answers.entry(hash).or_insert_with_key(|hash| {
            fs::write(&self.scratch, bytes).expect("the module can be written");
            let mut command = Command::new(&self.program);
            let status =
                command.args(&self.args).arg(&self.scratch).stdout(Stdio::null()).stderr(Stdio::null()).status();
            let answer = status.expect("the program starts").success();
            fs::remove_file(&self.scratch).expect("the module can be removed");
            file.write_all(format!("{hash} {answer}\n").as_bytes()).expect("the memo can be written");
            answer
        })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (memo, environment) = args.next().zip(args.next()).ok_or("usage: ablate MEMO ENVIRONMENT CASE...")?;
    let memo = PathBuf::from(memo);
    for case in args.map(PathBuf::from) {
        let name = case.file_name().ok_or("a case is a folder")?.display().to_string();
        let bytes = fs::read(case.join("input.spv"))?;
        let input: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let key = format!("{name}-{}", bytes.len());
        let script = Judge::new(case.join("test.sh"), &[], &memo.join(format!("{key}.verdicts")));
        let validity = memo.join(format!("{key}.{environment}"));
        let validator = Judge::new("spirv-val".into(), &["--target-env", &environment], &validity);
        let outcome = Reducer::new()
            .validator(|module| validator.accepts(module))
            .on_event(|event| {
                if let Event::Tested { pass, edits, module, interesting, .. } = event {
                    let verdict = if interesting { "interesting" } else { "not interesting" };
                    println!("{pass}: {edits}: {} bytes, {verdict}", 4 * module.len());
                }
            })
            .reduce(&input, |module| script.accepts(module))?;
        println!("= {name} {} {}", 4 * outcome.module.len(), outcome.steps);
    }
    Ok(())
}
