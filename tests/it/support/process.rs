use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use nix::sys::signal::{SigHandler, Signal, kill, signal};
use nix::unistd::Pid;

use super::eventually;
use super::http::get;

/// A command line in the making. It has none of the machine's variables, and so no credentials.
pub struct Ledgertap(pub Command);

/// `words` are split at spaces.
pub fn ledgertap(words: &str) -> Ledgertap {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledgertap"));
    command.env_clear().env("TMPDIR", std::env::temp_dir());
    Ledgertap(command).words(words)
}

impl Ledgertap {
    pub fn words(mut self, words: &str) -> Self {
        self.0.args(words.split_whitespace());
        self
    }

    /// A flag whose value may have spaces.
    pub fn flag(mut self, flag: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.arg(flag).arg(value);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.current_dir(folder);
        self
    }

    /// The same arguments, variables and folder for `command`, after the arguments that it has.
    pub fn given_to(self, mut command: Command) -> Self {
        command.env_clear().envs(self.0.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.args(self.0.get_args()).current_dir(self.0.get_current_dir().unwrap_or(".".as_ref()));
        Self(command)
    }

    /// Has a shell start it, after running `setup`.
    pub fn after_shell(self, setup: &str) -> Self {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("{setup}; exec \"$@\""), "sh"]).arg(self.0.get_program());
        self.given_to(shell)
    }

    /// It does not inherit an ignored SIGHUP, as it would from tests that run under `nohup`.
    pub fn hearing_sighup(mut self) -> Self {
        // SAFETY: `signal` may be called between fork and exec, and installs no handler here.
        unsafe { self.0.pre_exec(|| Ok(signal(Signal::SIGHUP, SigHandler::SigDfl).map(drop)?)) };
        self
    }

    /// Its files cannot grow past `blocks` of 512 bytes.
    pub fn with_room_for(self, blocks: u32) -> Self {
        self.after_shell(&format!("trap '' XFSZ; ulimit -f {blocks}"))
    }

    /// It will pause if it reaches a failpoint such as `before-commit:2`. A start's claim in Kafka is its first commit.
    pub fn pausing_at(self, point: &str) -> Self {
        self.env("E2E_PAUSE_AT", point)
    }

    /// Starts it, and returns when it has [paused](Self::pausing_at).
    #[track_caller]
    pub fn paused_at(self, point: &str) -> Running {
        let mut running = self.pausing_at(point).start();
        running.wait_for_log("paused at");
        running
    }

    pub fn start(mut self) -> Running {
        let mut child = self.0.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = Capture::of(child.stdout.take().unwrap());
        let stderr = Capture::of(child.stderr.take().unwrap());
        Running { child, stdout, stderr }
    }

    pub fn run(self) -> Finished {
        self.start().wait()
    }

    /// Runs it with nobody reading its standard output, and returns its status.
    pub fn run_unread(mut self) -> Option<i32> {
        let (_, writer) = std::io::pipe().unwrap();
        self.0.stdout(writer).stderr(Stdio::null()).status().unwrap().code()
    }

    /// Runs it with a terminal for its standard output, requires success, and returns what it wrote there.
    #[track_caller]
    pub fn on_terminal(mut self) -> String {
        let (mut screen, mut device) = (0, 0);
        // SAFETY: `openpty` gets places for two descriptors, which nothing else owns, and none of its optional arguments.
        let (mut screen, device) = unsafe {
            assert_eq!(libc::openpty(&mut screen, &mut device, null_mut(), null_mut(), null_mut()), 0);
            (File::from_raw_fd(screen), File::from_raw_fd(device))
        };
        let mut end_of_output = device.try_clone().unwrap();
        let child = self.0.stdout(device).stderr(Stdio::piped()).spawn().unwrap();
        // Other tests' processes may inherit the device, so its closing cannot mark the end.
        let waiter = std::thread::spawn(move || (child.wait_with_output().unwrap(), end_of_output.write_all(b"\0")));
        let mut shown = Vec::new();
        BufReader::new(&mut screen).read_until(0, &mut shown).unwrap();
        let (finished, _) = waiter.join().unwrap();
        assert!(finished.status.success(), "{}", String::from_utf8_lossy(&finished.stderr));
        String::from_utf8(shown).unwrap().trim_end_matches('\0').to_owned()
    }

    /// Runs it, and requires success.
    #[track_caller]
    pub fn ok(self) -> Finished {
        self.run().exited(0)
    }
}

