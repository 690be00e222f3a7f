// Writes the text of a recorded module, and keeps the modules that were made.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ferry/detail/recording.hpp>
#include <stdexcept>
#include <utility>

#include "recorder/access_tape.hpp"
#include "recorder/deferred_text.hpp"
#include "recorder/recorded_modules.hpp"
#include "runtime/call/loaded_module.hpp"
#include "support/recent_set.hpp"

namespace ferry::detail {

struct recording::state {
  struct buffer {
    memory_range memory;
    bool is_written;
  };

  template <class... Value>
  void write(const char* line, const Value&... values) {
    text.add(line, values...);
    cost += in_first_hook ? 1 : 0;
  }

  recorder::deferred_text text;
  std::shared_ptr<embedded_module> image;
  recorder::access_tape tape;
  /// The root: the address of the native loop, the parameters, and in the end a memory_range for each buffer.
  std::vector<std::uint64_t> words{0};
  std::vector<buffer> buffers;
  int terms = 0;
  std::vector<hook_kind> hooks;
  std::vector<std::string> needs;
  int rank = 1;
  int indices = 0;    ///< of the present hook
  unsigned cost = 0;  ///< of the first hook
  bool in_first_hook = true;
  bool uses_double = false;
  bool has_back_edges = false;
};

namespace {

using tape_action = recorder::access_tape::action;

thread_local recording::state* current = nullptr;

runtime::recent_set<embedded_module>& images() {
  static auto& by_text = *new runtime::recent_set<embedded_module>(1024);
  return by_text;
}

constexpr const char* end_of_hook = "  FERRY_END_HOOK\n}}\n";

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

/// Notes the access, and returns the number of its buffer.
int buffer_for(const memory_range& memory, tape_action access, term index, std::size_t size) {
  auto& buffers = current->buffers;
  auto known = std::ranges::find_if(buffers, [&](const recording::state::buffer& each) {
    return each.memory.storage == memory.storage && each.memory.data == memory.data;
  });
  if (known == buffers.end()) known = buffers.insert(known, {memory, false});
  known->memory.bytes = std::max(known->memory.bytes, memory.bytes);
  known->is_written |= access != tape_action::load;
  const auto number = static_cast<int>(known - buffers.begin());
  current->tape.add({access, index, static_cast<std::int64_t>(size), {number}});
  return number;
}

/// The dialect's name for atomics on this type, which the module then needs.
std::string atomic_kind(dtype type) {
  std::string kind = fmt::format("{}{}", is_real(type) ? 'f' : 'u', 8 * size_of(type));
  if (std::ranges::count(current->needs, "atomics_" + kind) == 0) current->needs.push_back("atomics_" + kind);
  return kind;
}

term noted(tape_action kind, term made, std::int64_t value) {
  current->tape.add({kind, made, value});
  return made;
}

/// Only such terms go into the expression of an offset or of its condition.
bool is_followed(dtype type) { return type == dtype::int64 || type == dtype::boolean; }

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

/// The bindings name every member, so one that is added cannot be left out of the key.
void add_to_key(recorder::deferred_text& key, const loop_traits& traits) {
  const auto& [kind, value_size, value_alignment, commutes, scan, sort, recursion_depth, scratch_bytes] = traits;
  key.add("", static_cast<int>(kind), value_size, value_alignment, commutes, recursion_depth, scratch_bytes);
  if (kind == loop_kind::scan) {
    const auto& [size, payload_size, alignment, has_flags, needs_before, packs] = scan;
    key.add("", size, payload_size, alignment, has_flags, needs_before, packs);
  } else if (kind == loop_kind::merge_sort || kind == loop_kind::radix_sort) {
    const auto& [key_size, key_alignment, size, alignment, is_signed, is_real, descending] = sort;
    key.add("", key_size, key_alignment, size, alignment, is_signed, is_real, descending);
  }
}

module::module describe(const recording::state& code, std::size_t parameters, const loop_traits& traits) {
  if (!std::ranges::equal(code.hooks, module::hooks_of(traits.kind)))
    throw std::logic_error("the recorded hooks are not those of the loop's kind");
  constexpr std::int64_t word = sizeof(std::uint64_t);
  module::module made{
      .hooks = {.functions = code.text.text(), .needs = code.needs, .has_back_edges = code.has_back_edges},
      .kind = traits.kind,
      .scan = traits.scan,
      .sort = traits.sort,
      .rank = code.rank,
      .value_size = traits.value_size,
      .value_alignment = static_cast<int>(traits.value_alignment),
      .commutes = traits.commutes,
      .is_light = code.cost <= most_light_cost,
      .fp64_site = code.uses_double ? 0 : module::none,
      .sources = {{.size = std::ssize(code.words) * word}},
      .sites = {{}}};
  std::int64_t offset = word;
  for (; made.scalars.size() < parameters; offset += word) made.scalars.push_back({.source = 0, .offset = offset});
  std::vector<bool> is_vector;
  for (const auto& [memory, is_written] : code.buffers) {
    is_vector.push_back(memory.storage != nullptr);
    made.buffers.push_back(
        {static_cast<int>(made.sources.size()), is_written ? module::role::may_write : module::role::read});
    made.sources.push_back({.name = is_vector.back() ? "ferry::vector"
                                    : is_written     ? "output"
                                                     : "input",
                            .kind = module::source_kind::pointer,
                            .parent = 0,
                            .offset = offset,
                            .extent = module::extent_kind::argument,
                            .extent_offset = offset + word,
                            .size = 1});
    offset += sizeof memory;
  }
  code.tape.list_accesses(made, traits, code.terms, is_vector);
  return made;
}

}  // namespace

recording::recording() : own_(new state), outer_(std::exchange(current, own_)) {}

recording::~recording() {
  current = outer_;
  delete own_;
}

loop_call recording::finish(const device* target, const index_box& box, const loop_traits& traits) {
  own_->text.add(end_of_hook);
  const std::size_t parameters = own_->words.size() - 1;
  recorder::deferred_text key = own_->text;
  for (const auto& [memory, is_written] : own_->buffers) {
    const auto words = std::bit_cast<std::array<std::uint64_t, 3>>(memory);
    own_->words.insert(own_->words.end(), words.begin(), words.end());
    key.add(memory.storage != nullptr ? "vector" : "host");
  }
  add_to_key(key, traits);
  own_->image =
      images().find(key.bytes(), [&] { return runtime::loaded_module::embed(describe(*own_, parameters, traits)); });
  return {target, own_->words.data(), own_->image.get(), false, nullptr, box, {}};
}

void recording::keep_native(const void* loop) noexcept { own_->words.front() = std::bit_cast<std::uint64_t>(loop); }

const void* recording::native_in(const void* root) noexcept {
  return std::bit_cast<const void*>(*static_cast<const std::uint64_t*>(root));
}

namespace record {

void begin_hook(hook_kind hook, int rank) {
  const auto [name, takes_indices, pointers, counts] = module::signature_of(hook);
  current->in_first_hook = current->hooks.empty();
  current->hooks.push_back(hook);
  if (current->in_first_hook) current->rank = rank;
  const int indices = current->indices = takes_indices ? rank : 0;
  current->tape.add({tape_action::hook, {}, static_cast<int>(hook)});
  if (!current->in_first_hook) current->text.add(end_of_hook);
  current->write("FERRY_FUNCTION void ferry_{}(FERRY_PARAMETERS", name);
  for (int k = 0; k < indices + pointers + counts; ++k)
    current->write(", {} a{}", k >= indices && k < indices + pointers ? "uchar*" : "long", k);
  current->text.add(") {{\n  FERRY_BEGIN_HOOK\n");
}

term argument(int position) {
  const term made = define(dtype::int64, "a{}", position);
  return position < current->indices ? noted(tape_action::index, made, position) : made;
}

term read_argument(int position, std::size_t offset, dtype type) {
  return define(type, "FERRY_PRIVATE_AT({}, a{}, {})", memory_type(type), position, offset);
}

void write_argument(int position, std::size_t offset, term value) {
  current->write("  FERRY_PRIVATE_AT({}, a{}, {}) = t{};\n", memory_type(value.type), position, offset, value.number);
}

term parameter(dtype type, const void* value) {
  std::memcpy(&current->words.emplace_back(), value, size_of(type));
  const std::int64_t number = std::ssize(current->words) - 2;
  const term made = define(type, is_real(type) ? "as_{1}(({2})FERRY_SCALAR({0}))" : "FERRY_SCALAR({0})", number,
                           c_type(type), unsigned_type(type));
  return type == dtype::int64 ? noted(tape_action::scalar, made, number) : made;
}

term literal(dtype type, double value) {
  if (!is_real(type)) {
    const auto whole = static_cast<std::int64_t>(value);
    const term made = define(type, "{}l", whole);
    // An int is the type of a plain 0 or 1 in an index, and keeps its value when it is widened.
    const bool is_int = type == dtype::int32 && std::in_range<std::int32_t>(whole);
    return is_followed(type) || is_int ? noted(tape_action::constant, made, whole) : made;
  }
  const std::int64_t bits = type == dtype::float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                                   : std::bit_cast<std::int64_t>(value);
  return define(type, "as_{}(({}){:#x}ul)", c_type(type), unsigned_type(type), bits);
}

term compute(std::string_view operation, dtype result, std::initializer_list<term> operands) {
  const term* operand = operands.begin();
  const term a = operand[0];
  if (is_followed(result)) {
    recorder::access_tape::step step{
        tape_action::compute, {current->terms, result}, recorder::access_tape::code_of(operation)};
    std::ranges::transform(operands, step.operands.begin(), &term::number);
    current->tape.add(step);
  }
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

term load(const memory_range& from, dtype type, term index) {
  return define(type, "FERRY_AT({}, {}, t{} * {}, 0)", memory_type(type),
                buffer_for(from, tape_action::load, index, size_of(type)), index.number, size_of(type));
}

void store(const memory_range& to, term index, term value) {
  const std::size_t size = size_of(value.type);
  current->write("  FERRY_AT({}, {}, t{} * {}, 0) = t{};\n", memory_type(value.type),
                 buffer_for(to, tape_action::store, index, size), index.number, size, value.number);
}

void add_one(const memory_range& to, term index) {
  current->write("  ferry_atomic_add_u32(&FERRY_AT(ferry_u32, {}, t{} * 4, 0), 1u);\n",
                 buffer_for(to, tape_action::update, index, 4), index.number);
}

void add(const memory_range& to, term index, term value) {
  const std::size_t size = size_of(value.type);
  current->write("  ferry_atomic_{}add_{}(&FERRY_AT({}, {}, t{} * {}, 0), ({})t{});\n", is_real(value.type) ? "f" : "",
                 atomic_kind(value.type), memory_type(value.type), buffer_for(to, tape_action::update, index, size),
                 index.number, size, is_real(value.type) ? c_type(value.type) : unsigned_type(value.type),
                 value.number);
}

term load_atomically(const memory_range& from, dtype type, term index) {
  return define(type, "FERRY_ATOMIC_LOAD({}, &FERRY_AT({}, {}, t{} * {}, 0))", atomic_kind(type), memory_type(type),
                buffer_for(from, tape_action::update, index, size_of(type)), index.number, size_of(type));
}

term compare_exchange(const memory_range& to, term index, term expected, term value) {
  const std::size_t size = size_of(value.type);
  return define(value.type, "ferry_atomic_cmpxchg_{}(&FERRY_AT({}, {}, t{} * {}, 0), t{}, t{})",
                atomic_kind(value.type), memory_type(value.type), buffer_for(to, tape_action::update, index, size),
                index.number, size, expected.number, value.number);
}

void assign(term variable, term value) {
  current->tape.add({tape_action::assign, variable});
  current->write("  t{} = t{};\n", variable.number, value.number);
}

void begin_if(term condition) {
  current->tape.add({tape_action::begin_if, condition});
  current->write("  if (t{}) {{\n", condition.number);
}

void begin_loop() {
  current->tape.add({tape_action::begin_loop});
  current->cost += most_light_cost;
  current->text.add("  for (;;) {{\n");
}

void leave_loop_unless(term condition) {
  current->has_back_edges = true;
  current->write("  if (!t{}) break;\n  FERRY_BACK_EDGE(unlisted, 0);\n", condition.number);
}

void end_block() {
  current->tape.add({tape_action::end_block});
  current->text.add("  }}\n");
}

}  // namespace record
}  // namespace ferry::detail

std::vector<ferry::module::module> ferry::recorder::recorded_modules() {
  std::vector<module::module> all;
  for (const auto& image : detail::images().values())
    all.push_back(runtime::loaded_module::of({.image = image.get()}).code());
  return all;
}
