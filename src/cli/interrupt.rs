//! Ctrl-C and the other signals that ask for an orderly end.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::cancel::Cancel;
use crate::process::platform;
use crate::workflow::Clock;

/// `timeout` and job schedulers send one signal twice; only a later one is the user insisting.
const ECHO_TIME: Duration = Duration::from_secs(1);
/// For the tools that put the result into its form, so that we are gone within two seconds.
const TIME_TO_WRITE: Duration = Duration::from_millis(1300);

#[derive(Clone)]
pub struct Interrupt {
    /// Set by the signal.
    at_once: Cancel,
    /// Set `TIME_TO_WRITE` after it.
    a_moment_later: Cancel,
    first: Arc<OnceLock<(i32, Instant)>>,
}

/// The reduction was stopped by this signal.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("Stopped by {}.", platform::signal_name(*.0))]
pub struct Interrupted(i32);

impl Interrupt {
    pub fn listen() -> Result<Self> {
        let interrupt = Self { at_once: Cancel::new(), a_moment_later: Cancel::new(), first: Arc::default() };
        let Self { at_once, a_moment_later, first } = interrupt.clone();
        platform::on_termination(move |signal| {
            let (_, since) = first.get_or_init(|| (signal, Instant::now()));
            at_once.cancel();
            let a_moment_later = a_moment_later.clone();
            thread::spawn(move || {
                thread::sleep(TIME_TO_WRITE);
                a_moment_later.cancel();
            });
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

    pub fn clock(&self, time_limit: Option<Duration>) -> Clock {
        Clock::start(time_limit, self.at_once.clone(), self.a_moment_later.clone())
    }
}

impl Interrupted {
    pub fn exit_code(self) -> u8 {
        128 + self.0 as u8
    }
}
