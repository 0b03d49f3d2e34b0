//! The one test binary above the crates. See `docs/testing.md`.

mod cases;
mod cli;
mod functions;
mod jobs;
mod library;
mod process;
mod warehouse;
