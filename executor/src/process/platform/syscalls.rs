//! The system calls that a filter stops, and what each means.

use crate::process::recorder::Use;
use libc::c_long;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// The numbers in here are those of a call's arguments.
#[derive(Clone, Copy)]
pub enum Call {
    /// Its flags say how it uses the path.
    Open(Name, usize),
    /// The same, with the flags at an address.
    OpenHow(Name, usize),
    /// Its flags say whether it follows a link.
    Examine(Name, usize),
    Follow(Name, Use),
    Link(Name, Use),
    /// A rename or a hard link, with its use of the new name: some fail where that is taken.
    Move(Name, Name, Use),
    Execute(Name),
    List,
    /// With the address, which its length follows.
    Connect(usize),
    SendMessage,
    Bind,
    Debug,
    Unfollowed(&'static str),
}

/// A path, and the descriptor of the folder that it is relative to.
#[derive(Clone, Copy)]
pub struct Name {
    pub folder: Option<usize>,
    pub path: usize,
}

const fn plain(path: usize) -> Name {
    Name { folder: None, path }
}

const fn at(folder: usize) -> Name {
    Name { folder: Some(folder), path: folder + 1 }
}

/// From here on, numbers are the same on every processor.
const NEWER: std::ops::Range<c_long> = 451..512;
const NEWER_WITHOUT_PATHS: [c_long; 9] = [451, 453, 454, 455, 456, 459, 460, 461, 462];
const FCHMODAT2: c_long = 452;

#[rustfmt::skip]
const COMMON: &[(c_long, Call)] = &[
    (libc::SYS_openat, Call::Open(at(0), 2)),
    (libc::SYS_openat2, Call::OpenHow(at(0), 2)),
    (libc::SYS_newfstatat, Call::Examine(at(0), 3)),
    (libc::SYS_statx, Call::Examine(at(0), 2)),
    (libc::SYS_faccessat2, Call::Examine(at(0), 3)),
    (libc::SYS_utimensat, Call::Examine(at(0), 3)),
    (libc::SYS_fchownat, Call::Examine(at(0), 4)),
    (libc::SYS_faccessat, Call::Follow(at(0), Use::Read)),
    (libc::SYS_chdir, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_statfs, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_getxattr, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_listxattr, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_fchmodat, Call::Follow(at(0), Use::Change)),
    (FCHMODAT2, Call::Follow(at(0), Use::Change)),
    (libc::SYS_truncate, Call::Follow(plain(0), Use::Change)),
    (libc::SYS_readlinkat, Call::Link(at(0), Use::Read)),
    (libc::SYS_unlinkat, Call::Link(at(0), Use::Remove)),
    (libc::SYS_mkdirat, Call::Link(at(0), Use::MakeFolder)),
    (libc::SYS_mknodat, Call::Link(at(0), Use::Change)),
    (libc::SYS_symlinkat, Call::Link(at(1), Use::Change)),
    (libc::SYS_renameat2, Call::Move(at(0), at(2), Use::Change)),
    (libc::SYS_linkat, Call::Move(at(0), at(2), Use::Change)),
    (libc::SYS_execve, Call::Execute(plain(0))),
    (libc::SYS_execveat, Call::Execute(at(0))),
    (libc::SYS_getdents64, Call::List),
    (libc::SYS_connect, Call::Connect(1)),
    (libc::SYS_sendto, Call::Connect(4)),
    (libc::SYS_sendmsg, Call::SendMessage),
    (libc::SYS_sendmmsg, Call::SendMessage),
    (libc::SYS_bind, Call::Bind),
    (libc::SYS_ptrace, Call::Debug),
    (libc::SYS_io_uring_enter, Call::Unfollowed("io_uring")),
    (libc::SYS_open_by_handle_at, Call::Unfollowed("opening a file by its handle")),
    (libc::SYS_mount, Call::Unfollowed("a mount")),
    (libc::SYS_move_mount, Call::Unfollowed("a mount")),
    (libc::SYS_chroot, Call::Unfollowed("another root folder")),
    (libc::SYS_pivot_root, Call::Unfollowed("another root folder")),
    (libc::SYS_setns, Call::Unfollowed("entering a namespace")),
    (libc::SYS_pidfd_getfd, Call::Unfollowed("taking another process's file")),
    (libc::SYS_inotify_add_watch, Call::Unfollowed("waiting for a file to change")),
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[(c_long, Call)] = &[
    (libc::SYS_open, Call::Open(plain(0), 1)),
    (libc::SYS_creat, Call::Follow(plain(0), Use::Write)),
    (libc::SYS_stat, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_access, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_utime, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_utimes, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_chown, Call::Follow(plain(0), Use::Read)),
    (libc::SYS_chmod, Call::Follow(plain(0), Use::Change)),
    (libc::SYS_lstat, Call::Link(plain(0), Use::Read)),
    (libc::SYS_readlink, Call::Link(plain(0), Use::Read)),
    (libc::SYS_unlink, Call::Link(plain(0), Use::Remove)),
    (libc::SYS_rmdir, Call::Link(plain(0), Use::Remove)),
    (libc::SYS_mkdir, Call::Link(plain(0), Use::MakeFolder)),
    (libc::SYS_mknod, Call::Link(plain(0), Use::Change)),
    (libc::SYS_symlink, Call::Link(plain(1), Use::Change)),
    (libc::SYS_rename, Call::Move(plain(0), plain(1), Use::Write)),
    (libc::SYS_renameat, Call::Move(at(0), at(2), Use::Write)),
    (libc::SYS_link, Call::Move(plain(0), plain(1), Use::Change)),
    (libc::SYS_getdents, Call::List),
];

/// Its `renameat`.
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[(c_long, Call)] = &[(38, Call::Move(at(0), at(2), Use::Write))];

/// What the tracer is told with a call of this processor's own kind, as opposed to a 32-bit one.
pub const NATIVE: u32 = 1;

pub fn meaning(number: u64) -> Call {
    let known = COMMON.iter().chain(OLDER).find(|(own, _)| *own as u64 == number);
    known.map_or(Call::Unfollowed("a system call that is newer than qcrbox-suite"), |(_, call)| {
        *call
    })
}

pub fn filter() -> Result<BpfProgram, seccompiler::BackendError> {
    let only_if = |argument: usize, length, comparison| {
        SeccompRule::new(vec![SeccompCondition::new(argument as u8, length, comparison, 0)?])
    };
    let mut rules = std::collections::BTreeMap::new();
    rules.extend(
        NEWER
            .filter(|number| !NEWER_WITHOUT_PATHS.contains(number))
            .map(|number| (number, Vec::new())),
    );
    for &(number, call) in COMMON.iter().chain(OLDER) {
        let rule = match call {
            // With that flag it asks about a file that is open, and was seen then.
            Call::Examine(_, flags) => Some(only_if(
                flags,
                SeccompCmpArgLen::Dword,
                SeccompCmpOp::MaskedEq(libc::AT_EMPTY_PATH as u64),
            )?),
            Call::Connect(address) => {
                Some(only_if(address, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne)?)
            }
            _ => None,
        };
        rules.insert(number, Vec::from_iter(rule));
    }
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        SeccompAction::Trace(NATIVE),
        std::env::consts::ARCH.try_into()?,
    )?;
    let mut program = BpfProgram::try_from(filter)?;
    // The library would kill a 32-bit program. We only need to hear of it.
    let kills = |code: u16, value: u32| {
        u32::from(code) == libc::BPF_RET && value == libc::SECCOMP_RET_KILL_PROCESS
    };
    program
        .iter_mut()
        .filter(|step| kills(step.code, step.k))
        .for_each(|step| step.k = libc::SECCOMP_RET_TRACE);
    Ok(program)
}
