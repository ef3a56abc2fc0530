//! A sandbox keeps its promises though no link can be made, as under Wine.

use super::{batch_file, reduces_with, tool_path, workspace};
use crate::common::names_in;

#[test]
fn a_run_sees_nothing_of_an_earlier_one_and_leaves_the_users_files_alone() {
    let workspace = workspace();
    for name in ["edited", "deleted", r"deep\edited", r"..\letters\private", r"..\loose"] {
        workspace.write(name, "old\r\n");
    }
    let body = r#"
        if exist new exit /b 1
        if exist "%TEMP%\new" exit /b 1
        if not exist deleted exit /b 1
        find "old" edited >nul
        if errorlevel 1 exit /b 1
        find "old" deep\edited >nul
        if errorlevel 1 exit /b 1
        for %%f in (edited deep\edited new "%TEMP%\new") do echo run>%%f
        del deleted
        tool finds %1"#;
    batch_file(&workspace, "check.cmd", body);
    reduces_with(&workspace, "check.cmd").never_says("warning");
    assert_eq!(["edited", "deleted", r"deep\edited"].map(|name| workspace.text(name)), ["old\r\n"; 3]);
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}

#[test]
fn a_script_reaches_a_neighbouring_folder_and_what_is_too_large_to_copy() {
    let workspace = workspace();
    workspace.write(r"..\build\bin\compiler.exe", workspace.read(tool_path(&workspace)));
    workspace.write("huge.bin", vec![0; 17 << 20]);
    (0..600).for_each(|number| drop(workspace.write(format!(r"crowd\{number}"), "")));
    workspace.write(r"crowd\scratch.spv", "mine");
    let body = r#"
        if not exist huge.bin exit /b 1
        if not exist crowd\599 exit /b 1
        copy /y %1 crowd\scratch.spv >nul
        ..\build\bin\compiler finds crowd\scratch.spv"#;
    batch_file(&workspace, "check.cmd", body);
    reduces_with(&workspace, "check.cmd");
    assert_eq!(workspace.text(r"crowd\scratch.spv"), "mine");
    assert_eq!([names_in(&workspace.path("crowd")).len(), names_in(&workspace.path(r"..\build\bin")).len()], [601, 1]);
    assert_eq!(names_in(&workspace.temporary_folder()), [""; 0]);
}
