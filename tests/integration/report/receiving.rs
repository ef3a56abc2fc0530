//! What a maintainer does with a bundle.

use std::fs;
use std::path::PathBuf;

use crate::common::{SHADER, Workspace, assemble, names_in};

/// Most tests are about the bundle, not about how small its module is.
pub const QUICK: &str = "in.spv -o out.spv --step-limit=1 --report bundle";

/// Moves the bundle away and removes all else of the user's, as if it had gone to a maintainer.
pub fn send_away(workspace: &Workspace) -> PathBuf {
    let bundle = workspace.outside("received it's here");
    fs::rename(workspace.path("bundle"), &bundle).unwrap();
    fs::remove_dir_all(workspace.folder()).unwrap();
    fs::create_dir(workspace.folder()).unwrap();
    bundle
}

/// The script must tell the module from one without an `OpFDiv`.
#[track_caller]
pub fn assert_repro_judges(workspace: &Workspace) {
    let bundle = send_away(workspace);
    let before = names_in(&bundle);
    workspace.repro(&bundle).exits(0);
    fs::write(bundle.join("reduced.spv"), assemble(&SHADER.replace("OpFDiv", "OpFSub"), "spv1.0")).unwrap();
    workspace.repro(&bundle).exits(1);
    assert_eq!(names_in(&bundle), before);
    assert!(names_in(&workspace.folder()).is_empty() && names_in(&workspace.temporary_folder()).is_empty());
}
