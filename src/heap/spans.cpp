#include "heap/spans.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <new>

#include "heap/chunks.hpp"
#include "heap/glibc.hpp"
#include "heap/wrappers/mappings.hpp"

namespace ferry::heap {
namespace {

span* make_span(span_accounts& accounts, owner whose, word bytes, word header_bytes) {
  void* chunk = glibc::allocate(header_bytes + page_bytes() + bytes);
  if (chunk == nullptr) return nullptr;
  const word begin = round_up(address_of(chunk) + header_bytes, page_bytes());
  const auto kind = whose == owner::program ? block_kind::programs_span : block_kind::libraries_span;
  large_block* record = enter_large(begin, begin + bytes, 0, 0, chunk, kind);
  if (record == nullptr) {
    glibc::release(chunk);
    return nullptr;
  }
  if (bytes >= smallest_with_huge_pages) ask_for_huge_pages(chunk);
  return new (chunk) span{record, &accounts, begin, begin + bytes};
}

}  // namespace

span* span_list::grow(span_accounts& accounts, owner whose, word least_bytes, word (*header_bytes)(word bytes)) {
  const int error = errno;
  span* made = nullptr;
  const word least = std::bit_ceil(least_bytes);
  for (word bytes = std::clamp(std::bit_floor(bytes_), least, largest_span); made == nullptr && bytes >= least;
       bytes /= 2) {
    made = make_span(accounts, whose, bytes, header_bytes(bytes));
  }
  errno = error;
  if (made == nullptr) return nullptr;

  made->previous = last_;
  (last_ != nullptr ? last_->next : first_) = made;
  bytes_ += made->end - made->begin;
  accounts.span_bytes += made->end - made->begin;
  return last_ = made;
}

void span_list::retire(span& empty) {
  (empty.previous != nullptr ? empty.previous->next : first_) = empty.next;
  (empty.next != nullptr ? empty.next->previous : last_) = empty.previous;
  bytes_ -= empty.end - empty.begin;
  empty.accounts->span_bytes -= empty.end - empty.begin;
  empty.next = empty.accounts->retired;
  empty.accounts->retired = &empty;
}

void release_spans(span* first) {
  while (first != nullptr) {
    large_block& record = *first->record;
    first = first->next;
    release_chunk(record);
  }
}

void purge(word begin, word end) {
  begin = round_up(begin, page_bytes());
  end = round_down(end, page_bytes());
  const int error = errno;
  if (begin < end) advise(pointer_to(begin), end - begin, MADV_DONTNEED);
  errno = error;
}

}  // namespace ferry::heap
