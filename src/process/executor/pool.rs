//! The workers that are free, and the plan by which their sandboxes are filled.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};

use super::worker::Worker;
use crate::process::runner::link::RunnerLink;
use crate::process::sandbox::{GivenFile, Sandbox, SandboxPlan, mirror::Mirror};
use crate::threads::lock;

pub struct WorkerPool {
    pub work_dir: PathBuf,
    /// The entries of the user's folder that were too large to copy.
    pub linked: Vec<OsString>,
    plan: Mutex<Arc<SandboxPlan>>,
    /// Until a first run has ended, the mirror if it shares anything with the user.
    unproven: Mutex<Option<Mirror>>,
    idle: Mutex<Vec<Worker>>,
}

impl WorkerPool {
    /// Runs work in copies of the user's folder.
    pub fn mirroring(mut mirror: Mirror, work_dir: PathBuf) -> Result<Self> {
        let plan = SandboxPlan::mirroring(&mut mirror, &work_dir).with_context(|| no_room(&work_dir))?;
        let linked = mirror.linked.clone();
        Ok(Self { linked, unproven: Mutex::new(mirror.shares_files().then_some(mirror)), ..Self::new(plan, work_dir) })
    }

    /// Runs work in `folder` itself.
    pub fn sharing(folder: &Path, work_dir: PathBuf) -> Self {
        Self::new(SandboxPlan::sharing(folder), work_dir)
    }

    fn new(plan: SandboxPlan, work_dir: PathBuf) -> Self {
        let plan = Mutex::new(Arc::new(plan));
        Self { work_dir, linked: Vec::new(), plan, unproven: Mutex::default(), idle: Mutex::default() }
    }

    /// Later runs get their own copy of what the first one writes through a link. So they wait until it has ended.
    pub fn watching_first_run<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut unproven = lock(&self.unproven);
        let Some(mirror) = unproven.as_mut() else {
            drop(unproven);
            return run();
        };
        let before = mirror.shared_files();
        let result = run()?;
        if mirror.copy_changes_since(&before) {
            let plan = SandboxPlan::mirroring(mirror, &self.work_dir).with_context(|| no_room(&self.work_dir))?;
            *lock(&self.plan) = Arc::new(plan);
        }
        *unproven = None;
        Ok(result)
    }

    /// A worker whose sandbox is ready for a run on `files`.
    pub fn take(&self, files: &[GivenFile]) -> Result<Worker> {
        let plan = Arc::clone(&lock(&self.plan));
        let idle = lock(&self.idle).pop();
        // On Windows, a file of the last run cannot be removed while a virus scanner has it open. A new sandbox helps.
        if let Some(mut worker) = idle
            && Arc::ptr_eq(&worker.sandbox.plan, &plan)
            && worker.sandbox.prepare(files).is_ok()
        {
            return Ok(worker);
        }
        let sandbox = Sandbox::create(&self.work_dir, plan).with_context(|| no_room(&self.work_dir))?;
        let mut worker = Worker { runner: RunnerLink::start(sandbox.root())?, sandbox };
        worker.sandbox.prepare(files).with_context(|| no_room(&self.work_dir))?;
        Ok(worker)
    }

    pub fn give_back(&self, worker: Worker) {
        lock(&self.idle).push(worker);
    }
}

fn no_room(work_dir: &Path) -> String {
    format!("cannot fill a sandbox in {}; name another place with --work-dir", work_dir.display())
}
