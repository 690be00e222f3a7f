#include "frontend/clang/compile_entry.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/analysis/builtin_effects.hpp"
#include "compiler/compile_loop.hpp"
#include "compiler/flatten/resolve_pointers.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/local_arrays.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/lower/check_support.hpp"
#include "frontend/clang/rejection.hpp"

namespace ferry::frontend {
namespace {

using block = module::argument_block;
using compiler::type_kind;

/// How a work-item is given the memory of its `local` parameters.
enum class local_passing : std::uint8_t {
  one_block,  ///< with each one's offset in its slot, as ferry::launch's skeleton does
  apart,      ///< an argument for each
};

bool is_local(const module::parameter& parameter) { return parameter.space == module::address_space::local; }

std::vector<module::parameter> slots_of(const entry& described) {
  std::vector<module::parameter> slots = described.signature.parameters;
  if (described.result)
    slots.push_back({.name = "the result",
                     .type = described.result->name,
                     .form = module::passing::reference,
                     .element = *described.result});
  return slots;
}

void check_passable(const entry& described) {
  for (const module::parameter& slot : slots_of(described)) {
    if (slot.form == module::passing::object) {
      reject_source(fmt::format("'{}' of {} is of type {}, which Ferry's C++ kernels lack; use a buffer", slot.name,
                                described.signature.name, slot.type));
    }
    if (!slot.element.is_plain) {
      reject_source(
          fmt::format("'{}' of {} is of type {}, which holds pointers or does not copy as bytes; use a std::span, a "
                      "pointer or a plain struct",
                      slot.name, described.signature.name, slot.type));
    }
  }
}

compiler::loop_description describe_block(const entry& described, compiler::loop_description description) {
  const auto add = [&](compiler::type type) {
    description.types.push_back(std::move(type));
    return static_cast<int>(description.types.size()) - 1;
  };
  const std::vector<module::parameter> slots = slots_of(described);
  compiler::type root{
      .kind = type_kind::record, .size = block::slot(slots.size()) * block::word, .holds_pointers = true};
  const int word = add({.size = block::word});
  for (std::int64_t k = 0; k < block::slot(0); ++k) root.fields.push_back({.offset = k * block::word, .type = word});

  for (const auto [k, slot] : llvm::enumerate(slots)) {
    const std::int64_t offset = block::slot(k) * block::word;
    if (is_local(slot)) {
      root.fields.insert(root.fields.end(), {{slot.name, offset, word}, {slot.name, offset + block::word, word}});
      continue;
    }
    compiler::type holder{.kind = type_kind::reference, .size = block::word, .holds_pointers = true};
    const bool is_scalar = slot.element.kind != module::value_kind::record && slot.element.lanes == 1;
    holder.element = add({.kind = is_scalar ? type_kind::plain : type_kind::record,
                          .size = slot.element.size,
                          .alignment = slot.element.alignment});
    if (!is_scalar) {
      const int byte = add({.size = 1});
      const int bytes =
          add({.kind = type_kind::array, .size = slot.element.size, .element = byte, .count = slot.element.size});
      description.types[holder.element].fields = {{.type = bytes}};
    }
    if (slot.is_memory()) {
      holder.kind = type_kind::container;
      holder.size = block::slot_words * block::word;
      holder.extent = module::extent_kind::argument;
      holder.extent_offset = block::count * block::word;
    }
    root.fields.push_back({slot.name, offset, add(std::move(holder))});
  }
  description.root = add(std::move(root));
  description.traits.kind = module::loop_kind::groups;
  return description;
}

llvm::Value* load_word(llvm::IRBuilder<>& builder, std::int64_t word, llvm::Type* type) {
  llvm::Value* root = builder.GetInsertBlock()->getParent()->getArg(0);
  return builder.CreateLoad(type, builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), root, word));
}

