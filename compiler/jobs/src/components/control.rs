//! Components that steer a job, or that hold rows from one subjob to the next.

use std::path::{Path, PathBuf};

use firesteel_diagnostic::{Error, Result};
use firesteel_job_grammar::Node;
use firesteel_job_grammar::code::parse_statements;

use crate::java::Typed;
use crate::job::Job;
use crate::kind::{Form, Kind, Property, property};
use crate::run::{Arguments, visit_within};
use crate::sql;
use crate::step::{MAIN, Step};
use crate::talend::Parameters;

const MESSAGE: Property = property("message", "MESSAGE", Form::Value, "What to say.");

pub(super) const KINDS: &[Kind] = &[
    Kind::new(&["tPrejob"], |_| Ok(()), "Triggers what must come before all else.").source(),
    Kind::new(&["tPostjob"], |_| Ok(()), "Triggers what comes last, whether or not the job has failed.").source(),
    Kind::new(&["tJava"], java, "Runs Java assignments to context variables, `if`, `globalMap.put` and `System.out.println`, once.")
        .source()
        .with(&[property("code", "CODE", Form::Word, "The statements.")]),
    Kind::new(&["tDie"], |step| signal(step, true), "Fails the job; given an input, only if that has a row.").inputs(0, 1).with(&[MESSAGE]).ignoring(&["EXIT_JVM"]),
    Kind::new(&["tWarn"], |step| signal(step, false), "Warns; given an input, only if that has a row.").inputs(0, 1).with(&[MESSAGE]),
    Kind::new(&["tHashOutput", "tCacheOut"], hold, "Holds its rows in memory for later.")
        .with(&[property("append_to", "LIST", Form::Word, "Another such component, whose rows these are added to.").when("LINK_WITH")])
        .ignoring(&["APPEND", "COMPRESSRDD"]),
    Kind::new(&["tHashInput", "tCacheIn"], recall, "Gives the rows that were held.")
        .source()
        .with(&[property("from", "LIST|OUTPUT_CACHE", Form::Word, "The component that holds them."), property("release", "RELEASE_CACHE", Form::Flag, "Frees them afterwards.")])
        .ignoring(&["LINK_WITH"]),
    Kind::new(&["tFileList"], list_files, "Fires its `iterate` trigger for each file, in order of name. For a component named `files`, the variables `files_CURRENT_FILEPATH`, `_CURRENT_FILE`, `_CURRENT_FILEDIRECTORY`, `_CURRENT_FILEEXTENSION` and `_NB_FILE` describe it.")
        .source()
        .with(&[
            property("path", "DIRECTORY", Form::Value, "The folder."),
            property("masks", "FILES", Form::Rows(&[property("mask", "FILEMASK", Form::Value, "A pattern with `*` and `?`.")]), "The names to take. The default is all."),
            property("recursive", "INCLUDSUBDIR", Form::Flag, "Also looks in the folders inside."),
            property("case_sensitive", "CASE_SENSITIVE", Form::Word, "`yes` (the default) or `no`."),
            property("descending", "ORDER_ACTION_DESC", Form::Flag, "Reverses the order."),
            property("must_find", "ERROR", Form::Flag, "Fails if there is no file."),
        ])
        .ignoring(&["GLOBEXPRESSIONS", "ORDER_BY_NOTHING", "ORDER_BY_FILENAME", "ORDER_ACTION_ASC", "FORMAT_FILEPATH_TO_SLASH"])
        .translating(|talend, _| talend.allow("LIST_MODE", &["FILES"]).and_then(|()| talend.allow("GLOBEXPRESSIONS", &["true"]))),
    Kind::new(&["tRunJob"], run_job, "Runs another job.")
        .source()
        .with(&[
            property("job", "PROCESS", Form::Word, "Its file. For Talend's, its name: the latest version is found beside this job or under the same `process` folder."),
            property("context", "PROCESS:PROCESS_TYPE_CONTEXT", Form::Word, "The context that it runs in."),
            property("whole_context", "TRANSMIT_WHOLE_CONTEXT", Form::Flag, "Passes all of this job's context variables."),
            property(
                "parameters",
                "CONTEXTPARAMS",
                Form::Rows(&[property("name", "PARAM_NAME_COLUMN", Form::Word, "One of its context variables."), property("value", "PARAM_VALUE_COLUMN", Form::Value, "The value.")]),
                "Values for its context.",
            ),
            property("die_on_error", "DIE_ON_CHILD_ERROR", Form::Flag, "Whether its failure is this job's. The default is true."),
        ])
        .ignoring(&["TRANSMIT_ORIGINAL_CONTEXT", "USE_INDEPENDENT_PROCESS", "PRINT_PARAMETER", "USE_CHILD_JVM_SETTING"])
        .translating(child_from_talend),
    Kind::new(&["tStatCatcher"], statistics, "At the end of the job, gives a row for it and for each component with `statistics`: `moment`, `job`, `origin`, `message_type`, `message`, `rows`, and the `duration` in milliseconds of the component's subjob.")
        .source(),
];

