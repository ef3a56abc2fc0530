//! `repro.cmd`: the command and its checks as a batch file, for a system with no `sh`.

mod good;
mod messages;
mod quoting;

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::messages::{Expected, FIND, MessageScript, SCRIPT_NAME};
use self::quoting::{command_line, literal};
use super::audience::BundleReaders;
use super::content::BundleContent;
use super::driver_variables::driver_variables;
use super::layout::{FILES, FORMAT_NAME, FORMAT_VERSION, REPRO_CMD, WRITTEN};
use super::packing::Packing;
use crate::failure::message::Line;
use crate::failure::{Audience, Symptom};
use crate::process::{Ending, INPUT_MARK, OUTPUT_MARK, UserCommand, in_double_quotes, platform};
use crate::subject::DataChoice;

const POWERSHELL: &str = "powershell -NoProfile -NonInteractive -Command";
/// The status that stands for a run whose time was up, as with `timeout` on Unix.
const TIMED_OUT: i32 = 124;
/// The status of `:try` if the good command fails too.
const BOTH_FAIL: i32 = 3;

/// The labels of a command, and of the runs that judge what it wrote.
struct Labels {
    command: &'static str,
    validator: &'static str,
    comparison: &'static str,
    copy: &'static str,
}

const BAD: Labels = Labels { command: "bad", validator: "val", comparison: "cmp", copy: "cp" };

struct BatchFile<'a> {
    readers: BundleReaders<'a>,
    /// The options that give the evaluator its data.
    data_options: String,
    /// The lines of `:try`, which exits with 0 if one run shows the bug.
    tests: Vec<String>,
    /// The labels of the commands, with their lines. A command may be a batch file, which would never return to its caller.
    /// So each gets a `cmd.exe` of its own, which starts this file at that label.
    commands: Vec<(&'static str, String)>,
    messages: MessageScript,
}

pub fn write(content: &BundleContent, packing: &Packing, bundle: &Path) -> Result<()> {
    let needs_data = content.findings.failure.is_wrong_result() && content.findings.device().is_none();
    let data_options =
        if needs_data { write_data(content.findings.experiment.data.clone(), bundle)? } else { String::new() };
    let (tests, commands, messages) = Default::default();
    let mut file = BatchFile { readers: BundleReaders { content, packing }, data_options, tests, commands, messages };
    file.add_tests();
    if let Some(text) = file.messages.text() {
        fs::write(bundle.join(SCRIPT_NAME), text)?;
    }
    Ok(fs::write(bundle.join(REPRO_CMD), script(&file))?)
}

/// Puts the files of `data` beside the script, since a batch file cannot hold them. Gives the options for that data.
fn write_data(mut data: DataChoice, bundle: &Path) -> Result<String> {
    let save = |name: &dyn Display, bytes: &[u8]| {
        let file = bundle.join(format!("data.{name}.bin"));
        fs::write(&file, bytes).map(|()| file)
    };
    let buffers = data.options.buffers.iter().map(|(binding, bytes)| Ok((*binding, save(binding, bytes)?)));
    data.buffer_files = buffers.collect::<Result<_>>()?;
    data.push_constants_file = data.options.push_constants.as_ref().map(|bytes| save(&"push", bytes)).transpose()?;
    let folder = literal(bundle.join("").as_os_str());
    let words = data.words()?.into_iter().map(|word| in_double_quotes(&literal(&word).replace(&folder, "%dir%")));
    Ok(words.collect::<Vec<_>>().join(" "))
}

fn script(file: &BatchFile) -> String {
    if file.commands.iter().any(|(_, line)| line.contains(|letter: char| letter.is_control() && letter != '\t')) {
        return "@echo A batch file cannot hold the line breaks in this command.\r\n@exit /b 2\r\n".to_owned();
    }
    let text = file.text();
    // A batch file is read in the console's code page.
    let to_utf8 = "for /f \"tokens=2 delims=:.\" %%p in ('chcp') do set \"cp=%%p\"\nchcp 65001 >nul 2>&1\n";
    let [switch, restore] = if text.is_ascii() { ["", ""] } else { [to_utf8, "chcp %cp% >nul 2>&1\n"] };
    let both_fail = match file.readers.packing.good {
        Some(_) => format!("if \"%ok%\"==\"{BOTH_FAIL}\" (\n  echo The good command fails too.\n  exit /b 1\n)\n"),
        None => String::new(),
    };
    let findings = file.readers.content.findings;
    let (tries, success) = (
        findings.tries,
        findings.failure.shell_gap().map_or_else(|| "The bug shows.".to_owned(), |gap| gap.replace(['(', ')'], "")),
    );
    format!(
        r#"@echo off
rem Exits with 0 if the bug shows, with 1 if not. ({FORMAT_NAME} {FORMAT_VERSION})
setlocal DisableDelayedExpansion
if not "%~1"=="" goto %~1
{switch}set "dir=%~dp0"
set "how="
set n=0
:new
if not exist "%TEMP%" exit /b 2
set "at=%TEMP%\repro.%RANDOM%%RANDOM%"
set /a n+=1 >nul
mkdir "%at%" 2>nul
if errorlevel 1 if %n% lss 99 goto new
copy "%~f0" "%at%\{REPRO_CMD}" >nul
if errorlevel 1 exit /b 2
pushd "%at%"
set n=0
:again
set /a n+=1 >nul
call :try
set "ok=%errorlevel%"
if "%ok%"=="1" if %n% lss {tries} goto again
popd
rmdir /s /q "%at%"
{restore}if "%ok%"=="0" echo {success}%how%
if "%ok%"=="1" echo The bug does not show, with exit status %rc%.
{both_fail}exit /b %ok%
{text}"#
    )
    .replace('\n', "\r\n")
}

