//! `firesteel shell`.

use std::io::{self, IsTerminal};
use std::time::Instant;

use firesteel::{OutputFormat, Script, Session};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::{Failure, Outcome, print_error, print_warnings, run};

/// An error ends only its statement. If the input is piped, the exit status then still tells of it.
pub fn interact(session: &Session, format: OutputFormat) -> Outcome {
    let failed = |cause| Failure::Call(format!("Cannot read from the terminal: {cause}."));
    let (mut editor, is_terminal) = (DefaultEditor::new().map_err(failed)?, io::stdin().is_terminal());
    let (mut text, mut any_failed, mut has_ended) = (String::new(), false, false);
    while !has_ended {
        match editor.readline(if !is_terminal {
            ""
        } else if text.is_empty() {
            "firesteel> "
        } else {
            "         > "
        }) {
            Ok(line) => text += &(line + "\n"),
            Err(ReadlineError::Interrupted) => text.clear(),
            Err(ReadlineError::Eof) => has_ended = true,
            Err(cause) => return Err(failed(cause)),
        }
        if ["exit", "quit"].contains(&text.trim().trim_end_matches(';').to_lowercase().as_str()) {
            break;
        }
        let script = Script::new("<shell>", &text);
        if !has_ended && script.is_unfinished() {
            continue;
        }
        let (start, is_blank) = (Instant::now(), text.trim().is_empty());
        let _ = editor.add_history_entry(std::mem::take(&mut text).trim());
        match run(session, &script, format) {
            Err(Failure::Job(errors)) => {
                errors.iter().for_each(print_error);
                any_failed = true;
            }
            _ if is_terminal && !is_blank => eprintln!("Time taken: {:.3} seconds", start.elapsed().as_secs_f64()),
            _ => {}
        }
        print_warnings(session);
    }
    if any_failed && !is_terminal { Err(Failure::Job(Vec::new())) } else { Ok(()) }
}
