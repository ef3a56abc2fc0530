//! Why a run says nothing about whether a result is right.

use super::symptom::NoMatch;

const MARK: &str = "not judged, as ";

/// In the order of how much each tells a user, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NotJudged {
    Refused,
    Pipeline,
    OutputNotEvaluated,
    Unknown,
    NotEvaluated,
    Undefined,
    NothingStored,
}

impl NotJudged {
    const ALL: [Self; 7] = [
        Self::Refused,
        Self::Pipeline,
        Self::OutputNotEvaluated,
        Self::Unknown,
        Self::NotEvaluated,
        Self::Undefined,
        Self::NothingStored,
    ];

    /// Completes "not judged, as ...", and holds none of the user's text.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Refused => "the tool refused it",
            Self::Pipeline => "it is a pipeline of several modules",
            Self::OutputNotEvaluated => "what the tool wrote has no known result",
            Self::Unknown => "its outputs are unknown",
            Self::NotEvaluated => "it cannot be evaluated",
            Self::Undefined => "it is undefined",
            Self::NothingStored => "it stores nothing",
        }
    }

    /// `event` completes "the command ...", and `rest` follows the phrase.
    pub fn no_match(self, event: &str, rest: &str) -> NoMatch {
        NoMatch(format!("{event}, and the shader is {MARK}{}{rest}", self.phrase()))
    }
}

impl NoMatch {
    /// Set if a wrong result was looked for and nothing could be compared. It is read from the text, which is all that a
    /// triage stores.
    pub fn not_judged(&self) -> Option<NotJudged> {
        let (_, reason) = self.0.split_once(MARK)?;
        NotJudged::ALL.into_iter().find(|each| reason.starts_with(each.phrase()))
    }
}
