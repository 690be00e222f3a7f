#include "backends/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>
#include <filesystem>
#include <memory>

#include "backends/cuda/toolkit.hpp"

namespace ferry::runtime::cuda {
namespace {

/// The emitter has already fused the products that the host's compiler would have.
constexpr const char* no_contraction = "--fmad=false";

void check_nvrtc(int status, const std::string& log = {}) {
  if (status != 0) throw build_error(fmt::format("NVRTC failed with status {}", status), log);
}

}  // namespace

std::string version::text() const { return fmt::format("{}.{}", release(), number % 1000 / 10); }

// CUDA 12 dropped the GPUs below sm_50, and CUDA 13 those below sm_75.
int newest_release_for(int capability, version of_driver) {
  return std::min(of_driver.release(), capability < 50 ? 11 : capability < 75 ? 12 : of_driver.release());
}

const nvrtc& nvrtc::serving(int capability, version of_driver) {
  std::vector<std::string> problems;
  std::vector<shared_library> tried;
  std::unique_ptr<nvrtc> through_ptx;
  for (const std::string& file : toolkit_files("nvrtc", {"", "13", "12", "11.2"})) {
    const std::optional<shared_library> library = shared_library::try_to_open(file, problems);
    if (!library || std::ranges::count(tried, *library) > 0) continue;
    tried.push_back(*library);
    try {
      auto each = std::make_unique<nvrtc>(*library);
      if (const std::string problem = each->why_it_cannot_serve(capability, of_driver); !problem.empty()) {
        problems.push_back(fmt::format("NVRTC {} ({}) {}", each->version_.text(), each->path(), problem));
      } else if (each->nearest_architecture(capability) == capability) {
        return *each.release();
      } else if (through_ptx == nullptr) {
        through_ptx = std::move(each);
      }
    } catch (const error& broken) {
      problems.emplace_back(broken.what());
    }
  }
  if (through_ptx != nullptr) return *through_ptx.release();
  if (problems.empty()) problems.emplace_back("NVRTC, which compiles kernels for it, was not found");
  throw device_error(fmt::format("{}; {}", fmt::join(problems, "; "),
                                 how_to_install("cuda-nvrtc", newest_release_for(capability, of_driver))));
}

nvrtc::nvrtc(const shared_library& library) : library_(library) {
  int (*read_version)(int*, int*) = nullptr;
  int (*count_architectures)(int*) = nullptr;
  int (*list_architectures)(int*) = nullptr;
  library.find(read_version, "nvrtcVersion");
  library.find(count_architectures, "nvrtcGetNumSupportedArchs");
  library.find(list_architectures, "nvrtcGetSupportedArchs");
  library.find(create_, "nvrtcCreateProgram");
  library.find(compile_, "nvrtcCompileProgram");
  library.find(destroy_, "nvrtcDestroyProgram");
  library.find_if_there(set_flow_callback_, "nvrtcSetFlowCallback");
  library.find(log_.size, "nvrtcGetProgramLogSize");
  library.find(log_.read, "nvrtcGetProgramLog");
  library.find(cubin_.size, "nvrtcGetCUBINSize");
  library.find(cubin_.read, "nvrtcGetCUBIN");
  library.find(ptx_.size, "nvrtcGetPTXSize");
  library.find(ptx_.read, "nvrtcGetPTX");

  int major = 0;
  int minor = 0;
  int count = 0;
  check_nvrtc(read_version(&major, &minor));
  version_ = {1000 * major + 10 * minor};
  check_nvrtc(count_architectures(&count));
  architectures_.resize(count);
  check_nvrtc(list_architectures(architectures_.data()));
}

/// NVRTC opens these by their bare name, which finds the ones in a wheel's folder only if they are loaded already.
void nvrtc::load_builtins() const {
  const std::string name = "libnvrtc-builtins.so." + version_.text();
  std::vector<std::string> ignored;
  shared_library::try_to_open(std::filesystem::path(path()).replace_filename(name), ignored);
}

int nvrtc::nearest_architecture(int capability) const {
  int nearest = 0;
  for (const int each : architectures_) {
    if (each <= capability) nearest = std::max(nearest, each);
  }
  return nearest;
}

/// A driver runs the machine code of its whole release, but finishes no PTX that is newer than itself.
std::string nvrtc::why_it_cannot_serve(int capability, version of_driver) const {
  const int architecture = nearest_architecture(capability);
  if (architecture == 0) return fmt::format("no longer compiles for sm_{}", capability);
  if (architecture == capability ? version_.release() <= of_driver.release() : version_ <= of_driver) return {};
  return fmt::format("is too new for the driver, which has CUDA {}", of_driver.text());
}

std::string nvrtc::identity() const { return fmt::format("NVRTC {} {}", version_.text(), no_contraction); }

std::string nvrtc::output::of(void* program) const {
  std::size_t count = 0;
  check_nvrtc(size(program, &count));
  std::string bytes(count, '\0');
  check_nvrtc(read(program, bytes.data()));
  return bytes;
}

std::string nvrtc::compile(const std::string& source, int capability, const build_options& how) const {
  std::call_once(has_builtins_, [this] { load_builtins(); });
  const int architecture = nearest_architecture(capability);
  const bool is_exact = architecture == capability;
  const std::string target = fmt::format("--gpu-architecture={}_{}", is_exact ? "sm" : "compute", architecture);
  std::vector options{target.c_str(), no_contraction, "-w"};
  // Threads take turns to parse NVRTC's own header, and this leaves out a third of it that no kernel uses.
  if (version_ >= version{12040}) options.push_back("--minimal");
  // These keep within OpenCL's bounds on the error, and are what NVIDIA's OpenCL does.
  if (!how.rounds_as_host) options.insert(options.end(), {"--prec-div=false", "--prec-sqrt=false"});

  void* program = nullptr;
  check_nvrtc(create_(&program, source.c_str(), "ferry.cu", 0, nullptr, nullptr));
  const std::unique_ptr<void*, int (*)(void**)> owner(&program, destroy_);
  if (how.is_cancelled != nullptr && set_flow_callback_ != nullptr) {
    const auto must_stop = [](void* flag, void* /*reserved*/) {
      return *static_cast<std::atomic<bool>*>(flag) ? 1 : 0;
    };
    check_nvrtc(set_flow_callback_(program, must_stop, const_cast<std::atomic<bool>*>(how.is_cancelled)));
  }
  if (const int status = compile_(program, static_cast<int>(options.size()), options.data()); status != 0) {
    std::string log = log_.of(program);
    std::erase(log, '\0');
    check_nvrtc(status, log);
  }
  return (is_exact ? cubin_ : ptx_).of(program);
}

}  // namespace ferry::runtime::cuda
