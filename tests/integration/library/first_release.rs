//! A program written against the first release, which uses each of its public items. It is never to be changed.

use std::fmt::Debug;
use std::process::ExitCode;
use std::time::Duration;

use spirv_shrink::{Cancel, Error, Event, Outcome, Reducer, Stop};

fn is_shareable<T: Clone + Debug + Send + Sync + Unpin + 'static>(_: &T) {}

fn is_plain<T: Copy + Debug + Eq>(_: T) {}

fn is_error<T: std::error::Error + Send + Sync + 'static>(_: &T) {}

fn describe_event(event: Event<'_>) -> String {
    match event {
        Event::Tested { pass, interesting, .. } => {
            let (pass, interesting): (&'static str, bool) = (pass, interesting);
            format!("tested {pass} {interesting}")
        }
        Event::Improved { pass, module, .. } => {
            let (pass, module): (&'static str, &[u32]) = (pass, module);
            format!("improved {pass} {}", module.len())
        }
        Event::AcceptsEmptyShader => "accepts anything".to_owned(),
        Event::PassPanicked { pass, message, .. } => {
            let (pass, message): (&'static str, &str) = (pass, message);
            format!("panicked {pass} {message}")
        }
        _ => format!("{event:?}"),
    }
}

fn describe_error(error: Error) -> String {
    is_error(&error);
    match error {
        Error::NotSpirv => "not SPIR-V".to_owned(),
        Error::NotInteresting => "not interesting".to_owned(),
        Error::UnknownPass(text) | Error::Workers(text) => text,
        Error::UnknownFunction(id) => u32::to_string(&id),
        Error::InvalidCandidate { pass, message, .. } => message + pass,
        other => other.to_string(),
    }
}

fn describe_stop(stop: Stop) -> &'static str {
    is_plain(stop);
    match stop {
        Stop::Finished => "finished",
        Stop::StepLimit => "steps",
        Stop::TimeLimit => "time",
        Stop::Cancelled => "cancelled",
        _ => "other",
    }
}

#[test]
fn a_program_for_the_first_release_compiles_and_runs() {
    let bytes = include_bytes!("../../../examples/loop-peeling/shader.spv");
    let input: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let cancel = Cancel::new();
    is_shareable(&cancel);
    let mut events = Vec::new();

    let outcome: Outcome = Reducer::new()
        .jobs(2_usize)
        .step_limit(3_u64)
        .time_limit(Duration::from_secs(600))
        .skip_pass("inline")
        .skip_pass(String::from("types"))
        .no_undefined()
        .keep_interface()
        .validator(|module: &[u32]| module.len() > 5)
        .on_event(|event: Event| events.push(describe_event(event)))
        .cancel_with(&cancel)
        .reduce(&input, |module: &[u32]| module.contains(&0x0005_0088))
        .unwrap();

    is_shareable(&outcome);
    let Outcome { module, stop, steps, .. } = outcome;
    let (module, steps): (Vec<u32>, u64) = (module, steps);
    assert!(module.len() < input.len());
    assert_eq!((describe_stop(stop), steps), ("steps", 3));
    assert!(events.iter().any(|event| event.starts_with("improved")), "{events:?}");

    assert_eq!(describe_error(Reducer::default().reduce(&[], |_| true).unwrap_err()), "not SPIR-V");
    let flag = Cancel::default();
    flag.cancel();
    assert!(flag.is_cancelled() && !cancel.is_cancelled());
    let _program: fn() -> ExitCode = spirv_shrink::run_program;
}
