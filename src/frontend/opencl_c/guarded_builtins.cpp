#include "frontend/opencl_c/guarded_builtins.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/math_functions.hpp"
#include "frontend/clang/describe_signature.hpp"

namespace ferry::frontend {
namespace {

using clang::QualType;

QualType scalar_of(QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return (vector != nullptr ? vector->getElementType() : type).getCanonicalType().getUnqualifiedType();
}

unsigned lanes_in(QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector != nullptr ? vector->getNumElements() : 1;
}

std::string one_lane(const std::string& value, QualType type, unsigned lane) {
  return type->isVectorType() ? fmt::format("{}[{}]", value, lane) : value;
}

bool is_plain_number(QualType type) {
  const QualType lane = scalar_of(type);
  return lane->isBuiltinType() && lane->isArithmeticType() && !lane->isHalfType();
}

/// The type that the emitter holds a lane in.
QualType register_of(clang::ASTContext& ast, QualType type) {
  const QualType lane = scalar_of(type);
  if (lane->isFloatingType()) return lane;
  return ast.getTypeSize(lane) == 64 ? ast.UnsignedLongTy : ast.UnsignedIntTy;
}

std::string device_name(clang::ASTContext& ast, QualType type) {
  const module::value_type lane = describe_value(ast, scalar_of(type));
  return module::scalar_name(lane.kind, lane.size) + (type->isVectorType() ? std::to_string(lanes_in(type)) : "");
}

/// The macro of builtins/guarded.cl that stands for this builtin, if there is one.
std::string macro_for(const clang::FunctionDecl& builtin) {
  llvm::StringRef name = builtin.getName();
  const auto writes_local = [&] {
    return builtin.getParamDecl(0)->getType()->getPointeeType().getAddressSpace() == clang::LangAS::opencl_local;
  };
  if (name == "async_work_group_strided_copy") name = writes_local() ? "gather" : "scatter";
  if (name.ends_with("_xchg") && builtin.getReturnType()->isFloatingType())
    name = writes_local() ? "swap_local_real" : "swap_global_real";
  name.consume_back("_explicit");
  return (name.consume_front("atom_") ? "ferry_own_atomic_" : "ferry_own_") + name.str();
}

}  // namespace

bool guarded_builtins::is_macro(const generated_code& code, const clang::FunctionDecl& builtin) {
  return code.has_macro(macro_for(builtin));
}

std::string guarded_builtins::add_relay(generated_code& code, QualType result, const std::vector<QualType>& inputs,
                                        const std::string& body) {
  clang::ASTContext& ast = code.context();
  std::string name = fmt::format("ferry_relay_{}", relays_.size());
  std::string declared = code.name_of(ast.UnsignedIntTy);
  std::string parameters = "uint lane";
  for (const auto [k, input] : llvm::enumerate(inputs)) {
    declared += ", " + code.name_of(register_of(ast, input));
    parameters += fmt::format(", {} x{}", device_name(ast, register_of(ast, input)), k);
  }
  code.add(fmt::format("__attribute__((const)) {} {}({}) __asm__(\"{}{}\");\n", code.name_of(register_of(ast, result)),
                       name, declared, compiler::relay_prefix, relays_.size()));
  relays_.push_back({name, fmt::format("FERRY_FUNCTION {} {}({}) {{ {} }}\n",
                                       device_name(ast, register_of(ast, result)), name, parameters, body)});
  return name;
}

/// A last parameter that is a pointer takes a second result, as in sincos.
std::string guarded_builtins::call_by_lanes(generated_code& code, const clang::FunctionDecl& builtin) {
  clang::ASTContext& ast = code.context();
  std::vector<std::pair<std::string, QualType>> results{{"ferry_result", builtin.getReturnType()}};
  std::vector<QualType> inputs;
  std::string given;
  std::vector<std::string> arguments;
  for (const auto [k, parameter] : llvm::enumerate(builtin.parameters())) {
    const QualType type = parameter->getType();
    if (type->isPointerType()) {
      results.emplace_back(fmt::format("(*ferry_{})", k), type->getPointeeType());
      arguments.emplace_back("&result1");
      continue;
    }
    std::vector<std::string> lanes;
    for (unsigned lane = 0; lane < lanes_in(type); ++lane) {
      lanes.push_back(fmt::format("({})x{}", device_name(ast, scalar_of(type)), inputs.size()));
      given += ", " + one_lane(fmt::format("ferry_{}", k), type, lane);
      inputs.push_back(type);
    }
    arguments.push_back(fmt::format("({})({})", device_name(ast, type), fmt::join(lanes, ", ")));
  }

  std::string call;
  for (const auto [k, result] : llvm::enumerate(results))
    call += fmt::format("{} result{}; ", device_name(ast, result.second), k);
  call += fmt::format("result0 = {}({});", builtin.getName().str(), fmt::join(arguments, ", "));
  std::string body = code.name_of(builtin.getReturnType()) + " ferry_result = 0;";
  for (const auto [k, result] : llvm::enumerate(results)) {
    const auto& [place, type] = result;
    const std::string name =
        add_relay(code, type, inputs,
                  fmt::format("{} return (({}*)&result{})[lane];", call, device_name(ast, scalar_of(type)), k));
    for (unsigned lane = 0; lane < lanes_in(type); ++lane)
      body += fmt::format(" {} = {}({}{});", one_lane(place, type, lane), name, lane, given);
  }
  return body + " return ferry_result;";
}

/// vload, vstore and their kin are plain accesses. The device still converts each half.
std::string guarded_builtins::move_lanes(generated_code& code, const clang::FunctionDecl& builtin) {
  clang::ASTContext& ast = code.context();
  const llvm::StringRef name = builtin.getName();
  const bool loads = name.starts_with("vload");
  const QualType type = loads ? builtin.getReturnType() : builtin.getParamDecl(0)->getType();
  std::string memory = loads ? "ferry_1" : "ferry_2";
  std::string convert = "(";
  if (name.contains("_half")) {
    const clang::LangAS space = builtin.parameters().back()->getType()->getPointeeType().getAddressSpace();
    memory = fmt::format(
        "(({}){})", code.name_of(ast.getPointerType(ast.getAddrSpaceQualType(ast.UnsignedShortTy, space))), memory);
    const std::string rounding = name.contains("_rt") ? name.take_back(4).str() : "";
    convert =
        (loads ? add_relay(code, type, {ast.UnsignedShortTy}, "ushort bits = x0; return vload_half(0, (half*)&bits);")
               : add_relay(code, ast.UnsignedShortTy, {type},
                           fmt::format("ushort bits; vstore_half{}(x0, 0, (half*)&bits); return bits;", rounding))) +
        "(0, ";
  }

  const unsigned step = name.contains("a_half3") ? 4 : lanes_in(type);
  std::string body = loads ? code.name_of(type) + " ferry_result = 0;" : "";
  for (unsigned lane = 0; lane < lanes_in(type); ++lane) {
    const std::string place = fmt::format("{}[ferry_{} * {} + {}]", memory, loads ? 0 : 1, step, lane);
    const std::string value = one_lane(loads ? "ferry_result" : "ferry_0", type, lane);
    body += fmt::format(" {} = {}{});", loads ? value : place, convert, loads ? place : value);
  }
  return loads ? body + " return ferry_result;" : body;
}

std::optional<std::string> guarded_builtins::define(generated_code& code, const clang::FunctionDecl& builtin,
                                                    const std::string& symbol) {
  const llvm::StringRef name = builtin.getName();
  const auto types = builtin.getType()->castAs<clang::FunctionProtoType>()->param_types();
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const auto [k, type] : llvm::enumerate(types)) {
    arguments.push_back(fmt::format("ferry_{}", k));
    parameters.push_back(code.name_of(type) + " " + arguments.back());
  }

