#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <ferry/detail/group_call.hpp>
#include <ferry/error.hpp>
#include <regex>

#include "cli/elements.hpp"
#include "cli/run_arguments.hpp"
#include "cli/table.hpp"
#include "program/kernel_state.hpp"

namespace ferry::cli {
namespace {

using detail::kernel_argument;

bool is_local(const run_argument& argument) { return argument.parameter.space == module::address_space::local; }
bool is_buffer(const run_argument& argument) { return argument.parameter.is_memory() && !is_local(argument); }
bool is_result(const run_argument& argument) { return is_buffer(argument) && argument.parameter.writes; }

/// Returns only in a child. On a CPU's driver, a kernel that faults takes its process with it.
void continue_in_child(const std::string& kernel) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return;
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFEXITED(status)) std::exit(WEXITSTATUS(status));
  throw error(fmt::format(
      "{} crashed ({}); if it reaches outside an array, give that more with --count name=N, or give other values",
      kernel, strsignal(WTERMSIG(status))));
}

grid_sizes to_sizes(const std::vector<std::int64_t>& given) {
  switch (given.size()) {
    case 0: return {};
    case 1: return {given[0]};
    case 2: return {given[0], given[1]};
    case 3: return {given[0], given[1], given[2]};
    default: throw usage_error("a grid has at most three dimensions; write --size X,Y,Z");
  }
}

double milliseconds(const device& target, const auto& work) {
  synchronize(target);
  const auto start = std::chrono::steady_clock::now();
  work();
  synchronize(target);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// The arguments, with the buffers on the device.
class placed_arguments {
 public:
  placed_arguments(const std::vector<run_argument>& arguments, const device& target) : arguments_(arguments) {
    for (const run_argument& argument : arguments) {
      const std::size_t bytes = argument.values.bytes.size();
      vector<std::byte>& buffer = buffers_.emplace_back(is_buffer(argument) ? bytes : 0, target);
      const auto kind = static_cast<detail::element_kind>(argument.parameter.element.kind);
      const auto lane = static_cast<std::size_t>(argument.parameter.element.lane_size());
      kernel_argument erased = detail::argument_maker::make(buffer);
      if (is_local(argument)) erased = detail::argument_maker::make(local_memory<std::byte>(bytes));
      erased.kind = detail::element_kind::any;
      if (!argument.parameter.is_memory())
        erased = {bytes == lane ? kernel_argument::form::value : kernel_argument::form::container, kind, lane,
                  bytes / lane, argument.values.bytes.data()};
      erased_.push_back(erased);
    }
  }

  std::span<const kernel_argument> erased() const { return erased_; }

  // These return the bytes that they move.
  std::size_t upload(bool zeros_too) {
    std::size_t moved = 0;
    for (std::size_t k = 0; k < arguments_.size(); ++k) {
      if (buffers_[k].empty() || (arguments_[k].is_zeros && !zeros_too)) continue;
      detail::write_storage(*erased_[k].storage, 0, buffers_[k].size(), arguments_[k].values.bytes.data());
      moved += buffers_[k].size();
    }
    return moved;
  }

  std::size_t download(std::vector<run_argument>& results) {
    std::size_t moved = 0;
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (buffers_[k].empty() || !is_result(results[k])) continue;
      detail::read_storage(*erased_[k].storage, 0, buffers_[k].size(), results[k].values.bytes.data());
      moved += buffers_[k].size();
    }
    return moved;
  }

 private:
  const std::vector<run_argument>& arguments_;
  std::vector<vector<std::byte>> buffers_;
  std::vector<kernel_argument> erased_;
};

/// An array whose size is assumed gets no more than this, unless it has that for one element an item.
constexpr std::int64_t most_assumed_bytes = std::int64_t{256} << 20;
/// OpenCL promises this much local memory.
constexpr std::int64_t most_assumed_local_bytes = std::int64_t{32} << 10;

