#include "unit.hpp"

#include <array>
#include <bit>

#include <fmt/format.h>

#include "translated/loop.hpp"

namespace ferry::ocl::arrayfun {
namespace {

void number_nodes(syntax& root, int& count) {
  root.number = ++count;
  for (auto& [name, children] : root.fields) {
    for (syntax& each : children) number_nodes(each, count);
  }
}

template <class Plain>
void append_bytes(std::string& key, const Plain& value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  key.append(bytes.data(), bytes.size());
}

void append_text(std::string& key, const std::string& text) {
  append_bytes(key, text.size());
  key += text;
}

void append_tree(std::string& key, const syntax& root) {
  append_text(key, root.kind);
  append_bytes(key, root.line);
  key += static_cast<char>(root.value.index());
  append_text(key, root.text());
  std::visit(
      [&]<class Value>(const Value& value) {
        if constexpr (std::is_trivially_copyable_v<Value> && !std::is_empty_v<Value>) append_bytes(key, value);
      },
      root.value);
  for (const auto& [name, children] : root.fields) {
    key += '(';
    for (const syntax& each : children) append_tree(key, each);
    key += ')';
  }
}

}  // namespace

std::string location::text() const {
  return function.starts_with('@') || line <= 0 ? function : fmt::format("{}, line {}", function, line);
}

void location::refuse(const std::string& cause) const {
  error_with_id("ocl:arrayfun",
                "arrayfun: cannot compile %s: %s; gather the matrices to run it on the host, or pass "
                "\"UniformOutput\", false to call it for each element",
                text().c_str(), cause.c_str());
}

const transpile::definition& unit::define(const std::string& shown, syntax tree) {
  int count = 0;
  set_line(tree, 1);
  number_nodes(tree, count);
  // No text of the user's but the names of variables goes into the code.
  transpile::definition& made = definitions_.emplace_back(transpile::definition{
      .name = fmt::format("function{}", definitions_.size()), .file = "<arrayfun>", .tree = std::move(tree)});
  made.look_up = [this](const std::vector<std::string>& path) -> transpile::outside {
    if (const auto found = names_.find(path.front()); found != names_.end()) return found->second;
    if (!path.front().starts_with('#')) return {};
    return {.is = transpile::outside::form::builtin, .text = path.front().substr(1)};
  };
  made.compute = [](auto&&...) { return std::optional<transpile::literal>(); };
  shown_[&made] = shown;
  return made;
}

std::string unit::add_name(transpile::outside meaning) {
  return names_.emplace(fmt::format("#{}", names_.size()), std::move(meaning)).first->first;
}

std::string unit::add_function(const std::string& shown, syntax tree) {
  key_ += 'f';
  append_text(key_, shown);
  append_tree(key_, tree);
  return add_name({.is = transpile::outside::form::function, .function = &define(shown, std::move(tree))});
}

std::string unit::add_overloaded(const location& at, const std::string& description, overload write) {
  key_ += 'o';
  append_text(key_, description);
  const auto find = [this, at, write = std::move(write),
                     number = names_.size()](const std::vector<dtype>& types) -> const transpile::definition& {
    const transpile::definition*& known = overloads_[{number, types}];
    if (known != nullptr) return *known;
    syntax tree = write(types);
    set_line(tree, at.line);
    return *(known = &define(at.function, std::move(tree)));
  };
  return add_name({.is = transpile::outside::form::overloaded, .overload = find});
}

std::string unit::add_slot(const transpile::slot& kind) {
  key_ += {kind.is_array ? 'b' : 'n', static_cast<char>(kind.type)};
  slots_.push_back(kind);
  slots_.back().name = fmt::format("matrix {}", slots_.size());
  return add_name({.is = transpile::outside::form::captured, .slot = slots_.size() - 1});
}

std::string unit::add_number(const nd::scalar& value) {
  translated::add_number(root_, {.type = value.type()}, value.data());
  return add_slot({.type = value.type()});
}

std::string unit::add_buffer(const nd::stored_elements& elements, dtype type) {
  translated::add_stored(root_, elements);
  owners_.push_back(elements.owner);
  return add_buffer(type);
}

std::string unit::add_buffer(dtype type) { return add_slot({.type = type, .is_array = true}); }

}  // namespace ferry::ocl::arrayfun
