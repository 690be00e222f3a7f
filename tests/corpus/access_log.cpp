// An Oclgrind plugin. It prints the size of each buffer when a kernel first reads it, and first writes it.

#include <oclgrind/Context.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>

#include <cstdio>
#include <set>

namespace {

using namespace oclgrind;

class access_log final : public Plugin {
 public:
  using Plugin::Plugin;

  bool isThreadSafe() const override { return false; }

  void memoryLoad(const Memory* in, const WorkItem*, size_t at, size_t) override { note("read", in, at); }
  void memoryLoad(const Memory* in, const WorkGroup*, size_t at, size_t) override { note("read", in, at); }
  void memoryStore(const Memory* in, const WorkItem*, size_t at, size_t, const uint8_t*) override {
    note("write", in, at);
  }
  void memoryStore(const Memory* in, const WorkGroup*, size_t at, size_t, const uint8_t*) override {
    note("write", in, at);
  }
  void memoryAtomicLoad(const Memory* in, const WorkItem*, AtomicOp, size_t at, size_t) override {
    note("read", in, at);
  }
  void memoryAtomicStore(const Memory* in, const WorkItem*, AtomicOp, size_t at, size_t) override {
    note("write", in, at);
  }

 private:
  void note(const char* action, const Memory* in, size_t at) {
    if (in->getAddressSpace() == AddrSpacePrivate || !in->isAddressValid(at)) return;
    const size_t size = in->getBuffer(at)->size;
    if (!seen_.emplace(action, size).second) return;
    std::printf("\nACCESS %s %zu\n", action, size);
    std::fflush(stdout);  // the kernel may never end
  }

  std::set<std::pair<std::string, size_t>> seen_;
};

}  // namespace

extern "C" bool initializePlugins(Context* context) {
  context->registerPlugin(new access_log(context));
  return true;
}
