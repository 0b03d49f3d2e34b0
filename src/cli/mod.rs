//! Results go to standard output, and all else to standard error.

mod arguments;
mod check;
mod jobs;
mod protocol;
mod shell;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use firesteel::{Error, Job, OutputFormat, Script, Session, Stage};

use self::arguments::{Arguments, Command, Input, Rules};

/// Why a command did not succeed.
enum Failure {
    /// Exit status 1. There are no errors if they have been printed.
    Job(Vec<Error>),
    /// Exit status 2.
    Call(String),
}

type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Job(vec![error])
    }
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let session = arguments.session.session();
    let outcome = dispatch(arguments, &session);
    print_warnings(&session);
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Job(errors)) => {
            errors.iter().for_each(print_error);
            ExitCode::FAILURE
        }
        Err(Failure::Call(message)) => {
            eprintln!("error: {message}");
            ExitCode::from(2)
        }
    }
}

pub fn report_panic() -> ExitCode {
    print_error(
        &Error::internal("Firesteel failed.").with_help("This is a bug in Firesteel. RUST_BACKTRACE=1 shows where."),
    );
    ExitCode::FAILURE
}

fn dispatch(Arguments { command, session: options }: Arguments, session: &Session) -> Outcome {
    let job_arguments = options.job_arguments();
    let database =
        options.database.map(|name| Script::new("--database", &format!("USE `{}`", name.replace('`', "``"))));
    let setup =
        options.init.iter().map(|path| read_script(path)).chain(database.map(Ok)).collect::<Outcome<Vec<_>>>()?;
    // Checking and explaining write nothing, and nor do the scripts that they start with.
    let rehearsed = || setup.iter().try_fold(session.clone(), |session, script| session.after(script));
    let prepare = || setup.iter().try_for_each(|script| session.run(script, |_| Ok(())).map_err(Failure::Job));
    match command {
        Command::Run { input, format } => {
            if let Some(job) = input.job()? {
                return prepare().and_then(|()| jobs::run(session, &job, &job_arguments, format));
            }
            let script = input.script()?;
            prepare().and_then(|()| run(session, &script, format))
        }
        Command::Check { mut paths, sql, file, syntax_only, format } => {
            paths.extend(file);
            check::check(&rehearsed()?, &paths, sql, &job_arguments, syntax_only, format)
        }
        Command::Explain { input, stage } => {
            let stages = if stage.is_empty() { &Stage::ALL[..] } else { &stage };
            let plans = match input.job()? {
                Some(job) => rehearsed()?.explain_job(&job, &job_arguments, stages).map_err(Failure::Job)?,
                None => rehearsed()?.explain(&input.script()?, stages)?,
            };
            Ok(print(|out| out.write_all(plans.as_bytes()))?)
        }
        Command::Rules(Rules::Refresh { url, library }) => jobs::refresh_rules(&url, &library),
        Command::Shell { json: true, .. } => prepare().and_then(|()| protocol::serve(session)),
        Command::Shell { json: false, format } => prepare().and_then(|()| shell::interact(session, format)),
    }
}

fn run(session: &Session, script: &Script, format: OutputFormat) -> Outcome {
    session.run(script, |rows| print(|out| rows.write(format, out))).map_err(Failure::Job)
}

impl Input {
    fn job(&self) -> Outcome<Option<Job>> {
        self.path
            .as_ref()
            .or(self.file.as_ref())
            .filter(|path| Job::is_named(path))
            .map(|path| jobs::read(path))
            .transpose()
    }

    fn script(self) -> Outcome<Script> {
        match self.path.or(self.file) {
            Some(path) => read_script(&path),
            None => Ok(Script::new("-e", &self.sql.unwrap_or_default())),
        }
    }
}

fn read_script(path: &Path) -> Outcome<Script> {
    Script::read(path).map_err(unreadable)
}

/// A file that is not there is the call's fault, and what is wrong inside one is the job's.
fn unreadable(error: Error) -> Failure {
    if error.location().is_none() { Failure::Call(error.message().to_owned()) } else { error.into() }
}

/// A reader that has gone, as `head` does, is no failure: the script's later statements still run.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new("TASK_WRITE_FAILED", format!("Cannot print the result: {cause}.")))
        }
        _ => Ok(()),
    }
}

fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

fn print_error(error: &Error) {
    let _ = writeln!(io::stderr(), "{}\n", error.render(has_colour(&io::stderr())));
}

fn print_warnings(session: &Session) {
    for warning in session.take_warnings() {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
}
