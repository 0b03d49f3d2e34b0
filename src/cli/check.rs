//! `firesteel check`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use firesteel::{Finding, Job, JobArguments, Script, Session, Severity};
use serde_json::json;

use super::arguments::ReportFormat;
use super::jobs::Migration;
use super::{Failure, Outcome, has_colour, print, read_script};

pub fn check(
    session: &Session,
    paths: &[PathBuf],
    sql: Option<String>,
    job_arguments: &JobArguments,
    syntax_only: bool,
    format: ReportFormat,
) -> Outcome {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        find_scripts(path, &mut files)
            .map_err(|cause| Failure::Call(format!("Cannot read {}: {cause}.", path.display())))?;
        if files.len() == before {
            return Err(Failure::Call(format!("There are no scripts or jobs in {}.", path.display())));
        }
    }
    let (mut scripts, mut findings) = (Vec::from_iter(sql.map(|sql| Script::new("-e", &sql))), Vec::new());
    let (jobs, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| Job::is_named(file));
    let count = scripts.len() + files.len();
    for file in &files {
        match read_script(file) {
            Ok(script) => scripts.push(script),
            Err(Failure::Job(errors)) => {
                findings.extend(errors.into_iter().map(|error| Finding { severity: Severity::Error, error }))
            }
            Err(call) => return Err(call),
        }
    }
    findings.extend(if syntax_only { session.check_syntax(&scripts) } else { session.check(&scripts) });

    let unbuilt = count_unbuilt(&findings);

    let mut migration = Migration::default();
    for job in jobs.iter().filter_map(|file| Job::read(file).transpose()) {
        let found = match job {
            Ok(_) if syntax_only => Vec::new(),
            Ok(job) => session.check_job(&job, job_arguments),
            Err(error) => vec![Finding { severity: Severity::Error, error }],
        };
        migration.add(&found);
        findings.extend(found);
    }

    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    match format {
        ReportFormat::Json => {
            print(|out| writeln!(out, "{:#}", findings.iter().map(to_json).collect::<serde_json::Value>()))?
        }
        ReportFormat::Text => {
            let colour = has_colour(&io::stderr());
            for Finding { severity, error } in &findings {
                eprintln!(
                    "{}\n",
                    if *severity == Severity::Error { error.render(colour) } else { error.render_as_warning(colour) }
                );
            }
            eprintln!(
                "Checked {}: {}, {}.",
                match migration.jobs {
                    0 => counted(count, "script"),
                    jobs if count == 0 => counted(jobs, "job"),
                    jobs => format!("{} and {}", counted(count, "script"), counted(jobs, "job")),
                },
                counted(errors, "error"),
                counted(findings.len() - errors, "warning")
            );
            if count > 1 && !unbuilt.is_empty() {
                eprintln!("Not implemented, by number of statements:");
                unbuilt.iter().for_each(|(feature, statements)| eprintln!("{statements:>5}  {feature}"));
            }
            if migration.jobs > 1 && !syntax_only {
                eprintln!("{}", migration.report());
            }
        }
    }
    if errors == 0 { Ok(()) } else { Err(Failure::Job(Vec::new())) }
}

/// The commonest first.
fn count_unbuilt(findings: &[Finding]) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::new();
    for Finding { error, .. } in findings.iter().filter(|finding| finding.error.class() == "NOT_IMPLEMENTED") {
        let feature = error.message().trim_end_matches(" is not implemented.").trim_end_matches(',');
        *counts.entry(feature.to_owned()).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

/// A file that is named is a script whatever it is called. Links to folders are not followed.
fn find_scripts(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !path.metadata()?.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let mut entries = path.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(|entry| entry.file_name());
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        let is_script = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("sql") || extension.eq_ignore_ascii_case("hql"));
        if entry.file_type()?.is_dir() || (is_script || Job::is_named(&path)) && path.is_file() {
            find_scripts(&path, files)?;
        }
    }
    Ok(())
}

fn to_json(Finding { severity, error }: &Finding) -> serde_json::Value {
    let place = error.location().map(|location| location.line_and_column());
    json!({
        "severity": if *severity == Severity::Error { "error" } else { "warning" },
        "class": error.class(),
        "message": error.message(),
        "help": error.help(),
        "file": error.location().map(|location| location.source.name()),
        "line": place.map(|(line, _)| line),
        "column": place.map(|(_, column)| column),
        "text": error.location().map(|location| location.text()),
    })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