  const bool has_second_result = llvm::is_contained({"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"}, name);
  std::string body;
  if (const std::string macro = macro_for(builtin); code.has_macro(macro)) {
    body = fmt::format("{}{}({});", builtin.getReturnType()->isVoidType() ? "" : "return ", macro,
                       fmt::join(arguments, ", "));
  } else if (name.starts_with("vload") ? is_plain_number(builtin.getReturnType())
                                       : name.starts_with("vstore") && is_plain_number(types[0])) {
    body = move_lanes(code, builtin);
  } else if (!name.contains("_group") && is_plain_number(builtin.getReturnType()) &&
             llvm::all_of(types.drop_back(has_second_result ? 1 : 0), is_plain_number)) {
    body = call_by_lanes(code, builtin);
  } else {
    return std::nullopt;
  }
  return fmt::format("{} {}({}) {{ {} }}\n", code.name_of(builtin.getReturnType()), symbol,
                     parameters.empty() ? "void" : fmt::to_string(fmt::join(parameters, ", ")), body);
}

std::string guarded_builtins::relays_for(const std::string& text) const {
  std::string called;
  for (const relay& each : relays_) {
    if (text.find(each.name + "(") != std::string::npos) called += each.text;
  }
  return called;
}

}  // namespace ferry::frontend
