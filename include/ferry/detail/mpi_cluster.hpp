#pragma once

// All of Ferry's calls to MPI.

#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <algorithm>
#include <ferry/detail/cluster.hpp>
#include <ferry/error.hpp>
#include <string>
#include <vector>

namespace ferry::detail {

/// It works on a duplicate of the user's communicator, so that their messages never meet.
class mpi_cluster final : public cluster {
 public:
  explicit mpi_cluster(MPI_Comm users) {
    check(MPI_Comm_dup(users, &own_));
    check(MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(own_, &rank));
    check(MPI_Comm_size(own_, &size));
    MPI_Comm node = MPI_COMM_NULL;
    check(MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node));
    check(MPI_Comm_rank(node, &rank_on_node));
    check(MPI_Comm_free(&node));
  }
  mpi_cluster(const mpi_cluster&) = delete;
  mpi_cluster& operator=(const mpi_cluster&) = delete;
  ~mpi_cluster() override {
    if (is_running()) MPI_Comm_free(&own_);
  }

  /// One for each communicator, which keeps it as an attribute.
  static std::shared_ptr<cluster> of(MPI_Comm users) {
    if (!is_running()) throw argument_error("MPI is not running; use ferry::mpi between MPI_Init and MPI_Finalize");
    if (users == MPI_COMM_NULL)
      throw argument_error("the communicator is MPI_COMM_NULL; call ferry::mpi only on its members");
    static const int key = make_key();
    void* held = nullptr;
    int is_held = 0;
    check(MPI_Comm_get_attr(users, key, static_cast<void*>(&held), &is_held));
    if (is_held == 0) {
      held = new std::shared_ptr<cluster>(std::make_shared<mpi_cluster>(users));
      check(MPI_Comm_set_attr(users, key, held));
    }
    return *static_cast<std::shared_ptr<cluster>*>(held);
  }

  void merge_bits(std::span<std::uint64_t> words) override {
    check(MPI_Allreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()), MPI_UINT64_T, MPI_BOR, own_));
  }

  void all_gather(const void* own, std::size_t bytes, void* all) override {
    check(MPI_Allgather(own, static_cast<int>(bytes), MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, own_));
  }

  void broadcast(void* data, std::size_t bytes, int root) override {
    in_pieces(data, bytes, [&](char* piece, int count) { return MPI_Bcast(piece, count, MPI_BYTE, root, own_); });
  }

  void start_send(const void* data, std::size_t bytes, int to) override {
    in_pieces(const_cast<void*>(data), bytes, [&](const char* piece, int count) {
      return MPI_Isend(piece, count, MPI_BYTE, to, 0, own_, &requests_.emplace_back());
    });
  }

  void start_receive(void* data, std::size_t bytes, int from) override {
    in_pieces(data, bytes, [&](char* piece, int count) {
      return MPI_Irecv(piece, count, MPI_BYTE, from, 0, own_, &requests_.emplace_back());
    });
  }

  void wait_for_messages() override {
    const int status = MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
    check(status);
  }

 private:
  static bool is_running() {
    int has_started = 0;
    int has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started != 0 && has_ended == 0;
  }

  static int make_key() {
    int key = MPI_KEYVAL_INVALID;
    const auto forget = [](MPI_Comm /*users*/, int /*key*/, void* held, void* /*extra*/) -> int {
      delete static_cast<std::shared_ptr<cluster>*>(held);
      return MPI_SUCCESS;
    };
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, nullptr));
    return key;
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(status, text, &length);
    throw device_error("MPI failed: " + std::string(text, length) + "; check the other ranks' output");
  }

  /// MPI counts in int.
  static void in_pieces(void* data, std::size_t bytes, const auto& call) {
    constexpr std::size_t piece = std::size_t{1} << 30;
    for (std::size_t at = 0; at < bytes; at += piece)
      check(call(static_cast<char*>(data) + at, static_cast<int>(std::min(piece, bytes - at))));
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
};

}  // namespace ferry::detail
