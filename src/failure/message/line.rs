//! One line of a failure's message, and the pattern that knows it again in a smaller module.

use super::generalizer::{Generalizer, Varying};
use super::line_pattern::LinePattern;
use super::module_names::ModuleNames;

#[derive(Clone, Debug)]
pub struct Line {
    /// As the tool printed it.
    pub text: String,
    pub pattern: LinePattern,
}

impl Line {
    pub fn learn(text: &str, varying: Varying) -> Self {
        Self::by(&Generalizer { varying, names: &ModuleNames::default() }, text)
    }

    /// Learns a line about modules with these names.
    pub fn about(names: &ModuleNames, text: &str) -> Self {
        Self::by(&Generalizer { varying: Varying::IdsAndPaths, names }, text)
    }

    pub fn with_pattern(text: &str, pattern: String) -> Self {
        Self { text: text.trim().to_owned(), pattern: LinePattern::new(pattern) }
    }

    fn by(generalizer: &Generalizer, text: &str) -> Self {
        let (head, pattern) = generalizer.learn(text);
        Self { text: head.trim().to_owned(), pattern }
    }

    pub fn is_in(&self, output: &str) -> bool {
        output.lines().any(|line| self.pattern.is_match(line))
    }
}

pub fn patterns(lines: &[Line]) -> Vec<String> {
    lines.iter().map(|line| line.pattern.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(text: &str) -> Line {
        let mut names = ModuleNames::default();
        for name in ["blend_step(vf4;", "texture", "in.var.COLOR", "gl_FragDepth"] {
            names.add(name);
        }
        let line = Line::about(&names, text);
        assert!(line.is_in(text), "{} misses its own line", line.pattern);
        line
    }

    #[test]
    fn lines_that_differ_in_ids_numbers_paths_and_quoted_names_have_one_pattern() {
        for (first, second) in [
            ("error: line 12: ID '7[%color]' has not been defined", "error: line 3: ID '21[%21]' has not been defined"),
            ("cannot read /tmp/a1/x.spv: offset -4 at 0x7ffe", "cannot read reduced.spv: offset 16 at 0x10"),
            ("cannot open /dev or a/b/c", r"cannot open C:\x or a/b.glsl"),
            ("thread 'main' (81) panicked at /a/src/x.rs:10:5:", "thread 'main' (7) panicked at /b/src/x.rs:10:5:"),
            ("variable _42 is 1.5e-3 {wide} [a] \\d+ \u{fffd}", "variable _7 is 2 {wide} [a] \\d+ \u{fffd}"),
            ("cannot select t12: f32 = ssa_7, _e3", "cannot select t5: f32 = ssa_10, _e21"),
            ("shader 3fa9c01e77 is bad", "shader c0ffee1234 is bad"),
            ("Function [1] 'blend_step' uses `texture`", "Function [0] '' uses `main`"),
        ] {
            assert_eq!(learn(first).pattern.as_str(), learn(second).pattern.as_str());
            assert!(learn(first).is_in(second), "{first}");
        }
    }

    #[test]
    fn a_name_may_go_even_without_quotes() {
        assert!(learn("blend_step cannot read in_var_COLOR here").is_in("_12 cannot read _3 here"));
    }

    #[test]
    fn words_types_places_and_asserted_expressions_may_not_differ() {
        for (first, second) in [
            ("error: bad type", "error: bad type width"),
            ("unsupported 'OpKill'", "unsupported 'OpPhi'"),
            ("bad texture", "bad sampler"),
            ("cannot write 'gl_FragDepth'", "cannot write 'gl_Layer'"),
            ("bad load/store", "bad call/return"),
            ("needs Float16", "needs Float64"),
            ("no f16 vec4", "no f64 vec4"),
            ("no f16 vec4", "no f16 vec2"),
            ("panicked at src/x.rs:10:5:", "panicked at src/x.rs:11:5:"),
            ("f: Assertion `n / 2 == 1' failed.", "f: Assertion `n / 2 == 3' failed."),
            (r"Assertion failed: 0, file D:\a\x.cpp, line 1", r"Assertion failed: 0, file D:\a\x.cpp, line 2"),
            ("Assertion failed: n (/a/x.c: Fold: 1)", "Assertion failed: n (/a/x.c: Fold: 2)"),
            ("x.cpp(1): ASSERT", "x.cpp(2): ASSERT"),
            ("[VUID-StandaloneSpirv-None-04633] bad", "[VUID-StandaloneSpirv-None-04634] bad"),
        ] {
            assert!(!learn(first).is_in(second), "{first}");
        }
    }

    #[test]
    fn only_the_start_of_a_huge_line_counts() {
        let line = |end| format!("{}{end}", "a 1 %b /c ".repeat(10_000));
        assert!(learn(&line("x")).is_in(&line("y")));
    }
}
