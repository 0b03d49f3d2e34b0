//! The `firesteel` command: a thin layer on the library.

mod cli;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Deep expressions are dropped by recursion. Untouched stack costs nothing.
const STACK_BYTES: usize = 256 << 20;

/// Freed memory is kept this long, so that a shell's next statement need not fault it in again.
const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 30_000;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    // A panic is reported as an INTERNAL_ERROR instead.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
        std::panic::set_hook(Box::new(|_| {}));
    }
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(cli::main) {
        Ok(thread) => thread.join().unwrap_or_else(|_| cli::report_panic()),
        Err(_) => cli::main(),
    }
}
