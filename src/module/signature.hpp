#pragma once

// The parameters of a function in kernel source, and what it does with them.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "module/module.hpp"

namespace ferry::module {

enum class value_kind : std::uint8_t { unknown, boolean, signed_integer, unsigned_integer, real, record };

struct member;

/// The type of a value or an element. `void` is unknown, and has one byte.
struct value_type {
  std::string name;
  value_kind kind = value_kind::unknown;
  std::int64_t size = 1;
  std::int64_t alignment = 1;
  int lanes = 1;                ///< of a vector; in OpenCL, one of three has room for four
  bool is_plain = true;         ///< it copies as bytes, and holds no pointers
  std::vector<member> members;  ///< in order of offset; empty for a union, or a struct with bit fields

  int stored_lanes() const { return lanes == 3 && size % 3 != 0 ? 4 : lanes; }
  std::int64_t lane_size() const { return size / stored_lanes(); }
};

struct member {
  std::string name;
  std::int64_t offset = 0;
  std::vector<std::int64_t> sizes;  ///< of an array
  value_type type;

  std::int64_t end() const {
    std::int64_t bytes = type.size;
    for (const std::int64_t size : sizes) bytes *= size;
    return offset + bytes;
  }
};

/// Whether a C struct of the same members, with no attributes of their own, has the same layout.
bool has_plain_layout(const value_type& record);

enum class passing : std::uint8_t {
  value,
  pointer,
  reference,  ///< to one element that may change
  span,
  object,  ///< an image, a sampler or a pipe
};

/// Plain C++ names no space: there the argument decides.
enum class address_space : std::uint8_t { unnamed, own, global, constant, local };

struct parameter {
  std::string name;
  std::string type;  ///< without qualifiers, as in `float4*`
  passing form = passing::value;
  address_space space = address_space::own;
  value_type element;
  std::int64_t fixed_count = none;  ///< of a span or an array that has one
  bool is_restricted = false;

  bool reads = false;
  bool writes = false;
  site first_read;  ///< line zero where there is none to tell
  site first_write;

  bool is_memory() const { return form != passing::value && form != passing::object; }
};

struct signature {
  std::string name;
  std::vector<parameter> parameters;
  std::array<std::uint64_t, 3> required_group{};  ///< zeros if any will do
};

const char* role_name(const parameter& of);

/// Its name, or `#3` for an unnamed third one.
std::string name_of(const parameter& of, std::size_t position);
/// OpenCL's word, or nothing.
const char* space_name(address_space space);
/// OpenCL's name for a scalar, such as `ushort`.
std::string scalar_name(value_kind kind, std::int64_t size);

/// A call of a kernel is a block of 64-bit words: a ferry::detail::group_shape, the rank, and a slot for each
/// parameter. It is the root of the kernel's module.
struct argument_block {
  static constexpr std::int64_t word = 8;
  static constexpr int items = 0;
  static constexpr int group = 3;
  static constexpr int offset = 6;
  static constexpr int rank = 10;

  // In a slot. The address of local memory is its offset.
  static constexpr int address = 0;
  static constexpr int count = 1;
  static constexpr int storage = 2;
  static constexpr int slot_words = 3;

  static constexpr std::int64_t slot(std::size_t parameter) {
    return rank + 1 + slot_words * static_cast<std::int64_t>(parameter);
  }
  static constexpr std::size_t parameter_at(std::int64_t byte) { return (byte / word - slot(0)) / slot_words; }
};

}  // namespace ferry::module
