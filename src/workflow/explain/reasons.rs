//! Why an instruction is still in the result, in a few words.

use anyhow::Result;
use spirv::Op;

use crate::analysis::Analysis;
use crate::cancel::Cancel;
use crate::engine::{Explanation, Removal, Verdict};
use crate::failure::message;
use crate::module::{InstructionIndex, grammar};
use crate::output::Comments;
use crate::pattern::pattern;
use crate::tools::validator::{Answer, Validator};
use crate::workflow::clock::unless_cancelled;

const MAX_USERS: usize = 3;
/// Each quote takes a start of the validator.
const MAX_QUOTES: usize = 16;
const QUOTE_CHARS: usize = 120;

pub struct Reasons<'a> {
    pub module: &'a Analysis,
    pub validator: Option<&'a Validator>,
    pub cancel: &'a Cancel,
}

impl Reasons<'_> {
    pub fn comments(&self, explanations: &[Explanation]) -> Result<Comments> {
        let (mut comments, mut quotes) = (Comments::new(), 0);
        for &Explanation { instruction, without } in explanations {
            let at = InstructionIndex::new(instruction);
            let comment = match without {
                Removal::Tested(Verdict::Passed) => "without it: no failure".to_owned(),
                Removal::Tested(Verdict::OtherFailure) => "without it: a different failure".to_owned(),
                Removal::Tested(Verdict::TimedOut) => "without it: a timeout".to_owned(),
                Removal::Tested(Verdict::Interesting) => "without it: the same failure".to_owned(),
                Removal::Refused => "without it: undefined, or against a rule that was set".to_owned(),
                Removal::Invalid if self.module[at].is_terminator() => "ends its block".to_owned(),
                Removal::Invalid if self.module[at].op == Op::EntryPoint => "a module needs an entry point".to_owned(),
                Removal::Invalid => match self.users(at) {
                    Some(users) => format!("used by {users}"),
                    None => {
                        quotes += 1;
                        let quote = if quotes <= MAX_QUOTES { self.complaint_without(at)? } else { None };
                        quote.map_or_else(
                            || "the validator requires it".to_owned(),
                            |it| format!("invalid without it: {it}"),
                        )
                    }
                },
            };
            comments.insert(instruction, comment);
        }
        Ok(comments)
    }

    /// The opcodes of the instructions that use this one's result, if any does.
    fn users(&self, at: InstructionIndex) -> Option<String> {
        let mut names = Vec::new();
        for (_, user) in self.module.users(self.module[at].id?) {
            let name = format!("Op{}", grammar::name(user.op));
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let more = if names.len() > MAX_USERS { " and more" } else { "" };
        names.truncate(MAX_USERS);
        (!names.is_empty()).then(|| names.join(", ") + more)
    }

    fn complaint_without(&self, at: InstructionIndex) -> Result<Option<String>> {
        // The line number refers to a module that nobody sees, and a VUID would fill the quote.
        pattern!(LEAD_IN, r"^error: (line \d+: )?(\[VUID-[^\]]*\] *)?");
        let Some(validator) = self.validator else { return Ok(None) };
        let mut without = self.module.module.clone();
        without.instructions.remove(at.get());
        let answer = unless_cancelled(validator.ask(&without.to_bytes(), self.cancel))?;
        let Some(Answer::Invalid(said)) = answer else { return Ok(None) };
        Ok(message::validator_error(&said).first().map(|line| {
            let mut text = LEAD_IN.replace(line.text.trim(), "").into_owned();
            if let Some((end, _)) = text.char_indices().nth(QUOTE_CHARS) {
                text.replace_range(end.., "...");
            }
            format!("\"{text}\"")
        }))
    }
}
