//! Links, names and the identity of a file.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::ops::Range;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::{io, ptr};

use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::Win32::System::Ioctl::{FSCTL_SET_SPARSE, FSCTL_SET_ZERO_DATA};

use crate::process::text::text_head;

/// The extensions of the files that can be a command, in the order in which a name without one is completed.
pub(super) const PROGRAM_EXTENSIONS: [&str; 6] = ["com", "exe", "bat", "cmd", "ps1", "py"];

/// Changes when a file is replaced, or written to and given its old date again.
pub type FileIdentity = Option<i64>;

pub fn file_identity(path: &Path, _metadata: &Metadata) -> FileIdentity {
    information::<FILE_BASIC_INFO>(path, FileBasicInfo).map(|basic| basic.ChangeTime)
}

/// Whether we can write a file, and it has no second name.
pub fn is_ours_alone(path: &Path, metadata: &Metadata) -> bool {
    !metadata.permissions().readonly()
        && information::<FILE_STANDARD_INFO>(path, FileStandardInfo).is_some_and(|it| it.NumberOfLinks == 1)
}

/// `T` must be the struct of `class`. Follows no link.
fn information<T: Default>(path: &Path, class: FILE_INFO_BY_HANDLE_CLASS) -> Option<T> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    let file = File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(path).ok()?;
    let mut found = T::default();
    // SAFETY: the handle is open, and the call writes at most one `T`.
    let result = unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), class, (&raw mut found).cast(), size_of::<T>() as u32)
    };
    (result != 0).then_some(found)
}

pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn with_run_bit(permissions: Permissions) -> Permissions {
    permissions
}

/// Whether `path` is a file that is meant to be run.
pub fn is_program(path: &Path) -> bool {
    let names_its_interpreter = || text_head(path).is_some_and(|head| head.starts_with(b"#!"));
    path.is_file() && (PROGRAM_EXTENSIONS.contains(&extension(path).as_str()) || names_its_interpreter())
}

/// In lower case.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Frees the disk blocks of part of a file, where its file system can.
pub fn free_range(path: &Path, range: Range<u64>) {
    let Ok(file) = File::options().write(true).open(path) else { return };
    for (request, input) in [(FSCTL_SET_SPARSE, &[][..]), (FSCTL_SET_ZERO_DATA, &[range.start, range.end])] {
        let (start, size) = (input.first().map_or(ptr::null(), ptr::from_ref), size_of_val(input) as u32);
        // SAFETY: the handle is open, the call reads `size` bytes, and it has no output but the count.
        unsafe {
            DeviceIoControl(
                file.as_raw_handle(),
                request,
                start.cast(),
                size,
                ptr::null_mut(),
                0,
                &mut 0,
                ptr::null_mut(),
            )
        };
    }
}

/// Makes a symbolic link, which most users may not, or for a folder a junction, which needs no right.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    let real = link.with_file_name(target);
    // Wine reports success for a link that it has not made.
    let is_made = |attempt: io::Result<()>| attempt.and_then(|()| fs::read_link(link)).map(drop);
    if !real.is_dir() {
        return is_made(symlink_file(target, link));
    }
    is_made(symlink_dir(target, link)).or_else(|_| {
        let _ = fs::remove_dir(link);
        is_made(junction::create(&real, link)).inspect_err(|_| drop(fs::remove_dir(link)))
    })
}

/// A user's temporary folder is already closed to others.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn unlock_folder(_path: &Path, _metadata: &Metadata) -> io::Result<()> {
    Ok(())
}

/// Many tools, SPIRV-Tools among them, cannot open a path with letters beyond the user's code page. Its short form, where
/// the volume keeps one, has none.
pub fn path_for_any_tool(path: &Path) -> PathBuf {
    let path = dunce::simplified(path);
    if path.as_os_str().is_ascii() {
        return path.to_owned();
    }
    let long: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: the path ends with a zero, and the call writes no more than the buffer holds.
    let short =
        wide_text(|buffer| unsafe { GetShortPathNameW(long.as_ptr(), buffer.as_mut_ptr(), buffer.len() as u32) });
    short.map_or_else(|| path.to_owned(), PathBuf::from)
}

/// The path that `fill` writes to a buffer. It gives the length, or 0.
pub(super) fn wide_text(fill: impl FnOnce(&mut [u16]) -> u32) -> Option<OsString> {
    const LONGEST_PATH: usize = 1 << 15;
    let mut buffer = vec![0; LONGEST_PATH];
    let length = fill(&mut buffer) as usize;
    buffer.get(..length).filter(|text| !text.is_empty()).map(OsString::from_wide)
}

/// Opens an empty or new file for a command to print to. Programs of MSYS2 cannot use a handle that may only append.
pub fn open_log(path: &Path) -> io::Result<File> {
    File::options().create(true).write(true).truncate(false).open(path)
}
