//! A process that is stopped at a system call, and what that call tells the recorder.

use super::sys;
use super::syscalls::{Call, Name};
use crate::process::recorder::{Recorder, Use};
use crate::process::trace::{Doubt, Unobserved};
use foldhash::{HashMap, HashSet};
use rustix::process::{Pid, getegid, geteuid};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// They answer as /etc/passwd and /etc/group would.
const NAME_SERVICES: [&str; 6] = [
    "/var/run/nscd",
    "/run/nscd",
    "/run/systemd/userdb",
    "/var/lib/sss/pipes",
    "/run/nslcd",
    "/var/run/nslcd",
];
const MOST_INTERPRETERS: usize = 6;

/// What is kept from one call to the next.
#[derive(Default)]
pub struct Memory {
    /// By a program's real path and its time of change.
    interpreters: HashMap<(PathBuf, i64, i64), Option<PathBuf>>,
    /// The tree's own sockets that have a name but no file.
    bound: HashSet<Vec<u8>>,
}

pub struct Tracee<'a> {
    pub pid: Pid,
    pub arguments: [u64; 6],
    pub recorder: &'a mut Recorder,
    pub memory: &'a mut Memory,
}

impl Tracee<'_> {
    /// The error is why the process cannot go on while it is observed.
    pub fn enter(&mut self, call: Call) -> Result<(), Unobserved> {
        match self.follow(call) {
            Ok(obstacle) => return obstacle.map_or(Ok(()), |why| Err(Unobserved::Program(why))),
            // The call itself will fail just so, or its process is gone.
            Err(error)
                if matches!(
                    error.raw_os_error(),
                    Some(libc::EFAULT | libc::ESRCH | libc::ENOENT)
                ) => {}
            Err(error) => self
                .recorder
                .doubt(Doubt::Unfollowed(format!("a process that cannot be read ({error})"))),
        }
        Ok(())
    }

    fn follow(&mut self, call: Call) -> io::Result<Option<String>> {
        match call {
            Call::Open(name, flags) => self.open(name, self.arguments[flags] as i32)?,
            Call::OpenHow(name, how) => {
                self.open(name, self.number_at(self.arguments[how])? as i32)?
            }
            Call::Examine(name, flags) => self.note(
                name,
                Use::Read,
                self.arguments[flags] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
            )?,
            Call::Follow(name, usage) => self.note(name, usage, true)?,
            Call::Link(name, usage) => self.note(name, usage, false)?,
            Call::Move(from, to, usage) => {
                self.note(from, Use::Change, false)?;
                self.note(to, usage, false)?;
            }
            Call::Execute(name) => return self.execute(name),
            Call::List => self.recorder.list(&self.descriptor(self.arguments[0] as i32)?),
            Call::Connect(address) => {
                self.connect(self.arguments[address], self.arguments[address + 1])?
            }
            // The message starts with the address and its length.
            Call::SendMessage => self.connect(
                self.number_at(self.arguments[1])?,
                self.number_at(self.arguments[1] + 8)?,
            )?,
            Call::Bind => match self.address(self.arguments[1], self.arguments[2])? {
                Address::File(path) => _ = self.recorder.note(&path, Use::Write, false),
                Address::Abstract(name) => _ = self.memory.bound.insert(name),
                Address::Network | Address::Kernel => {}
            },
            Call::Debug => return Ok(Some("it debugs a process itself".into())),
            Call::Unfollowed(what) => self.recorder.doubt(Doubt::Unfollowed(what.into())),
        }
        Ok(None)
    }

    fn open(&mut self, name: Name, flags: i32) -> io::Result<()> {
        let has = |wanted: i32| flags & wanted == wanted;
        let usage = match flags & libc::O_ACCMODE {
            _ if has(libc::O_TMPFILE) => Use::Read,
            _ if has(libc::O_CREAT | libc::O_TRUNC) && !has(libc::O_EXCL) => Use::Write,
            libc::O_WRONLY if has(libc::O_CREAT | libc::O_APPEND) => Use::Append,
            _ if has(libc::O_CREAT) || has(libc::O_TRUNC) => Use::Change,
            // If it then writes, the file has changed under it.
            _ => Use::Read,
        };
        self.note(name, usage, !has(libc::O_NOFOLLOW))
    }

    fn note(&mut self, name: Name, usage: Use, follows_link: bool) -> io::Result<()> {
        let path = self.path(name)?;
        self.recorder.note(&path, usage, follows_link);
        Ok(())
    }

    /// The kernel loads a program's interpreters without a system call.
    fn execute(&mut self, name: Name) -> io::Result<Option<String>> {
        let mut path = self.path(name)?;
        for _ in 0..MOST_INTERPRETERS {
            let Some((real, file)) =
                self.recorder.note(&path, Use::Read, true).filter(|(_, file)| file.is_file())
            else {
                break;
            };
            if needs_privileges(&file) {
                return Ok(Some(format!("{} needs set-uid", real.display())));
            }
            let known = self.memory.interpreters.entry((real, file.ctime(), file.ctime_nsec()));
            let Some(interpreter) =
                known.or_insert_with_key(|(real, ..)| interpreter(real)).clone()
            else {
                break;
            };
            path = self.absolute(libc::AT_FDCWD, &interpreter)?;
        }
        Ok(None)
    }

    fn connect(&mut self, address: u64, length: u64) -> io::Result<()> {
        let outside = match self.address(address, length)? {
            Address::Network => "the network",
            Address::Abstract(name) if !self.memory.bound.contains(&name) => {
                "a socket of another program"
            }
            Address::File(path) if !NAME_SERVICES.iter().any(|folder| path.starts_with(folder)) => {
                // The recorder tells a socket that is absent or the tree's own from any other.
                self.recorder.note(&path, Use::Read, true);
                return Ok(());
            }
            Address::Abstract(_) | Address::File(_) | Address::Kernel => return Ok(()),
        };
        self.recorder.doubt(Doubt::Connection(outside.into()));
        Ok(())
    }

    fn address(&self, address: u64, length: u64) -> io::Result<Address> {
        let mut buffer = [0; size_of::<libc::sockaddr_storage>()];
        let wanted = buffer.len().min(length as u32 as usize);
        let read = if address == 0 {
            0
        } else {
            sys::read_memory(self.pid, address, &mut buffer[..wanted])?
        };
        let Some((family, name)) = buffer[..read].split_first_chunk() else {
            return Ok(Address::Kernel);
        };
        Ok(match (i32::from(u16::from_ne_bytes(*family)), name) {
            (libc::AF_UNIX, [] | [0, ..]) => Address::Abstract(name.into()),
            (libc::AF_UNIX, _) => Address::File(self.absolute(libc::AT_FDCWD, up_to_zero(name))?),
            (libc::AF_UNSPEC | libc::AF_NETLINK, _) => Address::Kernel,
            _ => Address::Network,
        })
    }

    fn path(&self, name: Name) -> io::Result<PathBuf> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        // Most paths are short, and a longer read costs more.
        let mut read = sys::read_memory(self.pid, self.arguments[name.path], &mut buffer[..256])?;
        if !buffer[..read].contains(&0) {
            read = sys::read_memory(self.pid, self.arguments[name.path], &mut buffer)?;
        }
        self.absolute(
            name.folder.map_or(libc::AT_FDCWD, |folder| self.arguments[folder] as i32),
            up_to_zero(&buffer[..read]),
        )
    }

    fn absolute(&self, folder: i32, path: &Path) -> io::Result<PathBuf> {
        if path.is_absolute() { Ok(path.into()) } else { Ok(self.descriptor(folder)?.join(path)) }
    }

    fn descriptor(&self, number: i32) -> io::Result<PathBuf> {
        let pid = self.pid.as_raw_nonzero();
        fs::read_link(if number == libc::AT_FDCWD {
            format!("/proc/{pid}/cwd")
        } else {
            format!("/proc/{pid}/fd/{number}")
        })
    }

    fn number_at(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        sys::read_memory(self.pid, address, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }
}

enum Address {
    Network,
    File(PathBuf),
    Abstract(Vec<u8>),
    /// Or none at all.
    Kernel,
}

fn up_to_zero(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]))
}

/// Under a filter, a program gains none.
fn needs_privileges(file: &Metadata) -> bool {
    file.mode() & libc::S_ISUID != 0 && file.uid() != geteuid().as_raw()
        || file.mode() & libc::S_ISGID != 0 && file.gid() != getegid().as_raw()
}

/// Of a script, or the loader of a binary.
fn interpreter(program: &Path) -> Option<PathBuf> {
    if let Some(words) = crate::process::command_line::shebang(program) {
        return words.into_iter().next();
    }
    let binary =
        elf::ElfStream::<elf::endian::AnyEndian, _>::open_stream(File::open(program).ok()?).ok()?;
    let segment =
        *binary.segments().iter().find(|segment| segment.p_type == elf::abi::PT_INTERP)?;
    let mut name = vec![0; segment.p_filesz.min(libc::PATH_MAX as u64) as usize];
    std::os::unix::fs::FileExt::read_exact_at(
        &File::open(program).ok()?,
        &mut name,
        segment.p_offset,
    )
    .ok()?;
    Some(up_to_zero(&name).into())
}
