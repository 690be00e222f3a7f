#include "transpile/c/declarations.hpp"

#include <fmt/format.h>

#include "transpile/text.hpp"

namespace ferry::transpile::c {
namespace {

/// A declared number holds one of Python's, except that OpenCL keeps to floats.
type as_declared(type given, target chosen) {
  given.is_plain = given.is_number() && !is_like_loop(chosen) && !(chosen == target::opencl && given.is_real());
  return given;
}

std::optional<type> class_type(const std::string& name, target chosen) {
  if (name == "int") return plain(dtype::int64);
  if (name == "float") return plain(dtype::float64);
  if (name == "bool") return plain(dtype::boolean);
  if (name == "str") return parse_type("const:ptr_char");
  for (int k = 0; k <= static_cast<int>(dtype::float64); ++k) {
    if (name == fmt::format("numpy.{}", to_string(static_cast<dtype>(k))))
      return as_declared(firm(static_cast<dtype>(k)), chosen);
  }
  return std::nullopt;
}

}  // namespace

type type_from_string(const definition& source, const syntax& at, std::string_view text, target chosen) {
  const std::optional<type> parsed = parse_type(text);
  if (!parsed) {
    throw translation_error(
        source, at, fmt::format("{} is no type; write one such as 'int' or 'global:const:ptr_float'", c_string(text)));
  }
  return as_declared(*parsed, chosen);
}

std::optional<type> annotated_type(const definition& source, const syntax& annotation, target chosen) {
  if (is_like_loop(chosen) || !annotation) return std::nullopt;
  if (annotation.is("Constant")) {
    const std::string& text = annotation["value"].text();
    return text.empty() ? type() : type_from_string(source, annotation, text, chosen);
  }
  const std::vector<std::string> path = path_of(annotation);
  if (path.empty() || !source.is_exported) return std::nullopt;
  const outside found = source.look_up(path);
  if (const auto* text = std::get_if<std::string>(&found.value))
    return type_from_string(source, annotation, *text, chosen);
  return class_type(found.text, chosen);
}

std::vector<type> declared_parameters(const definition& source, target chosen) {
  std::vector<type> types;
  for (const syntax* each : parameters_of(source.tree)) {
    const std::string& name = (*each)["arg"].text();
    const auto given = source.types.find(name);
    const std::optional<type> found = given != source.types.end()
                                          ? type_from_string(source, *each, given->second, chosen)
                                          : annotated_type(source, (*each)["annotation"], chosen);
    if (!found) {
      throw translation_error(
          source, *each,
          fmt::format("the parameter '{0}' has no type; give it one, as in define({0}='int') or `{0}: int`", name));
    }
    types.push_back(*found);
  }
  return types;
}

}  // namespace ferry::transpile::c
