#include "definitions.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include <fmt/format.h>

#include "values.hpp"

namespace ferry::python {
namespace {

using transpile::outside;
using transpile::syntax;

transpile::large_integer to_large(nb::handle value) {
  constexpr std::int64_t most = transpile::large_integer::most_high;
  const nb::object high = value >> nb::int_(64);
  const bool is_negative = value < nb::int_(0);
  double nearest = PyLong_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    nearest = is_negative ? -HUGE_VAL : HUGE_VAL;
  }
  return {to_text(nb::steal(PyNumber_ToBase(value.ptr(), 16))), PyLong_AsUnsignedLongLongMask(value.ptr()),
          high < nb::int_(-most)  ? -most
          : high > nb::int_(most) ? most
                                  : nb::cast<std::int64_t>(high),
          nearest};
}

/// None for what is no real number.
nb::object to_number(const transpile::literal& given) {
  if (const auto* large = std::get_if<transpile::large_integer>(&given))
    return nb::steal(PyLong_FromString(large->hexadecimal.c_str(), nullptr, 16));
  return std::visit(
      []<class Held>(const Held& held) -> nb::object {
        if constexpr (std::is_arithmetic_v<Held>) return nb::cast(held);
        return nb::none();
      },
      given);
}

transpile::literal to_literal(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::str>(value)) return to_text(value);
  if (is_large_integer(value)) return to_large(value);
  const std::optional<nd::scalar> number = to_scalar(value);
  if (!number) return transpile::unsupported{to_text(value.type().attr("__name__"))};
  switch (number->type()) {
    case dtype::boolean: return number->as<bool>();
    case dtype::int64: return number->as<std::int64_t>();
    case dtype::uint64: return number->as<std::uint64_t>();
    case dtype::float64: return number->as<double>();
    default: return transpile::imaginary{number->as<double>(), number->as<std::complex<double>>().imag()};
  }
}

/// A node with no position has its parent's.
syntax to_syntax(nb::handle node, const syntax& parent, std::vector<nb::object>& nodes) {
  if (node.is_none()) return {};
  if (!nb::hasattr(node, "_fields")) return {.kind = "value", .value = to_literal(node)};
  const auto position = [&](const char* name) {
    int found = 0;
    nb::try_cast(nb::getattr(node, name, nb::none()), found);
    return found;
  };
  syntax made{.kind = nb::cast<std::string>(node.type().attr("__name__")),
              .number = static_cast<int>(nodes.size()),
              .line = parent.line,
              .column = parent.column,
              .end_column = parent.end_column,
              .file = parent.file};
  if (const int line = position("lineno"); line != 0) {
    made.line = line;
    made.column = position("col_offset");
    made.end_column = position("end_lineno") == line ? position("end_col_offset") : 0;
    if (const nb::object file = nb::getattr(node, "file", nb::none()); !file.is_none()) made.file = to_text(file);
  }
  nodes.push_back(nb::borrow(node));
  for (const nb::handle name : node.attr("_fields")) {
    const nb::object field = nb::getattr(node, name, nb::none());
    std::vector<syntax> children;
    for (const nb::handle child : nb::isinstance<nb::list>(field) ? field : nb::make_tuple(field)) {
      if (!field.is_none()) children.push_back(to_syntax(child, made, nodes));
    }
    made.fields.emplace_back(nb::cast<std::string>(name), std::move(children));
  }
  return made;
}

}  // namespace

bool is_large_integer(nb::handle value) {
  std::int64_t whole = 0;
  std::uint64_t bits = 0;
  return PyLong_CheckExact(value.ptr()) && !nb::try_cast(value, whole) && !nb::try_cast(value, bits);
}

const transpile::definition& definitions::of(nb::handle source) {
  const auto known = std::ranges::find_if(entries_, [&](const entry& each) { return each.source.is(source); });
  if (known != entries_.end()) return known->defined;
  entry& added = entries_.emplace_back(entry{nb::borrow(source)});
  transpile::definition& defined = added.defined;
  defined.name = to_text(source.attr("name"));
  defined.file = to_text(source.attr("file"));
  defined.prefix = to_text(source.attr("prefix"));
  defined.is_exported = nb::cast<bool>(source.attr("is_exported"));
  defined.tree = to_syntax(source.attr("tree"), {}, added.nodes);
  for (const auto [name, type] : nb::cast<nb::dict>(source.attr("types"))) defined.types[to_text(name)] = to_text(type);
  defined.look_up = [this, &added](const std::vector<std::string>& path) {
    if (!added.known.contains(path)) added.known[path] = to_outside(added.source.attr("look_up")(path));
    return added.known[path];
  };
  defined.compute = [&added](std::string_view op, const transpile::literal& a, const transpile::literal& b) {
    const nb::object result = added.source.attr("compute")(to_python(op), to_number(a), to_number(b));
    return result.is_none() ? std::nullopt : std::optional(to_literal(result));
  };
  if (source.attr("rewrite").is_none()) return defined;
  defined.rewrite = [&added](const syntax& node, const std::string& code) {
    return to_text(added.source.attr("rewrite")(added.nodes[node.number], to_python(code)));
  };
  return defined;
}

outside definitions::to_outside(nb::handle described) {
  outside made{static_cast<outside::form>(nb::cast<int>(described[0]))};
  const nb::object detail = described[1];
  switch (made.is) {
    case outside::form::absent: break;
    case outside::form::constant: made.value = to_literal(detail); break;
    case outside::form::function: made.function = &of(detail); break;
    case outside::form::captured:
      made.slot = nb::cast<std::size_t>(detail[0]);
      made.text = to_text(detail[1]);
      break;
    case outside::form::tuple:
    case outside::form::dict:
      made.text = made.is == outside::form::dict ? "a dict" : "";
      for (const nb::handle part : detail) made.parts.push_back(to_outside(part));
      break;
    default: made.text = to_text(detail);
  }
  return made;
}

nb::object definitions::source_of(const transpile::definition* defined) const {
  return std::ranges::find_if(entries_, [&](const entry& each) { return &each.defined == defined; })->source;
}

void definitions::raise(const transpile::translation_error& refused) const {
  const transpile::place& where = refused.where;
  const nb::object made = source_of(where.in).attr("error")(to_python(refused.what()), to_python(where.file),
                                                            where.line, where.column, where.end_column);
  PyErr_SetObject(made.type().ptr(), made.ptr());
  throw nb::python_error();
}

std::vector<std::string> describe(const std::vector<transpile::check>& checks) {
  std::vector<std::string> all;
  all.reserve(checks.size());
  for (const auto& [where, exception, message] : checks)
    all.push_back(fmt::format("{}:{}: {}: {}", where.file, where.line, exception, message));
  return all;
}

nb::tuple describe(const transpile::passed_type& passed) {
  nb::list parts;
  for (const transpile::passed_type& part : passed.parts) parts.append(describe(part));
  return nb::make_tuple(passed.spelling, passed.number, passed.is_pointer, passed.is_written, parts);
}

}  // namespace ferry::python
