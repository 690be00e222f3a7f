// The half of libfake_opencl that makes a chosen call fail, and counts what is not released.

#include "support/real_opencl.hpp"

std::atomic<long> live_objects = 0;

namespace {

std::atomic<long> live_events = 0;
std::atomic<long> calls_left = -1;
std::atomic<cl_int> failure = CL_SUCCESS;
std::atomic<bool> stays_lost = false;

cl_int unless_failing(auto function, auto... arguments) {
  const cl_int status = injected_failure();
  return status != CL_SUCCESS ? status : function(arguments...);
}

cl_int enqueue(auto function, const cl_event* event, auto... arguments) {
  const cl_int status = unless_failing(function, arguments...);
  if (status == CL_SUCCESS && event != nullptr) ++live_events;
  return status;
}

/// A device that has failed is no longer at work, so the real one must not be either.
cl_int wait_then_fail(auto function, auto... arguments) {
  const cl_int status = function(arguments...);
  return status != CL_SUCCESS ? status : injected_failure();
}

auto create(auto function, cl_int* status, auto... arguments) {
  const cl_int injected = injected_failure();
  if (status != nullptr) *status = injected;
  return injected != CL_SUCCESS ? nullptr : function(arguments..., status);
}

}  // namespace

cl_int injected_failure() {
  const long left = calls_left--;
  return left == 0 || (left < 0 && stays_lost) ? failure.load() : CL_SUCCESS;
}

/// Lets this many calls pass and fails the next, or all the rest. Returns whether the last order was carried out.
extern "C" bool fake_fail_after(long calls, cl_int status, bool is_lost) {
  const bool has_failed = calls_left.exchange(calls) < 0;
  failure = status;
  stays_lost = is_lost;
  return has_failed;
}

extern "C" long fake_live_objects() { return live_objects; }
extern "C" long fake_live_events() { return live_events; }

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  return unless_failing(REAL(clBuildProgram), program, count, devices, options, notify, data);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void* value, size_t* size_out) {
  return unless_failing(REAL(clGetProgramInfo), program, name, size, value, size_out);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void* value) {
  return unless_failing(REAL(clSetKernelArg), kernel, position, size, value);
}

cl_int clFlush(cl_command_queue queue) { return unless_failing(REAL(clFlush), queue); }

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void* to,
                           cl_uint waits, const cl_event* list, cl_event* event) {
  return enqueue(REAL(clEnqueueReadBuffer), event, queue, buffer, blocks, offset, size, to, waits, list, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* from, cl_uint waits, const cl_event* list, cl_event* event) {
  if (finds_no_room(buffer)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return enqueue(REAL(clEnqueueWriteBuffer), event, queue, buffer, blocks, offset, size, from, waits, list, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, cl_uint waits, const cl_event* list, cl_event* event) {
  return enqueue(REAL(clEnqueueCopyBuffer), event, queue, from, to, from_offset, to_offset, size, waits, list, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint waits, const cl_event* list, cl_event* event) {
  if (finds_no_room(buffer)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return enqueue(REAL(clEnqueueFillBuffer), event, queue, buffer, pattern, pattern_size, offset, size, waits, list,
                 event);
}

cl_int clFinish(cl_command_queue queue) { return wait_then_fail(REAL(clFinish), queue); }
cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  return wait_then_fail(REAL(clWaitForEvents), count, events);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* status) {
  return create(REAL(clCreateCommandQueue), status, context, device, properties);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries, cl_int* each_status,
                                     cl_int* status) {
  return counted(
      create(REAL(clCreateProgramWithBinary), status, context, count, devices, sizes, binaries, each_status));
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  return counted(create(REAL(clCreateKernel), status, program, name));
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint waits, const cl_event* list, cl_event* event, cl_int* status) {
  return create(REAL(clEnqueueMapBuffer), status, queue, buffer, blocks, flags, offset, size, waits, list, event);
}

cl_int clReleaseMemObject(cl_mem buffer) { return --live_objects, REAL(clReleaseMemObject)(buffer); }
cl_int clReleaseProgram(cl_program program) { return --live_objects, REAL(clReleaseProgram)(program); }
cl_int clReleaseKernel(cl_kernel kernel) { return --live_objects, REAL(clReleaseKernel)(kernel); }
cl_int clReleaseEvent(cl_event event) { return --live_events, REAL(clReleaseEvent)(event); }
