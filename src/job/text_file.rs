//! Writing rows of text as one file, all or nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use arrow_array::cast::AsArray;
use encoding_rs::{Encoding, UTF_8};
use firesteel_diagnostic::{Error, Result};
use firesteel_jobs::{TextFile, TextMode};
use firesteel_logical::Query;
use firesteel_physical::{Output, Writer};
use firesteel_types::Settings;
use firesteel_vector::Batch;

use crate::engine::Engine;

pub(super) fn encoding(file: &TextFile) -> Result<&'static Encoding> {
    let known = Encoding::for_label(file.encoding.as_bytes()).filter(|known| known.output_encoding() == *known);
    known.ok_or_else(|| Error::not_implemented(format_args!("Writing text in the encoding {}", file.encoding)))
}

/// The text goes to a hidden file beside the target, after a copy of the target if it is appended to, and that file
/// then takes the target's place.
pub(super) fn write_text(engine: &Engine, file: &TextFile, query: Query, settings: &Settings) -> Result<()> {
    let path = engine.places.local_path(&file.path)?;
    if file.mode == TextMode::Create && path.exists() {
        let error = Error::new("PATH_ALREADY_EXISTS", format!("{} exists already.", path.display()));
        return Err(error.with_help("Set `mode` to overwrite or append."));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let stage = || {
        fs::create_dir_all(folder)?;
        let mut staged =
            tempfile::Builder::new().prefix(".firesteel").make_in(folder, |path| File::create_new(path))?;
        let Ok(existing) = fs::metadata(&path) else { return Ok((staged, 0)) };
        staged.as_file().set_permissions(existing.permissions())?;
        let kept =
            if file.mode == TextMode::Append { io::copy(&mut File::open(&path)?, staged.as_file_mut())? } else { 0 };
        Ok((staged, kept))
    };
    let (staged, kept) = stage().map_err(failed(&path))?;
    let text = Text { out: BufWriter::new(staged.as_file()), file, path: &path, encoding: encoding(file)?, rows: 0 };
    let mut output = Shared(Mutex::new(text));
    output.text().put(if kept == 0 { &file.header } else { "" })?;
    let mut plan = engine.compile(query, settings)?;
    plan.result.ordered = true;
    engine.runtime.write(&plan, &output)?;
    output.text().put(&file.footer)?;
    output.text().out.flush().and_then(|()| staged.as_file().sync_data()).map_err(failed(&path))?;
    if output.text().rows == 0 && file.skips_empty && !path.exists() {
        return Ok(());
    }
    drop(output);
    staged.persist(&path).map(drop).map_err(|cause| failed(&path)(cause.error))
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::new("TASK_WRITE_FAILED", format!("Cannot write to {}: {cause}.", path.display()))
}

struct Text<'a> {
    out: BufWriter<&'a File>,
    file: &'a TextFile,
    path: &'a Path,
    encoding: &'static Encoding,
    rows: u64,
}

impl Text<'_> {
    fn put(&mut self, text: &str) -> Result<()> {
        let (bytes, _, is_lossy) =
            if self.encoding == UTF_8 { (text.as_bytes().into(), UTF_8, false) } else { self.encoding.encode(text) };
        if is_lossy {
            let message = format!(
                "Row {} of {} has a character that {} lacks.",
                self.rows + 1,
                self.path.display(),
                self.file.encoding
            );
            return Err(Error::new("MALFORMED_CHARACTER_CODING", message).with_help("Set `encoding` to UTF-8."));
        }
        self.out.write_all(&bytes).map_err(failed(self.path))
    }
}

struct Shared<'a>(Mutex<Text<'a>>);

impl<'a> Shared<'a> {
    fn text(&mut self) -> &mut Text<'a> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Output for Shared<'_> {
    fn writer(&self, _: usize) -> Result<Box<dyn Writer + '_>> {
        Ok(Box::new(self))
    }
}

impl Writer for &Shared<'_> {
    fn write(&mut self, batch: Batch) -> Result<()> {
        let mut text = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let separator = &text.file.separator;
        for line in batch.columns[0].flatten().as_string_view() {
            let before = if text.rows == 0 { "" } else { separator };
            text.put(before).and_then(|()| text.put(line.unwrap_or_default()))?;
            text.rows += 1;
        }
        Ok(())
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
