//! What the files of a bundle are called.

/// The report and the script both name the format. Its number goes up when a file's name or meaning changes.
pub const FORMAT_NAME: &str = "spirv-shrink bundle, format";
pub const FORMAT_VERSION: u32 = 1;

pub const REPORT: &str = "report.md";
pub const REPRO: &str = "repro.sh";
pub const REPRO_CMD: &str = "repro.cmd";
/// The script that runs on this system.
pub const OWN_REPRO: &str = if cfg!(windows) { REPRO_CMD } else { REPRO };
pub const AMBER: &str = "repro.amber";
/// The folder of the user's files, in a copy of which the command runs.
pub const FILES: &str = "files";
/// What `{out}` is called.
pub const WRITTEN: &str = "out.spv";
/// What the command wrote there for the result. It has another name, or the command of the report would replace it.
pub const TOOLS_OUTPUT: &str = "written.spv";

/// `reduced.spv` for the first module, `reduced.2.spv` for the second.
pub fn binary_name(index: usize) -> String {
    if index == 0 { "reduced.spv".to_owned() } else { format!("reduced.{}.spv", index + 1) }
}

pub fn assembly_name(index: usize) -> String {
    binary_name(index) + "asm"
}

/// It keeps its extension, but never takes the name of a module's own file. The scripts put the name into a line for a
/// shell, so it has no sign that means something there.
pub fn whole_file_name(extension: &str) -> String {
    let extension = extension.replace(|sign: char| !sign.is_alphanumeric() && !"+-".contains(sign), "_");
    match extension.to_ascii_lowercase().as_str() {
        "" => "reduced".to_owned(),
        "spv" | "spvasm" => format!("reduced.whole.{extension}"),
        _ => format!("reduced.{extension}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_never_becomes_code() {
        assert_eq!(["c++", "x;touch $(a)%b%"].map(whole_file_name), ["reduced.c++", "reduced.x_touch___a__b_"]);
    }
}
