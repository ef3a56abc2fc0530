//! The lines of `repro.cmd` that run and judge the good command.

use std::path::Path;

use super::messages::FIND;
use super::{BOTH_FAIL, BatchFile, Labels};
use crate::failure::Symptom;
use crate::process::UserCommand;
use crate::report::audience::BundleReaders;
use crate::report::packing::is_bare;
use crate::vulkan::NO_SETUP;

/// The status of `cmd.exe` for a program that it does not find.
const NOT_FOUND: i32 = 9009;
const GOOD: Labels = Labels { command: "good", validator: "val2", comparison: "cmp2", copy: "cp2" };

impl BatchFile<'_> {
    /// The good command must succeed, and must show no symptom of the failure.
    pub(super) fn add_good_tests(&mut self, good: &UserCommand, time_limit_ms: Option<u128>) {
        let BundleReaders { content, packing } = self.readers;
        self.run_afresh(GOOD.command, good, time_limit_ms);
        // A maintainer who lacks the good command can still see the bug. A script of the bundle that lacks a helper ends
        // with the same status, and must not pass.
        if good.words().first().is_some_and(|it| is_bare(it) && !packing.files.contains_key(Path::new(it))) {
            self.excuse_missing("command", &format!(r#"if "%rc%"=="{NOT_FOUND}""#));
        }
        if content.findings.good_device().is_some() {
            self.tests.push(format!(r#"{FIND} "{NO_SETUP}" <..\log >nul"#));
            self.excuse_missing("device", "if not errorlevel 1");
        }
        // `how` is set if only fixed words can be checked, and a sound run may print those too.
        self.tests.push(format!("if not \"%rc%\"==\"0\" exit /b {BOTH_FAIL}\nif defined how exit /b 0"));
        let symptoms = content.findings.failure.symptoms().iter().map(Box::as_ref);
        for (index, symptom) in symptoms.filter(|it| may_show_in_success(*it)).enumerate() {
            let label = format!("{}{index}", GOOD.command);
            self.tests.push(format!(
                r#"call :{label} >nul
if "%errorlevel%"=="0" exit /b {BOTH_FAIL}
goto {label}.end
:{label}"#
            ));
            self.expect_symptoms(&[symptom], &[], good, &label, &GOOD);
            self.tests.push(format!("exit /b 0\n:{label}.end"));
        }
    }

    /// Leaves `:try` with success if `condition` holds, and notes what was missing.
    fn excuse_missing(&mut self, missing: &str, condition: &str) {
        self.tests
            .push(format!("{condition} (\n  set \"how=%how% The good {missing} was not found.\"\n  exit /b 0\n)"));
    }
}

/// Whether a run that exits with 0 in time can still show `symptom`.
fn may_show_in_success(symptom: &dyn Symptom) -> bool {
    let is_printed = symptom.user_pattern().is_some() || !symptom.lines().is_empty();
    symptom.exit_status().is_none() && (is_printed || symptom.validator().is_some() || symptom.is_wrong_result())
}
