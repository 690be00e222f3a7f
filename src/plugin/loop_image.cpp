#include "plugin/loop_image.hpp"

#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/ir/refusal.hpp"
#include "module/offered_words.hpp"
#include "plugin/atomic_host_copy.hpp"
#include "plugin/image_lists.hpp"
#include "plugin/remarks.hpp"
#include "plugin/unit.hpp"

namespace ferry::compiler {
namespace {

llvm::GlobalVariable* add_image(llvm::Module& host, llvm::Constant* text, llvm::Constant* addresses,
                                llvm::Function* unchecked) {
  llvm::Constant* null = null_pointer(host);
  return add_global(host,
                    llvm::ConstantStruct::getAnon({text, addresses, unchecked != nullptr ? unchecked : null, null}),
                    false, "ferry.loop");
}

/// Declares link_step_symbol, and defines the symbol that the link step's `--wrap` turns it into. Both are hidden, so a
/// shared library cannot leave the first undefined.
llvm::Constant* refer_to_link_step(llvm::Module& host) {
  if (llvm::Constant* known = host.getNamedValue(link_step_symbol)) return known;
  llvm::Type* byte = llvm::Type::getInt8Ty(host.getContext());
  auto* wanted =
      new llvm::GlobalVariable(host, byte, true, llvm::GlobalValue::ExternalLinkage, nullptr, link_step_symbol);
  auto* offered = new llvm::GlobalVariable(host, byte, true, llvm::GlobalValue::WeakAnyLinkage,
                                           llvm::Constant::getNullValue(byte), "__wrap_" + link_step_symbol);
  for (llvm::GlobalVariable* each : {wanted, offered}) each->setVisibility(llvm::GlobalValue::HiddenVisibility);
  llvm::appendToUsed(host, offered);
  return wanted;
}

}  // namespace

llvm::GlobalVariable* add_global(llvm::Module& host, llvm::Constant* value, bool is_constant, llvm::StringRef name) {
  auto* global =
      new llvm::GlobalVariable(host, value->getType(), is_constant, llvm::GlobalValue::PrivateLinkage, value, name);
  global->setAlignment(host.getDataLayout().getABITypeAlign(value->getType()));
  return global;
}

llvm::GlobalVariable* add_text(llvm::Module& host, llvm::StringRef text) {
  return add_global(host, llvm::ConstantDataArray::getString(host.getContext(), text), true, "ferry.text");
}

llvm::Constant* null_pointer(llvm::Module& host) {
  return llvm::ConstantPointerNull::get(llvm::PointerType::getUnqual(host.getContext()));
}

llvm::GlobalVariable* embed_loop(compiled_loop loop, const loop_request& request, llvm::Function* unchecked) {
  llvm::Module& host = *request.hooks.front()->getParent();
  if (request.on_host != nullptr && !loop.code.atomic_hooks.empty()) {
    if (llvm::Function* atomic = copy_with_atomic_updates(unchecked != nullptr ? *unchecked : *request.on_host,
                                                          request.description, loop.updates)) {
      loop.code.atomic_host_code = static_cast<int>(loop.globals.size());
      loop.globals.push_back(atomic);
    }
  }

  llvm::GlobalVariable* text = add_text(host, module::serialize(loop.code));
  text->setSection("ferry_modules");  // so that tools can find every module in a binary
  llvm::Constant* table = as_array(host, loop.globals);
  llvm::GlobalVariable* image = add_image(host, text, add_global(host, table, true, "ferry.globals"), unchecked);
  image->addAttribute(loop_attribute);
  return image;
}

llvm::GlobalVariable* embed_placeholder(llvm::Module& host, llvm::Function* unchecked) {
  return add_image(host, add_text(host, ""), refer_to_link_step(host), unchecked);
}

llvm::GlobalVariable* embed_refusal(llvm::Module& host, const expression_place& where, std::string reason) {
  reason = module::in_offered_words(std::move(reason));
  remark(where, "the loop stays on the host: " + reason);
  const auto& [file, line, column] = where;
  return add_image(host, add_text(host, line == 0 ? reason : fmt::format("{}:{}: {}", file, line, reason)),
                   null_pointer(host), nullptr);
}

llvm::GlobalVariable* embed_refusal(llvm::Module& host, const loop_request& request, const loop_fault& fault) {
  return embed_refusal(host, fault.place != nullptr ? expression_at(*fault.place) : request.description.call_site,
                       fault.message);
}

llvm::Function* unchecked_function_of(const llvm::GlobalVariable& image) {
  return llvm::dyn_cast<llvm::Function>(image.getInitializer()->getAggregateElement(2U));
}

}  // namespace ferry::compiler
