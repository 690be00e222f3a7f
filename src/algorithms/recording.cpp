#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ferry/detail/recording.hpp>
#include <unordered_map>
#include <utility>

#include "algorithms/recorded_modules.hpp"
#include "runtime/loaded_loop.hpp"

namespace ferry::detail {

struct recording::state {
  struct buffer {
    storage_header* storage;
    bool is_written;
  };

  template <class... Value>
  void write(fmt::format_string<Value...> line, Value&&... values) {
    fmt::format_to(std::back_inserter(text), line, std::forward<Value>(values)...);
    cost += in_first_hook ? 1 : 0;
  }

  std::string text;
  std::vector<std::uint64_t> words;  ///< the root: the parameters, and in the end two for each buffer
  std::vector<buffer> buffers;
  int terms = 0;
  unsigned cost = 0;  ///< of the first hook
  bool in_first_hook = true;
  bool uses_double = false;
};

namespace {

thread_local recording::state* current = nullptr;

std::mutex images_mutex;

auto& images() {
  static auto& by_text = *new std::unordered_map<std::string, embedded_loop*>;
  return by_text;
}

constexpr unsigned cost_of_math = 24;
constexpr unsigned most_light_cost = 160;

const char* c_type(dtype type) {
  constexpr std::array names{"int",  "char", "uchar", "short", "ushort", "int",
                             "uint", "long", "ulong", "float", "double"};
  return names.at(static_cast<int>(type));
}

const char* unsigned_type(dtype type) { return size_of(type) == 8 ? "ulong" : "uint"; }
std::string memory_type(dtype type) { return fmt::format("ferry_{}{}", is_real(type) ? 'f' : 'u', 8 * size_of(type)); }

term define(dtype type, const std::string& value) {
  const term made{current->terms++, type};
  current->uses_double |= type == dtype::float64;
  if (type == dtype::boolean) {
    current->write("  int t{} = ({}) != 0;\n", made.number, value);
  } else {
    current->write("  {0} t{1} = ({0})({2});\n", c_type(type), made.number, value);
  }
  return made;
}

term from_bits(dtype type, const std::string& bits) {
  return define(type, is_real(type) ? fmt::format("as_{}(({}){})", c_type(type), unsigned_type(type), bits) : bits);
}

std::string place(storage_header* storage, dtype type, term index, bool writes) {
  auto& buffers = current->buffers;
  auto known = std::ranges::find(buffers, storage, &recording::state::buffer::storage);
  if (known == buffers.end()) known = buffers.insert(known, {storage, false});
  known->is_written |= writes;
  return fmt::format("FERRY_AT({}, {}, t{} * {}, 0)", memory_type(type), known - buffers.begin(), index.number,
                     size_of(type));
}

/// Leaves nothing undefined, so that devices agree and a CPU does not trap.
std::string on_integers(std::string_view symbol, term a, term b) {
  const char* bits = unsigned_type(a.type);
  const auto format = [&](std::string_view form) {
    return fmt::format(fmt::runtime(form), a.number, b.number, symbol, bits, 8 * size_of(a.type));
  };
  if (symbol == "+" || symbol == "-" || symbol == "*") return format("({3})t{0} {2} ({3})t{1}");
  if (symbol == "<<") return format("({3})t{1} < {4} ? ({3})t{0} << t{1} : 0");
  if (symbol == ">>") return format("({3})t{1} < {4} ? t{0} >> t{1} : t{0} < 0 ? -1 : 0");
  if (symbol != "/" && symbol != "%") return format("t{0} {2} t{1}");
  if (!is_signed_integer(a.type)) return format("t{1} == 0 ? 0 : t{0} {2} t{1}");
  return format(symbol == "/" ? "t{1} == 0 ? 0 : t{1} == -1 ? -({3})t{0} : ({3})(t{0} / t{1})"
                              : "t{1} == 0 || t{1} == -1 ? 0 : t{0} % t{1}");
}

module::module describe(const recording::state& code, std::size_t parameters, const hook_traits& traits) {
  constexpr std::int64_t word = sizeof(std::uint64_t);
  module::module made{.text = code.text,
                      .skeleton = traits.skeleton,
                      .value_size = static_cast<std::int64_t>(traits.value_size),
                      .value_alignment = static_cast<int>(traits.value_alignment),
                      .commutes = traits.commutes,
                      .is_light = code.cost <= most_light_cost,
                      .fp64_site = code.uses_double ? 0 : module::none,
                      .sources = {{.size = std::ssize(code.words) * word}},
                      .sites = {{}}};
  for (const auto& [name, value] : traits.settings) made.settings[name] = value;
  std::int64_t offset = 0;
  for (; made.scalars.size() < parameters; offset += word) made.scalars.push_back({.source = 0, .offset = offset});
  for (const auto& [storage, is_written] : code.buffers) {
    made.buffers.push_back(
        {static_cast<int>(made.sources.size()), is_written ? module::role::may_write : module::role::read});
    made.sources.push_back({.name = "ferry::vector",
                            .kind = module::source_kind::pointer,
                            .parent = 0,
                            .offset = offset,
                            .extent = module::extent_kind::storage,
                            .extent_offset = offset + word});
    offset += 2 * word;
  }
  return made;
}

}  // namespace

recording::recording() : own_(new state), outer_(std::exchange(current, own_)) {}

recording::~recording() {
  current = outer_;
  delete own_;
}

loop_call recording::finish(const device& target, const index_box& box, const hook_traits& traits) {
  if (!own_->text.empty()) own_->text += "}\n";
  const std::size_t parameters = own_->words.size();
  for (const auto& [storage, is_written] : own_->buffers) {
    own_->words.push_back(std::bit_cast<std::uint64_t>(storage != nullptr ? storage->host_data : nullptr));
    own_->words.push_back(std::bit_cast<std::uint64_t>(storage));
  }
  std::string key = fmt::format("{}{} {} {} {}", own_->text, traits.skeleton, traits.value_size, traits.value_alignment,
                                traits.commutes);
  for (const skeleton_setting& setting : traits.settings) key += fmt::format(" {}", setting.value);

  const std::scoped_lock lock(images_mutex);
  embedded_loop*& image = images()[std::move(key)];
  if (image == nullptr) image = runtime::loaded_loop::embed(describe(*own_, parameters, traits));
  return {&target, own_->words.data(), image, false, nullptr, box, {}};
}

namespace record {

void begin_hook(const char* name, std::string_view parameters) {
  current->in_first_hook = current->text.empty();
  current->write("{}FERRY_FUNCTION void ferry_{}(FERRY_PARAMETERS", current->in_first_hook ? "" : "}\n", name);
  for (std::size_t k = 0; k < parameters.size(); ++k)
    current->write(", {} a{}", parameters[k] == 'i' ? "long" : "uchar*", k);
  current->text += ") {\n";
}

term argument(int position) { return define(dtype::int64, fmt::format("a{}", position)); }

term read_argument(int position, std::size_t offset, dtype type) {
  return define(type, fmt::format("FERRY_PRIVATE_AT({}, a{}, {})", memory_type(type), position, offset));
}

void write_argument(int position, std::size_t offset, term value) {
  current->write("  FERRY_PRIVATE_AT({}, a{}, {}) = t{};\n", memory_type(value.type), position, offset, value.number);
}

term parameter(dtype type, const void* value) {
  std::memcpy(&current->words.emplace_back(), value, size_of(type));
  return from_bits(type, fmt::format("FERRY_SCALAR({})", current->words.size() - 1));
}

term literal(dtype type, double value) {
  if (!is_real(type)) return define(type, fmt::format("{}l", static_cast<std::int64_t>(value)));
  return from_bits(
      type, fmt::format("{:#x}ul", type == dtype::float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                                          : std::bit_cast<std::uint64_t>(value)));
}

term compute(std::string_view operation, dtype result, std::initializer_list<term> operands) {
  const term* operand = operands.begin();
  const term a = operand[0];
  if (operation == "convert") {
    current->cost -= a.type == result && current->in_first_hook ? 1 : 0;
    // Through long, so that a real wraps into a small integer alike everywhere.
    if (is_real(a.type) && is_integer(result) && result != dtype::int32) {
      return define(result,
                    fmt::format(fmt::runtime(result == dtype::uint64 ? "t{0} < 0 ? (ulong)(long)t{0} : (ulong)t{0}"
                                                                     : "(long)t{0}"),
                                a.number));
    }
    return define(result, fmt::format("t{}", a.number));
  }
  if (operation == "reinterpret") {
    return is_real(a.type) ? define(result, fmt::format("as_{}(t{})", unsigned_type(a.type), a.number))
                           : from_bits(result, fmt::format("t{}", a.number));
  }
  if (operation == "?")
    return define(result, fmt::format("t{} ? t{} : t{}", a.number, operand[1].number, operand[2].number));
  if (operation.front() >= 'a' && operation.front() <= 'z') {
    current->cost += cost_of_math;
    return define(result, operands.size() == 1 ? fmt::format("{}(t{})", operation, a.number)
                                               : fmt::format("{}(t{}, t{})", operation, a.number, operand[1].number));
  }
  if (operands.size() == 1)
    return define(result,
                  fmt::format("{}({})t{}", operation,
                              is_real(a.type) || operation == "!" ? c_type(a.type) : unsigned_type(a.type), a.number));
  return define(result, is_real(a.type) ? fmt::format("t{} {} t{}", a.number, operation, operand[1].number)
                                        : on_integers(operation, a, operand[1]));
}

term load(storage_header* from, dtype type, term index) { return define(type, place(from, type, index, false)); }
void store(storage_header* to, term index, term value) {
  current->write("  {} = t{};\n", place(to, value.type, index, true), value.number);
}
void add_one(storage_header* to, term index) {
  current->write("  ferry_atomic_add_u32(&{}, 1u);\n", place(to, dtype::uint32, index, true));
}

void assign(term variable, term value) { current->write("  t{} = t{};\n", variable.number, value.number); }
void begin_if(term condition) { current->write("  if (t{}) {{\n", condition.number); }

void begin_loop() {
  current->cost += most_light_cost;
  current->text += "  for (;;) {\n";
}

void leave_loop_unless(term condition) {
  current->write("  if (!t{}) break;\n  FERRY_BACK_EDGE();\n", condition.number);
}
void end_block() { current->text += "  }\n"; }

}  // namespace record
}  // namespace ferry::detail

std::vector<ferry::module::module> ferry::algorithms::recorded_modules() {
  const std::scoped_lock lock(detail::images_mutex);
  std::vector<module::module> all;
  for (const auto& [text, image] : detail::images()) all.push_back(runtime::loaded_loop::of({.image = image}).code());
  return all;
}
