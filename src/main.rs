use std::process::ExitCode;

use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // A run soon needs again what it frees, and the kernel clears each page that it is given back.
    // SAFETY: no other thread has started.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, -1) };
    // Silent unless RUST_LOG asks: what a user must know is said in words.
    let filter = EnvFilter::builder()
        .with_default_directive(tracing::level_filters::LevelFilter::OFF.into())
        .from_env_lossy();
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(anstream::stderr).init();
    restest::cli::main(std::env::args_os().collect()).into()
}
