#include "frontend/opencl_c/opencl_footprints.hpp"

#include <llvm/IR/IRBuilder.h>

#include "compiler/analysis/footprint.hpp"
#include "compiler/ir/instructions.hpp"

namespace ferry::frontend {
namespace {

using block = module::argument_block;
using module::operation;

/// The source of parameter k. The block comes first.
int source_of(std::size_t parameter) { return static_cast<int>(parameter) + 1; }

std::vector<module::source> sources_of(const module::signature& signature) {
  std::vector<module::source> sources{{.size = block::slot(signature.parameters.size()) * block::word}};
  for (const auto [k, parameter] : llvm::enumerate(signature.parameters)) {
    sources.push_back({.name = parameter.name,
                       .kind = module::source_kind::pointer,
                       .parent = 0,
                       .offset = (block::slot(k) + block::address) * block::word,
                       .extent = parameter.is_memory() ? module::extent_kind::argument : module::extent_kind::fixed,
                       .extent_offset = (block::slot(k) + block::count) * block::word,
                       .size = parameter.element.size});
  }
  return sources;
}

/// Makes vloadN and vstoreN the plain accesses that they are, so that their bytes are known.
void expand_vector_access(llvm::CallInst& call, llvm::StringRef name) {
  const bool loads = name.consume_front("vload");
  unsigned lanes = 0;
  if ((!loads && !name.consume_front("vstore")) || name.getAsInteger(10, lanes)) return;
  const unsigned offset = loads ? 0 : 1;
  llvm::Type* type = loads ? call.getType() : call.getArgOperand(0)->getType();
  if (call.arg_size() != offset + 2 || !type->isVectorTy()) return;
  llvm::IRBuilder<> builder(&call);
  llvm::Value* place = builder.CreateInBoundsGEP(llvm::ArrayType::get(type->getScalarType(), lanes),
                                                 call.getArgOperand(offset + 1), call.getArgOperand(offset));
  compiler::replace(call, loads ? static_cast<llvm::Value*>(builder.CreateAlignedLoad(type, place, llvm::Align(1)))
                                : builder.CreateAlignedStore(call.getArgOperand(0), place, llvm::Align(1)));
}

class leaf_finder {
 public:
  leaf_finder(const analyzed_function& kernel, module::module& code) : kernel_(kernel), code_(code) {}

  std::optional<module::node> operator()(const llvm::Value& value) const {
    if (!value.getType()->isIntegerTy()) return std::nullopt;
    if (const auto found = llvm::find(kernel_.arguments, &value); found != kernel_.arguments.end()) {
      return scalar(source_of(found - kernel_.arguments.begin()), 0,
                    static_cast<int>(llvm::divideCeil(value.getType()->getIntegerBitWidth(), 8)));
    }
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
    const auto* axis =
        call != nullptr && call->arg_size() == 1 ? llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0)) : nullptr;
    if (axis == nullptr || axis->uge(3)) return std::nullopt;
    // The group's size is left unknown, since the driver may choose it.
    const llvm::StringRef name = compiler::builtin_name(*call);
    const std::int64_t dimension = axis->getSExtValue();
    if (name == "get_global_id") return module::node{.op = operation::index, .value = dimension};
    if (name == "get_global_size") return scalar(0, (block::items + dimension) * block::word, block::word);
    if (name == "get_global_offset") return scalar(0, (block::offset + dimension) * block::word, block::word);
    return std::nullopt;
  }

 private:
  module::node scalar(int source, std::int64_t offset, int size) const {
    auto known = llvm::find_if(
        code_.scalars, [&](const module::scalar& other) { return other.source == source && other.offset == offset; });
    if (known == code_.scalars.end())
      known = code_.scalars.insert(known, {.source = source, .offset = offset, .size = size});
    return {.op = operation::scalar, .value = known - code_.scalars.begin()};
  }

  const analyzed_function& kernel_;
  module::module& code_;
};

void add_access(module::buffer& buffer, module::access access) {
  if (access.writes) buffer.use = module::role::may_write;
  const auto is_same = [&](const module::access& other) { return access.is_same_as(other); };
  if (llvm::none_of(buffer.accesses, is_same)) buffer.accesses.push_back(std::move(access));
}

}  // namespace

module::module describe_footprints(const analyzed_function& kernel, const module::signature& signature,
                                   compiler::optimizer& passes) {
  for (llvm::CallInst* call : compiler::all_of_kind<llvm::CallInst>(kernel.code))
    expand_vector_access(*call, compiler::builtin_name(*call));
  passes.simplify(kernel.code);
  passes.optimize(kernel.code);
  passes.finish(kernel.code);

  module::module code{.kind = module::loop_kind::groups, .sources = sources_of(signature)};
  for (const llvm::AllocaInst* array : compiler::all_of_kind<llvm::AllocaInst>(kernel.code)) {
    if (const auto bytes = array->getAllocationSize(array->getDataLayout()))
      code.private_bytes += static_cast<std::int64_t>(bytes->getFixedValue());
  }
  const std::vector<compiler::effect> effects = effects_of(kernel, signature);
  compiler::footprint_analysis footprints(kernel.code, leaf_finder(kernel, code));
  for (const auto [k, parameter] : llvm::enumerate(signature.parameters)) {
    if (!parameter.is_memory() || parameter.space == module::address_space::local) continue;
    module::buffer buffer{.source = source_of(k), .alignment = static_cast<int>(parameter.element.alignment)};
    for (const compiler::effect& effect : effects) {
      if (kernel.position_of(effect) != k) continue;
      module::access access{.name = parameter.name,
                            .site = static_cast<int>(code.sites.size()),
                            .reads = effect.use.reads,
                            .writes = effect.use.writes,
                            .size = std::max<std::int64_t>(effect.size, 1)};
      code.sites.push_back(site_of(*effect.at, {}));
      if (effect.pointer != nullptr && effect.size > 0) {
        footprints.describe_from(*effect.parameter, *effect.pointer, *effect.at, access);
      } else {
        access.nodes = {{.op = operation::unknown}};
        access.offset = 0;
      }
      add_access(buffer, std::move(access));
    }
    code.buffers.push_back(std::move(buffer));
  }
  return code;
}

}  // namespace ferry::frontend
