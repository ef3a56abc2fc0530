//! What the user is told about the result's instructions: why each is still there, and where it came from.

mod lines;
mod reasons;
mod source_text;
mod trace;

use anyhow::Result;

use super::baseline::Baseline;
use super::case_reducer::ReducedCase;
use crate::analysis::Analysis;
use crate::engine::Stop;
use crate::input::TestCase;
use crate::module::Module;
use crate::output::Comments;
use lines::LineRanking;
pub use lines::{NamedLine, SourceLead};
use reasons::Reasons;
use trace::TracedModule;
pub use trace::has_lines;

pub struct Explained {
    /// For each module of the result. They are written for sharing, so they hold no line under `--anonymize`.
    pub comments: Vec<Comments>,
    pub source_lead: SourceLead,
}

/// The test cases of one search.
pub struct Search<'a> {
    pub start: &'a TestCase,
    /// Where the engine has ended. After a resume or a recheck, the result may be another test case.
    pub reduced: &'a ReducedCase,
    pub result: &'a TestCase,
}

/// If it `quotes_validator`, that is asked why it requires an instruction. The command is never run.
pub fn explain(baseline: &Baseline, search: Search, quotes_validator: bool) -> Result<Explained> {
    let Search { start, reduced, result } = search;
    let is_the_engines = reduced.case.modules() == result.modules();
    let (mut all_comments, mut ranking) = (Vec::new(), LineRanking::default());
    for (index, gates) in baseline.gates.iter().enumerate() {
        let module = Analysis::new(Module::parse(&result.modules()[index])?);
        let explanations = if is_the_engines { &reduced.explanations[index][..] } else { &[] };
        let validator = gates.validator.as_ref().filter(|_| quotes_validator).map(|gate| &gate.validator);
        let reasons = Reasons { module: &module, validator, cancel: &baseline.wrap_up.writing };
        let mut comments = reasons.comments(explanations)?;

        let traced = TracedModule::new(&baseline.input, start, index)?;
        if let Some(places) = traced.places(result, &module) {
            if !baseline.experiment.rules.steering.anonymize {
                for (at, place) in &places.lines {
                    let (comment, place) = (comments.entry(*at).or_default(), traced.short_name(place));
                    *comment = if comment.is_empty() { place } else { format!("{place}; {comment}") };
                }
            }
            ranking.add(&traced, places, &module, explanations);
        } else if reduced.stop == Stop::Finished {
            // An earlier release stored the result without origins. The engine's own shows the same failure.
            let module = Analysis::new(Module::parse(&reduced.case.modules()[index])?);
            if let Some(places) = traced.places(&reduced.case, &module) {
                ranking.add(&traced, places, &module, &reduced.explanations[index]);
            }
        }
        ranking.note_input(&traced);
        all_comments.push(comments);
    }
    Ok(Explained { comments: all_comments, source_lead: ranking.finish() })
}