/// Makes the arguments, with arrays that are large enough for the kernel. Footprints size what they can. Then the
/// kernel runs with checks, so that the timed runs need none, and an assumed size that it overruns is doubled.
class argument_fitter {
 public:
  argument_fitter(const module::signature& signature, const run_settings& settings, const detail::group_shape& shape)
      : signature_(signature), settings_(settings), shape_(shape), least_bytes_(signature.parameters.size()) {
    remake();
  }

  void fit_footprints(source::kernel_state& kernel, const device& target, const detail::located_grid& range) {
    if (assumed().empty()) return;
    least_bytes_ =
        kernel.reach(target.state(), range, placed_arguments(arguments, target).erased(), most_assumed_bytes);
    remake();
  }

  void fit_checked_run(const std::shared_ptr<const module::compile_request>& source, const device& target,
                       const detail::located_grid& range) {
    source::kernel_state kernel(source, signature_.name,
                                assumed().empty() ? source::checking::if_it_can : source::checking::required);
    for (;;) {
      try {
        placed_arguments placed(arguments, target);
        placed.upload(false);
        kernel.run(&target, range, placed.erased());
        synchronize(target);
        return;
      } catch (const build_error& failed) {
        const std::string_view message = failed.what();
        if (assumed().empty() || message.find("cannot be guarded") == std::string_view::npos) throw;
        throw error(
            fmt::format("{} may need larger arrays than Ferry can tell; give --count {}=N. It cannot be checked:\n{}",
                        signature_.name, fmt::join(assumed(), "=N --count "), message.substr(message.find('\n') + 1)));
      } catch (const error& failed) {
        if (!enlarge_overrun_array(failed.what())) throw;
      }
    }
  }

  std::vector<run_argument> arguments;

 private:
  void remake() { arguments = make_arguments(signature_, settings_, shape_, least_bytes_); }

  std::vector<std::string> assumed() const {
    std::vector<std::string> names;
    for (const run_argument& each : arguments) {
      if (each.is_size_assumed) names.push_back(each.parameter.name);
    }
    return names;
  }

  /// False if the message tells of no overrun of an assumed size. Throws if no size would do.
  bool enlarge_overrun_array(const std::string& message) {
    std::smatch overrun;
    if (!std::regex_search(message, overrun, std::regex(R"((?:element|byte) (-?\d+) of '([^'.\[]+))"))) return false;
    const auto found = std::ranges::find_if(
        arguments, [&](const run_argument& each) { return each.parameter.name == overrun.str(2); });
    if (found == arguments.end() || !found->is_size_assumed) return false;
    const double wanted = (std::stod(overrun[1]) + 1) * static_cast<double>(found->parameter.element.size);
    const std::int64_t most = is_local(*found) ? most_assumed_local_bytes : most_assumed_bytes;
    const std::int64_t bytes = std::ssize(found->values.bytes);
    if (wanted <= 0 || wanted > static_cast<double>(most) || bytes >= most) {
      throw error(fmt::format("{0}\nFerry made up the size of '{1}'; give the kernel other values{2}", message,
                              overrun.str(2), wanted <= 0 ? "" : fmt::format(", or add --count {}=N", overrun.str(2))));
    }
    least_bytes_[found - arguments.begin()] = std::min(std::max(2 * bytes, static_cast<std::int64_t>(wanted)), most);
    remake();
    return true;
  }

  const module::signature& signature_;
  const run_settings& settings_;
  const detail::group_shape& shape_;
  std::vector<std::int64_t> least_bytes_;
};

void print_arguments(const std::vector<run_argument>& arguments) {
  std::vector<row> rows{{"name", "type", "role", "count", "from", "values"}};
  for (const run_argument& each : arguments) {
    const module::parameter& parameter = each.parameter;
    rows.push_back({parameter.name, parameter.type, module::role_name(parameter),
                    parameter.is_memory() ? std::to_string(each.values.bytes.size() / parameter.element.size) : "",
                    each.origin,
                    is_result(each) || !parameter.is_memory() ? summarize(each.values.bytes, parameter.element) : ""});
  }
  print_table(rows);
}

}  // namespace

