//! Writing a command into a batch file, so that the user's text stays text.

use std::ffi::OsStr;

use crate::pattern::pattern;
use crate::process::{UserCommand, WordPart, in_double_quotes, word_parts};
use crate::report::layout::WRITTEN;

/// Text that stays as it is between double quotes in a batch file.
pub fn literal(text: &OsStr) -> String {
    text.to_string_lossy().replace('%', "%%")
}

/// The line that runs `command` in `run\cwd`, on the files with these names in `run`.
pub fn command_line(command: &UserCommand, files: &[&str]) -> String {
    // In a typed line, only `%NAME%` stands for a variable. In a batch file, any other percent sign must be doubled.
    pattern!(PERCENT, r"(%[A-Za-z_][\w()]*%)|%");
    let typed = |text: &str| {
        PERCENT
            .replace_all(text, |found: &regex::Captures| found.get(1).map_or("%%", |it| it.as_str()).to_owned())
            .into_owned()
    };
    let fill = |word: &OsStr, text: &dyn Fn(&str) -> String, path: &dyn Fn(&str) -> String| -> String {
        let spelt = word_parts(word.as_encoded_bytes(), files.len()).into_iter().map(|part| match part {
            WordPart::Text(bytes) => text(&String::from_utf8_lossy(bytes)),
            WordPart::File(index) => path(&format!(r"%at%\run\{}", literal(files[index].as_ref()))),
            WordPart::Output => path(&format!(r"%at%\run\{WRITTEN}")),
        });
        spelt.collect()
    };
    match command {
        UserCommand::ShellLine(line) => fill(line, &typed, &in_double_quotes),
        UserCommand::Words(words) => {
            pattern!(PLAIN, r"^(-[\w./\\:+=-]*|[\w./\\:+-]+)$");
            let filled = words.iter().map(|word| fill(word, &|text| literal(text.as_ref()), &str::to_owned));
            filled
                .map(|word| if PLAIN.is_match(&word) { word } else { in_double_quotes(&word) })
                .collect::<Vec<_>>()
                .join(" ")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_keeps_its_variables_and_a_word_has_none() {
        let line = UserCommand::ShellLine("for %f in (%PATH%) do tool 5% {}".into());
        assert_eq!(command_line(&line, &["a.spv"]), r#"for %%f in (%PATH%) do tool 5%% "%at%\run\a.spv""#);
        let words = UserCommand::Words(["tool", "%PATH%", "--in={}"].map(Into::into).to_vec());
        assert_eq!(command_line(&words, &["a.spv"]), r#"tool "%%PATH%%" "--in=%at%\run\a.spv""#);
    }
}