fn java(step: &mut Step<'_, '_>) -> Result<()> {
    let Some(code) = step.settings.get("code") else { return Ok(()) };
    step.visit.perform(&parse_statements(code)?, code.span).map_err(|error| error.at(code.span))
}

fn signal(step: &mut Step<'_, '_>, is_fatal: bool) -> Result<()> {
    let message = step.value_or("message", "The end is near.")?;
    let mut is_due = step.visit.runs();
    if !step.inputs.is_empty() {
        let input = step.passing_input()?;
        let first = step.query(&format!("SELECT 1 FROM {} LIMIT 1", input.view))?;
        is_due = step.platform().keep(step.name(), first, &step.visit.settings)?.iter().any(|batch| batch.rows > 0);
    }
    match (is_due, is_fatal) {
        (true, true) => return Err(Error::new("USER_RAISED_EXCEPTION", message)),
        (true, false) => step.platform().report(format!("warning: {}: {message}", step.name())),
        (false, _) => {}
    }
    Ok(())
}

fn hold(step: &mut Step<'_, '_>) -> Result<()> {
    let (input, name) = (step.passing_input()?, step.settings.word("append_to")?.unwrap_or(step.name()));
    let rows = match step.visit.kept.get(name).cloned() {
        Some(before) => step.view(&format!("SELECT * FROM {} UNION ALL SELECT * FROM {}", before.view, input.view))?,
        None => input,
    };
    let kept = step.keep(rows)?;
    step.visit.kept.insert(name.into(), kept);
    Ok(())
}

fn recall(step: &mut Step<'_, '_>) -> Result<()> {
    let from = step.settings.require("from")?;
    let Some(rows) = step.visit.kept.get(from.as_str()?).cloned() else {
        // While checking, it may only be that the holder had an error of its own.
        let has_failed = !step.visit.findings.errors.is_empty() && !step.visit.runs();
        return if has_failed && step.schema.is_some() {
            step.give_nothing()
        } else {
            Err(from.invalid("This component has held no rows by now."))
        };
    };
    if step.flag("release")? {
        step.visit.kept.remove(from.as_str()?);
    }
    step.give_bound(rows)
}

fn list_files(step: &mut Step<'_, '_>) -> Result<()> {
    let (location, name) = (step.location("path")?, step.name());
    let mut masks = Vec::new();
    for mask in step.settings.list_at("masks") {
        let written = mask.require("mask")?;
        masks.push(
            glob::Pattern::new(&step.visit.value(written)?)
                .map_err(|cause| written.invalid(format!("This is no pattern: {cause}.")))?,
        );
    }
    let options = glob::MatchOptions {
        case_sensitive: step.settings.choice("case_sensitive", &["yes", "no"])? == "yes",
        ..Default::default()
    };
    let round = |path: &Path, number: usize| {
        let text = |part: Option<&std::ffi::OsStr>| Typed::text(&part.unwrap_or_default().to_string_lossy());
        let values = [
            ("CURRENT_FILEPATH", text(Some(path.as_os_str()))),
            ("CURRENT_FILE", text(path.file_name())),
            ("CURRENT_FILEDIRECTORY", text(path.parent().map(Path::as_os_str))),
            ("CURRENT_FILEEXTENSION", text(path.extension())),
            ("NB_FILE", Typed::new(number.to_string(), firesteel_types::DataType::Int)),
        ];
        Vec::from(values.map(|(key, value)| (format!("{name}_{key}"), value)))
    };
    if !step.visit.runs() {
        step.visit.globals.extend(round(&Path::new(&location).join("file"), 1));
        step.visit.rounds.insert(step.index, Vec::new());
        return Ok(());
    }
    let mut files = files_in(
        &std::path::absolute(step.platform().local_path(&location)?).unwrap_or_default(),
        step.flag("recursive")?,
    )?;
    files.retain(|file| {
        masks.is_empty()
            || masks
                .iter()
                .any(|mask| mask.matches_with(&file.file_name().unwrap_or_default().to_string_lossy(), options))
    });
    if step.flag("descending")? {
        files.reverse();
    }
    if files.is_empty() && step.flag("must_find")? {
        return Err(Error::new("PATH_NOT_FOUND", format!("No file in {location} matches.")));
    }
    step.visit.globals.extend(round(Path::new(""), 0));
    step.visit.rounds.insert(step.index, files.iter().zip(1..).map(|(file, number)| round(file, number)).collect());
    Ok(())
}