void run_kernel(const module::compile_request& request, const run_settings& settings) {
  const auto source = std::make_shared<module::compile_request>(request);
  source->spaces.clear();
  source::kernel_state kernel(source, request.kernels.front(), source::checking::as_set);
  continue_in_child(request.kernels.front());

  const std::optional<device> named = settings.device.empty() ? std::nullopt : std::optional<device>(settings.device);
  const device target(kernel.choose_device(named ? &*named : nullptr));
  module::signature signature = kernel.signature_on(target.state());
  for (const auto& [name, space] : request.spaces) {
    const auto found = std::ranges::find(signature.parameters, name, &module::parameter::name);
    if (found == signature.parameters.end() || found->space != module::address_space::unnamed) {
      throw argument_error(
          fmt::format("{} has no parameter '{}' that can be local; name a pointer that has no address space",
                      signature.name, name));
    }
    found->space = space;
  }

  // Local memory is sized for a group, so the driver cannot be left to choose one.
  detail::located_grid range({to_sizes(settings.size), to_sizes(settings.group), to_sizes(settings.offset)}, {});
  range.wanted = source::with_required_group(signature, range);
  const detail::group_shape shape = detail::check_grid(&target, range.wanted, range.where);
  argument_fitter fitter(signature, settings, shape);
  std::vector<run_argument>& arguments = fitter.arguments;
  if (std::ranges::any_of(arguments, is_local))
    range.wanted.group = to_sizes({shape.group, shape.group + settings.size.size()});
  if (!settings.save.empty()) std::filesystem::create_directories(settings.save);

  fitter.fit_footprints(kernel, target, range);
  fitter.fit_checked_run(source, target, range);
  placed_arguments placed(arguments, target);

  // Each timed run starts from the same values, after one that builds the kernel and warms the device.
  const auto launch = [&] { kernel.run(&target, range, placed.erased()); };
  placed.upload(true);
  const double first_time = milliseconds(target, launch);
  std::size_t uploaded = 0;
  std::size_t downloaded = 0;
  const double upload_time = milliseconds(target, [&] { uploaded = placed.upload(false); });
  double kernel_time = INFINITY;
  for (unsigned k = 0; k < settings.repeats; ++k) {
    placed.upload(true);
    kernel_time = std::min(kernel_time, milliseconds(target, launch));
  }
  const double download_time = milliseconds(target, [&] { downloaded = placed.download(arguments); });

  fmt::print("{} on {} ({}), {} items\n", signature.name, target.id(), target.name(), fmt::join(settings.size, " x "));
  print_arguments(arguments);
  fmt::print("\n");
  const auto time = [](double taken) { return fmt::format("{:10.3f} ms", taken); };
  print_table({{"first run", time(first_time), "with any build that the checked run left"},
               {"upload", time(upload_time), fmt::format("{} bytes", uploaded)},
               {"kernel", time(kernel_time), fmt::format("best of {}", settings.repeats)},
               {"download", time(download_time), fmt::format("{} bytes", downloaded)}});
  for (const run_argument& each : arguments) {
    if (settings.save.empty() || !is_result(each)) continue;
    const std::filesystem::path file = std::filesystem::path(settings.save) / (each.parameter.name + ".npy");
    for (const run_argument& input : arguments) {
      std::error_code missing;
      if (input.origin.ends_with(".npy") && std::filesystem::equivalent(input.origin, file, missing))
        throw usage_error(fmt::format("--save would overwrite the input {}; give another folder", input.origin));
    }
    write_npy(file, each.values, each.parameter.element);
    fmt::print("saved {}\n", file.string());
  }
}

}  // namespace ferry::cli
