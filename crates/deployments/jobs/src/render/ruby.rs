//! The one `ruby` process of a deployment.

use std::env;
use std::io::{self, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use vmuster_document::{Origin, Problem};

use crate::release::MAX_FILE_BYTES;

pub(super) const PROGRAM: [&str; 2] = [include_str!("context.rb"), include_str!("render.rb")];

pub(super) enum Answer {
    Rendered(Vec<u8>),
    Failed(Failure),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Failure {
    /// 0 if it is not known.
    pub(super) line: u32,
    pub(super) message: String,
    pub(super) hint: String,
}

pub(super) struct Ruby {
    child: Arc<Mutex<Child>>,
    answers: BufReader<ChildStdout>,
    patience: Duration,
    /// Hears of each answer that is asked for, and kills Ruby after a silence as long as `patience`.
    watchdog: mpsc::Sender<()>,
}

impl Ruby {
    pub(super) fn start(request: &[u8], patience: Duration) -> Result<Self, Problem> {
        let program = env::var_os("VMUSTER_RUBY").unwrap_or_else(|| "ruby".into());
        let mut command = Command::new(&program);
        command.args(["-W0", "-E", "UTF-8:UTF-8", "-e", &PROGRAM.concat()]);
        // These may hold the password of the store, which is no business of a release's templates.
        command.env_remove("VMUSTER_STATE").env_remove("PGPASSWORD");
        // Its stderr is the user's only until it has loaded, so that a broken installation can say what is wrong.
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|error| {
            Problem::new(
                &Origin::default(),
                format!("cannot run `{}` to render ERB templates: {error}", program.display()),
            )
            .hint("install Ruby 3 or later, or set VMUSTER_RUBY to its path")
        })?;
        // It reads all of this before it answers. If it ends first, the missing answer is what gets reported.
        _ = child.stdin.take().expect("stdin is piped").write_all(request);
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let (child, (watchdog, questions)) = (Arc::new(Mutex::new(child)), mpsc::channel());
        let watched = Arc::clone(&child);
        thread::spawn(move || {
            while questions.recv_timeout(patience).is_ok() {}
            kill(&watched);
        });
        Ok(Self { child, answers, patience, watchdog })
    }

    /// Fails with [`io::ErrorKind::TimedOut`] if Ruby had to be killed.
    pub(super) fn answer(&mut self) -> io::Result<Answer> {
        let asked = Instant::now();
        _ = self.watchdog.send(());
        let answer = self.read_answer();
        answer.map_err(|error| if asked.elapsed() < self.patience { error } else { io::ErrorKind::TimedOut.into() })
    }

    /// An answer is a byte, 0 for success, then a file, or else a line number, a message and a hint.
    fn read_answer(&mut self) -> io::Result<Answer> {
        if self.bytes::<1>()? == [0] {
            return self.field().map(Answer::Rendered);
        }
        let line = u32::from_be_bytes(self.bytes()?);
        let mut text = || String::from_utf8(self.field()?).map_err(io::Error::other);
        Ok(Answer::Failed(Failure { line, message: text()?, hint: text()? }))
    }

    fn field(&mut self) -> io::Result<Vec<u8>> {
        let length = u32::from_be_bytes(self.bytes()?);
        if u64::from(length) > MAX_FILE_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut field = vec![0; length as usize];
        self.answers.read_exact(&mut field).map(|()| field)
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.answers.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Drop for Ruby {
    fn drop(&mut self) {
        kill(&self.child);
    }
}

fn kill(child: &Mutex<Child>) {
    if let Ok(mut child) = child.lock() {
        _ = child.kill();
        _ = child.wait();
    }
}
