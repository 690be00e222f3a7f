#pragma once

// OpenCL's functions, from a loader that is opened at the first call. So a machine without OpenCL needs none.
// Include this in place of OpenCL's headers. A function that the list below lacks is a link error.

#include <CL/opencl.h>

namespace ferry::runtime {

inline constexpr const char* no_opencl_loader =
    "libOpenCL.so.1 is not installed; install ocl-icd-libopencl1, and your GPU's driver or pocl-opencl-icd for the CPU";

/// Opens the system's loader, and returns whether there is one.
bool has_opencl_loader();

/// Throws device_error if there is no loader, or if it lacks the function.
void* find_opencl_function(const char* name);

/// Each use has a type of its own for `name`, and so looks the function up once.
template <class Function, class Name>
Function* opencl_function(Name name) {
  static auto* const found = reinterpret_cast<Function*>(find_opencl_function(name()));
  return found;
}

}  // namespace ferry::runtime

#define FERRY_OPENCL(name) (::ferry::runtime::opencl_function<decltype(::name)>([] { return #name; }))

#define clBuildProgram FERRY_OPENCL(clBuildProgram)
#define clCreateBuffer FERRY_OPENCL(clCreateBuffer)
#define clCreateCommandQueue FERRY_OPENCL(clCreateCommandQueue)
#define clCreateContext FERRY_OPENCL(clCreateContext)
#define clCreateKernel FERRY_OPENCL(clCreateKernel)
#define clCreateProgramWithBinary FERRY_OPENCL(clCreateProgramWithBinary)
#define clCreateProgramWithSource FERRY_OPENCL(clCreateProgramWithSource)
#define clEnqueueCopyBuffer FERRY_OPENCL(clEnqueueCopyBuffer)
#define clEnqueueFillBuffer FERRY_OPENCL(clEnqueueFillBuffer)
#define clEnqueueMapBuffer FERRY_OPENCL(clEnqueueMapBuffer)
#define clEnqueueNDRangeKernel FERRY_OPENCL(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer FERRY_OPENCL(clEnqueueReadBuffer)
#define clEnqueueUnmapMemObject FERRY_OPENCL(clEnqueueUnmapMemObject)
#define clEnqueueWriteBuffer FERRY_OPENCL(clEnqueueWriteBuffer)
#define clFinish FERRY_OPENCL(clFinish)
#define clFlush FERRY_OPENCL(clFlush)
#define clGetCommandQueueInfo FERRY_OPENCL(clGetCommandQueueInfo)
#define clGetDeviceIDs FERRY_OPENCL(clGetDeviceIDs)
#define clGetDeviceInfo FERRY_OPENCL(clGetDeviceInfo)
#define clGetExtensionFunctionAddressForPlatform FERRY_OPENCL(clGetExtensionFunctionAddressForPlatform)
#define clGetKernelWorkGroupInfo FERRY_OPENCL(clGetKernelWorkGroupInfo)
#define clGetMemObjectInfo FERRY_OPENCL(clGetMemObjectInfo)
#define clGetPlatformIDs FERRY_OPENCL(clGetPlatformIDs)
#define clGetPlatformInfo FERRY_OPENCL(clGetPlatformInfo)
#define clGetProgramBuildInfo FERRY_OPENCL(clGetProgramBuildInfo)
#define clGetProgramInfo FERRY_OPENCL(clGetProgramInfo)
#define clReleaseCommandQueue FERRY_OPENCL(clReleaseCommandQueue)
#define clReleaseContext FERRY_OPENCL(clReleaseContext)
#define clReleaseEvent FERRY_OPENCL(clReleaseEvent)
#define clReleaseKernel FERRY_OPENCL(clReleaseKernel)
#define clReleaseMemObject FERRY_OPENCL(clReleaseMemObject)
#define clReleaseProgram FERRY_OPENCL(clReleaseProgram)
#define clSetKernelArg FERRY_OPENCL(clSetKernelArg)
#define clWaitForEvents FERRY_OPENCL(clWaitForEvents)
