//! Reads a program's exit status as an ending, wherever the program ran.

use super::Ending;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExitStatus {
    Code(i32),
    Signal(Signal),
}

/// As Linux numbers them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signal(pub i32);

/// The signals that end a program: each one's number, its name, and whether the program brought
/// it on itself.
const SIGNALS: [(i32, &str, bool); 16] = [
    (1, "HUP", false),
    (2, "INT", false),
    (3, "QUIT", false),
    (4, "ILL", true),
    (5, "TRAP", true),
    (6, "ABRT", true),
    (7, "BUS", true),
    (8, "FPE", true),
    (9, "KILL", false),
    (10, "USR1", false),
    (11, "SEGV", true),
    (12, "USR2", false),
    (14, "ALRM", false),
    (15, "TERM", false),
    (24, "XCPU", false),
    (25, "XFSZ", false),
];

/// What a shell or an interpreter prints last when it could not get to the program at all. Its
/// exit status is then the same as that of a program which refuses its input.
const NEVER_STARTED: &str = r"(?x)^(
      \S*:\ (line\ )?\d+:\ (\.|source):\ .*(cannot\ open|Can't\ open|not\ found)
    | \S*:\ (line\ )?\d+:\ cd:\ (can't\ cd\ to\ )?\.\./
    | (\S*/)?(ba|da)?sh:\ (-c:\ )?((line\ )?\d+:\ )?
        (cannot\ open\ |Can't\ open\ |cannot\ create\ |.*:\ (not\ found|No\ such\ file\ or\ directory)$|`)
    | (\S*\.(ba)?sh|(\S*/)?(ba|da)?sh|\.\./[^\s.]+):\ (-c:\ )?(line\ )?\d+:\ ([Ss]yntax\ error|`)
    | \S*python[\d.]*:\ (can't\ open\ file|No\ module\ named|Error\ while\ finding\ module)
    | (ModuleNotFoundError|ImportError|IndentationError|TabError|SyntaxError):
    | \S*awk:\ (fatal:\ )?(cannot|can't|couldn't)\ open\ (source\ )?(file\ )?\S*(\.awk|\.\./)
    | Can't\ (open\ perl\ script|locate\ \S+\ in\ @INC)
    | Fatal\ error:\ cannot\ open\ file
    | Error:\ (Unable\ to\ access\ jarfile|Could\ not\ find\ or\ load\ main\ class)
    | Caused\ by:\ java\.lang\.ClassNotFoundException
)";

/// How Python's `subprocess` words the end of a program that a wrapper started.
const WRAPPED: &str = r"Command '.*' (died with <Signals\.\w+: (?<signal>\d+)>|returned non-zero exit status (?<code>\d+))\.$";

/// How dash and bash announce the end of a child, after which a script may exit as it likes.
const ANNOUNCED: &str =
    r"(?m)^(?:(?<dash>[A-Za-z ]+?)(?: \(core dumped\))?$|\S+: line \d+: +\d+ (?<bash>.*))";
const ANNOUNCEMENTS: [(&str, i32); 6] = [
    ("Illegal instruction", 4),
    ("Aborted", 6),
    ("Bus error", 7),
    ("Floating point exception", 8),
    ("Killed", 9),
    ("Segmentation fault", 11),
];

/// The last two are how dash words it.
const DISK_FULL: [&str; 4] =
    ["No space left on device", "Disk quota exceeded", "echo: I/O error", "printf: I/O error"];

const MISSING_START: &str = "the program, or a file that starts it, is missing or unusable";

impl Signal {
    pub const KILL: Signal = Signal(9);

    fn row(self) -> Option<&'static (i32, &'static str, bool)> {
        SIGNALS.iter().find(|(number, ..)| *number == self.0)
    }

    fn ending(self) -> Ending {
        match self.row() {
            Some((.., true)) => Ending::Crashed(self),
            Some((.., false)) | None => Ending::Killed(self),
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.row() {
            Some((_, name, _)) => write!(f, "SIG{name}"),
            None => write!(f, "signal {}", self.0),
        }
    }
}

impl ExitStatus {
    /// Python gives a signal as a negative number.
    pub fn from_python(returncode: i32) -> Self {
        match returncode {
            ..0 => ExitStatus::Signal(Signal(returncode.saturating_neg())),
            _ => ExitStatus::Code(returncode),
        }
    }

    /// `stderr` is the end of its [last words](last_words).
    pub fn ending(self, stderr: &[u8]) -> Ending {
        if self == ExitStatus::Code(0) {
            return Ending::Succeeded;
        }
        self.without_verdict(stderr).unwrap_or_else(|| Ending::failure(self.to_string(), stderr))
    }

    fn without_verdict(self, stderr: &[u8]) -> Option<Ending> {
        let code = match self {
            ExitStatus::Code(code) => code,
            ExitStatus::Signal(signal) => return Some(signal.ending()),
        };
        // A shell reports its child's signal as 128 and the signal's number.
        let signal = Signal(code.saturating_sub(128));
        if signal.row().is_some() {
            return Some(signal.ending());
        }
        if matches!(code, 126 | 127) || could_not_start(stderr) {
            return Some(Ending::NeverStarted(MISSING_START.into()));
        }
        announced_signal(stderr).map(Signal::ending)
    }
}

impl Ending {
    /// What the end of a failed command's log says, if that is not a refusal of the program's own.
    pub fn hidden_in(log: &[u8]) -> Option<Self> {
        Some(ExitStatus::Code(1).ending(log)).filter(|ending| !matches!(ending, Ending::Failed(_)))
    }

    /// A failure for this reason, unless that or `stderr` shows that the disk is to blame, or
    /// that a wrapped program gave no verdict.
    pub fn failure(reason: String, stderr: &[u8]) -> Self {
        let wrapped = [reason.as_bytes(), stderr].into_iter().find_map(wrapped_status);
        if let Some(ending) = wrapped.and_then(|status| status.without_verdict(b"")) {
            return ending;
        }
        let says = |text: &&str| {
            reason.contains(text) || memchr::memmem::find(stderr, text.as_bytes()).is_some()
        };
        if DISK_FULL.iter().any(says) { Ending::OutOfDisk } else { Ending::Failed(Some(reason)) }
    }
}

/// The stream that says what went wrong. After `2>&1`, that is standard output.
pub fn last_words<T>(stdout: T, stderr: T, is_empty: impl Fn(&T) -> bool) -> T {
    if is_empty(&stderr) { stdout } else { stderr }
}

fn compiled(pattern: &str) -> Regex {
    plan::text::regex(pattern).expect("it is valid")
}

fn announced_signal(stderr: &[u8]) -> Option<Signal> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compiled(ANNOUNCED));
    ANNOUNCEMENTS.iter().find_map(|(words, _)| memchr::memmem::find(stderr, words.as_bytes()))?;
    PATTERN.captures_iter(stderr).find_map(|found| {
        // bash goes on with the command line.
        let is_said = |words: &[u8]| {
            found.name("dash").is_some_and(|line| line.as_bytes() == words)
                || found.name("bash").is_some_and(|rest| rest.as_bytes().starts_with(words))
        };
        let (_, number) = ANNOUNCEMENTS.iter().find(|(words, _)| is_said(words.as_bytes()))?;
        Some(Signal(*number))
    })
}

fn last_line(text: &[u8]) -> &[u8] {
    text.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default()
}

fn wrapped_status(text: &[u8]) -> Option<ExitStatus> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compiled(WRAPPED));
    let line = last_line(text);
    // Spares most failures the cost of compiling the pattern.
    memchr::memmem::find(line, b"Command '")?;
    let found = PATTERN.captures(line)?;
    let number = |name| str::from_utf8(found.name(name)?.as_bytes()).ok()?.parse().ok();
    let signal = number("signal").map(|signal| ExitStatus::Signal(Signal(signal)));
    signal.or_else(|| number("code").map(ExitStatus::Code))
}

fn could_not_start(stderr: &[u8]) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compiled(NEVER_STARTED));
    let last_line = last_line(stderr);
    !last_line.is_empty() && PATTERN.is_match(last_line)
}

impl fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ExitStatus::Code(code) => write!(f, "exited with status {code}"),
            ExitStatus::Signal(signal) => write!(f, "was ended by {signal}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::Meaning;
    use plan::Status;

    fn meaning(returncode: i32, stderr: &str) -> Meaning {
        ExitStatus::from_python(returncode).ending(stderr.as_bytes()).meaning()
    }

    #[test]
    fn a_signal_means_the_same_directly_and_through_a_shell() {
        for crash in [4, 6, 7, 8, 11] {
            assert_eq!([meaning(-crash, ""), meaning(128 + crash, "")], [Meaning::Crash; 2]);
        }
        for kill in [1, 2, 9, 15, 24] {
            assert_eq!([meaning(-kill, ""), meaning(128 + kill, "")], [Meaning::NoVerdict; 2]);
        }
    }

    #[test]
    fn a_crash_under_a_python_wrapper_is_a_crash() {
        let raised = "CalledProcessError: Command '['shelxl']' died with <Signals.SIGSEGV: 11>.";
        assert_eq!(meaning(1, raised), Meaning::Crash);
        assert_eq!(Ending::failure(raised.into(), b"").meaning(), Meaning::Crash);
    }

    #[test]
    fn a_crash_that_the_shell_announces_is_one_whatever_status_follows() {
        for stderr in [
            "Segmentation fault\nrefinement failed\n",
            "Aborted (core dumped)\n",
            "../go.sh: line 3:  4711 Bus error               (core dumped) shelxl a\n",
            "../go.sh: line 3:  4711 Floating point exception shelxl a\n",
        ] {
            assert_eq!(meaning(1, stderr), Meaning::Crash, "{stderr}");
        }
        assert_eq!(meaning(1, "Aborted by the user\n"), Meaning::Status(Status::Failed));
    }

    #[test]
    fn only_the_programs_own_refusal_is_a_failure() {
        for (code, stderr) in [
            (1, ""),
            (255, "no atoms"),
            (2, "../check.sh: 3: cannot open result.lst: No such file"),
            (1, "ImportError: optional\nValueError: no atoms\n"),
            (2, "awk: cannot open result.lst (No such file or directory)"),
            (1, "input.cif: syntax error in line 3"),
            (2, "input.cif: line 3: syntax error in CIF"),
            (1, "CalledProcessError: Command 'shelxl' returned non-zero exit status 2."),
        ] {
            assert_eq!(meaning(code, stderr), Meaning::Status(Status::Failed), "{stderr}");
        }
        for (code, stderr) in [
            (127, ""),
            (1, "CalledProcessError: Command 'shelxl' returned non-zero exit status 127."),
            (1, "CalledProcessError: Command '['shelxl']' died with <Signals.SIGKILL: 9>.\n"),
            (2, "/usr/bin/python3.11: can't open file '/opt/qcrbox/x/../a.py': [Errno 2]\n"),
            (1, "Traceback:\nModuleNotFoundError: No module named 'numpy'"),
            (2, "awk: cannot open ../a.awk (No such file or directory)"),
            (2, "awk: fatal: cannot open source file `../a' for reading: No such file"),
            (2, "/bin/sh: 1: Syntax error: end of file unexpected (expecting \"then\")"),
            (2, "../go.sh: line 4: syntax error: unexpected end of file"),
            (2, "sh: 0: cannot open ../a.sh: No such file"),
            (1, "/bin/sh: line 1: ../a.inp: No such file or directory"),
            (1, "cp: error writing 'out.cif': No space left on device"),
        ] {
            assert_eq!(meaning(code, stderr), Meaning::NoVerdict, "{stderr}");
        }
    }
}
