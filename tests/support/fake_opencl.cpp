// Preloaded in front of the OpenCL loader, this makes the real device look like another. FAKE_OPENCL lists how:
// gpu, no-fp64, no-memory, bad-build.

#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

namespace {

bool fakes(const char* trait) {
  const char* traits = std::getenv("FAKE_OPENCL");
  return traits != nullptr && std::strstr(traits, trait) != nullptr;
}

template <class Function>
Function* real(Function* /*fake*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_out) {
  const cl_int status = real(clGetDeviceInfo, "clGetDeviceInfo")(device, name, size, value, size_out);
  if (name == CL_DEVICE_TYPE && fakes("gpu")) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_DOUBLE_FP_CONFIG && fakes("no-fp64")) *static_cast<cl_device_fp_config*>(value) = 0;
  return status;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
  if (!fakes("no-context"))
    return real(clCreateContext, "clCreateContext")(properties, count, devices, notify, data, status);
  *status = CL_DEVICE_NOT_AVAILABLE;
  return nullptr;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (size < 4096 || !fakes("no-memory")) {
    return real(clCreateBuffer, "clCreateBuffer")(context, flags, size, host, status);
  }
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                     cl_int* status) {
  const char* broken = "#error the fake compiler objects\n";
  return real(clCreateProgramWithSource, "clCreateProgramWithSource")(
      context, count, fakes("bad-build") ? &broken : texts, lengths, status);
}
