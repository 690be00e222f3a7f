#pragma once

// Text that is formatted only if it proves to be new.

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/args.h>
#include <fmt/format.h>

namespace ferry::recorder {

/// Calls of fmt::format, kept as bytes. Equal bytes mean equal text, so code that was seen before is never formatted,
/// which would cost as much as its launch.
class deferred_text {
 public:
  deferred_text() { bytes_.reserve(4096); }

  /// `form` is a literal of this library's. The values are integers or text.
  template <class... Value>
  void add(const char* form, const Value&... values) {
    put('f', form);
    (put_value(values), ...);
  }

  const std::string& bytes() const { return bytes_; }

  std::string text() const {
    std::string all;
    for (std::size_t at = 0; at < bytes_.size();) {
      const auto* form = take<const char*>(at);
      fmt::dynamic_format_arg_store<fmt::format_context> values;
      while (at < bytes_.size() && bytes_[at] != 'f') {
        const bool is_text = bytes_[at] == 't';
        const auto number = take<std::int64_t>(at);
        is_text ? values.push_back(bytes_.substr(std::exchange(at, at + number), number)) : values.push_back(number);
      }
      all += fmt::vformat(form, values);
    }
    return all;
  }

 private:
  template <class Word>
  void put(char tag, Word word) {
    char entry[1 + sizeof word] = {tag};
    std::memcpy(entry + 1, static_cast<const void*>(&word), sizeof word);
    bytes_.append(entry, sizeof entry);
  }

  void put_value(std::integral auto number) { put('n', static_cast<std::int64_t>(number)); }
  void put_value(std::string_view text) {
    put('t', std::ssize(text));
    bytes_ += text;
  }

  template <class Word>
  Word take(std::size_t& at) const {
    Word word;
    std::memcpy(static_cast<void*>(&word), bytes_.data() + at + 1, sizeof word);
    at += 1 + sizeof word;
    return word;
  }

  std::string bytes_;
};

}  // namespace ferry::recorder
