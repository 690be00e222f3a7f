#include "frontend/clang/roles.hpp"

#include <llvm/IR/Function.h>

#include "compiler/ir/refusal.hpp"

namespace ferry::frontend {
namespace {

bool leads_to_memory(const module::parameter& parameter) {
  if (parameter.form == module::passing::value) return !parameter.element.is_plain;
  return parameter.type != "sampler_t";
}

}  // namespace

analyzed_function with_own_arguments(llvm::Function& copy, std::size_t parameters) {
  analyzed_function function{copy};
  for (llvm::Argument& argument : llvm::drop_begin(copy.args(), copy.arg_size() - parameters))
    function.arguments.push_back(&argument);
  return function;
}

std::vector<compiler::effect> effects_of(const analyzed_function& function, const module::signature& signature) {
  std::vector<llvm::Argument*> followed;
  for (const auto [argument, parameter] : llvm::zip_equal(function.arguments, signature.parameters)) {
    if (leads_to_memory(parameter)) followed.push_back(argument);
  }
  std::vector<compiler::effect> effects = compiler::find_effects(function.code, followed);
  for (compiler::effect& effect : effects) {
    if (signature.parameters[function.position_of(effect)].space == module::address_space::constant)
      effect.use.writes = false;
  }
  return effects;
}

void find_roles(const analyzed_function& function, const compiler::loop_description& files,
                module::signature& signature) {
  for (const compiler::effect& effect : effects_of(function, signature)) {
    module::parameter& parameter = signature.parameters[function.position_of(effect)];
    if (effect.use.reads && parameter.first_read.line == 0) parameter.first_read = site_of(*effect.at, files);
    if (effect.use.writes && parameter.first_write.line == 0) parameter.first_write = site_of(*effect.at, files);
    parameter.reads |= effect.use.reads;
    parameter.writes |= effect.use.writes;
  }
  // The caller has to supply a value, whether or not it is used.
  for (module::parameter& parameter : signature.parameters) parameter.reads |= !leads_to_memory(parameter);
}

module::site site_of(const llvm::Instruction& at, const compiler::loop_description& files) {
  return compiler::site_of(files, compiler::location_of(at));
}

}  // namespace ferry::frontend
