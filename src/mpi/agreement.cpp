#include "mpi/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ferry/error.hpp>

namespace ferry::mpi {
namespace {

struct error_kind {
  bool (*is)(const std::exception&);
  std::exception_ptr (*make)(const std::string&);
};

template <class Thrown, class Made = Thrown>
constexpr error_kind kind_of{
    [](const std::exception& thrown) { return dynamic_cast<const Thrown*>(&thrown) != nullptr; },
    [](const std::string& message) { return std::make_exception_ptr(Made(message)); }};

constexpr std::array kinds{kind_of<index_error>,   kind_of<argument_error>,
                           kind_of<build_error>,   kind_of<device_error>,
                           kind_of<out_of_memory>, kind_of<std::bad_alloc, out_of_memory>,
                           kind_of<kernel_error>,  kind_of<std::exception, kernel_error>};

/// The number of its kind, then its message.
std::string describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& thrown) {
    const auto* kind = std::ranges::find_if(kinds, [&](const error_kind& each) { return each.is(thrown); });
    return static_cast<char>(kind - kinds.begin()) + std::string(thrown.what());
  } catch (...) {
    return static_cast<char>(kinds.size() - 1) + std::string("an exception was thrown");
  }
}

/// All ranks throw the first one's error, so that they take the same `catch`.
[[noreturn]] void throw_on_all(detail::cluster& ranks, const std::exception_ptr& own) {
  std::string text = own ? describe(own) : std::string();
  const std::uint64_t length = text.size();
  std::vector<std::uint64_t> lengths(ranks.size);
  ranks.all_gather(&length, sizeof length, lengths.data());
  const auto first =
      static_cast<int>(std::ranges::find_if(lengths, [](std::uint64_t each) { return each > 0; }) - lengths.begin());
  text.resize(lengths[first]);
  ranks.broadcast(text.data(), text.size(), first);
  std::rethrow_exception(kinds.at(text.front()).make(fmt::format("{} (on rank {})", text.substr(1), first)));
}

}  // namespace

std::uint64_t agree(detail::cluster& ranks, const std::function<proposal()>& work,
                    const std::function<std::string()>& disagreement) {
  proposal own;
  std::exception_ptr failure;
  try {
    own = work();
  } catch (...) {
    failure = std::current_exception();
  }
  const std::uint64_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(own.terms.data()), own.terms.size() * sizeof(std::uint64_t)});
  // A bit that is set in both forms of the hash differs between two ranks.
  std::array<std::uint64_t, 4> words{failure ? 1U : 0U, own.flags, hash, ~hash};
  ranks.merge_bits(words);
  if (words[0] != 0) throw_on_all(ranks, failure);
  if ((words[2] & words[3]) != 0) throw argument_error(disagreement());
  return words[1];
}

std::vector<std::vector<std::int64_t>> gather_lists(detail::cluster& ranks, std::vector<std::int64_t> own) {
  const std::size_t size = own.size();
  std::vector<std::size_t> sizes(ranks.size);
  ranks.all_gather(&size, sizeof size, sizes.data());
  own.resize(std::ranges::max(sizes));
  std::vector<std::int64_t> padded(own.size() * ranks.size);
  ranks.all_gather(own.data(), own.size() * sizeof(std::int64_t), padded.data());
  std::vector<std::vector<std::int64_t>> lists;
  lists.reserve(ranks.size);
  for (int rank = 0; rank < ranks.size; ++rank)
    lists.emplace_back(padded.data() + rank * own.size(), padded.data() + rank * own.size() + sizes[rank]);
  return lists;
}

}  // namespace ferry::mpi

void ferry::detail::together(cluster& ranks, const std::function<void()>& work) {
  const auto propose = [&] {
    work();
    return mpi::proposal();
  };
  mpi::agree(ranks, propose,
             [] { return "the ranks are in different calls of ferry::mpi; make each call on all of them"; });
}
