// MPI, verbs, CUDA, OpenCL and the libraries for asynchronous I/O. They give addresses to a card or to another process,
// where no fault can be seen, and they remember them. The plugin notes such calls too, but only in files that it
// builds.
//
// Each line has a name, its number of arguments, and the places, from 0, of those that point to the caller's data.

#include <initializer_list>
#include <utility>

#include "heap/hooks.hpp"
#include "heap/wrappers/library_wrapper.hpp"

namespace ferry::heap {
namespace {

void escape_arguments(std::initializer_list<word> arguments, std::initializer_list<int> places, const void* caller) {
  if (is_ferrys_own_call(caller)) return;
  note_registering_library();
  for (const int place : places) escape(arguments.begin()[place]);
}

}  // namespace

// clang-format off

#define FERRY_LIST_1(type) type a0
#define FERRY_LIST_2(type) FERRY_LIST_1(type), type a1
#define FERRY_LIST_3(type) FERRY_LIST_2(type), type a2
#define FERRY_LIST_4(type) FERRY_LIST_3(type), type a3
#define FERRY_LIST_5(type) FERRY_LIST_4(type), type a4
#define FERRY_LIST_6(type) FERRY_LIST_5(type), type a5
#define FERRY_LIST_7(type) FERRY_LIST_6(type), type a6
#define FERRY_LIST_8(type) FERRY_LIST_7(type), type a7
#define FERRY_LIST_9(type) FERRY_LIST_8(type), type a8
#define FERRY_LIST_10(type) FERRY_LIST_9(type), type a9
#define FERRY_LIST_11(type) FERRY_LIST_10(type), type a10
#define FERRY_LIST_12(type) FERRY_LIST_11(type), type a11
#define FERRY_LIST_13(type) FERRY_LIST_12(type), type a12
#define FERRY_LIST_14(type) FERRY_LIST_13(type), type a13

#define FERRY_FORWARD(name, count, ...)                                                    \
  FERRY_LIBRARY_WRAPPER(word, name, FERRY_LIST_##count(word)) {                            \
    __VA_ARGS__;                                                                           \
    return next_##name.as<word(FERRY_LIST_##count(word))>(FERRY_CALLER)(FERRY_LIST_##count()); \
  }
#define FERRY_ESCAPES(name, count, ...) \
  FERRY_FORWARD(name, count, escape_arguments({FERRY_LIST_##count()}, {__VA_ARGS__}, FERRY_CALLER))

// Bindings for Fortran call the names with a P. Those with _c take large counts.
#define FERRY_MPI_PLAIN(name, ...) FERRY_ESCAPES(MPI_##name, __VA_ARGS__) FERRY_ESCAPES(PMPI_##name, __VA_ARGS__)
#define FERRY_MPI(name, ...) FERRY_MPI_PLAIN(name, __VA_ARGS__) FERRY_ESCAPES(MPI_##name##_c, __VA_ARGS__)

FERRY_MPI(Send, 6, 0) FERRY_MPI(Isend, 7, 0) FERRY_MPI(Send_init, 7, 0)
FERRY_MPI(Bsend, 6, 0) FERRY_MPI(Ibsend, 7, 0) FERRY_MPI(Bsend_init, 7, 0)
FERRY_MPI(Rsend, 6, 0) FERRY_MPI(Irsend, 7, 0) FERRY_MPI(Rsend_init, 7, 0)
FERRY_MPI(Ssend, 6, 0) FERRY_MPI(Issend, 7, 0) FERRY_MPI(Ssend_init, 7, 0)
FERRY_MPI(Recv, 7, 0) FERRY_MPI(Irecv, 7, 0) FERRY_MPI(Recv_init, 7, 0)
FERRY_MPI(Mrecv, 5, 0) FERRY_MPI(Imrecv, 5, 0)
FERRY_MPI(Sendrecv, 12, 0, 5) FERRY_MPI(Isendrecv, 12, 0, 5)
FERRY_MPI(Sendrecv_replace, 9, 0) FERRY_MPI(Isendrecv_replace, 9, 0)
FERRY_MPI_PLAIN(Psend_init, 9, 0) FERRY_MPI_PLAIN(Precv_init, 9, 0)
FERRY_MPI(Buffer_attach, 2, 0)
FERRY_MPI_PLAIN(Get_address, 2, 0)

FERRY_MPI(Bcast, 5, 0) FERRY_MPI(Ibcast, 6, 0) FERRY_MPI(Bcast_init, 7, 0)
FERRY_MPI(Gather, 8, 0, 3) FERRY_MPI(Igather, 9, 0, 3) FERRY_MPI(Gather_init, 10, 0, 3)
FERRY_MPI(Gatherv, 9, 0, 3) FERRY_MPI(Igatherv, 10, 0, 3) FERRY_MPI(Gatherv_init, 11, 0, 3)
FERRY_MPI(Scatter, 8, 0, 3) FERRY_MPI(Iscatter, 9, 0, 3) FERRY_MPI(Scatter_init, 10, 0, 3)
FERRY_MPI(Scatterv, 9, 0, 4) FERRY_MPI(Iscatterv, 10, 0, 4) FERRY_MPI(Scatterv_init, 11, 0, 4)
FERRY_MPI(Allgather, 7, 0, 3) FERRY_MPI(Iallgather, 8, 0, 3) FERRY_MPI(Allgather_init, 9, 0, 3)
FERRY_MPI(Allgatherv, 8, 0, 3) FERRY_MPI(Iallgatherv, 9, 0, 3) FERRY_MPI(Allgatherv_init, 10, 0, 3)
FERRY_MPI(Alltoall, 7, 0, 3) FERRY_MPI(Ialltoall, 8, 0, 3) FERRY_MPI(Alltoall_init, 9, 0, 3)
FERRY_MPI(Alltoallv, 9, 0, 4) FERRY_MPI(Ialltoallv, 10, 0, 4) FERRY_MPI(Alltoallv_init, 11, 0, 4)
FERRY_MPI(Alltoallw, 9, 0, 4) FERRY_MPI(Ialltoallw, 10, 0, 4) FERRY_MPI(Alltoallw_init, 11, 0, 4)
FERRY_MPI(Reduce, 7, 0, 1) FERRY_MPI(Ireduce, 8, 0, 1) FERRY_MPI(Reduce_init, 9, 0, 1)
FERRY_MPI(Allreduce, 6, 0, 1) FERRY_MPI(Iallreduce, 7, 0, 1) FERRY_MPI(Allreduce_init, 8, 0, 1)
FERRY_MPI(Reduce_scatter, 6, 0, 1) FERRY_MPI(Ireduce_scatter, 7, 0, 1) FERRY_MPI(Reduce_scatter_init, 8, 0, 1)
FERRY_MPI(Reduce_scatter_block, 6, 0, 1) FERRY_MPI(Ireduce_scatter_block, 7, 0, 1)
FERRY_MPI(Reduce_scatter_block_init, 8, 0, 1)
FERRY_MPI(Scan, 6, 0, 1) FERRY_MPI(Iscan, 7, 0, 1) FERRY_MPI(Scan_init, 8, 0, 1)
FERRY_MPI(Exscan, 6, 0, 1) FERRY_MPI(Iexscan, 7, 0, 1) FERRY_MPI(Exscan_init, 8, 0, 1)
FERRY_MPI(Neighbor_allgather, 7, 0, 3) FERRY_MPI(Ineighbor_allgather, 8, 0, 3) FERRY_MPI(Neighbor_allgather_init, 9, 0, 3)
FERRY_MPI(Neighbor_allgatherv, 8, 0, 3) FERRY_MPI(Ineighbor_allgatherv, 9, 0, 3)
FERRY_MPI(Neighbor_allgatherv_init, 10, 0, 3)
FERRY_MPI(Neighbor_alltoall, 7, 0, 3) FERRY_MPI(Ineighbor_alltoall, 8, 0, 3) FERRY_MPI(Neighbor_alltoall_init, 9, 0, 3)
FERRY_MPI(Neighbor_alltoallv, 9, 0, 4) FERRY_MPI(Ineighbor_alltoallv, 10, 0, 4) FERRY_MPI(Neighbor_alltoallv_init, 11, 0, 4)
FERRY_MPI(Neighbor_alltoallw, 9, 0, 4) FERRY_MPI(Ineighbor_alltoallw, 10, 0, 4) FERRY_MPI(Neighbor_alltoallw_init, 11, 0, 4)

FERRY_MPI(Win_create, 6, 0) FERRY_MPI_PLAIN(Win_attach, 3, 1)
FERRY_MPI(Put, 8, 0) FERRY_MPI(Rput, 9, 0) FERRY_MPI(Get, 8, 0) FERRY_MPI(Rget, 9, 0)
FERRY_MPI(Accumulate, 9, 0) FERRY_MPI(Raccumulate, 10, 0)
FERRY_MPI(Get_accumulate, 12, 0, 3) FERRY_MPI(Rget_accumulate, 13, 0, 3)
FERRY_MPI_PLAIN(Fetch_and_op, 7, 0, 1) FERRY_MPI_PLAIN(Compare_and_swap, 7, 0, 1, 2)

#define FERRY_MPI_FILE(verb)                                                                          \
  FERRY_MPI(File_##verb, 5, 1) FERRY_MPI(File_i##verb, 5, 1)                                          \
  FERRY_MPI(File_##verb##_all, 5, 1) FERRY_MPI(File_i##verb##_all, 5, 1)                              \
  FERRY_MPI(File_##verb##_at, 6, 2) FERRY_MPI(File_i##verb##_at, 6, 2)                                \
  FERRY_MPI(File_##verb##_at_all, 6, 2) FERRY_MPI(File_i##verb##_at_all, 6, 2)                        \
  FERRY_MPI(File_##verb##_shared, 5, 1) FERRY_MPI(File_i##verb##_shared, 5, 1)                        \
  FERRY_MPI(File_##verb##_ordered, 5, 1) FERRY_MPI(File_##verb##_ordered_begin, 4, 1)                 \
  FERRY_MPI(File_##verb##_all_begin, 4, 1) FERRY_MPI(File_##verb##_at_all_begin, 5, 2)
FERRY_MPI_FILE(read)
FERRY_MPI_FILE(write)

#define FERRY_VERSIONED(name, version, ...) FERRY_ESCAPES(name, __VA_ARGS__) FERRY_ALSO_VERSION(name, version)

FERRY_VERSIONED(ibv_reg_mr, "IBVERBS_1.1", 4, 1)
FERRY_VERSIONED(ibv_rereg_mr, "IBVERBS_1.1", 6, 3)
FERRY_VERSIONED(ibv_reg_mr_iova, "IBVERBS_1.7", 5, 1)
FERRY_VERSIONED(ibv_reg_mr_iova2, "IBVERBS_1.8", 5, 1)

FERRY_VERSIONED(clCreateBuffer, "OPENCL_1.0", 5, 3)
FERRY_VERSIONED(clCreateBufferWithProperties, "OPENCL_3.0", 6, 4)
FERRY_VERSIONED(clCreateImage, "OPENCL_1.2", 6, 4)
FERRY_VERSIONED(clCreateImage2D, "OPENCL_1.0", 8, 6)
FERRY_VERSIONED(clCreateImage3D, "OPENCL_1.0", 10, 8)
FERRY_VERSIONED(clEnqueueReadBuffer, "OPENCL_1.0", 9, 5)
FERRY_VERSIONED(clEnqueueWriteBuffer, "OPENCL_1.0", 9, 5)
FERRY_VERSIONED(clEnqueueReadBufferRect, "OPENCL_1.1", 14, 10)
FERRY_VERSIONED(clEnqueueWriteBufferRect, "OPENCL_1.1", 14, 10)
FERRY_VERSIONED(clEnqueueReadImage, "OPENCL_1.0", 11, 7)
FERRY_VERSIONED(clEnqueueWriteImage, "OPENCL_1.0", 11, 7)
FERRY_VERSIONED(clEnqueueSVMMemcpy, "OPENCL_2.0", 8, 2, 3)
FERRY_VERSIONED(clSetKernelArgSVMPointer, "OPENCL_2.0", 3, 2)

// The names with a suffix are those of a program that has a default stream for each thread.
#define FERRY_CUDA(name, suffix, ...) FERRY_ESCAPES(name, __VA_ARGS__) FERRY_ESCAPES(name##suffix, __VA_ARGS__)
FERRY_ESCAPES(cuMemHostRegister_v2, 3, 0)
FERRY_CUDA(cuMemcpy, _ptds, 3, 0, 1) FERRY_CUDA(cuMemcpyAsync, _ptsz, 4, 0, 1)
FERRY_CUDA(cuMemcpyHtoD_v2, _ptds, 3, 1) FERRY_CUDA(cuMemcpyHtoDAsync_v2, _ptsz, 4, 1)
FERRY_CUDA(cuMemcpyDtoH_v2, _ptds, 3, 0) FERRY_CUDA(cuMemcpyDtoHAsync_v2, _ptsz, 4, 0)

#define FERRY_CUDART_PLAIN(name, ...) \
  FERRY_VERSIONED(name, "libcudart.so.11.0", __VA_ARGS__) \
  FERRY_ALSO_VERSION(name, "libcudart.so.12") FERRY_ALSO_VERSION(name, "libcudart.so.13")
#define FERRY_CUDART(name, suffix, ...) FERRY_CUDART_PLAIN(name, __VA_ARGS__) FERRY_CUDART_PLAIN(name##suffix, __VA_ARGS__)
FERRY_CUDART_PLAIN(cudaHostRegister, 3, 0)
FERRY_CUDART(cudaMemcpy, _ptds, 4, 0, 1) FERRY_CUDART(cudaMemcpyAsync, _ptsz, 5, 0, 1)
FERRY_CUDART(cudaMemcpy2D, _ptds, 7, 0, 2) FERRY_CUDART(cudaMemcpy2DAsync, _ptsz, 8, 0, 2)
FERRY_CUDART(cudaMemcpyToSymbol, _ptds, 5, 1) FERRY_CUDART(cudaMemcpyToSymbolAsync, _ptsz, 6, 1)
FERRY_CUDART(cudaMemcpyFromSymbol, _ptds, 5, 0) FERRY_CUDART(cudaMemcpyFromSymbolAsync, _ptsz, 6, 0)

// These two libraries make their system calls without libc.
#define FERRY_ASYNCHRONOUS(name, version, count) \
  FERRY_FORWARD(name, count, note_asynchronous_io()) FERRY_ALSO_VERSION(name, version)
FERRY_ASYNCHRONOUS(io_setup, "LIBAIO_0.4", 2)
FERRY_ASYNCHRONOUS(io_queue_init, "LIBAIO_0.1", 2)
FERRY_ASYNCHRONOUS(io_uring_queue_init, "LIBURING_2.0", 3)
FERRY_ASYNCHRONOUS(io_uring_queue_init_params, "LIBURING_2.0", 3)
FERRY_ASYNCHRONOUS(io_uring_queue_mmap, "LIBURING_2.0", 3)
FERRY_ASYNCHRONOUS(io_uring_queue_init_mem, "LIBURING_2.5", 5)

// clang-format on

}  // namespace ferry::heap
