#include "compiler/ir/loop_code.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral source_function = "ferry.source";
constexpr llvm::StringLiteral scalar_function = "ferry.scalar";

llvm::Value* call_at_entry(llvm::Function& function, const std::string& name, llvm::Type* type, int number) {
  llvm::IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  builder.SetCurrentDebugLocation({});
  auto* signature = llvm::FunctionType::get(type, {builder.getInt32Ty()}, false);
  return builder.CreateCall(declare_pure(*function.getParent(), name, signature), {builder.getInt32(number)});
}

std::optional<int> number_in_call(const llvm::Value& value, llvm::StringRef prefix) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  if (call == nullptr || !call->getCalledOperand()->getName().starts_with(prefix)) return std::nullopt;
  return static_cast<int>(llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getSExtValue());
}

std::string unqualified_name(const llvm::GlobalValue& global) {
  const std::string name = llvm::demangle(global.getName().split(".ferry.").first);  // without the link step's mark
  const std::size_t colon = name.rfind(':');
  return colon == std::string::npos ? name : name.substr(colon + 1);
}

}  // namespace

loop_code::loop_code(const loop_description& description) : description_(description) {
  sources_.push_back({.path = {.size = description.types[description.root].size}, .type = description.root});
}

int loop_code::source_for(llvm::GlobalValue& global) {
  const auto known = llvm::find_if(sources_, [&](const source_entry& entry) { return entry.global == &global; });
  if (known != sources_.end()) return static_cast<int>(known - sources_.begin());

  source_entry entry{.path = {.name = unqualified_name(global), .kind = module::source_kind::global},
                     .global = &global};
  if (global.getValueType()->isSized()) {
    entry.path.size = static_cast<std::int64_t>(global.getDataLayout().getTypeAllocSize(global.getValueType()));
  }
  if (entry.path.size == 0) entry.path.extent = module::extent_kind::unknown;
  const auto described = description_.globals.find(global_key(global.getName()));
  if (described != description_.globals.end()) entry.type = described->second;
  sources_.push_back(entry);
  return static_cast<int>(sources_.size()) - 1;
}

int loop_code::source_behind(int parent, const place& holder) {
  const type& held = *holder.found;
  const std::int64_t offset = holder.begin + held.data_offset;
  const auto known = llvm::find_if(
      sources_, [&](const source_entry& entry) { return entry.path.parent == parent && entry.path.offset == offset; });
  if (known != sources_.end()) return static_cast<int>(known - sources_.begin());

  source_entry entry{.path = {.name = name_of(parent, holder),
                              .kind = module::source_kind::pointer,
                              .parent = parent,
                              .offset = offset,
                              .shift = held.shift,
                              .flags = holder.flags,
                              .size = description_.types[held.element].size},
                     .type = held.element};
  if (held.kind == type_kind::pointer) entry.path.extent = module::extent_kind::unknown;
  if (held.kind == type_kind::container) {
    entry.has_elements = true;
    entry.path.extent = held.extent;
    entry.path.extent_offset = holder.begin + held.extent_offset;
    if (held.extent == module::extent_kind::fixed) entry.path.size *= held.count;
  }
  sources_.push_back(entry);
  return static_cast<int>(sources_.size()) - 1;
}

int loop_code::add_linked_source(std::string name) {
  sources_.push_back(
      {.path = {.name = std::move(name), .kind = module::source_kind::linked, .extent = module::extent_kind::unknown}});
  return static_cast<int>(sources_.size()) - 1;
}

int loop_code::source_of_segments() {
  const auto known = llvm::find_if(
      sources_, [](const source_entry& entry) { return entry.path.kind == module::source_kind::segments; });
  if (known != sources_.end()) return static_cast<int>(known - sources_.begin());
  sources_.push_back({.path = {.name = "the table of linked data", .kind = module::source_kind::segments}});
  return static_cast<int>(sources_.size()) - 1;
}

std::vector<byte_range> loop_code::followed_fields(int source) const {
  std::vector<byte_range> fields;
  for (const source_entry& entry : sources_) {
    if (entry.path.parent == source) fields.push_back(part_of(source, entry.path.offset).range());
  }
  return fields;
}

place loop_code::part_of(int source, std::int64_t offset) const {
  return sources_[source].has_elements ? place{} : part_at(description_, sources_[source].type, offset);
}

std::string loop_code::name_of(int source, const place& part) const {
  const std::string name = sources_[source].path.name + part.path;
  return name.starts_with('.') ? name.substr(1) : name;
}

