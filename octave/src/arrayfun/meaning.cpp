#include "meaning.hpp"

#include <fmt/format.h>

#include "array/strides.hpp"
#include "operations.hpp"

namespace ferry::ocl::arrayfun {

bool holds_numbers(const octave_value& value) { return is_ocl(value) || value.isnumeric() || value.islogical(); }

bool is_colon(const meaning& given) {
  return given.is_known() &&
         (given.known->value.is_magic_colon() || (given.is_text() && given.known->value.string_value() == ":"));
}

bool meaning::is_number() const {
  return is == form::number || (is_known() && holds_numbers(known->value) && known->value.numel() == 1);
}

std::string meaning::describe() const {
  if (is == form::number) return "a number";
  if (is == form::class_name || is_text()) return "a string";
  if (!is_known() || known->value.is_function_handle()) return "a function handle";
  const octave_value& value = known->value;
  if (value.is_magic_colon()) return "a colon";
  return fmt::format("a {} {}", value.dims().str(), holds_numbers(value) ? "matrix" : value.class_name());
}

meaning known(const octave_value& value, bool is_literal) {
  return {.is = meaning::form::known, .known = std::make_shared<known_value>(value, is_literal && !is_ocl(value))};
}

meaning part_of(const meaning& whole, const std::string& key, const octave_value& value) {
  std::shared_ptr<known_value>& part = whole.known->parts[key];
  if (part == nullptr) part = known(value, whole.is_literal()).known;
  return {.is = meaning::form::known, .known = part};
}

meaning with_code(const meaning& given, const std::function<syntax(const syntax&)>& replace) {
  meaning made = given;
  if (given.code) made.code = replace(given.code);
  if (given.function != nullptr) {
    closure copy = *given.function;
    for (auto& [name, each] : copy.captured) each = with_code(each, replace);
    made.function = std::make_shared<closure>(std::move(copy));
  }
  return made;
}

syntax loaded(const std::string& buffer, syntax place, const octave_value& of) {
  // A mask is stored in the type of its class.
  return make::cast(make::element(make::name(buffer), std::move(place)), element_type(of));
}

syntax element_of(unit& all, const meaning& matrix, syntax place) {
  known_value& held = *matrix.known;
  if (held.slot.empty()) {
    const nd::array elements = stored_form(held.value);
    nd::stored_elements stored = elements.in_memory(false);
    if (!nd::is_row_major(stored.layout)) {
      nd::array dense = nd::full(elements.shape(), nd::scalar(0).to(elements.type()), elements.device());
      dense.in_memory(true);  // so that the assignment copies, and keeps this order
      dense.assign(elements);
      stored = dense.in_memory(false);
    }
    held.slot = all.add_buffer(stored, elements.type());
  }
  return loaded(held.slot, std::move(place), held.value);
}

syntax code_of(unit& all, const meaning& number) {
  if (!number.is_known()) return number.code;
  known_value& held = *number.known;
  if (held.is_literal) return make::number(to_scalar(held.value));
  if (is_ocl(held.value)) return element_of(all, number, make::literal(std::int64_t{0}));
  // A matrix of one element may be indexed too, so its buffer and its value have separate slots.
  known_value& passed = *part_of(number, "#value", held.value).known;
  if (passed.slot.empty()) passed.slot = all.add_number(to_scalar(held.value));
  return make::name(passed.slot);
}

std::shared_ptr<const closure> closure_of(const std::string& name, const octave_value& function, scope captured) {
  const bool is_compilers = (needs_of(name) != needs::unknown) && is_library_function(function);
  if (!is_compilers && !function.is_defined()) return nullptr;
  return std::make_shared<closure>(name, is_compilers ? nullptr : parse(function), std::move(captured));
}

std::shared_ptr<const closure> closure_of(const meaning& handle) {
  if (!handle.is_known() || !handle.known->value.is_function_handle()) return handle.function;
  const handle_contents inside = open_handle(handle.known->value);
  scope captured;
  for (const auto& [name, value] : inside.variables) captured[name] = part_of(handle, name, value);
  const std::shared_ptr<const closure> found = closure_of(inside.name, inside.function, std::move(captured));
  return found != nullptr ? found : std::make_shared<closure>(inside.name);
}

}  // namespace ferry::ocl::arrayfun
