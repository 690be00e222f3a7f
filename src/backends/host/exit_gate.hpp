#pragma once

// Lets a body call `exit` on any of the host's threads, and on several at once.

#include <atomic>
#include <thread>

namespace ferry::runtime {

/// The pieces of one loop pass through its gate. When a piece calls `exit`, no more begin, and the exit handlers wait
/// for those that are running, since a static destructor might free their data. Any other piece that calls `exit`
/// sleeps until the process is gone, or it could end the process in the middle of a handler.
///
/// It needs no help from the plugin: `exit` destroys the calling thread's `thread_local` objects before all else.
class exit_gate {
 public:
  template <class Piece>
  void pass(const Piece& piece) {
    const passage inside(*this);
    if (!is_closed_) piece();
  }

 private:
  class passage {
   public:
    explicit passage(exit_gate& gate);
    passage(const passage&) = delete;
    passage& operator=(const passage&) = delete;
    ~passage();

   private:
    exit_gate* outer_;
  };

  struct thread_state;
  static thread_state& this_thread();

  void close();

  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<int> running_ = 0;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace ferry::runtime
