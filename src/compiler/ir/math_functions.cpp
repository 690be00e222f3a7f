#include "compiler/ir/math_functions.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/InstrTypes.h>

namespace ferry::compiler {
namespace {

const llvm::StringMap<llvm::StringRef>& dialect_names() {
  static const auto names = [] {
    llvm::StringMap<llvm::StringRef> all{{"fmuladd", "ferry_multiply_add"},
                                         {"maxnum", "fmax"},
                                         {"minnum", "fmin"},
                                         {"nearbyint", "rint"},
                                         {"roundeven", "rint"},
                                         {"scalbn", "ldexp"}};
    for (const char* same : {"acos",     "acosh", "asin",  "asinh", "atan", "atan2", "atanh",     "cbrt",   "ceil",
                             "copysign", "cos",   "cosh",  "erf",   "erfc", "exp",   "exp10",     "exp2",   "expm1",
                             "fabs",     "fdim",  "floor", "fma",   "fmax", "fmin",  "fmod",      "hypot",  "ldexp",
                             "lgamma",   "log",   "log10", "log1p", "log2", "logb",  "nextafter", "pow",    "remainder",
                             "rint",     "round", "sin",   "sinh",  "sqrt", "tan",   "tanh",      "tgamma", "trunc"}) {
      all[same] = same;
    }
    // For C++ for OpenCL, under names that no user's function has.
    for (const std::string_view own :
         {"ferry_cospi", "ferry_native_cos", "ferry_native_divide", "ferry_native_exp", "ferry_native_exp10",
          "ferry_native_exp2", "ferry_native_log", "ferry_native_log10", "ferry_native_log2", "ferry_native_powr",
          "ferry_native_sin", "ferry_native_sqrt", "ferry_native_tan", "ferry_rsqrt", "ferry_sinpi"}) {
      all[own] = own.substr(own.find('_') + 1);
    }
    return all;
  }();
  return names;
}

}  // namespace

std::optional<std::string> math_function(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  const llvm::Type* result = call.getType()->getScalarType();
  if (callee == nullptr || !(result->isFloatTy() || result->isDoubleTy())) return std::nullopt;
  if (!callee->isDeclarationForLinker()) return std::nullopt;

  llvm::StringRef name = callee->getName();
  if (name.consume_front("llvm.")) {
    name = name.split('.').first;
  } else if (result->isFloatTy() && !name.consume_back("f")) {
    return std::nullopt;
  }
  const auto known = dialect_names().find(name);
  if (known == dialect_names().end()) return std::nullopt;
  return known->second.str();
}

}  // namespace ferry::compiler
