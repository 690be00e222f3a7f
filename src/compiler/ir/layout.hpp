#pragma once

// What the AST knows of a loop and the IR does not: which bytes are pointers, how much they point to, and names.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "module/module.hpp"

namespace ferry::compiler {

using module::byte_range;
using module::none;

enum class type_kind : std::uint8_t {
  plain,
  record,
  array,
  pointer,
  reference,
  container,  ///< a pointer to elements, and their number
  opaque,     ///< holds pointers that are not read at the call, but followed as links
};

struct field {
  std::string name;  ///< empty where users would not write one
  std::int64_t offset = 0;
  int type = none;
  std::int64_t flag = none;  ///< the record's byte that says whether the field is alive
};

struct type {
  type_kind kind = type_kind::plain;
  std::int64_t size = 0;
  std::int64_t alignment = 1;  ///< given only for the elements of a kernel's argument
  bool holds_pointers = false;
  std::vector<field> fields;  ///< by offset
  int element = none;         ///< or pointee
  std::int64_t count = 0;     ///< of an array, or of a container that does not store it
  std::int64_t shift = 0;     ///< see module::source
  std::int64_t data_offset = 0;
  module::extent_kind extent = module::extent_kind::fixed;
  std::int64_t extent_offset = 0;
  std::string undefined;  ///< the name of a struct that this file only declares
};

/// Begin and end, for each dimension whose bounds are constants in the call.
using constant_bounds = std::map<int, std::array<std::int64_t, 2>>;

/// The file, line and column of an expression of the user's.
using expression_place = std::tuple<std::string, unsigned, unsigned>;

struct loop_description {
  std::vector<type> types;
  int root = none;
  std::map<std::string, int> globals;      ///< types by global_key()
  std::vector<std::string> library_files;  ///< base names of the system headers whose code the body reaches
  std::map<std::string, int> records;      ///< by name, the structs that other files may have only declared
  int contraction = 0;                     ///< equal for files that fuse products with sums alike
  constant_bounds literal_bounds;
  /// The program has its own way to run the loop, so a refusal is no error. Of a file: it was built with --offload.
  bool is_offered = false;
  expression_place call_site;  ///< of an offered algorithm, for a refusal that has no line of the user's
  /// Of an OpenMP loop, the bytes of the root that its reductions start from. The value begins with their like.
  std::array<std::int64_t, 2> partial_results{};

  // The rest is not serialised.
  module::loop_traits traits;
  bool is_generated = false;             ///< by a translator, at run time
  bool runs_natively = false;            ///< the host has its own code for the body, whose rounding a device must match
  bool may_miss_barriers = false;        ///< Its front end sees to it that an item which has ended holds up no barrier.
  std::set<expression_place> set_aside;  ///< refused already, and left out so that the other reasons show

  bool has_groups() const { return traits.kind == module::loop_kind::groups; }
};

std::string serialize(const loop_description& description);
loop_description parse_description(std::string_view text);

/// Adds another description's types, globals, records and files. A name that has two meanings then has none.
void append(loop_description& description, const loop_description& other);
/// Gives each struct that one file only declares the definition that another has.
void complete_records(loop_description& description);

/// A mangled name without the numbers of unnamed types, which differ from one mangler to the next.
std::string global_key(std::string_view mangled);

/// The part of an object at some offset.
struct place {
  const type* found = nullptr;  ///< null outside the object, and in padding
  std::int64_t begin = 0;
  std::string path;                 ///< as in ".mesh.cells[2]"
  std::vector<std::int64_t> flags;  ///< offsets in the object

  byte_range range() const { return {begin, begin + found->size}; }
};

/// The innermost part, except that an array of pointer-free elements counts as one.
place part_at(const loop_description& description, int object, std::int64_t offset);
/// The outermost array that holds the offset, if any.
std::optional<place> array_at(const loop_description& description, int object, std::int64_t offset);

/// An index that is known only at run time may choose among this many containers.
inline constexpr std::int64_t most_alternatives = 64;

/// The pointers and container headers in an object. A long array of them is one range.
std::vector<byte_range> pointer_fields(const loop_description& description, int object);

}  // namespace ferry::compiler
