#include "frontend/translate/c_names.hpp"

#include <clang/Basic/CharInfo.h>
#include <clang/Basic/IdentifierTable.h>
#include <clang/Basic/LangOptions.h>
#include <fmt/format.h>

#include "frontend/clang/opencl_builtins.hpp"

namespace ferry::frontend {
namespace {

using module::value_kind;

bool is_keyword(llvm::StringRef word) {
  static const auto options = [] {
    clang::LangOptions all;
    all.OpenCL = all.C99 = all.CPlusPlus = all.CPlusPlus11 = all.Bool = all.Half = 1;
    all.OpenCLVersion = 200;
    return all;
  }();
  static const clang::IdentifierTable keywords(options);
  return keywords.find(word) != keywords.end();
}

bool is_reserved(llvm::StringRef word) {
  const llvm::StringRef lane = word.rtrim("0123456789");
  return is_keyword(word) || word.starts_with("ferry_") ||
         llvm::is_contained(
             {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"}, lane) ||
         llvm::is_contained({"main", "printf", "size_t", "threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"},
                            word);
}

}  // namespace

std::string name_scope::add(std::string_view cpp_name) {
  std::string name;
  for (const char letter : cpp_name) {
    if (clang::isAsciiIdentifierContinue(letter)) {
      name += letter;
      continue;
    }
    if (!name.empty() && !name.ends_with('_')) name += '_';
    if (letter == '-') name += "minus";
    if (letter == '*') name += "pointer";
  }
  if (name.ends_with('_') && !cpp_name.ends_with('_')) name.pop_back();
  if (name.empty() || clang::isDigit(name.front())) name.insert(0, "unnamed");
  if (is_reserved(name) || (is_builtin_name(name) && (!is_inner_ || name.starts_with("get_")))) name += '_';

  std::string free = name;
  for (int k = 2; !taken_.insert(free).second; ++k) free = fmt::format("{}_{}", name, k);
  return free;
}

name_scope name_scope::inner() const {
  name_scope made = *this;
  made.is_inner_ = true;
  return made;
}

std::string c_types::record(const std::string& name, const module::value_type& type, const std::string& members) {
  const auto [known, is_new] = records_.try_emplace({name, members});
  if (is_new) {
    llvm::StringRef tag = name;
    tag.consume_front("struct ");
    known->second = names_.add(tag);
    declarations_ += fmt::format("typedef struct __attribute__((aligned({}))) {{\n{}}} {};\n\n", type.alignment,
                                 members, known->second);
  }
  return known->second;
}

std::vector<std::string> c_types::member_names(const module::value_type& type) {
  if (!module::has_plain_layout(type)) return {};
  name_scope fields = name_scope().inner();
  std::vector<std::string> names;
  names.reserve(type.members.size());
  for (const module::member& part : type.members) names.push_back(fields.add(part.name));
  return names;
}

/// Whether the target's type of that name has the same size and alignment.
bool c_types::is_native(const module::value_type& vector) const {
  if (!for_cuda_) return vector.alignment == vector.size;
  constexpr std::int64_t widest = 16;
  if (vector.lanes == 3) return vector.alignment == vector.lane_size();
  return vector.lanes <= 4 && vector.alignment == std::min(vector.size, widest);
}

std::string c_types::lane(const module::value_type& vector, std::int64_t number) const {
  if (!is_native(vector)) return fmt::format(".s[{}]", number);
  return vector.lanes <= 4 ? fmt::format(".{}", "xyzw"[number]) : fmt::format(".s{:x}", number);
}

std::string c_types::operator()(const module::value_type& type) {
  if (type.kind == value_kind::unknown) return "void";
  if (type.kind == value_kind::record || type.lane_size() > 8) {
    std::string members;
    for (const auto [part, name] : llvm::zip(type.members, member_names(type))) {
      members += fmt::format("  {} {}", (*this)(part.type), name);
      for (const std::int64_t size : part.sizes) members += fmt::format("[{}]", size);
      members += ";\n";
    }
    return record(type.name, type, members.empty() ? fmt::format("  uchar bytes[{}];\n", type.size) : members);
  }

  // A kernel takes no bool, and a half is only stored.
  const bool is_bits = type.kind == value_kind::boolean || (type.kind == value_kind::real && type.lane_size() == 2);
  std::string lane = module::scalar_name(is_bits ? value_kind::unsigned_integer : type.kind, type.lane_size());
  uses_double_ |= lane == "double";
  if (type.lanes == 1) return lane;
  const std::string vector = lane + std::to_string(type.lanes);
  return is_native(type) ? vector : record(vector, type, fmt::format("  {} s[{}];\n", lane, type.stored_lanes()));
}

}  // namespace ferry::frontend
