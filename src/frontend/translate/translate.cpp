#include "frontend/translate/translate.hpp"

#include <fmt/format.h>
#include <llvm/IR/IRBuilder.h>

#include "frontend/clang/compile_entry.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/translate/c_control.hpp"
#include "frontend/translate/source_names.hpp"
#include "module/spill.hpp"

namespace ferry::frontend {
namespace {

void check_stands_alone(const module::module& code, const std::string& name) {
  if (!code.prints.empty())
    reject_request(name + " calls printf, which needs Ferry's runtime; remove the call, or put it under a macro");
  if (spills(code.hooks) || !code.links.empty()) {
    reject_request(
        name +
        " is recursive or follows pointers that it finds in data, which needs Ferry's runtime; use a loop and indices");
  }
}

/// A swap gives only the old value in C, so its success becomes a comparison.
void compare_after_swaps(llvm::Function& function) {
  for (llvm::ExtractValueInst* part : compiler::all_of_kind<llvm::ExtractValueInst>(function)) {
    auto* swap = llvm::cast<llvm::AtomicCmpXchgInst>(part->getAggregateOperand());
    llvm::IRBuilder<> builder(part);
    if (part->getIndices().front() == 1)
      compiler::replace(*part, builder.CreateICmpEQ(builder.CreateExtractValue(swap, 0), swap->getCompareOperand()));
  }
}

}  // namespace

void translation::add(llvm::Function& code, const entry& described, const compiler::loop_description& files,
                      const opencl_builtins& builtins, const std::string& launch_bounds) {
  lower_entry(code, described, files, builtins, unname_constants, [&](compiler::loop_code& loop) {
    check_stands_alone(loop.result(), described.signature.name);
    llvm::Function& lowered = *loop.hooks().front().function;
    unname_copies(lowered);
    compare_after_swaps(lowered);
    const instruction_set conditional = join_conditions(lowered);

    c_function function(described, loop, file_);
    c_variables variables(lowered, conditional);
    c_values values(loop, function, variables, file_);
    const auto write_body = [&] {
      c_block body = structured_body(lowered, values);
      declare_variables(body);
      return body;
    };
    // The first writing shows each variable's scope, on which its name depends.
    name_variables(write_body(), function.names(), variables);
    functions_ += function.text(print_body(write_body(), variables), launch_bounds);
  });
  llvm::append_range(parameters_, described.signature.parameters);
}

std::string translation::finish(const std::vector<std::string>& known) const {
  if (functions_.empty()) {
    reject_request(known.empty()
                       ? request_.path +
                             " has no kernel and no plain function; name a template's instance, as in -k 'f<float>'"
                       : fmt::format("{} has only templates; name an instance, as in -k '{}<float>'", request_.path,
                                     known.front()));
  }
  for (const auto& [name, space] : request_.spaces) {
    if (llvm::none_of(parameters_,
                      [&](const module::parameter& each) { return each.name == name && each.space == space; })) {
      reject_request(
          fmt::format("no function has a parameter '{}' that can be {}; name a pointer that has no address space", name,
                      module::space_name(space)));
    }
  }
  std::string text =
      "// Made by `ferry translate`.\n" + file_.target.preamble(file_.uses_double || file_.types.uses_double());
  for (const llvm::StringRef part :
       {llvm::StringRef(file_.types.declarations()), llvm::StringRef(file_.table_definitions)}) {
    if (!part.empty()) text += "\n" + part.rtrim().str() + "\n";
  }
  return text + functions_;
}

}  // namespace ferry::frontend
