//! Whether a result that fails on a driver may fail by its own fault.

use anyhow::{Result, bail};

use super::data::options_of;
use crate::cancel::Cancel;
use crate::evaluate::{self, EvaluationError, Risk};
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::subject::Driver;
use crate::vulkan::DeviceChoice;
use crate::workflow::config::SubjectChoice;
use crate::workflow::session::Session;

/// Fails if the result is undefined and the driver can build it, so that only running it goes wrong.
pub fn check_blame(
    session: &Session,
    experiment: &Experiment,
    failure: &Failure,
    result: &TestCase,
    cancel: &Cancel,
) -> Result<()> {
    let SubjectChoice::Driver(choice) = &session.config.subject else { return Ok(()) };
    if choice.build_only || failure.is_wrong_result() {
        return Ok(());
    }
    let mut undefined = None;
    for (index, module) in result.modules().iter().enumerate() {
        let options = options_of(experiment, index);
        match evaluate::run(module, &options, cancel) {
            Ok(run) => undefined = undefined.or(run.outside_image),
            Err(why @ EvaluationError::Undefined(_)) => match evaluate::risk(module, &options, cancel) {
                Risk::UndefinedOutput => session.observer.warn(&format!(
                    "the result stores an undefined value, though that allows a driver no failure: {why}"
                )),
                _ => undefined = undefined.or(Some(why.to_string())),
            },
            Err(_) => {}
        }
    }
    let Some(why) = undefined else { return Ok(()) };
    let choice = DeviceChoice { build_only: true, ..choice.clone() };
    let building =
        experiment.with_subject(Driver::find(&session.executor, &choice, result.modules().len() - 1, cancel)?);
    let timeout = experiment.checks.timeout().or(building.subject.patience());
    let observation = building.subject.observe(result, building.conditions(&session.executor, timeout, cancel))?;
    if observation.run.ending.is_success() {
        bail!(
            "the result is no evidence against the driver: it fails only when it is run, and {why}. Mend the shader, or \
             give it its real data with --set or --buffer. The result has been written all the same"
        );
    }
    Ok(())
}
