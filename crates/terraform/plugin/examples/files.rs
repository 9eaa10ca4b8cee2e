//! A complete small provider, whose cloud is a directory of files.
//!
//! Install it in a filesystem mirror as `terraform-provider-files` to try it under an engine:
//!
//! ```hcl
//! provider "files" { directory = "/tmp/notes" }
//!
//! resource "files_note" "hello" {
//!   name = "hello"
//!   line { text = "Hello" }
//! }
//! ```

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use vmuster_plugin::{Attr, Create, Diagnostic, Diagnostics, Failed, Provider, Registry, Resource, Update, block};

block! {
    struct Config {
        /// Where the notes are kept.
        directory: String = required().env("FILES_DIRECTORY"),
        /// How long each write takes, to leave time for an interrupt.
        delay_seconds: i64 = optional().default(0).between(0, 60).env("FILES_DELAY_SECONDS"),
    }

    /// A text file.
    struct Note {
        id: String = id(),
        /// The file's name.
        name: String = required().replace().check(is_file_name),
        /// The lines of the file. Without any, it keeps those that it has.
        line: Vec<Line> = list_block().computed(),
        /// The file's length.
        bytes: i64 = computed(),
        owner: String = optional().unsupported(),
    }

    struct Line {
        text: String = required(),
    }
}

fn is_file_name(name: &str) -> Result<(), String> {
    if !name.is_empty() && name.chars().all(char::is_alphanumeric) {
        Ok(())
    } else {
        Err("must be made of letters and digits".to_owned())
    }
}

struct Files {
    directory: Option<PathBuf>,
    delay: Duration,
}

impl Provider for Files {
    type Config = Config;

    fn resources(registry: &mut Registry<Self>) {
        registry.resource::<NoteResource>();
    }

    fn configure(config: Config) -> Result<Self, Diagnostics> {
        let delay = config.delay_seconds.cloned().unwrap_or_default();
        Ok(Self {
            directory: config.directory.get().map(PathBuf::from),
            delay: Duration::from_secs(delay.unsigned_abs()),
        })
    }
}

impl Files {
    fn path(&self, note: &Note) -> Result<PathBuf, Diagnostic> {
        let parts = self.directory.as_ref().zip(note.name.get());
        let path = parts.map(|(directory, name)| directory.join(name));
        path.ok_or_else(|| Diagnostic::error("Unknown location", "The directory is not known yet."))
    }

    async fn write(&self, note: Note) -> Result<Note, Failed<Note>> {
        tokio::time::sleep(self.delay).await;
        let lines = note.line.items().iter().filter_map(|line| line.text.get());
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        fs_err::write(self.path(&note)?, &text).map_err(|error| failure(&error))?;
        Ok(with_text(note, &text))
    }
}

fn with_text(note: Note, text: &str) -> Note {
    let lines = text.lines().map(|text| Line { text: text.into() });
    Note {
        id: note.name.clone(),
        line: lines.collect::<Vec<_>>().into(),
        bytes: i64::try_from(text.len()).ok().into(),
        ..note
    }
}

fn failure(error: &io::Error) -> Diagnostic {
    Diagnostic::error("Cannot reach the note", error.to_string())
}

struct NoteResource;

impl Resource for NoteResource {
    type Provider = Files;
    type Model = Note;
    const TYPE_NAME: &'static str = "files_note";

    fn plan(_: &Self::Provider, prior: Option<&Note>, _: &Note, planned: &mut Note, _: &mut Diagnostics) {
        if prior.is_some_and(|prior| prior.line != planned.line) {
            planned.bytes = Attr::Unknown;
        }
    }

    async fn create(files: &Files, change: Create<Note>) -> Result<Note, Failed<Note>> {
        files.write(change.planned).await
    }

    async fn read(files: &Files, state: Note) -> Result<Option<Note>, Diagnostics> {
        match fs_err::read_to_string(files.path(&state)?) {
            Ok(text) => Ok(Some(with_text(state, &text))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failure(&error).into()),
        }
    }

    async fn update(files: &Files, change: Update<Note>) -> Result<Note, Failed<Note>> {
        files.write(change.planned).await
    }

    async fn delete(files: &Files, state: Note) -> Result<(), Diagnostics> {
        Ok(fs_err::remove_file(files.path(&state)?).map_err(|error| failure(&error))?)
    }

    async fn import(_: &Files, id: &str) -> Result<Note, Diagnostics> {
        is_file_name(id).map_err(|problem| Diagnostic::error("Invalid id", format!("It {problem}.")))?;
        Ok(Note { name: id.into(), ..Note::default() })
    }
}

fn main() -> ExitCode {
    vmuster_plugin::serve::<Files>()
}
