#include "backends/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>
#include <memory>
#include <utility>
#include <vector>

#include "support/os/shared_library.hpp"

namespace ferry::runtime::cuda {
namespace {

/// The emitter has already fused the products that the host's compiler would have.
constexpr const char* no_contraction = "--fmad=false";

struct nvrtc_api {
  int (*version)(int*, int*);
  int (*count_architectures)(int*);
  int (*list_architectures)(int*);
  int (*create)(void**, const char*, const char*, int, const char* const*, const char* const*);
  int (*compile)(void*, int, const char* const*);
  int (*destroy)(void**);
  int (*set_flow_callback)(void*, int (*)(void*, void*), void*);  ///< older versions lack it
  struct output {
    int (*size)(void*, std::size_t*);
    int (*read)(void*, char*);
  } log, cubin, ptx;
};

nvrtc_api load() {
  std::vector<std::string> names;
  for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
    for (const char* version : {"", ".13", ".12", ".11.2"}) {
      names.push_back(fmt::format("{}libnvrtc.so{}", folder, version));
    }
  }
  const shared_library library(names,
                               "libnvrtc.so was not found; install the CUDA toolkit's NVRTC, or add its folder "
                               "to LD_LIBRARY_PATH");
  nvrtc_api api{};
  library.find(api.version, "nvrtcVersion");
  library.find(api.count_architectures, "nvrtcGetNumSupportedArchs");
  library.find(api.list_architectures, "nvrtcGetSupportedArchs");
  library.find(api.create, "nvrtcCreateProgram");
  library.find(api.compile, "nvrtcCompileProgram");
  library.find(api.destroy, "nvrtcDestroyProgram");
  library.find_if_there(api.set_flow_callback, "nvrtcSetFlowCallback");
  library.find(api.log.size, "nvrtcGetProgramLogSize");
  library.find(api.log.read, "nvrtcGetProgramLog");
  library.find(api.cubin.size, "nvrtcGetCUBINSize");
  library.find(api.cubin.read, "nvrtcGetCUBIN");
  library.find(api.ptx.size, "nvrtcGetPTXSize");
  library.find(api.ptx.read, "nvrtcGetPTX");
  return api;
}

const nvrtc_api& nvrtc() {
  static const nvrtc_api api = load();
  return api;
}

void check(int status) {
  if (status != 0) throw build_error(fmt::format("NVRTC failed with status {}", status));
}

std::string read(const nvrtc_api::output& output, void* program) {
  std::size_t size = 0;
  check(output.size(program, &size));
  std::string bytes(size, '\0');
  check(output.read(program, bytes.data()));
  return bytes;
}

int nearest_architecture(int capability) {
  int count = 0;
  check(nvrtc().count_architectures(&count));
  std::vector<int> known(count);
  check(nvrtc().list_architectures(known.data()));
  std::erase_if(known, [&](int architecture) { return architecture > capability; });
  if (known.empty()) {
    throw build_error(
        fmt::format("this NVRTC no longer compiles for sm_{}; install an older one, or use OpenCL", capability));
  }
  return std::ranges::max(known);
}

std::pair<int, int> version() {
  std::pair<int, int> found;
  check(nvrtc().version(&found.first, &found.second));
  return found;
}

}  // namespace

std::string compiler_identity() {
  const auto [major, minor] = version();
  return fmt::format("NVRTC {}.{} {}", major, minor, no_contraction);
}

std::string compile(const std::string& source, int capability, const std::atomic<bool>* is_cancelled) {
  const int architecture = nearest_architecture(capability);
  const bool is_exact = architecture == capability;
  const std::string target = fmt::format("--gpu-architecture={}_{}", is_exact ? "sm" : "compute", architecture);
  std::vector options{target.c_str(), no_contraction, "-w"};
  // Threads take turns to parse NVRTC's own header, and this leaves out a third of it that no kernel uses.
  if (version() >= std::pair(12, 4)) options.push_back("--minimal");

  void* program = nullptr;
  check(nvrtc().create(&program, source.c_str(), "ferry.cu", 0, nullptr, nullptr));
  const std::unique_ptr<void*, int (*)(void**)> owner(&program, nvrtc().destroy);
  if (is_cancelled != nullptr && nvrtc().set_flow_callback != nullptr) {
    const auto must_stop = [](void* flag, void* /*reserved*/) {
      return *static_cast<std::atomic<bool>*>(flag) ? 1 : 0;
    };
    check(nvrtc().set_flow_callback(program, must_stop, const_cast<std::atomic<bool>*>(is_cancelled)));
  }
  if (const int status = nvrtc().compile(program, static_cast<int>(options.size()), options.data()); status != 0) {
    std::string log = read(nvrtc().log, program);
    std::erase(log, '\0');
    throw build_error(fmt::format("NVRTC failed with status {}", status), log);
  }
  return read(is_exact ? nvrtc().cubin : nvrtc().ptx, program);
}

}  // namespace ferry::runtime::cuda