struct Capture {
    text: Arc<Mutex<String>>,
    reader: Option<JoinHandle<()>>,
}

impl Capture {
    fn of(stream: impl Read + Send + 'static) -> Self {
        let text = Arc::new(Mutex::new(String::new()));
        let sink = text.clone();
        let read = move || {
            BufReader::new(stream).lines().for_each(|line| sink.lock().unwrap().push_str(&(line.unwrap() + "\n")))
        };
        Self { text, reader: Some(std::thread::spawn(read)) }
    }

    fn so_far(&self) -> String {
        self.text.lock().unwrap().clone()
    }

    fn whole(&mut self) -> String {
        self.reader.take().into_iter().for_each(|reader| reader.join().unwrap());
        self.so_far()
    }
}

/// A process that is killed when it is dropped.
pub struct Running {
    child: Child,
    stdout: Capture,
    stderr: Capture,
}

impl Running {
    pub fn log(&self) -> String {
        self.stderr.so_far()
    }

    /// The whole lines of standard output so far.
    pub fn output(&self) -> String {
        self.stdout.so_far()
    }

    /// Waits for `look` to find something, which the process must outlive.
    #[track_caller]
    pub fn until<T>(&mut self, what: &str, mut look: impl FnMut(&Self) -> Option<T>) -> T {
        eventually(what, || {
            let exited = self.child.try_wait().unwrap().inspect(|_| drop(self.stderr.whole()));
            let found = look(self);
            assert!(found.is_some() || exited.is_none(), "it ended with {exited:?} before {what}");
            found
        })
    }

    /// Waits until its log `is_there`, or until it ends. Returns whether it still runs.
    pub fn lives_until(&mut self, is_there: impl Fn(&str) -> bool) -> bool {
        eventually("a line of the log or the end", || match self.child.try_wait().unwrap() {
            Some(_) => Some(false),
            None => is_there(&self.log()).then_some(true),
        })
    }

    /// Waits for a line of the log that has `text`, and returns what follows it there.
    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) -> String {
        self.until(text, |running| {
            Some(running.log().split_once(text)?.1.lines().next().unwrap_or_default().to_owned())
        })
    }

    /// Waits until it has committed `ledger`, which it logs with `--log-level debug`.
    #[track_caller]
    pub fn wait_for_commit(&mut self, ledger: u32) {
        self.wait_for_log(&format!("committed ledger={ledger}\n"));
    }

    /// The address of `--listen`, once it listens.
    #[track_caller]
    pub fn address(&mut self) -> String {
        self.wait_for_log("listening on http://")
    }

    /// Waits until the page that it serves at `path` has `text`.
    #[track_caller]
    pub fn wait_for_page(&mut self, path: &str, text: &str) {
        let address = self.address();
        self.until(&format!("{text} at {path}"), |_| get(&address, path).1.contains(text).then_some(()));
    }

    /// Waits until the embedded store that it serves stands at `ledger`.
    #[track_caller]
    pub fn wait_for_store(&mut self, ledger: u32) {
        self.wait_for_page("/kv/", &format!("\"ledger\":{ledger}"));
    }

    /// Answers a pause at a failpoint.
    pub fn say(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    /// Sends SIGTERM, and requires a clean exit.
    #[track_caller]
    pub fn stop(self) -> Finished {
        self.signal(Signal::SIGTERM);
        self.wait().exited(0)
    }

    pub fn wait(mut self) -> Finished {
        let status = eventually("the process to end", || self.child.try_wait().unwrap());
        let finished = Finished { status: status.code(), stdout: self.stdout.whole(), stderr: self.stderr.whole() };
        assert!(!finished.stderr.contains("panicked"), "it panicked");
        finished
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("its log:\n{}", self.log());
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exited(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{:.4000}", self.stderr, self.stdout);
        self
    }

    /// Requires that standard error has each of `texts`.
    #[track_caller]
    pub fn said(self, texts: &[&str]) -> Self {
        texts.iter().for_each(|text| assert!(self.stderr.contains(text), "{text:?} is not in:\n{}", self.stderr));
        self
    }
}
