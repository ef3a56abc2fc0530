//! All that differs between operating systems. Each module offers the same items.

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

/// The unit tests run tools too, and their binary has no `main` of ours. So it turns into a runner while it is loaded.
#[cfg(test)]
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static RUNNER_IN_TEST_BINARY: extern "C" fn() = {
    extern "C" fn run_if_asked() {
        let args: Vec<_> = std::env::args_os().skip(1).collect();
        if args.first().is_some_and(|first| first == super::runner::SUBCOMMAND) {
            std::process::exit(super::runner::main(&args[1..]).is_err().into());
        }
    }
    run_if_asked
};
