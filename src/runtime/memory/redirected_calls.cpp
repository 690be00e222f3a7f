#include "runtime/memory/redirected_calls.hpp"

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <memory>

#include "runtime/memory/host_faults.hpp"
#include "runtime/memory/laziness.hpp"
#include "runtime/memory/system_call_holds.hpp"
#include "runtime/memory/watched_frees.hpp"
#include "support/os/imports.hpp"
#include "support/os/thread_masks.hpp"

namespace ferry::runtime {
namespace {

enum class kernel_access : bool { reads, writes };

template <class Call>
std::invoke_result_t<Call> with_open_pages(std::span<const iovec> pieces, kernel_access access, const Call& call) {
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const std::unique_ptr<void, void (*)(void*)> held(
        hold_for_system_call(pieces[k].iov_base, pieces[k].iov_len, access == kernel_access::writes),
        end_system_call_hold);
    if (held != nullptr) return with_open_pages(pieces.subspan(k + 1), access, call);
  }
  return call();
}

/// libc's signatures say by `const` what the kernel only reads.
template <class Data>
auto with_open_pages(Data* data, std::size_t bytes, const auto& call) {
  const iovec piece{const_cast<void*>(static_cast<const void*>(data)), bytes};
  return with_open_pages(std::span(&piece, 1), std::is_const_v<Data> ? kernel_access::reads : kernel_access::writes,
                         call);
}

std::span<const iovec> pieces_of(const iovec* list, std::size_t count) {
  return {list, list != nullptr && count <= IOV_MAX ? count : 0};
}

template <auto Function, class Data, class... Rest>
ssize_t transfer(int file, Data* data, std::size_t bytes, Rest... rest) {
  return with_open_pages(data, bytes, [&] { return Function(file, data, bytes, rest...); });
}

template <auto Function, class Data>
std::size_t transfer_stream(Data* data, std::size_t size, std::size_t count, std::FILE* stream) {
  return with_open_pages(data, size * count, [&] { return Function(data, size, count, stream); });
}

template <auto Function, kernel_access Access, class... Rest>
ssize_t transfer_pieces(int file, const iovec* list, int count, Rest... rest) {
  return with_open_pages(pieces_of(list, count), Access, [&] { return Function(file, list, count, rest...); });
}

template <auto Function, kernel_access Access, class Message>
ssize_t transfer_message(int socket, Message* message, int flags) {
  const auto pieces = message != nullptr ? pieces_of(message->msg_iov, message->msg_iovlen) : pieces_of(nullptr, 0);
  return with_open_pages(pieces, Access, [&] { return Function(socket, message, flags); });
}

int change_mask_as_sigprocmask(int how, const sigset_t* given, sigset_t* old) noexcept {
  const int error = change_mask_behind_ferry(how, given, old);
  if (error != 0) errno = error;
  return error != 0 ? -1 : 0;
}

redirection wrapped(std::string_view name, auto* wrapper) { return {name, reinterpret_cast<const void*>(wrapper)}; }

}  // namespace

void redirect_libc_calls() {
  if (!may_protect_pages() || has_lazy_heap()) return;
  using enum kernel_access;
  static const redirection calls[] = {
      wrapped("sigaction", &sigaction_behind_ferry),
      wrapped("signal", &signal_behind_ferry),
      wrapped("pthread_sigmask", &change_mask_behind_ferry),
      wrapped("sigprocmask", &change_mask_as_sigprocmask),
      wrapped("read", &transfer<::read, void>),
      wrapped("write", &transfer<::write, const void>),
      wrapped("pread", &transfer<::pread, void, off_t>),
      wrapped("pread64", &transfer<::pread, void, off_t>),
      wrapped("pwrite", &transfer<::pwrite, const void, off_t>),
      wrapped("pwrite64", &transfer<::pwrite, const void, off_t>),
      wrapped("recv", &transfer<::recv, void, int>),
      wrapped("send", &transfer<::send, const void, int>),
      wrapped("recvfrom", &transfer<::recvfrom, void, int, sockaddr*, socklen_t*>),
      wrapped("sendto", &transfer<::sendto, const void, int, const sockaddr*, socklen_t>),
      wrapped("fread", &transfer_stream<::fread, void>),
      wrapped("fwrite", &transfer_stream<::fwrite, const void>),
      wrapped("readv", &transfer_pieces<::readv, writes>),
      wrapped("writev", &transfer_pieces<::writev, reads>),
      wrapped("preadv64", &transfer_pieces<::preadv, writes, off_t>),
      wrapped("pwritev64", &transfer_pieces<::pwritev, reads, off_t>),
      wrapped("preadv64v2", &transfer_pieces<::preadv2, writes, off_t, int>),
      wrapped("pwritev64v2", &transfer_pieces<::pwritev2, reads, off_t, int>),
      wrapped("recvmsg", &transfer_message<::recvmsg, writes, msghdr>),
      wrapped("sendmsg", &transfer_message<::sendmsg, reads, const msghdr>)};
  static std::atomic<std::uint64_t> images_done = 0;
  const std::uint64_t images_before = images_done;
  redirect_imports(calls, images_done);
  // A library may have blocked the signal before its calls were redirected.
  if (images_done != images_before) unblock_faults_in_all_threads();
}

void redirect_frees() {
  if (!may_protect_pages() || has_lazy_heap()) return;
  static const redirection calls[] = {wrapped("free", &free_watched), wrapped("realloc", &realloc_watched)};
  static std::atomic<std::uint64_t> images_done = 0;
  redirect_imports(calls, images_done);
}

}  // namespace ferry::runtime
