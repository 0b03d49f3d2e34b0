//! Starting the JVM, and exchanging messages with it.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use firesteel_diagnostic::{Error, Result};
use tempfile::TempDir;

macro_rules! sources {
    ($($class:literal),*) => {
        [$((concat!($class, ".java"), include_str!(concat!("../java/", $class, ".java")))),*]
    };
}

/// Compiled at each start, against the user's own Spark, so that building Firesteel needs no Java.
const SOURCES: [(&str, &str); 9] = sources!(
    "Function",
    "GenericFunction",
    "Host",
    "Inspectors",
    "Reader",
    "SimpleFunction",
    "SparkFunction",
    "Type",
    "Writer"
);

/// The jars that those sources need. Searching all of Spark's would double the time that compiling takes.
const COMPILED_AGAINST: [&str; 9] = [
    "hadoop-client-api",
    "hive-common",
    "hive-exec",
    "hive-serde",
    "hive-storage-api",
    "scala-library",
    "spark-catalyst",
    "spark-common-utils",
    "spark-sql-api",
];

pub(crate) struct Process {
    child: Child,
    /// Only its owner can enter it, so nobody else can reach the socket inside.
    folder: TempDir,
    idle: Mutex<Vec<UnixStream>>,
}

const SOCKET: &str = "socket";

impl Process {
    pub fn start() -> Result<Self> {
        let spark = std::env::var_os("SPARK_HOME").map(PathBuf::from).ok_or_else(|| {
            cannot_start("SPARK_HOME is not set")
                .with_help("Set it to a Spark installation, or to the pyspark package's folder.")
        })?;
        let mut folder = tempfile::Builder::new();
        folder.prefix("firesteel-jvm").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let (folder, jars) = (folder.tempdir().map_err(cannot_start)?, spark.join("jars"));
        compile(folder.path(), &jars)?;

        let mut command = Command::new(tool("java"));
        // Hive's struct inspectors reach into java.net.
        command.args(["--add-opens=java.base/java.net=ALL-UNNAMED", "-XX:+UseParallelGC", "-cp"]);
        command
            .arg(class_path([folder.path().to_owned(), jars.join("*")])?)
            .arg("firesteel.Host")
            .arg(folder.path().join(SOCKET));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(no_tool("java"))?;
        // It closes its output once it listens.
        child
            .stdout
            .take()
            .map(|mut output| io::copy(&mut output, &mut io::sink()))
            .transpose()
            .map_err(cannot_start)?;
        Ok(Self { child, folder, idle: Mutex::default() })
    }

    pub fn is_reachable(&self) -> bool {
        UnixStream::connect(self.folder.path().join(SOCKET)).is_ok()
    }

    /// Sends one message and waits for the reply. Threads that ask at once each get a connection, and so a Java thread.
    pub fn ask(&self, request: &[u8]) -> io::Result<Vec<u8>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let known = idle().pop();
        let mut connection = known.map_or_else(|| UnixStream::connect(self.folder.path().join(SOCKET)), Ok)?;
        connection.write_all(&i32::try_from(request.len()).map_err(io::Error::other)?.to_be_bytes())?;
        connection.write_all(request)?;
        let mut length = [0; 4];
        connection.read_exact(&mut length)?;
        let mut reply = vec![0; u32::from_be_bytes(length) as usize];
        connection.read_exact(&mut reply)?;
        idle().push(connection);
        Ok(reply)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn compile(folder: &Path, jars: &Path) -> Result<()> {
    let listing = std::fs::read_dir(jars).map_err(|cause| cannot_start(format_args!("{}: {cause}", jars.display())))?;
    let is_needed = |name: OsString| COMPILED_AGAINST.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
    let needed = listing.flatten().filter(|jar| is_needed(jar.file_name())).map(|jar| jar.path());
    let mut command = Command::new(tool("javac"));
    command.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-nowarn", "-d"]).arg(folder);
    command.arg("-cp").arg(class_path(needed)?);
    for (name, text) in SOURCES {
        std::fs::write(folder.join(name), text).map_err(cannot_start)?;
        command.arg(folder.join(name));
    }
    let output = command.output().map_err(no_tool("javac"))?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(cannot_start(format_args!("javac says: {}", complaint.lines().next().unwrap_or_default()))
        .with_help("Java functions need a JDK of version 17 or later, and a Spark 4 that has the Hive jars."))
}

fn tool(name: &str) -> PathBuf {
    std::env::var_os("JAVA_HOME").map_or_else(|| name.into(), |home| Path::new(&home).join("bin").join(name))
}

fn class_path(entries: impl IntoIterator<Item = PathBuf>) -> Result<OsString> {
    std::env::join_paths(entries).map_err(cannot_start)
}

fn no_tool(name: &str) -> impl Fn(io::Error) -> Error {
    move |cause| {
        cannot_start(format_args!("{name}: {cause}"))
            .with_help("Install a JDK of version 17 or later, or set JAVA_HOME.")
    }
}

fn cannot_start(cause: impl std::fmt::Display) -> Error {
    Error::new("CANNOT_START_JVM", format!("Java functions cannot run: {cause}."))
}
