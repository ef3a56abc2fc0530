//! All that differs between processors.

use framehop::UnwindRegsNative;

use super::calls::{self, ThreadId};

/// How far a thread has got.
#[derive(Clone, Copy)]
pub struct Registers {
    pub instruction: u64,
    pub unwinding: UnwindRegsNative,
}

impl Registers {
    pub fn stack_pointer(&self) -> u64 {
        self.unwinding.sp()
    }

    pub fn is_same_place(&self, other: &Self) -> bool {
        self.instruction == other.instruction && self.stack_pointer() == other.stack_pointer()
    }
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    /// The start of the code that a signal handler returns to: `mov $15, %rax; syscall`.
    pub const HANDLER_RETURN: [u8; 8] = [0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f];
    /// How far above that code's stack pointer the kernel has saved the interrupted one. The instruction follows it.
    pub const SAVED_STACK_POINTER: u64 = 160;

    pub fn of(thread: ThreadId) -> Option<Self> {
        let raw = calls::registers(thread)?;
        Some(Self { instruction: raw.rip, unwinding: UnwindRegsNative::new(raw.rip, raw.rsp, raw.rbp) })
    }

    /// Undoes a call whose target has not yet run, and gives the return address.
    pub fn undo_call(&mut self, read_word: impl FnOnce(u64) -> Option<u64>) -> Option<u64> {
        let top = self.stack_pointer();
        self.unwinding.set_sp(top.checked_add(8)?);
        read_word(top)
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    /// The code that a signal handler returns to: `mov x8, #139; svc #0`.
    pub const HANDLER_RETURN: [u8; 8] = [0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4];
    /// How far above that code's stack pointer the kernel has saved the interrupted one. The instruction follows it.
    pub const SAVED_STACK_POINTER: u64 = 560;

    pub fn of(thread: ThreadId) -> Option<Self> {
        let raw = calls::registers(thread)?;
        // Addresses have 48 bits. Those above may hold a signature.
        let mask = framehop::aarch64::PtrAuthMask::from_max_known_address((1 << 48) - 1);
        let unwinding = UnwindRegsNative::new_with_ptr_auth_mask(mask, raw.regs[30], raw.sp, raw.regs[29]);
        Some(Self { instruction: raw.pc, unwinding })
    }

    /// Undoes a call whose target has not yet run, and gives the return address.
    pub fn undo_call(&mut self, _read_word: impl FnOnce(u64) -> Option<u64>) -> Option<u64> {
        Some(self.unwinding.lr())
    }
}
