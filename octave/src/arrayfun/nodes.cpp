#include "nodes.hpp"

#include <complex>

namespace ferry::ocl::arrayfun {

syntax make::word(transpile::literal value) { return {.kind = "value", .value = std::move(value)}; }
syntax make::literal(transpile::literal value) { return node("Constant", "value", word(std::move(value))); }

syntax make::number(const nd::scalar& value) {
  const dtype type = value.type();
  transpile::literal plain = value.as<std::int64_t>();
  if (type == dtype::uint64 && value.as<std::int64_t>() < 0) plain = value.as<std::uint64_t>();
  if (is_real(type)) plain = value.as<double>();
  if (is_complex(type)) plain = transpile::imaginary{value.as<double>(), value.as<std::complex<double>>().imag()};
  return numpy(to_string(type), {literal(std::move(plain))});
}

syntax make::name(const std::string& id) { return node("Name", "id", word(id)); }
syntax make::target(const std::string& id) { return node("Name", "id", word(id), "ctx", node("Store")); }

syntax make::call(const std::string& function, statements arguments) {
  return node("Call", "func", name(function), "args", std::move(arguments));
}

syntax make::numpy(std::string_view function, statements arguments) {
  return call("#numpy." + std::string(function), std::move(arguments));
}

syntax make::primitive(const char* function, statements arguments) {
  return node("Primitive", "name", word(std::string(function)), "args", std::move(arguments));
}

syntax make::cast(syntax given, dtype type) {
  return primitive("cast", {std::move(given), number(nd::scalar(0).to(type))});
}

syntax make::unchecked(syntax left, const char* op, syntax right) {
  return node("Unchecked", "left", std::move(left), "op", node(op), "right", std::move(right));
}

syntax make::element(syntax buffer, syntax place) {
  return node("Subscript", "value", std::move(buffer), "slice", std::move(place));
}

syntax make::choice(syntax test, syntax if_true, syntax if_false) {
  return node("IfExp", "test", std::move(test), "body", std::move(if_true), "orelse", std::move(if_false));
}

syntax make::negation(syntax test) { return node("UnaryOp", "op", node("Not"), "operand", std::move(test)); }
syntax make::assign(syntax to, syntax given) {
  return node("Assign", "targets", std::move(to), "value", std::move(given));
}
syntax make::evaluate(syntax given) { return node("Expr", "value", std::move(given)); }

syntax make::branch(syntax test, statements if_true, statements if_false) {
  return node("If", "test", std::move(test), "body", std::move(if_true), "orelse", std::move(if_false));
}

syntax make::raise(const std::string& identifier, const std::string& message) {
  return node("Raise", "exc", call(identifier, {literal(message)}));
}

syntax make::give(syntax result) { return node("Return", "value", std::move(result)); }

syntax make::function(const std::vector<std::string>& parameters, statements body) {
  statements all;
  for (const std::string& each : parameters) all.push_back(node("arg", "arg", word(each)));
  return node("FunctionDef", "args", node("arguments", "args", std::move(all)), "body", std::move(body));
}

void set_line(syntax& root, int line) {
  if (root.line != 0) return;
  root.line = line;
  for (auto& [name, children] : root.fields) {
    for (syntax& each : children) set_line(each, line);
  }
}

}  // namespace ferry::ocl::arrayfun
