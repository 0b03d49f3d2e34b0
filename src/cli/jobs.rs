//! Component jobs on the command line.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use firesteel::{Error, Finding, Job, JobArguments, JobOutput, OutputFormat, Session, Severity};

use super::{Failure, Outcome, print, unreadable};

/// Where `rules refresh` finds its bearer token, so that no command line shows it.
const TOKEN_VARIABLE: &str = "FIRESTEEL_RULES_TOKEN";

pub fn read(path: &Path) -> Outcome<Job> {
    Job::read(path).map_err(unreadable)?.ok_or_else(|| Failure::Call(format!("{} is not a job.", path.display())))
}

pub fn run(session: &Session, job: &Job, arguments: &JobArguments, format: OutputFormat) -> Outcome {
    let show = |output: JobOutput<'_>| match output {
        JobOutput::Rows { rows, .. } => print(|out| rows.write(format, out)),
        JobOutput::Text(text) => print(|out| out.write_all(text.as_bytes())),
        JobOutput::Report(line) => Ok(_ = writeln!(io::stderr(), "{line}")),
    };
    session.run_job(job, arguments, show).map_err(Failure::Job)
}

pub fn refresh_rules(url: &str, library: &Path) -> Outcome {
    let token = std::env::var(TOKEN_VARIABLE)
        .map_err(|_| Failure::Call(format!("Set {TOKEN_VARIABLE} to a personal access token.")))?;
    eprintln!("{}", firesteel::refresh_rules(url, token.trim(), library)?);
    Ok(())
}

/// How far a set of jobs is from running.
#[derive(Default)]
pub struct Migration {
    pub jobs: usize,
    ready: usize,
    /// How many jobs each thing blocks.
    obstacles: BTreeMap<String, usize>,
}

impl Migration {
    pub fn add(&mut self, findings: &[Finding]) {
        let obstacle = |error: &Error| match error.class() {
            "NOT_IMPLEMENTED" => {
                error.message().trim_end_matches(" is not implemented.").trim_end_matches(',').to_owned()
            }
            class => format!("An error of class {class}"),
        };
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
        let obstacles: std::collections::BTreeSet<_> = errors.map(|finding| obstacle(&finding.error)).collect();
        self.jobs += 1;
        self.ready += usize::from(obstacles.is_empty());
        obstacles.into_iter().for_each(|obstacle| *self.obstacles.entry(obstacle).or_default() += 1);
    }

    pub fn report(&self) -> String {
        let mut obstacles: Vec<_> = self.obstacles.iter().collect();
        obstacles.sort_by_key(|&(_, jobs)| std::cmp::Reverse(jobs));
        let lines: String = obstacles.iter().map(|(obstacle, jobs)| format!("\n{jobs:>5}  {obstacle}")).collect();
        let heading = if lines.is_empty() { "" } else { " What blocks the rest, by number of jobs:" };
        format!("Jobs ready to run: {} of {}.{heading}{lines}", self.ready, self.jobs)
    }
}
