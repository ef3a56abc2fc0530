//! A test case as an AmberScript, on the data that showed the failure.

use anyhow::{Result, anyhow};

use crate::cancel::Cancel;
use crate::evaluate;
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::vulkan::amber::{self, AmberScript};

pub fn script(experiment: &Experiment, failure: &Failure, case: &TestCase, cancel: &Cancel) -> Result<AmberScript> {
    let data = &experiment.data.options;
    let mut expected = None;
    if failure.is_wrong_result() {
        let evaluation = evaluate::run(case.first_module(), data, cancel);
        expected = Some(evaluation.map_err(|why| anyhow!("there are no values to expect, since {why}"))?.expected());
    }
    let is_build_only = experiment.subject.device().is_some() && !experiment.subject.executes_shaders();
    let modules: Vec<&[u8]> = case.modules().iter().map(|module| &module[..]).collect();
    amber::script(&modules, data, is_build_only, expected.as_ref(), cancel)
}
