// Calls of the functions that the compiler knows by name. Each is run on the host now, or becomes an operation.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "../dispatch.hpp"
#include "lowering.hpp"
#include "operations.hpp"
#include "transpile/names.hpp"

namespace ferry::ocl::arrayfun {
namespace {

using transpile::is_among;
using form = meaning::form;

octave_value_list values_of(const std::vector<meaning>& all) {
  octave_value_list list;
  for (const meaning& each : all) list.append(each.known->value);
  return list;
}

std::string key_of(const octave_value& constant) {
  if (constant.is_string()) return fmt::format("{}'{}", constant.numel(), constant.string_value());
  const nd::scalar number = to_scalar(constant);
  const std::span bytes(number.data(), size_of(number.type()));
  return fmt::format("{}={:x}", to_string(number.type()), fmt::join(bytes, "."));
}

syntax tuple_of(statements parts) {
  return parts.size() == 1 ? std::move(parts.front()) : make::node("Tuple", "elts", std::move(parts));
}

/// Counts a draw, and gives the count before it.
syntax next_draw() {
  const syntax count = make::element(make::name(stream_variable), make::literal(std::int64_t{1}));
  const syntax more = make::numpy("add", {make::name("before"), make::number(std::uint64_t{1})});
  return make::function({stream_variable}, {make::assign(make::target("before"), count), make::assign(count, more),
                                            make::give(make::name("before"))});
}

}  // namespace

syntax lowering::operation(const std::string& name, const std::vector<meaning>& arguments) {
  std::vector<operand> operands;
  statements passed;
  std::string key = name;
  for (const meaning& each : arguments) {
    if (each.is_text() || (each.is_literal() && each.is_number())) {
      operands.push_back({each.known->value});
      key += ' ' + key_of(each.known->value);
    } else if (each.is == form::class_name || each.is_number()) {
      operands.push_back({.is_class = each.is == form::class_name});
      passed.push_back(code_of(all_, each));
      key += operands.back().is_class ? " class" : " number";
    } else {
      at_.refuse(fmt::format("{} is given {}, and a kernel works on single numbers", name.substr(name.starts_with('#')),
                             each.describe()));
    }
  }
  const auto write = [name, operands, is_widened = kernel_.run.is_widened](const std::vector<dtype>& types) {
    return write_operation(name, operands, types, is_widened);
  };
  return make::call(all_.add_overloaded(at_, key, write), std::move(passed));
}

meaning lowering::on_host(const std::string& name, const std::vector<meaning>& arguments, bool is_literal,
                          int outputs) {
  octave_value_list results;
  try {
    results = call_octave(name, values_of(arguments), outputs);
  } catch (const octave::execution_exception& raised) {
    if (name.starts_with("is") || needs_of(name) != needs::values) at_.refuse(raised.message());
    return computed(operation(name, arguments));  // which fails only if it is reached
  }
  if (results.length() < std::max(outputs, 1)) at_.refuse(fmt::format("{} has too few outputs", name));
  if (outputs <= 1) return known(results(0), is_literal);
  statements parts;
  for (int k = 0; k < outputs; ++k) parts.push_back(number(known(results(k), is_literal)));
  return computed(tuple_of(std::move(parts)));
}

meaning lowering::describe(const std::string& name, std::vector<meaning> arguments, int outputs) {
  if (name == "class" && arguments.size() == 1 && arguments[0].is == form::number)
    return {.is = form::class_name, .code = arguments[0].code};
  if (name == "is_function_handle" && arguments.size() == 1 && arguments[0].is == form::function)
    return known(true, true);
  if (name == "strcmp" && arguments.size() == 2) {
    if (arguments[1].is == form::class_name) std::swap(arguments[0], arguments[1]);
    if (arguments[0].is == form::class_name) return computed(operation(name, arguments));
  }
  for (meaning& each : arguments) {
    const bool is_dimension = &each != arguments.data() && needs_of(name) == needs::sizes;
    if (each.is == form::number && !is_dimension && !is_among(name, "lower upper")) each = known(0.0, true);
    if (!each.is_known()) at_.refuse(fmt::format("{} is given {} that only the kernel knows", name, each.describe()));
    if (name == "class" && is_ocl(each.known->value)) each = known(sample_of(element_type(each.known->value)), true);
  }
  // A matrix of another size needs no other kernel.
  const bool is_literal = needs_of(name) != needs::sizes || std::ranges::all_of(arguments, &meaning::is_literal);
  return on_host(name, arguments, is_literal, outputs);
}

meaning lowering::polynomial(const meaning& coefficients, const meaning& x) {
  if (!coefficients.is_known() || !coefficients.known->value.dims().isvector() || coefficients.known->value.numel() < 2)
    at_.refuse("polyval needs a vector of coefficients that is known before the kernel runs");
  const std::string once = temporary();
  const auto coefficient = [&](octave_idx_type k) { return element(coefficients, {known(k, true)}, "the polynomial"); };
  meaning sum = coefficient(1);
  for (octave_idx_type k = 2; k <= coefficients.known->value.numel(); ++k) {
    const syntax factor =
        k == 2 ? make::node("NamedExpr", "target", make::target(once), "value", number(x)) : make::name(once);
    sum = builtin("plus", {builtin("times", {sum, computed(factor)}, 1), coefficient(k)}, 1);
  }
  return sum;
}

meaning lowering::failure(const std::vector<meaning>& arguments) {
  if (arguments.empty() || !arguments[0].is_text()) at_.refuse("a kernel's error takes a string");
  std::string identifier = plain_error;
  std::vector<meaning> rest = arguments;
  if (const std::string first = rest[0].known->value.string_value();
      rest.size() > 1 && rest[1].is_text() && first.find(':') != std::string::npos && !first.ends_with(':') &&
      first.find_first_of("% \n\t") == std::string::npos) {
    identifier = first;
    rest.erase(rest.begin());
  }
  // A kernel reports only which check failed, so a number that varies leaves the template as it is.
  const bool is_fixed =
      std::ranges::all_of(rest, [](const meaning& each) { return each.is_literal() || each.is_text(); });
  std::string message =
      (is_fixed ? call_octave("sprintf", values_of(rest), 1)(0) : rest[0].known->value).string_value();
  if (message.ends_with('\n')) message.pop_back();
  return computed(make::raise(identifier, message));
}

meaning lowering::random_number(const std::string& name, std::vector<meaning> arguments) {
  const auto text = [](const char* word) { return known(word, true); };
  const auto apply = [&](const char* function, const std::vector<meaning>& given) {
    return builtin(function, given, 1);
  };
  const meaning one = known(1.0, true);
  meaning lowest = one;
  meaning highest;
  if (name == "randi") {
    if (arguments.empty()) at_.refuse("randi needs its range");
    highest = arguments[0];
    if (highest.is_known() && highest.known->value.numel() == 2) {
      lowest = apply("double", {element(arguments[0], {one}, "the range")});
      highest = element(arguments[0], {known(2.0, true)}, "the range");
    }
    arguments.erase(arguments.begin());
  }
  meaning wanted = text("double");
  std::erase_if(arguments,
                [](const meaning& each) { return each.is_text() && each.known->value.string_value() == "gpuArray"; });
  if (const std::size_t count = arguments.size();
      count >= 2 && arguments[count - 2].is_text() && arguments[count - 2].known->value.string_value() == "like") {
    wanted = apply("class", {arguments.back()});
    arguments.resize(count - 2);
  } else if (count >= 1 && (arguments.back().is_text() || arguments.back().is == form::class_name)) {
    wanted = arguments.back();
    arguments.pop_back();
  }
  const auto is_one = [](const meaning& each) {
    return each.is_literal() && each.is_number() && each.known->value.double_value() == 1;
  };
  const bool is_float = !wanted.is_text() || is_among(wanted.known->value.string_value(), "double single");
  if (!std::ranges::all_of(arguments, is_one) || (name != "randi" && !is_float))
    at_.refuse(fmt::format("in a kernel, {} gives one number, and takes no other option than its class", name));

  if (!kernel_.run.seed) {
    // It comes from the host's generator, so that its state decides the results.
    const NDArray halves = call_octave(name == "randn" ? "randn" : "rand", ovl(2, 1), 1)(0).array_value();
    const auto bits = [&](int k) { return std::bit_cast<std::uint64_t>(halves(k)); };
    kernel_.run.seed = bits(0) ^ std::rotl(bits(1), 32);
  }
  if (kernel_.seed.empty()) kernel_.seed = all_.add_number(*kernel_.run.seed);
  draws_ = true;
  const syntax stream = make::name(stream_variable);
  meaning drawn = computed(
      operation(name == "randn" ? "#randn" : "#rand",
                {computed(make::name(kernel_.seed)), computed(make::element(stream, make::literal(std::int64_t{0}))),
                 computed(make::call(all_.add_function(name, next_draw()), {stream})),
                 name == "randi" ? text("double") : wanted}));
  if (name != "randi") return drawn;
  const meaning count = apply("plus", {apply("minus", {apply("double", {highest}), lowest}), one});
  return apply("cast", {apply("plus", {lowest, apply("floor", {apply("times", {drawn, count})})}), wanted});
}

std::optional<meaning> lowering::about_the_call(const std::string& name, const std::vector<meaning>& arguments,
                                                int outputs) {
  const std::size_t count = arguments.size();
  const auto literal_at = [&](std::size_t k) {
    if (!arguments[k].is_literal()) at_.refuse(fmt::format("{} takes only literals in a kernel", name));
    return arguments[k].known->value;
  };
  const auto raising = [&](const meaning& raise) {
    if (outputs == 0) return raise;
    // In an expression, as in `x > 0 || error (...)`, it needs a function and a type.
    const syntax tree = make::function({}, {raise.code, make::give(make::number(false))});
    return computed(make::call(all_.add_function(at_.function, tree), {}));
  };
  const auto raising_text = [&](const std::string& message) {
    return raising(computed(make::raise(plain_error, message)));
  };
  if (name == "nargin" && count == 0) return known(static_cast<double>(argument_count_), true);
  if (name == "nargout" && count == 0) return known(static_cast<double>(output_count_), true);
  if (name == "isargout" && count == 1) return known(literal_at(0).double_value() <= std::max(output_count_, 1), true);
  if (name == "exist" && count == 2 && literal_at(1).string_value() == "var") {
    const std::string variable = literal_at(0).string_value();
    const std::vector<std::string>& parameters = self_->source->parameters;
    const auto position = std::ranges::find(parameters, variable) - parameters.begin();
    const bool is_given = position < argument_count_ || self_->source->defaults.contains(variable);
    if (is_given || !variables_.contains(variable)) return known(is_given ? 1.0 : 0.0, true);
  }
  if (name == "narginchk" && count == 2 && outputs == 0) {
    if (argument_count_ < literal_at(0).double_value()) return raising_text("narginchk: not enough input arguments");
    if (argument_count_ > literal_at(1).double_value()) return raising_text("narginchk: too many input arguments");
    return known(true, true);
  }
  if (name == "print_usage") return raising_text("Invalid call to " + at_.function);
  if (name == "error") return raising(failure(arguments));
  if (name == "assert" && outputs == 0 && (count == 1 || (count > 1 && arguments[1].is_text()))) {
    const meaning raise = count == 1 ? computed(make::raise(own_failure, "assert (cond) failed"))
                                     : failure({arguments.begin() + 1, arguments.end()});
    return computed(make::branch(make::negation(number(truth(arguments[0]))), {raise.code}));
  }
  if (name == "feval" && count > 0) {
    const auto callee =
        arguments[0].is_text() ? find(arguments[0].known->value.string_value()) : closure_of(arguments[0]);
    if (callee != nullptr) return call(*callee, {arguments.begin() + 1, arguments.end()}, outputs);
  }
  if (name == "deal" && (count == 1 || std::cmp_equal(count, outputs)) && outputs > 0) {
    statements parts;
    for (const meaning& each : arguments) parts.push_back(number(each));
    if (outputs > 1 && count == 1) {
      const std::string once = temporary();
      parts.resize(outputs, make::name(once));
      parts[0] = make::node("NamedExpr", "target", make::target(once), "value", parts[0]);
    }
    return computed(tuple_of(std::move(parts)));
  }
  if (outputs > 1) return std::nullopt;
  if (is_among(name, "merge ifelse") && count == 3)
    return computed(make::choice(number(truth(arguments[0])), number(arguments[1]), number(arguments[2])));
  if (name == "polyval" && count == 2) return polynomial(arguments[0], arguments[1]);
  if (is_among(name, "rand randn randi")) return random_number(name, arguments);
  return std::nullopt;
}

meaning lowering::builtin(const std::string& name, const std::vector<meaning>& arguments, int outputs) {
  const needs need = needs_of(name);
  if (need == needs::unknown) at_.refuse(fmt::format("a kernel has no {}", name));
  if (need == needs::call) {
    if (std::optional<meaning> made = about_the_call(name, arguments, outputs)) return *made;
    at_.refuse(fmt::format("a kernel has no {} for these arguments", name));
  }
  if (need == needs::sizes || need == needs::facts) return describe(name, arguments, outputs);

  const bool are_literal = std::ranges::all_of(arguments, &meaning::is_literal);
  const auto varies = [](const meaning& each) { return each.is_number() || each.is_text(); };
  const bool are_scalars = std::ranges::all_of(arguments, varies);
  if (std::ranges::all_of(arguments, &meaning::is_known) && (are_literal || !are_scalars || need == needs::whole)) {
    if (need != needs::classes || !name.starts_with("is")) return on_host(name, arguments, are_literal, outputs);
    std::vector<meaning> samples = arguments;
    if (!samples.empty() && is_ocl(samples[0].known->value))
      samples[0] = known(sample_of(element_type(samples[0].known->value)), true);
    return on_host(name, samples, true);
  }
  if (outputs > 1) at_.refuse(fmt::format("{} has only one output in a kernel", name));
  if (need != needs::whole) return computed(operation(name, arguments));
  if (arguments.size() == 1 && is_among(name, "horzcat vertcat")) return arguments[0];
  at_.refuse(is_among(name, "colon horzcat vertcat")
                 ? "this makes a matrix of values that only the kernel knows, and it has only single numbers"
                 : fmt::format("a kernel has no {}, since it has only single numbers", name));
}

}  // namespace ferry::ocl::arrayfun
