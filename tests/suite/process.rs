//! Running the `firesteel` binary in a scratch folder.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn firesteel_with_input(folder: &Path, arguments: &[&str], input: &str) -> Finished {
    let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel"));
    command.current_dir(folder).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn firesteel(folder: impl AsRef<Path>, arguments: &[&str]) -> Finished {
    firesteel_with_input(folder.as_ref(), arguments, "")
}

pub fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}
