//! Knowing a file again in a later reduction.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// A larger file is a tool, not a script: it is known by its size and date.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// SHA-256, in hex.
pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The first 32 digits of the [`digest`]. Stored files hold it, so it must not change.
pub fn short_digest(text: &str) -> String {
    digest(text.as_bytes())[..32].to_owned()
}

/// A text that changes when the file does. It is part of the names of stored verdicts.
pub fn file_identity(file: &Path) -> String {
    if let Some(content) = small_file(file) {
        return digest(&content);
    }
    let age = modified(file).and_then(|date| date.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default();
    format!("{} {}", file.metadata().map_or(0, |metadata| metadata.len()), age.as_nanos())
}

/// The content of a file that is small enough to be a script.
pub fn small_file(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_SCRIPT_BYTES)?;
    fs::read(path).ok()
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
