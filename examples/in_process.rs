//! Reduces a failure of a Rust SPIR-V consumer without starting a process.
//!
//! The consumer is the lifter of `rspirv`, which panics or gives up on many valid modules. Run it with
//! `cargo run --example in_process [MODULE.spv]`.

use std::error::Error;

use rspirv::binary::Disassemble;
use rspirv::lift::LiftContext;
use spirv_shrink::{Event, Reducer};

const SHADER: &[u8] = include_bytes!("loop-peeling/shader.spv");

/// How the lifter fails on a module that loads, if it does. Numbers are left out, since ids change.
fn failure(words: &[u32]) -> Option<String> {
    let module = rspirv::dr::load_words(words).ok()?;
    let message = match std::panic::catch_unwind(|| LiftContext::convert(&module).map(drop)) {
        Ok(result) => format!("error: {:?}", result.err()?),
        Err(panic) => format!("panic: {}", panic.downcast_ref::<String>().map_or("", String::as_str)),
    };
    Some(message.replace(|c: char| c.is_ascii_digit(), ""))
}

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = std::env::args_os().nth(1).map_or(Ok(SHADER.to_vec()), std::fs::read)?;
    let input: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    // Every interesting candidate would print its panic.
    std::panic::set_hook(Box::new(|_| {}));
    let original = failure(&input).ok_or("the lifter does not fail on this module")?;
    println!("{original}");

    let outcome = Reducer::new()
        .jobs(2)
        .on_event(|event| {
            if let Event::Improved { pass, module, .. } = event {
                eprintln!("{:>6} bytes after {pass}", size_of_val(module));
            }
        })
        .reduce(&input, |candidate| failure(candidate).as_ref() == Some(&original))?;

    println!("{} bytes became {} in {} steps", bytes.len(), size_of_val(&outcome.module[..]), outcome.steps);
    println!("{}", rspirv::dr::load_words(&outcome.module)?.disassemble());
    Ok(())
}
