//! Sharing a file or folder with a sandbox where no link to it can be made, as for most users of Windows.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::process::platform;

const MAX_ENTRIES: u64 = 20_000;
const MAX_COPIED_BYTES: u64 = 1 << 30;

/// Without a link, a file gets a second name or, on another volume, a copy. A folder is rebuilt from those.
pub fn link_or_imitate(target: &Path, link: &Path) -> io::Result<()> {
    let (mut entries, mut copied_bytes) = (0, 0);
    let mut pending = vec![(target.to_owned(), link.to_owned())];
    while let Some((source, place)) = pending.pop() {
        if platform::link(&source, &place).is_ok() {
            continue;
        }
        let source = place.with_file_name(source);
        let Ok(metadata) = source.metadata() else { continue };
        entries += 1;
        let needs_copy = metadata.is_file() && fs::hard_link(&source, &place).is_err();
        copied_bytes += if needs_copy { metadata.len() } else { 0 };
        if entries > MAX_ENTRIES || copied_bytes > MAX_COPIED_BYTES {
            return Err(io::Error::other(format!(
                "{} cannot be linked from there, and is too large to copy. Take a --work-dir on its drive, start in a \
                 smaller folder, or use --no-sandbox",
                target.display()
            )));
        }
        if needs_copy {
            // A file that cannot be read, as when another program has locked it, is of no use to a run either.
            fs::copy(&source, &place).err().filter(|it| it.kind() == ErrorKind::StorageFull).map_or(Ok(()), Err)?;
        } else if metadata.is_dir() {
            fs::create_dir(&place)?;
            // The sandbox itself may lie in there.
            let listing = fs::read_dir(&source).into_iter().flatten().flatten();
            let others = listing.filter(|entry| !link.starts_with(entry.path()));
            pending.extend(others.map(|entry| (entry.path(), place.join(entry.file_name()))));
        }
    }
    Ok(())
}