/// In order of name.
fn files_in(folder: &Path, is_recursive: bool) -> Result<Vec<PathBuf>> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::new("PATH_NOT_FOUND", format!("Cannot list {}: {cause}.", folder.display()))
    };
    std::fs::read_dir(folder).map_err(|cause| unreadable(&cause))?;
    let pattern =
        format!("{}/{}*", glob::Pattern::escape(&folder.to_string_lossy()), if is_recursive { "**/" } else { "" });
    let paths = glob::glob(&pattern)
        .map_err(|cause| unreadable(&cause))?
        .collect::<Result<Vec<_>, _>>()
        .map_err(|cause| unreadable(&cause))?;
    Ok(paths.into_iter().filter(|path| path.is_file()).collect())
}

/// A version other than the latest is part of the file's name.
fn child_from_talend(talend: &Parameters<'_>, component: &mut Node) -> Result<()> {
    let name = talend.text("PROCESS").rsplit(':').next().unwrap_or_default();
    let version =
        Some(talend.text("PROCESS:PROCESS_TYPE_VERSION")).filter(|version| !matches!(*version, "" | "Latest"));
    let span = talend.node("PROCESS").map_or(talend.element.span, |process| process.span);
    component.put("job", Node::text(version.map_or_else(|| name.into(), |version| format!("{name}_{version}")), span));
    Ok(())
}

fn find_job(step: &Step<'_, '_>, name: &str) -> Result<PathBuf> {
    let path = PathBuf::from(step.visit.job.locate(name));
    if crate::is_job_file(&path) {
        return Ok(path);
    }
    let own = std::path::absolute(step.visit.job.path()).unwrap_or_default();
    let project = own
        .ancestors()
        .find(|folder| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("process")));
    let version = |file: &PathBuf| {
        let rest = file.file_name()?.to_str()?.strip_suffix(".item")?.strip_prefix(name)?;
        let parts = rest
            .strip_prefix('_')
            .map_or(Some(Vec::new()), |version| version.split('.').map(|part| part.parse::<u32>().ok()).collect());
        parts.filter(|parts| rest.is_empty() == parts.is_empty())
    };
    let files = files_in(project.or(own.parent()).unwrap_or(Path::new(".")), project.is_some())?;
    let latest = files.into_iter().filter(|file| version(file).is_some()).max_by_key(version);
    latest.ok_or_else(|| Error::new("PATH_NOT_FOUND", format!("There is no job {name} beside this one.")))
}

fn run_job(step: &mut Step<'_, '_>) -> Result<()> {
    let (written, caller) = (step.settings.require("job")?, step.visit.caller.clone());
    let path = find_job(step, &step.visit.value(written)?).map_err(|error| error.at(written.span))?;
    if path.canonicalize().is_ok_and(|path| caller.jobs.contains(&path)) {
        return Err(written.invalid("This job would run itself."));
    }
    let source = step.platform().read(&path).map_err(|error| error.at(written.span))?;
    let child = Job::parse(source, &path)?.ok_or_else(|| written.invalid("This file is not a job."))?;
    let mut arguments = Arguments { context: step.settings.word("context")?.map(String::from), ..Arguments::default() };
    for (name, value) in step.visit.variables.iter().filter(|_| step.flag("whole_context").unwrap_or(false)) {
        let passed = name.strip_prefix("context.").zip(step.visit.text_of(value, written.span)?);
        arguments.parameters.extend(passed.map(|(name, text)| (name.into(), text)));
    }
    for parameter in step.settings.list_at("parameters") {
        arguments
            .parameters
            .push((parameter.require("name")?.as_str()?.into(), step.visit.value(parameter.require("value")?)?));
    }
    let mut errors =
        visit_within(&child, &arguments, caller, step.visit.catalog.new_session(), step.visit.settings.clone()).errors;
    if step.visit.runs() && !step.settings.flag("die_on_error", true)? {
        errors.drain(..).for_each(|error| step.platform().report(error.render_as_warning(false)));
    }
    let last = errors.pop();
    step.visit.findings.errors.extend(errors);
    last.map_or(Ok(()), Err)
}

fn statistics(step: &mut Step<'_, '_>) -> Result<()> {
    let row = |statistic: &crate::run::Statistic| {
        let origin = Some(&statistic.component)
            .filter(|name| !name.is_empty())
            .map_or_else(|| "NULL".into(), |name| sql::string(name));
        let rows = statistic.rows.as_ref().map_or_else(|| "NULL".into(), |rows| rows.get(0).to_string());
        format!(
            "({origin}, '{}', {rows}, {})",
            if statistic.succeeded { "success" } else { "failure" },
            statistic.milliseconds
        )
    };
    let (job, rows) = (sql::string(&step.visit.job.name), sql::list(step.visit.statistics.iter().map(row)));
    let all = step.view(&format!(
        "SELECT now() AS moment, {job} AS job, string(origin) AS origin, 'end' AS message_type, message, bigint(count) AS `rows`, bigint(duration) AS duration \
         FROM VALUES {rows} AS statistics(origin, message, count, duration)"
    ))?;
    step.output(MAIN, &format!("SELECT {} FROM {}", step.selection(&all)?, all.view))
}
