#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ferry/detail/recording.hpp>
#include <utility>

#include "recorder/deferred_text.hpp"
#include "recorder/recorded_modules.hpp"
#include "runtime/call/loaded_module.hpp"
#include "support/recent_set.hpp"

namespace ferry::detail {

struct recording::state {
  struct buffer {
    storage_header* storage;
    bool is_written;
  };

  template <class... Value>
  void write(const char* line, const Value&... values) {
    text.add(line, values...);
    cost += in_first_hook ? 1 : 0;
  }

  algorithms::deferred_text text;
  std::shared_ptr<embedded_module> image;
  std::vector<std::uint64_t> words;  ///< the root: the parameters, and in the end two for each buffer
  std::vector<buffer> buffers;
  int terms = 0;
  unsigned cost = 0;  ///< of the first hook
  bool in_first_hook = true;
  bool uses_double = false;
};

namespace {

thread_local recording::state* current = nullptr;

runtime::recent_set<embedded_module>& images() {
  static auto& by_text = *new runtime::recent_set<embedded_module>(1024);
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
const char* memory_type(dtype type) {
  constexpr std::array names{"ferry_u8",  "ferry_u8",  "ferry_u8",  "ferry_u16", "ferry_u16", "ferry_u32",
                             "ferry_u32", "ferry_u64", "ferry_u64", "ferry_f32", "ferry_f64"};
  return names.at(static_cast<int>(type));
}

template <class... Value>
term define(dtype type, const char* form, const Value&... values) {
  const term made{current->terms++, type};
  current->uses_double |= type == dtype::float64;
  current->write(type == dtype::boolean ? "  int t{1} = 0 != (" : "  {0} t{1} = ({0})(", c_type(type), made.number);
  current->text.add(form, values...);
  current->text.add(");\n");
  return made;
}

std::size_t buffer_for(storage_header* storage, bool writes) {
  auto& buffers = current->buffers;
  auto known = std::ranges::find(buffers, storage, &recording::state::buffer::storage);
  if (known == buffers.end()) known = buffers.insert(known, {storage, false});
  known->is_written |= writes;
  return known - buffers.begin();
}

/// Leaves nothing undefined, so that devices agree and a CPU does not trap. The form takes the two operands, the
/// symbol, their unsigned type, and their width.
const char* form_for_integers(std::string_view symbol, dtype type) {
  if (symbol == "+" || symbol == "-" || symbol == "*") return "({3})t{0} {2} ({3})t{1}";
  if (symbol == "<<") return "({3})t{1} < {4} ? ({3})t{0} << t{1} : 0";
  if (symbol == ">>") return "({3})t{1} < {4} ? t{0} >> t{1} : t{0} < 0 ? -1 : 0";
  if (symbol != "/" && symbol != "%") return "t{0} {2} t{1}";
  if (!is_signed_integer(type)) return "t{1} == 0 ? 0 : t{0} {2} t{1}";
  return symbol == "/" ? "t{1} == 0 ? 0 : t{1} == -1 ? -({3})t{0} : ({3})(t{0} / t{1})"
                       : "t{1} == 0 || t{1} == -1 ? 0 : t{0} % t{1}";
}

module::module describe(const recording::state& code, std::size_t parameters, const hook_traits& traits) {
  constexpr std::int64_t word = sizeof(std::uint64_t);
  module::module made{.text = code.text.text(),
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
  if (!own_->text.bytes().empty()) own_->text.add("}}\n");
  const std::size_t parameters = own_->words.size();
  for (const auto& [storage, is_written] : own_->buffers) {
    own_->words.push_back(std::bit_cast<std::uint64_t>(storage != nullptr ? storage->host_data : nullptr));
    own_->words.push_back(std::bit_cast<std::uint64_t>(storage));
  }
  algorithms::deferred_text key = own_->text;
  key.add("", traits.skeleton, traits.value_size, traits.value_alignment, traits.commutes);
  for (const skeleton_setting& setting : traits.settings) key.add("", setting.value);
  own_->image =
      images().find(key.bytes(), [&] { return runtime::loaded_module::embed(describe(*own_, parameters, traits)); });
  return {&target, own_->words.data(), own_->image.get(), false, nullptr, box, {}};
}

namespace record {

void begin_hook(const char* name, std::string_view parameters) {
  current->in_first_hook = current->text.bytes().empty();
  current->write("{}FERRY_FUNCTION void ferry_{}(FERRY_PARAMETERS", current->in_first_hook ? "" : "}\n", name);
  for (std::size_t k = 0; k < parameters.size(); ++k)
    current->write(", {} a{}", parameters[k] == 'i' ? "long" : "uchar*", k);
  current->text.add(") {{\n");
}

term argument(int position) { return define(dtype::int64, "a{}", position); }

term read_argument(int position, std::size_t offset, dtype type) {
  return define(type, "FERRY_PRIVATE_AT({}, a{}, {})", memory_type(type), position, offset);
}

void write_argument(int position, std::size_t offset, term value) {
  current->write("  FERRY_PRIVATE_AT({}, a{}, {}) = t{};\n", memory_type(value.type), position, offset, value.number);
}

term parameter(dtype type, const void* value) {
  std::memcpy(&current->words.emplace_back(), value, size_of(type));
  return define(type, is_real(type) ? "as_{1}(({2})FERRY_SCALAR({0}))" : "FERRY_SCALAR({0})", current->words.size() - 1,
                c_type(type), unsigned_type(type));
}

term literal(dtype type, double value) {
  if (!is_real(type)) return define(type, "{}l", static_cast<std::int64_t>(value));
  const std::int64_t bits = type == dtype::float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                                   : std::bit_cast<std::int64_t>(value);
  return define(type, "as_{}(({}){:#x}ul)", c_type(type), unsigned_type(type), bits);
}

term compute(std::string_view operation, dtype result, std::initializer_list<term> operands) {
  const term* operand = operands.begin();
  const term a = operand[0];
  if (operation == "convert") {
    current->cost -= a.type == result && current->in_first_hook ? 1 : 0;
    if (is_integer(a.type) && size_of(a.type) <= 2 && is_integer(result) && size_of(result) >= 4)
      return define(result, "ferry_hidden_{}(t{})", unsigned_type(result), a.number);
    if (!is_real(a.type) || !is_integer(result) || result == dtype::int32) return define(result, "t{}", a.number);
    // Through long, so that a real wraps into a small integer alike everywhere.
    return define(result, result == dtype::uint64 ? "t{0} < 0 ? (ulong)(long)t{0} : (ulong)t{0}" : "(long)t{0}",
                  a.number);
  }
  if (operation == "reinterpret") {
    if (is_real(a.type)) return define(result, "as_{}(t{})", unsigned_type(a.type), a.number);
    return define(result, is_real(result) ? "as_{1}(({2})t{0})" : "t{0}", a.number, c_type(result),
                  unsigned_type(result));
  }
  if (operation == "?") return define(result, "t{} ? t{} : t{}", a.number, operand[1].number, operand[2].number);
  if (operation.front() >= 'a' && operation.front() <= 'z') {
    current->cost += cost_of_math;
    return define(result, operands.size() == 1 ? "{}(t{})" : "{}(t{}, t{})", operation, a.number,
                  operands.end()[-1].number);
  }
  if (operands.size() == 1) {
    return define(result, "{}({})t{}", operation,
                  is_real(a.type) || operation == "!" ? c_type(a.type) : unsigned_type(a.type), a.number);
  }
  return define(result, is_real(a.type) ? "t{0} {2} t{1}" : form_for_integers(operation, a.type), a.number,
                operand[1].number, operation, unsigned_type(a.type), 8 * size_of(a.type));
}

term load(storage_header* from, dtype type, term index) {
  return define(type, "FERRY_AT({}, {}, t{} * {}, 0)", memory_type(type), buffer_for(from, false), index.number,
                size_of(type));
}

void store(storage_header* to, term index, term value) {
  current->write("  FERRY_AT({}, {}, t{} * {}, 0) = t{};\n", memory_type(value.type), buffer_for(to, true),
                 index.number, size_of(value.type), value.number);
}

void add_one(storage_header* to, term index) {
  current->write("  ferry_atomic_add_u32(&FERRY_AT(ferry_u32, {}, t{} * 4, 0), 1u);\n", buffer_for(to, true),
                 index.number);
}

void assign(term variable, term value) { current->write("  t{} = t{};\n", variable.number, value.number); }
void begin_if(term condition) { current->write("  if (t{}) {{\n", condition.number); }

void begin_loop() {
  current->cost += most_light_cost;
  current->text.add("  for (;;) {{\n");
}

void leave_loop_unless(term condition) {
  current->write("  if (!t{}) break;\n  FERRY_BACK_EDGE();\n", condition.number);
}

void end_block() { current->text.add("  }}\n"); }

}  // namespace record
}  // namespace ferry::detail

std::vector<ferry::module::module> ferry::algorithms::recorded_modules() {
  std::vector<module::module> all;
  for (const auto& image : detail::images().values())
    all.push_back(runtime::loaded_module::of({.image = image.get()}).code());
  return all;
}