impl BatchFile<'_> {
    fn text(&self) -> String {
        let commands = self.commands.iter().map(|(label, line)| format!("\n:{label}\n{line}\nexit /b %errorlevel%\n"));
        format!("\n:try\n{}\nexit /b 0\n{}", self.tests.join("\n"), commands.collect::<String>())
    }

    fn add_tests(&mut self) {
        let BundleReaders { content, packing } = self.readers;
        let findings = content.findings;
        for (name, tool) in &packing.tools {
            let folder = tool.parent().filter(|_| is_found_as(tool, name));
            self.tests
                .extend(folder.map(|it| format!(r#"if "%n%"=="1" set "PATH={};%PATH%""#, literal(it.as_os_str()))));
        }
        for variable in
            driver_variables(content).iter().filter(|it| it.is_portable && !it.value.contains(['"', '\n', '\r']))
        {
            self.tests.push(format!(r#"set "{}={}""#, variable.name, literal(variable.value.as_ref())));
        }
        let checks = &findings.experiment.checks;
        let limit =
            checks.iter().find_map(|check| check.timeout().or(check.processor_time())).map(|time| time.as_millis());
        self.run_afresh(BAD.command, &packing.command, limit);
        if limit.is_some() {
            self.expect_status(TIMED_OUT);
        }
        let symptoms = Vec::from_iter(findings.failure.symptoms().iter().map(Box::as_ref));
        self.expect_symptoms(&symptoms, &findings.failure.exact_lines(), &packing.command, BAD.command, &BAD);
        if let Some(good) = &packing.good {
            self.add_good_tests(good, limit);
        }
    }

    /// Runs `command` on new copies of the files. Its status goes to `%rc%`, and all that it prints to `log`.
    fn run_afresh(&mut self, label: &'static str, command: &UserCommand, time_limit_ms: Option<u128>) {
        let BundleReaders { content, packing } = self.readers;
        self.tests.push("cd /d \"%at%\"\nif exist run rmdir /s /q run\nmkdir run\\cwd".to_owned());
        for file in &content.tested {
            self.tests.push(format!(r#"copy "%dir%{}" run >nul"#, literal(file.name.as_ref())));
            self.tests.push("if errorlevel 1 exit /b 2".to_owned());
        }
        if !packing.files.is_empty() {
            self.tests.push(format!(r#"xcopy "%dir%{FILES}" run\cwd /e /h /i /q /y >nul"#));
        }
        self.tests.push(r"cd run\cwd".to_owned());
        self.run(label, self.line(command), time_limit_ms);
    }

    fn run(&mut self, label: &'static str, command: String, time_limit_ms: Option<u128>) {
        let start = format!(r"/d /c ..\..\{REPRO_CMD} {label}");
        let line = match time_limit_ms {
            None => format!("cmd {start}"),
            // Without a look at its handle, PowerShell does not keep the status of a process.
            Some(limit) => format!(
                "{POWERSHELL} \"$p = Start-Process cmd '{start}' -NoNewWindow -PassThru; $null = $p.Handle; \
                 if ($p.WaitForExit({limit})) {{ exit $p.ExitCode }}; taskkill /f /t /pid $p.Id; exit {TIMED_OUT}\""
            ),
        };
        // Of a comparison that works, only the indented lines are about the bug.
        let show = if label == BAD.comparison {
            format!("if not \"%rc%\"==\"0\" type ..\\log\nif \"%rc%\"==\"0\" {FIND} \"    \" <..\\log")
        } else {
            r"type ..\log".to_owned()
        };
        self.tests.push(format!("{line} <nul >..\\log 2>&1\nset \"rc=%errorlevel%\"\n{show}"));
        self.commands.push((label, command));
    }

    /// Adds the lines that exit with 1 unless the run of `command` has shown `symptoms` and printed `exact_lines`.
    /// `log_label` names the test of what it printed.
    fn expect_symptoms(
        &mut self,
        symptoms: &[&dyn Symptom],
        exact_lines: &[Line],
        command: &UserCommand,
        log_label: &str,
        labels: &Labels,
    ) {
        let patterns = symptoms.iter().filter_map(|symptom| symptom.user_pattern());
        let mut printed = Vec::from_iter(patterns.map(|it| Expected::Match(self.readers.user_pattern(it))));
        let wrong_result = symptoms.iter().find(|symptom| symptom.is_wrong_result());
        let lines =
            |lines: &[Line]| Vec::from_iter(lines.iter().map(|it| Expected::Line(self.readers.learnt_pattern(it))));
        let (mut statuses, mut validations) = (Vec::new(), Vec::new());
        for symptom in symptoms {
            if let Some(validator) = symptom.validator() {
                validations.push((validator, lines(symptom.lines())));
            } else if !symptom.is_wrong_result() {
                statuses.extend(symptom.exit_status());
                printed.extend(lines(symptom.lines()));
                match symptom.facts().first().map(String::as_str).filter(|_| symptom.lines().is_empty()) {
                    Some("crash") => printed.push(Expected::NoError),
                    Some("same-error") => printed.push(Expected::Nothing),
                    _ => {}
                }
            }
        }
        validations.last_mut().map_or(&mut printed, |(_, expected)| expected).extend(lines(exact_lines));
        statuses.extend((!validations.is_empty() || wrong_result.is_some()).then_some(0));
        statuses.into_iter().for_each(|status| self.expect_status(status));
        self.expect_messages(log_label, &printed);

        for (validator, expected) in validations {
            self.tests.push(format!(r"if not exist ..\{WRITTEN} exit /b 1"));
            let program = self.readers.program(&validator.program);
            let words = [vec![program], validator.options(), vec![OUTPUT_MARK.into()]].concat();
            self.run(labels.validator, self.line(&UserCommand::Words(words)), None);
            self.tests.push(r#"if "%rc%"=="0" exit /b 1"#.to_owned());
            self.expect_messages(labels.validator, &expected);
        }
        if let Some(symptom) = wrong_result {
            let line = self.wrong_result_line(command, symptom.programs().first().copied(), labels.copy);
            self.run(labels.comparison, line, None);
            self.expect_status(0);
        }
    }

    /// The line by which spirv-shrink itself, with no step to make, succeeds if it sees a wrong result.
    fn wrong_result_line(&mut self, command: &UserCommand, evaluator: Option<&Path>, copy: &'static str) -> String {
        const CHECKING: &str = r"--wrong-result --step-limit=0 -o ..\same.spv";
        let Some(evaluator) = evaluator.map(|path| self.readers.program(path)) else {
            // On a driver, the command is our own `--run`.
            let words = command.words().into_iter().filter(|word| word != "--run");
            return format!("{} {CHECKING}", self.line(&UserCommand::Words(words.collect())));
        };
        // In place of the tool, this file hands over what the tool has just written.
        self.commands.push((copy, format!(r#"copy "%at%\run\{WRITTEN}" "%~3""#)));
        let start = self.line(&UserCommand::Words(vec![evaluator, INPUT_MARK.into()]));
        format!(r#"{start} {CHECKING} {} -- "%at%\{REPRO_CMD}" {copy} {INPUT_MARK} {OUTPUT_MARK}"#, self.data_options)
    }

    fn line(&self, command: &UserCommand) -> String {
        let BundleReaders { content, packing } = self.readers;
        let mut command = command.clone();
        if let UserCommand::Words(words) = &mut command {
            let program = Path::new(&words[0]);
            let source = packing.files.get(program.strip_prefix(".").unwrap_or(program));
            let interpreter = platform::interpreter_of(source.map_or(program, PathBuf::as_path));
            // `repro.sh` can link a tool under a new name, as for two releases of it. Here it goes by its path.
            if let Some(tool) = packing.tools.get(&words[0]).filter(|tool| !is_found_as(tool, &words[0])) {
                words[0] = tool.into();
            }
            words.splice(..0, interpreter);
        }
        command_line(&command, &Vec::from_iter(content.tested.iter().map(|file| file.name.as_str())))
    }

    fn expect_status(&mut self, status: i32) {
        let of_signal = Ending::Exited(status).signal().map_or_else(Vec::new, platform::statuses_of_signal);
        let tests: String = [status].iter().chain(&of_signal).map(|it| format!(r#"if not "%rc%"=="{it}" "#)).collect();
        self.tests.push(tests + "exit /b 1");
    }

    fn expect_messages(&mut self, label: &str, expected: &[Expected]) {
        if !expected.is_empty() {
            self.tests.push(self.messages.check(label, expected));
        }
    }
}

/// Whether `name` starts `tool` once its folder is on PATH.
fn is_found_as(tool: &Path, name: &OsStr) -> bool {
    [tool.file_name(), tool.file_stem()].contains(&Some(name))
}
