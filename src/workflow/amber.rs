//! A test case as an AmberScript, on the data that showed the failure.

use anyhow::{Result, anyhow};

use crate::cancel::Cancel;
use crate::data::{DataOptions, Expected, Subgroups};
use crate::evaluate::{self, Reference};
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::input::TestCase;
use crate::module::Module;
use crate::vulkan::amber::{self, AmberScript};

pub fn script(experiment: &Experiment, failure: &Failure, case: &TestCase, cancel: &Cancel) -> Result<AmberScript> {
    let data = &experiment.data.options;
    let mut expected = None;
    if failure.is_wrong_result() {
        let size = experiment.subject.device().map(|device| device.subgroup_size);
        let values = expected_values(case.first_module(), data, size, cancel);
        expected = Some(values.map_err(|why| anyhow!("there are no values to expect, since {why}"))?);
    }
    let is_build_only = experiment.subject.device().is_some() && !experiment.subject.executes_shaders();
    let modules: Vec<&[u8]> = case.modules().iter().map(|module| &module[..]).collect();
    amber::script(&modules, data, is_build_only, expected.as_ref(), cancel)
}

/// Those that hold on any device, unless more is known with subgroups of this size.
fn expected_values(
    module: &[u8],
    options: &DataOptions,
    subgroup_size: Option<u32>,
    cancel: &Cancel,
) -> Result<Expected> {
    let anywhere = evaluate::run(module, options, cancel)?.evaluation.expected();
    let interface = options.interface(&Module::parse(module)?)?;
    let (Some(size @ 1..), Some(workgroup), true) = (subgroup_size, interface.workgroup_size, interface.uses_subgroups)
    else {
        return Ok(anywhere);
    };
    let seats = (0..workgroup.iter().product()).map(|invocation: u32| (invocation / size, invocation % size)).collect();
    let here = Reference { module, options, input_steps: None, cancel }.on_device(Some(&Subgroups { size, seats }));
    let knows_more = |here: &Expected| Expected { subgroup_size: None, ..here.clone() } != anywhere;
    Ok(here.ok().map(|here| here.expected()).filter(knows_more).unwrap_or(anywhere))
}
