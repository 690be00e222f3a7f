// A stand-in for NVRTC, whose "machine code" is the text itself, for the stand-in driver to compile for the host. It
// claims the version that ends its file's name, as in libnvrtc.so.12.

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

int release() {
  Dl_info own{};
  dladdr(reinterpret_cast<const void*>(&release), &own);
  const std::string file = own.dli_fname;
  return std::stoi(file.substr(file.rfind(".so.") + 4));
}

std::vector<int> architectures() {
  if (release() == 11) return {35, 52, 60, 70, 75, 80, 90};
  if (release() == 12) return {52, 60, 70, 75, 80, 90, 100};
  return {75, 80, 90, 100, 120};
}

std::string& text_of(void* program) { return *static_cast<std::string*>(program); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

int nvrtcVersion(int* major, int* minor) { return *major = release(), *minor = 8, 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = static_cast<int>(architectures().size()), 0; }
int nvrtcGetSupportedArchs(int* all) { return std::ranges::copy(architectures(), all), 0; }

int nvrtcCreateProgram(void** program, const char* text, const char*, int, const char* const*, const char* const*) {
  return *program = new std::string(text), 0;
}
int nvrtcDestroyProgram(void** program) { return delete &text_of(*program), 0; }
int nvrtcCompileProgram(void*, int, const char* const*) { return 0; }

int nvrtcGetProgramLogSize(void*, std::size_t* size) { return *size = 0, 0; }
int nvrtcGetProgramLog(void*, char*) { return 0; }
int nvrtcGetCUBINSize(void* program, std::size_t* size) { return *size = text_of(program).size(), 0; }
int nvrtcGetCUBIN(void* program, char* to) { return std::ranges::copy(text_of(program), to), 0; }
int nvrtcGetPTXSize(void* program, std::size_t* size) { return nvrtcGetCUBINSize(program, size); }
int nvrtcGetPTX(void* program, char* to) { return nvrtcGetCUBIN(program, to); }
}
// NOLINTEND(readability-identifier-naming)
