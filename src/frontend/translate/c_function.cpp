#include "frontend/translate/c_function.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/MapVector.h>

#include "compiler/ir/math_functions.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/translate/source_names.hpp"

namespace ferry::frontend {
namespace {

using module::address_space;
using slots = module::argument_block;

const c_type count_type = c_type::integer(64, true);

bool are_all_volatile(const std::vector<compiler::memory_access>& uses) {
  return !uses.empty() && llvm::all_of(uses, [](const compiler::memory_access& each) { return each.at->isVolatile(); });
}

/// What makes an array fit the accesses that are wider than its elements.
const char* alignment_for(const module::value_type& element, const std::vector<compiler::memory_access>& uses) {
  const auto is_wider = [&](const compiler::memory_access& each) { return each.size() > element.size; };
  return llvm::any_of(uses, is_wider) ? " __attribute__((aligned(8)))" : "";
}

/// CUDA's array of no size, which has no type of its own since kernels cut it up.
bool is_dynamic_shared(const module::parameter& parameter) {
  return parameter.element.kind == module::value_kind::unknown && parameter.element.name != "void" &&
         parameter.space == address_space::local;
}

}  // namespace

c_function::c_function(const entry& described, compiler::loop_code& loop, c_file& file)
    : described_(described), loop_(loop), file_(file), name_(file.names.add(described.signature.name)) {
  llvm::Function& code = *loop.hooks().front().function;
  const std::vector<module::parameter>& parameters = described.signature.parameters;
  llvm::MapVector<llvm::Value*, accesses> of_arrays;
  std::vector<accesses> of_slots(parameters.size() + 1);
  for (const compiler::memory_access& access : compiler::all_accesses(code)) {
    if (const auto slot = slot_of(*access.origin())) {
      of_slots[*slot].push_back(access);
    } else if (!compiler::source_number(*access.origin())) {
      of_arrays[access.origin()].push_back(access);
    }
  }

  // No variable may hide a type, a table or a function that the body names.
  for (const module::parameter& each : parameters) file.types(each.element);
  if (described.result) file.types(*described.result);
  for (const auto& [array, uses] : of_arrays) {
    auto* table = llvm::dyn_cast<llvm::GlobalVariable>(array);
    if (table != nullptr && !compiler::is_local_array(*table)) add_table(*table, uses);
  }
  names_ = file.names.inner();
  std::set<std::string> called{"barrier", "clz", "fmod", "max", "min", "mul_hi", "popcount"};
  for (const llvm::CallInst* call : compiler::all_of_kind<llvm::CallInst>(code)) {
    if (const auto name = compiler::math_function(*call)) called.insert(*name);
  }
  for (const std::string& name : called) names_.add(name);

  for (const auto [parameter, uses] : llvm::zip(parameters, of_slots)) add_parameter(parameter, uses);
  if (described.result) {
    slots_.push_back({.name = names_.add("result"), .element = *described.result, .is_indexed = false});
    declarations_ += fmt::format("  {} {};\n", file.types(*described.result), slots_.back().name);
  }
  for (const auto& [array, uses] : of_arrays) {
    if (!file.tables.contains(array)) add_array(*array, uses);
  }
  file.uses_double |= loop.result().fp64_site != module::none;
}

void c_function::add_table(llvm::GlobalVariable& table, const accesses& uses) {
  if (file_.tables.contains(&table)) return;
  const source_name name = name_in_source(table).value_or(source_name{"table"});
  const c_object object{file_.names.add(name.text), element_for(table.getValueType(), uses, name.is_unsigned),
                        address_space::constant};
  file_.table_definitions +=
      fmt::format("{} {} {}[] __attribute__((aligned(8))) = {};\n",
                  file_.target.is_cuda() ? "static __device__ const" : "__constant", file_.types(object.element),
                  object.name, initialiser_of(table, object.element, file_.target));
  file_.tables.emplace(&table, object);
}

void c_function::add_array(const llvm::Value& array, const accesses& uses) {
  const auto* own = llvm::dyn_cast<llvm::AllocaInst>(&array);
  const bool is_cuda = file_.target.is_cuda();
  if (own == nullptr && described_.is_helper && !is_cuda) {
    reject_request(
        fmt::format("{} declares local memory, which in OpenCL C only a kernel may; give it a `local` parameter",
                    described_.signature.name));
  }
  llvm::Type* type = own != nullptr ? own->getAllocatedType() : llvm::cast<llvm::GlobalVariable>(array).getValueType();
  const llvm::DataLayout& layout = uses.front().at->getDataLayout();
  const std::uint64_t bytes = own != nullptr ? own->getAllocationSize(layout).value_or(layout.getTypeAllocSize(type))
                                             : layout.getTypeAllocSize(type);
  const source_name name = name_in_source(array).value_or(source_name{"items"});
  const c_object object{.name = names_.add(name.text),
                        .element = element_for(type, uses, name.is_unsigned),
                        .space = own != nullptr ? address_space::own : address_space::local,
                        .is_volatile = are_all_volatile(uses)};
  declarations_ += fmt::format("  {}{}{} {}[{}]{};\n",
                               own != nullptr ? ""
                               : is_cuda      ? "__shared__ "
                                              : "__local ",
                               object.is_volatile ? "volatile " : "", file_.types(object.element), object.name,
                               std::max<std::uint64_t>(llvm::divideCeil(bytes, object.element.size), 1),
                               alignment_for(object.element, uses));
  arrays_.emplace(&array, object);
}

/// CUDA has one array of a size that the launch gives, so a kernel's `local` parameters lie in it one after another.
bool c_function::lies_in_shared_array(const module::parameter& parameter) const {
  return file_.target.is_cuda() && !described_.is_helper && parameter.space == address_space::local;
}

void c_function::add_parameter(const module::parameter& parameter, const accesses& uses) {
  const bool is_dynamic = is_dynamic_shared(parameter);
  const c_object& object = slots_.emplace_back(c_object{
      .name = names_.add(parameter.name.empty() ? fmt::format("argument{}", slots_.size() + 1) : parameter.name),
      .element = is_dynamic ? element_for(nullptr, uses, parameter.element.name.starts_with('u')) : parameter.element,
      .space = parameter.is_memory() ? parameter.space : address_space::own,
      .is_indexed = parameter.is_memory(),
      .is_volatile = parameter.is_memory() && are_all_volatile(uses)});
  const bool is_counted = parameter.fixed_count == module::none && !is_dynamic &&
                          (parameter.form == module::passing::span || lies_in_shared_array(parameter));
  const std::string& size = sizes_.emplace_back(is_counted ? names_.add(object.name + "_size") : "");
  const std::string type = (object.is_volatile ? "volatile " : "") + file_.types(object.element);

  if (lies_in_shared_array(parameter)) {
    if (shared_end_.empty()) declarations_ += "  extern __shared__ uint4 ferry_shared[];\n";
    declarations_ += fmt::format("  {0}* {1} = ({0}*)(ferry_shared{2});\n", type, object.name, shared_end_);
    shared_end_ += fmt::format(" + ({} * {} + 15) / 16", is_counted ? size : std::to_string(parameter.fixed_count),
                               parameter.element.size);
  } else if (!parameter.is_memory()) {
    parameters_.push_back(type + " " + object.name);
  } else {
    // A compiler may move a restricted access across a barrier.
    const bool is_restricted = parameter.is_restricted && !(parameter.writes && loop_.result().has_barriers);
    parameters_.push_back(fmt::format("{}{}{}* {}{}", file_.target.space(parameter.space),
                                      parameter.writes ? "" : "const ", type,
                                      !is_restricted           ? ""
                                      : file_.target.is_cuda() ? "__restrict__ "
                                                               : "restrict ",
                                      object.name));
  }
  if (is_counted) parameters_.push_back("ulong " + size);
}

std::size_t c_function::slot_of(int source) const { return slots::parameter_at(loop_.result().sources[source].offset); }

std::optional<std::size_t> c_function::slot_of(const llvm::Value& origin) const {
  if (const auto source = compiler::source_number(origin)) {
    if (*source == compiler::loop_code::root_source) return std::nullopt;
    return slot_of(loop_.publish_source(*source));
  }
  const auto* argument = llvm::dyn_cast<llvm::Argument>(&origin);
  if (argument == nullptr) return std::nullopt;
  unsigned position = entry::indices;
  for (const auto [k, parameter] : llvm::enumerate(described_.signature.parameters)) {
    if (parameter.space == address_space::local && ++position == argument->getArgNo()) return k;
  }
  return std::nullopt;
}

const c_object* c_function::object_at(const llvm::Value& origin) const {
  if (const auto slot = slot_of(origin)) return &slots_[*slot];
  if (compiler::source_number(origin)) return nullptr;
  return &(arrays_.contains(&origin) ? arrays_ : file_.tables).at(&origin);
}

c_expression c_function::in_block(std::int64_t offset, unsigned bits) const {
  const std::int64_t word = offset / slots::word;
  c_expression value = word <= slots::rank ? file_.target.grid_word(word)
                                           : c_expression{sizes_[slots::parameter_at(offset)], count_type};
  if (offset % slots::word != 0) value = infix(value, ">>", {std::to_string(offset % slots::word * 8)}, count_type);
  return converted(value, c_type::integer(bits, true));
}

c_expression c_function::scalar(int number, unsigned bits) const {
  const module::scalar wanted = loop_.result().scalars[loop_.publish_scalar(number)];
  if (loop_.result().sources[wanted.source].kind == module::source_kind::root) return in_block(wanted.offset, bits);
  const std::size_t slot = slot_of(wanted.source);
  const c_object& object = slots_[slot];
  if (wanted.kind == module::scalar_kind::address)
    return {"(ulong)" + object.bytes(file_.target), count_type, binding::prefix};
  if (wanted.kind == module::scalar_kind::field) {
    const c_type type = c_type::integer(8 * wanted.size, true);
    const c_expression place =
        place_in(object, {.constant = wanted.offset}, type, false, false, file_.types, file_.target);
    const c_expression value = file_.target.same_bits(place, type);
    return bits == type.bits ? value : converted(value, c_type::integer(bits, true));
  }
  // Asked for where a pointer may lead to one of several arrays, and is told apart by its address.
  if (!object.is_indexed) return {"sizeof(" + object.name + ")", count_type};
  const std::int64_t count = described_.signature.parameters[slot].fixed_count;
  if (count != module::none) return integer_literal(llvm::APInt(64, count * object.element.size), count_type);
  if (!sizes_[slot].empty()) return infix({sizes_[slot]}, "*", {std::to_string(object.element.size)}, count_type);
  reject_request(fmt::format("{} needs the size of '{}', which a pointer does not give; make it a std::span",
                             described_.signature.name, object.name));
}

std::string c_function::return_statement() const {
  return described_.result ? "return " + slots_.back().name : "return";
}

std::string c_function::head(const std::string& launch_bounds) const {
  const bool is_cuda = file_.target.is_cuda();
  if (described_.is_helper)
    return (is_cuda ? "__device__ " : "") + (described_.result ? file_.types(*described_.result) : "void");
  if (is_cuda)
    return "extern \"C\" __global__ void" + (launch_bounds.empty() ? "" : " __launch_bounds__(" + launch_bounds + ")");
  const auto& group = described_.signature.required_group;
  return group[0] == 0 ? "__kernel void"
                       : fmt::format("__kernel __attribute__((reqd_work_group_size({}))) void", fmt::join(group, ", "));
}

std::string c_function::text(const std::string& body, const std::string& launch_bounds) const {
  return fmt::format("\n// {}\n{} {}({}) {{\n{}{}{}}}\n", described_.signature.name, head(launch_bounds), name_,
                     parameters_.empty() ? "void" : fmt::to_string(fmt::join(parameters_, ", ")), declarations_, body,
                     described_.result ? "  " + return_statement() + ";\n" : "");
}

}  // namespace ferry::frontend