/// Wraps the entry in a hook that has the parameters of group_loop::work_item, so that it compiles as a `launch` does.
llvm::Function& make_hook(llvm::Function& code, const entry& described, local_passing locals) {
  llvm::IRBuilder<> builder(code.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  llvm::Type* wide = builder.getInt64Ty();
  llvm::Type* narrow = builder.getInt32Ty();
  const std::vector<module::parameter>& parameters = described.signature.parameters;
  std::vector<llvm::Type*> types{pointer, wide, wide, wide, narrow, narrow, narrow, wide, wide, wide};
  types.insert(types.end(), locals == local_passing::apart ? llvm::count_if(parameters, is_local) : 1, pointer);
  auto* hook = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                                      llvm::GlobalValue::InternalLinkage, "hook", code.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(code.getContext(), "", hook));

  std::vector<llvm::Value*> arguments{hook->getArg(0)};
  for (unsigned k = 1; k <= entry::indices; ++k) arguments.push_back(builder.CreateZExt(hook->getArg(k), wide));
  arguments.push_back(described.result ? load_word(builder, block::slot(parameters.size()), pointer)
                                       : llvm::Constant::getNullValue(pointer));
  llvm::Argument* next_local = hook->getArg(entry::indices) + 1;
  for (const auto [k, parameter] : llvm::enumerate(parameters)) {
    const std::int64_t slot = block::slot(k);
    if (!is_local(parameter)) {
      arguments.push_back(load_word(builder, slot + block::address, pointer));
    } else if (locals == local_passing::apart) {
      arguments.push_back(next_local++);
    } else {
      arguments.push_back(builder.CreatePtrAdd(next_local, load_word(builder, slot + block::address, wide)));
    }
    const bool is_counted = parameter.form == module::passing::span && parameter.fixed_count == module::none;
    arguments.push_back(is_counted ? load_word(builder, slot + block::count, wide)
                                   : builder.getInt64(parameter.fixed_count));
  }
  builder.CreateCall(&code, arguments);
  builder.CreateRetVoid();
  return *hook;
}

/// Once all is inlined, OpenCL's get_global_id and its kin can see the hook's arguments.
void bind_builtins(llvm::Function& hook, const opencl_builtins& builtins) {
  for (llvm::CallInst* call : compiler::all_of_kind<llvm::CallInst>(hook)) {
    const llvm::StringRef callee = call->getCalledOperand()->getName();
    if (builtins.lacks(callee)) {
      throw compiler::refusal(*call,
                              fmt::format(fmt::runtime(builtins.if_lacking), compiler::builtin_name(*call).str()));
    }
    if (llvm::StringRef reason; callee == "ferry_refuse" && llvm::getConstantStringInfo(call->getArgOperand(0), reason))
      throw compiler::refusal(*call, reason.str());
    if (callee != "ferry_item_value") continue;
    const std::uint64_t number = llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue();
    llvm::IRBuilder<> builder(call);
    compiler::replace(*call, number < entry::indices ? builder.CreateZExt(hook.getArg(number + 1), call->getType())
                                                     : load_word(builder, number - entry::indices, call->getType()));
  }
}

/// LLVM's inliner copies a struct that is passed by value as unaligned bytes, each of which would become a scalar.
void restore_alignments(llvm::Function& hook, const module::signature& signature) {
  const auto base_of = [&](llvm::Value* pointer) {
    std::int64_t offset = 0;
    llvm::Value* base = llvm::GetPointerBaseWithConstantOffset(pointer, offset, hook.getDataLayout());
    return std::pair(base, offset);
  };
  for (llvm::LoadInst* load : compiler::all_of_kind<llvm::LoadInst>(hook)) {
    const auto [object, offset] = base_of(load->getPointerOperand());
    auto* address = llvm::dyn_cast<llvm::LoadInst>(object);
    if (address == nullptr) continue;
    const auto [root, place] = base_of(address->getPointerOperand());
    if (root != hook.getArg(0) || block::parameter_at(place) >= signature.parameters.size()) continue;
    const module::parameter& parameter = signature.parameters[block::parameter_at(place)];
    if (!parameter.is_memory())
      load->setAlignment(llvm::commonAlignment(llvm::Align(parameter.element.alignment), offset));
  }
}