llvm::Value* loop_code::address_of(llvm::Function& function, int source) const {
  return call_at_entry(function, source_function.str(), llvm::PointerType::getUnqual(function.getContext()), source);
}

llvm::Value* loop_code::value_of(llvm::Function& function, const module::scalar& wanted) {
  auto known = llvm::find_if(scalars_, [&](const module::scalar& other) {
    return std::tie(other.kind, other.source, other.offset, other.size) ==
           std::tie(wanted.kind, wanted.source, wanted.offset, wanted.size);
  });
  if (known == scalars_.end()) known = scalars_.insert(known, wanted);
  known->read_after_write |= wanted.read_after_write;
  known->may_be_absent &= wanted.may_be_absent;
  const int bits = wanted.size * 8;
  return call_at_entry(function, scalar_function.str() + ".i" + std::to_string(bits),
                       llvm::IntegerType::get(function.getContext(), bits), static_cast<int>(known - scalars_.begin()));
}

int loop_code::publish_source(int number) {
  if (const auto known = published_sources_.find(number); known != published_sources_.end()) return known->second;
  module::source path = sources_[number].path;
  if (path.parent != none) path.parent = publish_source(path.parent);
  if (sources_[number].global != nullptr) {
    path.offset = static_cast<std::int64_t>(published_globals_.size());
    published_globals_.push_back(sources_[number].global);
  }
  result_.sources.push_back(path);
  return published_sources_[number] = static_cast<int>(result_.sources.size()) - 1;
}

int loop_code::publish_buffer(int source) {
  const int published = publish_source(source);
  auto known = llvm::find_if(result_.buffers, [&](const module::buffer& other) { return other.source == published; });
  if (known == result_.buffers.end()) known = result_.buffers.insert(known, {.source = published});
  return static_cast<int>(known - result_.buffers.begin());
}

int loop_code::publish_scalar(int number) {
  const auto [known, is_new] = published_scalars_.emplace(number, result_.scalars.size());
  if (is_new) {
    result_.scalars.push_back(scalars_[number]);
    result_.scalars.back().source = publish_source(scalars_[number].source);
  }
  return known->second;
}

int loop_code::publish_member_site(const llvm::Instruction& at, int source, std::int64_t offset) {
  const int shared = publish_site(at);
  const auto [known, is_new] = member_sites_.emplace(std::tuple(shared, source, offset), result_.sites.size());
  if (is_new) result_.sites.push_back(module::site(result_.sites[shared]));
  return own_sites_[&at] = known->second;
}

int loop_code::publish_site(const llvm::Instruction& at) {
  if (const auto own = own_sites_.find(&at); own != own_sites_.end()) return own->second;
  const module::site site = site_of(description_, location_of(at));
  auto known = llvm::find(result_.sites, site);
  if (known == result_.sites.end()) known = result_.sites.insert(known, site);
  return static_cast<int>(known - result_.sites.begin());
}

int loop_code::publish_failure(const llvm::Instruction& at, const failure_cause& cause) {
  // Kernel source has no process of its own to end.
  const int ending = description_.runs_natively ? cause.ending : module::none;
  const module::failure wanted{publish_site(at), cause.reason, cause.check, ending};
  auto known = llvm::find(result_.failures, wanted);
  if (known == result_.failures.end()) known = result_.failures.insert(known, wanted);
  return static_cast<int>(known - result_.failures.begin());
}

std::optional<int> source_number(const llvm::Value& value) { return number_in_call(value, source_function); }
std::optional<int> scalar_number(const llvm::Value& value) { return number_in_call(value, scalar_function); }

void gather_parameters(llvm::Function& function) {
  std::map<std::pair<std::optional<int>, std::optional<int>>, llvm::Instruction*> first;
  std::vector<llvm::Instruction*> calls;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    if (source_number(at) || scalar_number(at)) calls.push_back(&at);
  }
  for (llvm::Instruction* call : calls) {
    const auto [kept, is_first] = first.emplace(std::pair(source_number(*call), scalar_number(*call)), call);
    if (!is_first) {
      call->replaceAllUsesWith(kept->second);
      call->eraseFromParent();
    } else if (call != &function.getEntryBlock().front()) {
      call->moveBefore(&function.getEntryBlock().front());
    }
  }
}

llvm::FunctionCallee declare_pure(llvm::Module& module, llvm::StringRef name, llvm::FunctionType* type) {
  llvm::FunctionCallee callee = module.getOrInsertFunction(name, type);
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setSpeculatable();
  return callee;
}

}  // namespace ferry::compiler
