#include "backends/host/host_backend.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <ferry/error.hpp>

#include "backends/host/c_compiler.hpp"
#include "backends/host/group_scheduler.hpp"
#include "backends/host/host_threads.hpp"

namespace ferry::runtime {
namespace {

std::byte* at(memory_handle memory, std::size_t offset) { return static_cast<std::byte*>(memory) + offset; }

/// It must have the layout of `ferry_item` in the C prelude.
struct work_item {
  std::uint64_t group[3];
  std::uint32_t local[3];
  std::array<unsigned, 3> size;
  std::byte* memory;
  void (*wait)(detail::group_scheduler*);
  detail::group_scheduler* scheduler;
};

class host_kernel final : public kernel {
 public:
  explicit host_kernel(void* entry) : entry_(reinterpret_cast<decltype(entry_)>(entry)) {}

  unsigned largest_group() const override { return describe_host().largest_group; }

  void launch(const launch_shape& shape, std::span<const memory_handle> buffers,
              std::span<const std::uint64_t> values) override {
    if (shape.local_bytes > 0) return launch_groups(shape, buffers, values);
    run_on_threads(shape.groups[0], [&](std::uint64_t from, std::uint64_t to) {
      for (std::uint64_t group = from; group < to; ++group) entry_(buffers.data(), values.data(), group);
    });
  }

 private:
  void launch_groups(const launch_shape& shape, std::span<const memory_handle> buffers,
                     std::span<const std::uint64_t> values) const {
    detail::group_shape grid{.local_bytes = shape.local_bytes};
    for (std::size_t k = 0; k < 3; ++k) grid.items[k] = shape.groups[k] * (grid.group[k] = shape.group[k]);
    const auto run_item = [&](const detail::host_item& given) {
      work_item item{.size = shape.group,
                     .memory = given.local_memory,
                     .wait = detail::wait_at_barrier,
                     .scheduler = given.scheduler};
      std::ranges::copy(given.group, item.group);
      std::ranges::copy(given.local, item.local);
      entry_(buffers.data(), values.data(), std::bit_cast<std::uint64_t>(&item));
    };
    try {
      run_on_threads(shape.groups[0] * shape.groups[1] * shape.groups[2], [&](std::uint64_t from, std::uint64_t to) {
        detail::group_scheduler scheduler(grid, run_item);
        for (std::uint64_t group = from; group < to; ++group) scheduler.run(group);
      });
    } catch (const error& of_scheduler) {
      throw kernel_error(of_scheduler.what());
    }
  }

  void (*entry_)(const memory_handle* buffers, const std::uint64_t* values, std::uint64_t group);
};

class host_program final : public program {
 public:
  host_program(std::string binary, std::shared_ptr<void> library)
      : binary_(std::move(binary)), library_(std::move(library)) {}

  std::unique_ptr<kernel> find(const char* name) override {
    return std::make_unique<host_kernel>(dlsym(library_.get(), (std::string("ferry_run_") + name).c_str()));
  }

  std::string binary() override { return binary_; }

 private:
  std::string binary_;
  std::shared_ptr<void> library_;
};

class host_backend final : public backend {
 public:
  memory_handle allocate(std::size_t bytes) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, 256, bytes) != 0) throw out_of_memory("the system has no more to give");
    return memory;
  }

  memory_handle wrap(void* /*host*/, std::size_t /*bytes*/, bool /*writable*/) override { throw_own_memory(); }
  std::size_t size_of(memory_handle /*foreign*/, std::size_t /*wanted*/) override { throw_own_memory(); }
  std::unique_ptr<staging_slot> make_staging_slot(std::size_t /*bytes*/) override { throw_own_memory(); }
  void publish(memory_handle /*wrapped*/, std::size_t /*bytes*/) override {}
  void release(memory_handle memory) noexcept override { std::free(memory); }

  void upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes) override {
    std::memcpy(at(to, offset), from, bytes);
  }

  void download(memory_handle from, std::size_t offset, void* to, std::size_t bytes) override {
    std::memcpy(to, at(from, offset), bytes);
  }

  void copy(memory_handle from, std::size_t from_offset, memory_handle to, std::size_t to_offset,
            std::size_t bytes) override {
    std::memcpy(at(to, to_offset), at(from, from_offset), bytes);
  }

  void fill(memory_handle to, std::size_t words, std::uint32_t word) override {
    std::fill_n(static_cast<std::uint32_t*>(to), words, word);
  }

  std::string compiler_identity(const build_options& /*options*/) override { return c_compiler_identity(); }

  std::unique_ptr<program> build(const std::string& source, const build_options& options) override {
    std::unique_ptr<program> built = load(compile_c(source), options);
    if (built == nullptr) throw build_error("what the C compiler made cannot be loaded", dlerror());
    return built;
  }

  std::unique_ptr<program> load(const std::string& binary, const build_options& /*options*/) override {
    std::shared_ptr<void> library = load_library(binary);
    return library == nullptr ? nullptr : std::make_unique<host_program>(binary, std::move(library));
  }

  void finish() override {}
  queue_handle native_queue() override { return nullptr; }
  queue_handle make_side_queue() override { throw_own_memory(); }

 private:
  [[noreturn]] static void throw_own_memory() { throw std::logic_error("the host uses its memory as it is"); }
};

}  // namespace

std::unique_ptr<backend> open_host() { return std::make_unique<host_backend>(); }

}  // namespace ferry::runtime
