// libc's calls that hand the caller's memory to the kernel, which fails with EFAULT on a closed page.
//
// libc's calls of its own functions bypass wrappers, so stdio has lines in the table too. All arguments travel in
// integer registers, so one signature serves: `a` to `f` are the arguments, and each line says what they point to.

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstring>
#include <cwchar>
#include <span>

#include "heap/callers.hpp"
#include "heap/hooks.hpp"
#include "heap/wrappers/mappings.hpp"
#include "heap/wrappers/signals.hpp"

namespace ferry::heap {
namespace {

/// The ways in which a call uses its arguments. `in` is what the kernel reads, and `out` what it may write too.
class call_memory {
 public:
  explicit call_memory(const void* caller) : held_(caller), caller_(caller) {}

  void in(word start, word bytes) { held_.add(start, bytes, access::reads); }
  void out(word start, word bytes) { held_.add(start, bytes, access::writes); }

  void text(word start) {
    if (held_.is_needed() && start != 0) in(start, std::strlen(pointer_to<char>(start)) + 1);
  }

  void path(word start) { held_.add_if_large(start, PATH_MAX, access::reads); }

  /// A struct, which is smaller than a page.
  void record(word start) { held_.add_if_large(start, 4096, access::writes); }

  void array(word start, word count, word each) {
    held_.add_if_large(start, static_cast<unsigned>(count) * each, access::writes);
  }

  /// An argument that may point to anything, or be a number.
  void unknown(word start) {
    const large_block* block = closable_at(start);
    const bool is_in_span = block != nullptr && block->kind != block_kind::single;
    held_.add_if_large(start, is_in_span ? smallest_large : SIZE_MAX, access::writes);
  }

  /// The same for one that the caller may have left out. A driver's stale register must not make it wait for itself.
  void optional(word start) {
    if (is_in_program(caller_)) unknown(start);
  }

  void pieces(word list, word count, access kind) {
    if (!held_.is_needed() || list == 0 || static_cast<unsigned>(count) > IOV_MAX) return;
    held_.add_if_large(list, static_cast<unsigned>(count) * sizeof(iovec), access::reads);
    // The pieces of one block, such as the rows of a matrix, are held as one.
    word begin = 0, end = 0;
    for (const iovec& each : std::span(pointer_to<const iovec>(list), static_cast<unsigned>(count))) {
      const word start = address_of(each.iov_base);
      const word stop = start + std::min<word>(each.iov_len, SSIZE_MAX);
      const large_block* block = closable_at(start);
      if (block == nullptr || block != closable_at(begin)) {
        held_.add(begin, end - begin, kind);
        begin = end = start;
      }
      begin = std::min(begin, start);
      end = std::max(end, stop);
    }
    held_.add(begin, end - begin, kind);
  }

  void message(word header, access kind) {
    if (!held_.is_needed() || header == 0) return;
    held_.add_if_large(header, sizeof(mmsghdr), access::writes);
    const msghdr& message = *pointer_to<const msghdr>(header);
    held_.add_if_large(address_of(message.msg_name), message.msg_namelen, kind);
    held_.add_if_large(address_of(message.msg_control), message.msg_controllen, kind);
    pieces(address_of(message.msg_iov), message.msg_iovlen, kind);
  }

  void messages(word list, word count, access kind) {
    const word most = list != 0 ? std::min<unsigned>(count, IOV_MAX) : 0;
    for (word k = 0; k < most; ++k) message(list + k * sizeof(mmsghdr), kind);
  }

  /// The kernel or libc goes on using it after the call.
  void kept(word start) {
    if (!is_ferrys_own_call(caller_)) escape(start);
  }

  void kept_pieces(word list, word count) {
    if (list == 0 || count > IOV_MAX) return;
    held_.add_if_large(list, count * sizeof(iovec), access::reads);
    for (const iovec& each : std::span(pointer_to<const iovec>(list), count)) kept(address_of(each.iov_base));
  }

  void sent(word start, word bytes, word flags) { (flags & MSG_ZEROCOPY) != 0 ? kept(start) : in(start, bytes); }

  void sent_messages(word list, word count, word flags) {
    messages(list, count, access::reads);
    if ((flags & MSG_ZEROCOPY) == 0 || list == 0) return;
    for (const mmsghdr& each : std::span(pointer_to<const mmsghdr>(list), std::min<unsigned>(count, IOV_MAX))) {
      kept_pieces(address_of(each.msg_hdr.msg_iov), each.msg_hdr.msg_iovlen);
    }
  }

