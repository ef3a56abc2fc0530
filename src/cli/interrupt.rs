//! Ctrl-C and the other signals that ask for an orderly end.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::cancel::Cancel;
use crate::process::platform;

/// `timeout` and job schedulers send one signal twice; only a later one is the user insisting.
const ECHO_TIME: Duration = Duration::from_secs(1);

pub struct Interrupt {
    pub cancel: Cancel,
    first: Arc<OnceLock<(i32, Instant)>>,
}

/// The reduction was stopped by this signal.
#[derive(Clone, Copy, Debug)]
pub struct Interrupted(i32);

impl Interrupt {
    pub fn listen() -> Result<Self> {
        let interrupt = Self { cancel: Cancel::new(), first: Arc::default() };
        let (cancel, first) = (interrupt.cancel.clone(), Arc::clone(&interrupt.first));
        platform::on_termination(move |signal| {
            let (_, since) = first.get_or_init(|| (signal, Instant::now()));
            cancel.cancel();
            if since.elapsed() > ECHO_TIME {
                // The output is whole at every moment, and the runners clean up after us.
                std::process::exit(Interrupted(signal).exit_code().into());
            }
        })
        .context("cannot listen for signals")?;
        Ok(interrupt)
    }

    pub fn received(&self) -> Option<Interrupted> {
        self.first.get().map(|&(signal, _)| Interrupted(signal))
    }

    /// Unwraps the result of work that only this interrupt can have cancelled.
    pub fn unless_cancelled<T>(&self, result: Option<T>) -> Result<T> {
        result.ok_or_else(|| Interrupted(self.first.wait().0).into())
    }
}

impl Interrupted {
    pub fn exit_code(self) -> u8 {
        128 + self.0 as u8
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Stopped by {}.", platform::signal_name(self.0))
    }
}

impl std::error::Error for Interrupted {}
