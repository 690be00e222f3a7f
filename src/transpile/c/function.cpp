#include "transpile/c/function.hpp"

#include "transpile/names.hpp"

namespace ferry::transpile::c {

void function::refuse_syntax(const syntax& at) const {
  refuse(at, "{} cannot express {}; {}", target_name(), describe(at),
         at.is("Global") || at.is("Nonlocal") ? "return the value, or store it in an array"
                                              : "use numbers, arrays, `if` and loops, or do this outside the function");
}

const char* function::target_name() const {
  if (is_native()) return "a compiled function";
  return is_loop() ? "a loop's body" : all.target == target::opencl ? "OpenCL C" : "C99";
}

expr function::add_local(declaration wanted, const std::string& serves) {
  wanted.symbol = add_unique(symbols, wanted.symbol);
  return local(temporaries.emplace_back(std::move(wanted)).symbol, serves);
}

value function::temporary(const type& wanted, const std::string& name) {
  value made({}, wanted);
  made.type.qualifiers.clear();
  made.replace(add_local({made.type, name}));
  made.is_simple = true;
  return made;
}

void function::emit(stmt made) {
  made.from = statement;
  out.push_back(std::move(made));
}

std::vector<stmt> function::nested(const std::function<void()>& lower) {
  std::vector<stmt> outer = std::exchange(out, {});
  ++depth;
  lower();
  --depth;
  return std::exchange(out, std::move(outer));
}

expr function::add_check(const syntax& at, std::string exception, std::string message) {
  all.checks.push_back({{source, at}, std::move(exception), std::move(message)});
  return int_literal(std::ssize(all.checks) - 1);
}

void function::note_write(const value& place) {
  if (place.owner.empty()) return;
  if (place.owner.starts_with('#')) {
    all.written_slots.insert(place.arrays.begin(), place.arrays.end());
  } else if (own.written.insert(place.owner).second) {
    all.note_change();
  }
  note_effects();
}

void function::note_effects() {
  ++effects;
  if (!std::exchange(own.has_effects, true)) all.note_change();
}

bool function::is_local(const std::string& name) const { return own.tree.variables().assignments.contains(name); }

bool function::is_parameter(const std::string& name) const {
  return std::ranges::any_of(parameters_of(source.tree),
                             [&](const syntax* each) { return (*each)["arg"].text() == name; });
}

bool function::is_never_assigned(const std::string& name) const {
  return is_parameter(name) && own.tree.variables().assignments.at(name).size() == 1;
}

}  // namespace ferry::transpile::c
