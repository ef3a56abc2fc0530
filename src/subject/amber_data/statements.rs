//! An AmberScript as statements, without comments and without the code of its shaders.

pub struct Statement<'a> {
    /// Where it starts, counted from 1.
    pub line: usize,
    /// There is at least one. Those of a buffer go on to the `END` of its data.
    pub words: Vec<&'a str>,
}

impl<'a> Statement<'a> {
    pub fn keyword(&self) -> &'a str {
        self.words[0]
    }

    /// The word that follows `keyword`.
    pub fn after(&self, keyword: &str) -> Option<&'a str> {
        self.words.windows(2).find(|pair| pair[0] == keyword).map(|pair| pair[1])
    }

    fn is_open(&self) -> bool {
        let has_data =
            ["BUFFER", "IMAGE"].contains(&self.keyword()) && self.words.iter().take(24).any(|word| *word == "DATA");
        has_data && self.words.last() != Some(&"END")
    }
}

/// A log or a quotation may have put a margin before each line. The shader that holds `shader_line` shows how wide.
pub fn statements(text: &str, shader_line: usize) -> Vec<Statement<'_>> {
    let head = text
        .lines()
        .take(shader_line)
        .filter(|line| line.contains(" SPIRV-"))
        .filter_map(|line| line.split_once("SHADER "))
        .last();
    let margin = head.map_or(0, |(margin, _)| margin.trim_end().len());
    let mut statements: Vec<Statement> = Vec::new();
    let (mut is_in_code, mut goes_on) = (false, false);
    for (line, text) in (1..).zip(text.lines()) {
        let code = text.get(margin..).unwrap_or_default().split('#').next().unwrap_or_default().trim_end();
        let words: Vec<&str> = code.trim_end_matches('\\').split_whitespace().collect();
        if is_in_code {
            is_in_code = !words.contains(&"END");
            continue;
        }
        match statements.last_mut() {
            Some(last) if goes_on || last.is_open() => last.words.extend(words),
            _ if words.is_empty() => {}
            _ => {
                let has_code = !words.iter().any(|word| ["PASSTHROUGH", "FILE", "VIRTUAL_FILE"].contains(word));
                is_in_code = (words[0] == "SHADER" && has_code) || words[0] == "VIRTUAL_FILE";
                statements.push(Statement { line, words });
            }
        }
        goes_on = code.ends_with('\\');
    }
    statements
}