  /// Replaces a mask of signals that is in force during the call.
  void mask(word& argument) { argument = address_of(kernel_mask(pointer_to<const sigset_t>(argument), mask_)); }

 private:
  held_memory held_;
  const void* caller_;
  sigset_t mask_;
};

bool takes_struct(word command) {
  constexpr int commands[] = {F_GETLK,     F_SETLK,      F_SETLKW,    F_OFD_GETLK,
                              F_OFD_SETLK, F_OFD_SETLKW, F_GETOWN_EX, F_SETOWN_EX};
  return std::ranges::find(commands, static_cast<int>(command)) != std::end(commands);
}

constexpr access reads = access::reads;
constexpr access writes = access::writes;

}  // namespace

#define FERRY_WRAP_AS(name, version, signature, ...)                          \
  FERRY_NEXT(name, version);                                                  \
  FERRY_WRAPPER(word, name, word a, word b, word c, word d, word e, word f) { \
    call_memory m(FERRY_CALLER);                                              \
    __VA_ARGS__;                                                              \
    return next_##name.as<signature>()(a, b, c, d, e, f);                     \
  }
#define FERRY_WRAP_VERSION(name, version, ...) \
  FERRY_WRAP_AS(name, version, word(word, word, word, word, word, word), __VA_ARGS__)
#define FERRY_WRAP(name, ...) FERRY_WRAP_VERSION(name, nullptr, __VA_ARGS__)
#define FERRY_WRAP_VARIADIC(name, ...) FERRY_WRAP_AS(name, nullptr, word(word, word, ...), __VA_ARGS__)
#define FERRY_WRAP_64(name, ...) FERRY_WRAP(name, __VA_ARGS__) FERRY_WRAP(name##64, __VA_ARGS__)

// clang-format off

// These have the same arguments as the system calls of their names, so `syscall` uses the list too.
#define FERRY_DATA_CALLS(CALL)                                                \
  CALL(read, m.out(b, c))                                                     \
  CALL(write, m.in(b, c))                                                     \
  CALL(pread64, m.out(b, c))                                                  \
  CALL(pwrite64, m.in(b, c))                                                  \
  CALL(readv, m.pieces(b, c, writes))                                         \
  CALL(writev, m.pieces(b, c, reads))                                         \
  CALL(preadv, m.pieces(b, c, writes))                                        \
  CALL(pwritev, m.pieces(b, c, reads))                                        \
  CALL(preadv2, m.pieces(b, c, writes))                                       \
  CALL(pwritev2, m.pieces(b, c, reads))                                       \
  CALL(sendto, m.sent(b, c, d), m.record(e))                                  \
  CALL(recvfrom, m.out(b, c), m.record(e), m.record(f))                       \
  CALL(sendmsg, m.sent_messages(b, 1, c))                                     \
  CALL(recvmsg, m.message(b, writes))                                         \
  CALL(sendmmsg, m.sent_messages(b, c, d))                                    \
  CALL(recvmmsg, m.messages(b, c, writes), m.record(e))                       \
  CALL(vmsplice, m.kept_pieces(b, c))                                         \
  CALL(process_vm_readv, m.pieces(b, c, writes), m.pieces(d, e, reads))       \
  CALL(process_vm_writev, m.pieces(b, c, reads), m.pieces(d, e, writes))      \
  CALL(getrandom, m.out(a, b))                                                \
  CALL(getdents64, m.out(b, c))                                               \
  CALL(mq_timedsend, m.in(b, c), m.record(e))                                 \
  CALL(mq_timedreceive, m.out(b, c), m.record(d), m.record(e))                \
  CALL(msgsnd, m.in(b, c + sizeof(long)))                                     \
  CALL(msgrcv, m.out(b, c + sizeof(long)))

FERRY_DATA_CALLS(FERRY_WRAP)

FERRY_WRAP(pread, m.out(b, c))
FERRY_WRAP(pwrite, m.in(b, c))
FERRY_WRAP(preadv64, m.pieces(b, c, writes))
FERRY_WRAP(pwritev64, m.pieces(b, c, reads))
FERRY_WRAP(preadv64v2, m.pieces(b, c, writes))
FERRY_WRAP(pwritev64v2, m.pieces(b, c, reads))
FERRY_WRAP(send, m.sent(b, c, d))
FERRY_WRAP(recv, m.out(b, c))
FERRY_WRAP(mq_send, m.in(b, c))
FERRY_WRAP(mq_receive, m.out(b, c), m.record(d))
FERRY_WRAP(getentropy, m.out(a, b))
FERRY_WRAP(arc4random_buf, m.out(a, b))
FERRY_WRAP(eventfd_read, m.record(b))
FERRY_WRAP(__read_chk, m.out(b, c))
FERRY_WRAP(__pread_chk, m.out(b, c))
FERRY_WRAP(__pread64_chk, m.out(b, c))
FERRY_WRAP(__recv_chk, m.out(b, c))
FERRY_WRAP(__recvfrom_chk, m.out(b, c), m.record(f))

// Streams pass long data straight on. printf needs no line: it measures a string first, and that opens its pages.
FERRY_WRAP(fread, m.out(a, b * c))
FERRY_WRAP(fread_unlocked, m.out(a, b * c))
FERRY_WRAP(__fread_chk, m.out(a, c * d))
FERRY_WRAP(__fread_unlocked_chk, m.out(a, c * d))
FERRY_WRAP(fwrite, m.in(a, b * c))
FERRY_WRAP(fwrite_unlocked, m.in(a, b * c))
FERRY_WRAP(puts, m.text(a))
FERRY_WRAP(fputs, m.text(a))
FERRY_WRAP(fputs_unlocked, m.text(a))
FERRY_WRAP(setvbuf, m.kept(b))
FERRY_WRAP(setbuf, m.kept(b))
FERRY_WRAP(setbuffer, m.kept(b))

// Waiting.
FERRY_WRAP(poll, m.array(a, b, sizeof(pollfd)))
FERRY_WRAP(__poll_chk, m.array(a, b, sizeof(pollfd)))
FERRY_WRAP(ppoll, m.array(a, b, sizeof(pollfd)), m.mask(d))
FERRY_WRAP(__ppoll_chk, m.array(a, b, sizeof(pollfd)), m.mask(d))
FERRY_WRAP(select, m.record(b), m.record(c), m.record(d))
FERRY_WRAP(pselect, m.record(b), m.record(c), m.record(d), m.mask(f))
FERRY_WRAP(epoll_ctl, m.record(d))
FERRY_WRAP(epoll_wait, m.array(b, c, sizeof(epoll_event)))
FERRY_WRAP(epoll_pwait, m.array(b, c, sizeof(epoll_event)), m.mask(e))
FERRY_WRAP(epoll_pwait2, m.array(b, c, sizeof(epoll_event)), m.record(d), m.mask(e))
FERRY_WRAP(nanosleep, m.record(a), m.record(b))
FERRY_WRAP(clock_nanosleep, m.record(c), m.record(d))
FERRY_WRAP(wait, m.record(a))
FERRY_WRAP(waitpid, m.record(b))
FERRY_WRAP(wait4, m.record(b), m.record(d))
FERRY_WRAP(waitid, m.record(c))

// Paths and structs.
FERRY_WRAP_VARIADIC(open, m.path(a))
FERRY_WRAP_VARIADIC(open64, m.path(a))
FERRY_WRAP_VARIADIC(openat, m.path(b))
FERRY_WRAP_VARIADIC(openat64, m.path(b))
FERRY_WRAP_VARIADIC(ioctl, m.unknown(c))
FERRY_WRAP_VARIADIC(fcntl, m.record(takes_struct(b) ? c : 0))
FERRY_WRAP_VARIADIC(fcntl64, m.record(takes_struct(b) ? c : 0))
FERRY_WRAP(__open_2, m.path(a))
FERRY_WRAP(__open64_2, m.path(a))
FERRY_WRAP(__openat_2, m.path(b))
FERRY_WRAP(__openat64_2, m.path(b))
FERRY_WRAP_64(creat, m.path(a))
FERRY_WRAP_64(fopen, m.path(a))
FERRY_WRAP_64(freopen, m.path(a))
FERRY_WRAP_64(truncate, m.path(a))
FERRY_WRAP_64(stat, m.path(a), m.record(b))
FERRY_WRAP_64(lstat, m.path(a), m.record(b))
FERRY_WRAP_64(fstat, m.record(b))
FERRY_WRAP_64(fstatat, m.path(b), m.record(c))
FERRY_WRAP_64(statfs, m.path(a), m.record(b))
FERRY_WRAP_64(fstatfs, m.record(b))
FERRY_WRAP_64(statvfs, m.path(a))
FERRY_WRAP_64(getrlimit, m.record(b))
FERRY_WRAP_64(sendfile, m.record(c))
FERRY_WRAP(statx, m.path(b), m.record(e))
FERRY_WRAP(access, m.path(a))
FERRY_WRAP(faccessat, m.path(b))
FERRY_WRAP(opendir, m.path(a))
FERRY_WRAP(chdir, m.path(a))
FERRY_WRAP(chmod, m.path(a))
FERRY_WRAP(mkdir, m.path(a))
FERRY_WRAP(mkdirat, m.path(b))
FERRY_WRAP(rmdir, m.path(a))
FERRY_WRAP(remove, m.path(a))
FERRY_WRAP(unlink, m.path(a))
FERRY_WRAP(unlinkat, m.path(b))
FERRY_WRAP(rename, m.path(a), m.path(b))
FERRY_WRAP(renameat, m.path(b), m.path(d))
FERRY_WRAP(link, m.path(a), m.path(b))
FERRY_WRAP(symlink, m.path(a), m.path(b))
FERRY_WRAP(readlink, m.path(a), m.out(b, c))
FERRY_WRAP(readlinkat, m.path(b), m.out(c, d))
FERRY_WRAP(linkat, m.path(b), m.path(d))
FERRY_WRAP(symlinkat, m.path(a), m.path(c))
FERRY_WRAP(renameat2, m.path(b), m.path(d))
FERRY_WRAP(mkfifo, m.path(a))
FERRY_WRAP(mkfifoat, m.path(b))
FERRY_WRAP(mknod, m.path(a))
FERRY_WRAP(mknodat, m.path(b))
FERRY_WRAP(chown, m.path(a))
FERRY_WRAP(lchown, m.path(a))
FERRY_WRAP(fchownat, m.path(b))
FERRY_WRAP(fchmodat, m.path(b))
FERRY_WRAP(chroot, m.path(a))
FERRY_WRAP(euidaccess, m.path(a))
FERRY_WRAP(pathconf, m.path(a))
FERRY_WRAP(utime, m.path(a))
FERRY_WRAP(utimes, m.path(a))
FERRY_WRAP(lutimes, m.path(a))
FERRY_WRAP(utimensat, m.path(b), m.record(c))
FERRY_WRAP(futimens, m.record(b))
FERRY_WRAP(inotify_add_watch, m.path(b))
FERRY_WRAP(memfd_create, m.path(a))
FERRY_WRAP(copy_file_range, m.record(b), m.record(d))
FERRY_WRAP_64(scandir, m.path(a))
FERRY_WRAP_64(setrlimit, m.record(b))
FERRY_WRAP(getcwd, m.out(a, b))
FERRY_WRAP(getxattr, m.path(a), m.path(b), m.out(c, d))
FERRY_WRAP(fgetxattr, m.path(b), m.out(c, d))
FERRY_WRAP(setxattr, m.path(a), m.path(b), m.in(c, d))
FERRY_WRAP(fsetxattr, m.path(b), m.in(c, d))
FERRY_WRAP(mincore, m.out(c, b / 4096 + 1))
FERRY_WRAP(system, m.unknown(a))
FERRY_WRAP(popen, m.unknown(a))
FERRY_WRAP(pipe, m.record(a))
FERRY_WRAP(pipe2, m.record(a))
FERRY_WRAP(socketpair, m.record(d))
FERRY_WRAP(bind, m.record(b))
FERRY_WRAP(connect, m.record(b))
FERRY_WRAP(accept, m.record(b), m.record(c))
FERRY_WRAP(accept4, m.record(b), m.record(c))
FERRY_WRAP(getsockname, m.record(b), m.record(c))
FERRY_WRAP(getpeername, m.record(b), m.record(c))
FERRY_WRAP(getsockopt, m.record(d), m.record(e))
FERRY_WRAP(setsockopt, m.record(d))
FERRY_WRAP(uname, m.record(a))
FERRY_WRAP(sysinfo, m.record(a))
FERRY_WRAP_VERSION(sched_getaffinity, "GLIBC_2.3.4", m.out(c, b))
FERRY_WRAP_VERSION(sched_setaffinity, "GLIBC_2.3.4", m.in(c, b))
FERRY_WRAP_VERSION(pthread_getaffinity_np, "GLIBC_2.3.4", m.out(c, b))
FERRY_WRAP_VERSION(pthread_setaffinity_np, "GLIBC_2.3.4", m.in(c, b))
FERRY_WRAP(getgroups, m.array(b, a, sizeof(gid_t)))
FERRY_WRAP(getitimer, m.record(b))
FERRY_WRAP(setitimer, m.record(b), m.record(c))
FERRY_WRAP(timerfd_gettime, m.record(b))
FERRY_WRAP(timerfd_settime, m.record(c), m.record(d))
FERRY_WRAP(signalfd, m.record(b))
FERRY_WRAP(sigwait, m.record(a))
FERRY_WRAP(sigwaitinfo, m.record(a), m.record(b))
FERRY_WRAP(sigtimedwait, m.record(a), m.record(b), m.record(c))
FERRY_WRAP(sigpending, m.record(a))
FERRY_WRAP(semop, m.record(b))
FERRY_WRAP(splice, m.record(b), m.record(d))
FERRY_WRAP(wait3, m.record(a), m.record(c))
FERRY_WRAP(listxattr, m.path(a), m.out(b, c))
FERRY_WRAP(lgetxattr, m.path(a), m.path(b), m.out(c, d))
FERRY_WRAP(ttyname_r, m.out(b, c))
FERRY_WRAP_64(prlimit, m.record(c), m.record(d))
FERRY_WRAP(flistxattr, m.out(b, c))
FERRY_WRAP(llistxattr, m.path(a), m.out(b, c))
FERRY_WRAP(lsetxattr, m.path(a), m.path(b), m.in(c, d))
FERRY_WRAP(removexattr, m.path(a), m.path(b))
FERRY_WRAP(lremovexattr, m.path(a), m.path(b))
FERRY_WRAP(fremovexattr, m.path(b))
FERRY_WRAP(futimesat, m.path(b))
FERRY_WRAP(name_to_handle_at, m.path(b), m.record(c), m.record(d))
FERRY_WRAP(open_by_handle_at, m.record(b))
FERRY_WRAP(fanotify_mark, m.path(e))
FERRY_WRAP(getresuid, m.record(a), m.record(b), m.record(c))
FERRY_WRAP(getresgid, m.record(a), m.record(b), m.record(c))
FERRY_WRAP(setgroups, m.array(b, a, sizeof(gid_t)))
FERRY_WRAP(sched_getparam, m.record(b))
FERRY_WRAP(sched_setparam, m.record(b))
FERRY_WRAP(sched_setscheduler, m.record(c))
FERRY_WRAP(sched_rr_get_interval, m.record(b))
FERRY_WRAP(semtimedop, m.record(b), m.record(d))
FERRY_WRAP(msgctl, m.record(c))
FERRY_WRAP(shmctl, m.record(c))
FERRY_WRAP(mq_unlink, m.path(a))
FERRY_WRAP_VERSION(timer_gettime, "GLIBC_2.3.3", m.record(b))
FERRY_WRAP_VERSION(timer_settime, "GLIBC_2.3.3", m.record(c), m.record(d))

// libc's own threads do the transfers, at any later time.
FERRY_WRAP_64(aio_read, note_asynchronous_io())
FERRY_WRAP_64(aio_write, note_asynchronous_io())
FERRY_WRAP_64(lio_listio, note_asynchronous_io())

// clang-format on

FERRY_NEXT(syscall);

FERRY_WRAPPER(long, syscall, long number, word a, word b, word c, word d, word e, word f) {
  const void* caller = FERRY_CALLER;
  call_memory m(caller);
  switch (number) {
#define FERRY_CASE(name, ...) \
  case SYS_##name: __VA_ARGS__; break;
    FERRY_DATA_CALLS(FERRY_CASE)
    case SYS_io_setup:
    case SYS_io_submit:
    case SYS_io_uring_setup:
    case SYS_io_uring_enter:
    case SYS_io_uring_register: note_asynchronous_io(); break;
    case SYS_mmap:
      if ((d & MAP_FIXED) != 0) before_changing_pages(a, b, caller);
      break;
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_mlock: before_changing_pages(a, b, caller); break;
    case SYS_madvise: before_advising(a, b, static_cast<int>(c), caller); break;
    case SYS_gettid: break;
    case SYS_futex: m.record(a); break;
    default:
      for (const word each : {a, b, c, d, e, f}) m.optional(each);
  }
  return next_syscall.as<long(long, ...)>()(number, a, b, c, d, e, f);
}

}  // namespace ferry::heap