[[noreturn]] void reject(const compiler::refusal& refused, const entry& described,
                         const compiler::loop_description& files) {
  std::string cause = refused.what();
  if (cause.ends_with(compiler::or_host_only)) cause.resize(cause.size() - compiler::or_host_only.size());
  const llvm::DILocation* frame = compiler::users_frame(files, refused.location());
  reject_source(described.signature.name + " cannot run on a device",
                fmt::format("{}error: {}{}\n", prefix(compiler::site_of(files, frame)), cause,
                            compiler::call_chain(files, frame)));
}

module::module run_passes(llvm::Function& code, const entry& described, const compiler::loop_description& files,
                          const opencl_builtins& builtins, llvm::function_ref<void(llvm::Function&)> inlined,
                          llvm::function_ref<void(compiler::loop_code&)> read) {
  check_passable(described);
  try {
    compiler::optimizer passes;
    compiler::inliner calls(passes);
    llvm::Function& hook = make_hook(code, described, read ? local_passing::apart : local_passing::one_block);
    while (calls.inline_calls(hook)) passes.drop_dead_branches(hook);
    bind_builtins(hook, builtins);
    if (inlined) inlined(hook);
    restore_alignments(hook, described.signature);

    const compiler::compiled_loop compiled =
        compiler::loop_compiler(*code.getParent(),
                                read ? compiler::loop_form::as_written : compiler::loop_form::optimized)
            .compile(describe_block(described, files), {&hook}, read);
    if (compiled.globals.empty()) return compiled.code;
    const llvm::GlobalValue& global = *compiled.globals.front();
    const auto is_in_hook = [&](const llvm::User* user) {
      return llvm::isa<llvm::Instruction>(user) && llvm::cast<llvm::Instruction>(user)->getFunction() == &hook;
    };
    const auto use = llvm::find_if(global.users(), is_in_hook);
    throw compiler::refusal(
        use != global.user_end() ? compiler::location_of(*llvm::cast<llvm::Instruction>(*use)) : nullptr,
        fmt::format("kernel source has no place for the variable '{}'; make it a constant without pointers, or pass it "
                    "as a parameter",
                    llvm::demangle(global.getName())));
  } catch (const compiler::unseen_callee& refused) {
    // The advice for a loop is to link another file, which kernel source cannot.
    const std::string name = llvm::demangle(refused.symbol);
    if (!llvm::StringRef(refused.what()).contains("build its file")) reject(refused, described, files);
    reject({refused.location(), fmt::format("'{}' has no visible body, so it cannot be compiled for a device; define "
                                            "it in this file or a header, and in CUDA mark it __device__",
                                            name)},
           described, files);
  } catch (const compiler::refusal& refused) {
    reject(refused, described, files);
  }
}

}  // namespace

void mark_variables(llvm::Module& module) {
  for (llvm::GlobalVariable& global : module.globals()) {
    if (!global.hasInitializer()) continue;
    if (global.isConstant()) {
      global.addAttribute(compiler::table_attribute);
    } else if (llvm::isa<llvm::UndefValue>(global.getInitializer())) {
      global.addAttribute(compiler::local_array_attribute);  // on this target, all that shows of `local`
    }
  }
}

void hide_from_c_library(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) function.setName("user." + function.getName().str());
  }
}

void avoid_zero_divisors(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::BinaryOperator* division : compiler::all_of_kind<llvm::BinaryOperator>(function)) {
      if (!division->isIntDivRem()) continue;
      llvm::IRBuilder<> builder(division);
      llvm::Value* divisor = division->getOperand(1);
      llvm::Value* one = llvm::ConstantInt::get(divisor->getType(), 1);
      division->setOperand(1, builder.CreateSelect(builder.CreateIsNull(divisor), one, divisor));
    }
  }
}

module::module compile_entry(llvm::Function& code, const entry& described, const compiler::loop_description& files,
                             const opencl_builtins& builtins) {
  return run_passes(code, described, files, builtins, nullptr, nullptr);
}

void lower_entry(llvm::Function& code, const entry& described, const compiler::loop_description& files,
                 const opencl_builtins& builtins, llvm::function_ref<void(llvm::Function&)> inlined,
                 llvm::function_ref<void(compiler::loop_code&)> read) {
  run_passes(code, described, files, builtins, inlined, read);
}

}  // namespace ferry::frontend
