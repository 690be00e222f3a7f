// Random programs over rows, lists and trees, which the host and a device both read and write. Each runs serially
// first, and then must see the same values with Ferry's loops.
//
// STAYING_RUN=FIRST,COUNT,STEPS runs COUNT programs of STEPS steps each, from the seed FIRST.

#include <malloc.h>
#include <sys/wait.h>

#include <future>
#include <list>
#include <mutex>
#include <numeric>
#include <optional>

#include "memory/staying_channels.hpp"
#include "memory/staying_runs.hpp"
#include "memory/staying_structures.hpp"

namespace staying {
namespace {

word digest_of_row(words row) {
  return std::accumulate(row.begin(), row.end(), word{1}, [](word total, word each) { return total * 31 + each; });
}

struct observation {
  const char* step;
  word seen;
};

template <class Runner>
class linked_program {
 public:
  explicit linked_program(unsigned seed) : engine_(seed) {
    make_rows();
    make_vectors();
    grow_lists();
    grow_tree();
  }

  observation step() {
    using self = linked_program;
    static constexpr std::pair<const char*, word (self::*)()> actions[] = {
        {"loop over rows", &self::loop_over_rows},   {"loop over vectors", &self::loop_over_vectors},
        {"loop over lists", &self::loop_over_lists}, {"loop over the tree", &self::loop_over_tree},
        {"loop over one row", &self::loop_over_row}, {"host read", &self::read_on_host},
        {"host write", &self::write_on_host},        {"I/O", &self::copy_by_kernel},
        {"reshape rows", &self::reshape_rows},       {"reshape nodes", &self::reshape_nodes},
        {"two threads", &self::use_two_threads},     {"process", &self::disturb_process}};
    // Loops come in runs, since a walk is remembered from one to the next.
    if (below(3) != 0) action_ = below(3) == 0 ? below(4) : below(std::size(actions));
    std::optional<ferry::device_scope> on;
    if (below(12) == 0) on.emplace("host");
    return {actions[action_].first, (this->*actions[action_].second)()};
  }

  word digest_of_all() {
    word total = digest_of(tree_.root);
    for (int k = 0; k < rows_->size(); ++k) total = total * 31 + digest_of_row(rows_->row(k));
    for (std::vector<word>& row : vectors_.rows) total = total * 31 + digest_of_row(row);
    for (int k = 0; k < list_count; ++k) total = total * 31 + digest_of(lists_.first(k));
    return total;
  }

 private:
  static constexpr int list_count = 200;

  int below(int bound) { return engine_() % bound; }
  word salt() { return engine_(); }
  word key() { return below(tree_.keys); }

  /// Mostly small or medium, and now and then large.
  word row_length() { return below(200) == 0 ? 16'300 + below(200) : below(below(3) == 0 ? 1500 : 130); }

  words any_row() {
    return below(2) == 0 ? rows_->row(below(rows_->size())) : words(vectors_.rows[below(vectors_.rows.size())]);
  }

  // A table of many rows is a large allocation itself.
  void make_rows() {
    const bool are_many = below(4) == 0;
    rows_.reset();  // so that the new rows may take the old ones' places
    rows_ = std::make_unique<c_rows<Runner>>(are_many ? 8200 : 1 + below(300));
    for (int k = 0; k < rows_->size(); ++k) rows_->resize_row(k, are_many ? below(9) : row_length(), k);
  }

  void make_vectors() {
    const bool are_many = below(4) == 0;
    vectors_.rows = decltype(vectors_.rows)(are_many ? 2800 : 1 + below(300));
    for (std::vector<word>& row : vectors_.rows) row.assign(are_many ? below(9) : row_length(), 7);
  }

  void grow_lists() {
    for (int count = below(3000); count > 0; --count) lists_.push(below(list_count), count);
  }

  void grow_tree() {
    for (int count = below(3000); count > 0; --count) tree_.set(key(), count);
  }

  word loop_over_rows() {
    const int first = below(2) * below(rows_->size());
    if (below(3) == 0) return rows_->checksum();
    rows_->update(first, rows_->size() - first, salt());
    return 0;
  }

  word loop_over_vectors() {
    vectors_.update(salt());
    return 0;
  }

  word loop_over_lists() {
    below(3) == 0 ? lists_.reverse() : lists_.update(salt());
    return 0;
  }

  word loop_over_tree() {
    const word first = key();
    if (below(2) == 0) return tree_.checksum();
    tree_.update(first, tree_.keys - first, salt());
    return 0;
  }

  word loop_over_row() {
    const words row = any_row();
    if (below(2) == 0) return loops<Runner>::checksum(row.data(), row.size());
    loops<Runner>::update(row.data(), row.size(), 1, salt());
    return 0;
  }

  word read_on_host() {
    switch (below(4)) {
      case 0: return digest_of_all();
      case 1: return digest_of(lists_.first(below(list_count)));
      case 2: return digest_of(tree_.link_to(key()));
      default: return digest_of_row(any_row());
    }
  }

  word write_on_host() {
    const word value = salt();
    if (below(2) == 0) {
      for (word& each : any_row()) each ^= value;
    } else if (node* found = below(2) == 0 ? lists_.first(below(list_count)) : tree_.link_to(key())) {
      found->value = value;
    }
    return 0;
  }

  word copy_by_kernel() {
    const words from = any_row();
    const words to = any_row();
    const std::size_t count = std::min(from.size(), to.size());
    const channel& way = channels[below(channels.size())];
    if (from.data() != to.data() && count != 0) way.copy(from.first(count), to.first(count));
    return 0;
  }

  word reshape_rows() {
    const int row = below(rows_->size());
    std::vector<word>& vector = vectors_.rows[below(vectors_.rows.size())];
    const word length = row_length();
    switch (below(9)) {
      case 0: rows_->resize_row(row, length, salt()); break;
      case 1: rows_->replace_row(row, length, salt()); break;
      case 2: rows_->swap_rows(row, below(rows_->size())); break;
      case 3: vector.push_back(salt()); break;
      case 4: vector.resize(length); break;
      case 5: vector = std::vector<word>(length, salt()); break;
      case 6: vectors_.rows.emplace_back(length, salt()); break;
      case 7: make_rows(); break;
      default: make_vectors();
    }
    return 0;
  }

  word reshape_nodes() {
    const int list = below(list_count);
    const word place = key();
    switch (below(8)) {
      case 0: lists_.push(list, salt()); break;
      case 1: lists_.clear(list); break;
      case 2: tree_.set(place, salt()); break;
      case 3: tree_.cut(place); break;
      case 4: grow_lists(); break;
      case 5: grow_tree(); break;
      case 6: delete_nodes(std::exchange(tree_.root, nullptr)); break;
      default:
        for (int k = 0; k < list_count; ++k) lists_.clear(k);
    }
    return 0;
  }

  /// No object is used by both threads, but they share pages.
  word use_two_threads() {
    const word value = salt();
    const int work = below(3);
    const channel& way = channels[below(channels.size())];
    const words row = vectors_.rows[below(vectors_.rows.size())];
    std::future<word> other = std::async(std::launch::async, [&] {
      if (work == 0) {
        vectors_.update(value);
        lists_.reverse();
        return digest_of_row(row);
      }
      for (int k = 0; k < list_count; k += 9) work == 1 ? lists_.push(k, value) : lists_.clear(k);
      loops<Runner>::update(row.data(), row.size(), 1, value);
      std::vector<word> copy(row.size());
      if (!row.empty()) way.copy(row, copy);
      return digest_of_row(copy);
    });
    rows_->update(0, rows_->size(), value);
    tree_.update(0, tree_.keys, value);
    const word own = rows_->checksum();
    return own + other.get();
  }

  word disturb_process() {
    switch (below(8)) {
      case 0: return digest_in_child();
      case 1: {
        // The kernel may read a lock, so the span round it is open from now on.
        const auto room = std::make_unique<std::byte[]>(sizeof(std::mutex) + row_length() * sizeof(word));
        const std::scoped_lock lock(*new (room.get()) std::mutex);
        return 0;
      }
      default: malloc_trim(0); return 0;
    }
  }

  word digest_in_child() {
    const pid_t child = fork();
    if (child == 0) _exit(static_cast<int>(digest_of_all() % 251));
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  std::mt19937 engine_;
  int action_ = 0;
  std::unique_ptr<c_rows<Runner>> rows_;
  nested_vectors<Runner> vectors_;
  lists<Runner> lists_{list_count};
  search_tree<Runner> tree_;
};

template <class Runner>
std::vector<observation> observe(unsigned seed, int steps) {
  std::vector<observation> all(steps + 1);
  linked_program<Runner> running(seed);
  for (int k = 0; k < steps; ++k) all[k] = running.step();
  all.back() = {"the end", running.digest_of_all()};
  return all;
}

/// In a new process, since a span that an earlier test has opened for good would travel.
TEST(StayingLinksDeathTest, RowsAndNodesMoveOnlyWhereTheHostLooks) {
  if (support::is_set("FERRY_MEMORY_LIMIT")) GTEST_SKIP() << "linked data must fit the device";
  const auto run = [] {
    // The first spans also hold objects that go to GoogleTest's library, and so they travel. The data is ten times
    // that.
    constexpr std::uint64_t few_pages = 256 << 10;
    c_rows<ferry_runner> rows(2000);
    for (int k = 0; k < rows.size(); ++k) rows.resize_row(k, 150 + k % 300, 0);
    search_tree<ferry_runner> tree;
    for (word k = 0; k < tree.keys; ++k) tree.set(k * 2731 % tree.keys, 0);
    const auto update_both = [&] {
      rows.update(0, rows.size(), 1);
      tree.update(0, tree.keys, 1);
    };
    update_both();
    expect_moves_at_most(4096, few_pages / 2, update_both);
    expect_moves_at_most(few_pages, few_pages, [&] {
      EXPECT_EQ(std::exchange(rows.row(1000)[0], 100), 2 * 5 + 2);
      rows.update(0, rows.size(), 1);
      EXPECT_EQ(rows.row(1000)[0], 100 * 5 + 2);
    });
    EXPECT_EQ(tree.link_to(77)->value, 4);

    // A counter is as wide as a pointer, but storing one changes no link.
    std::vector<std::list<long>> counters(1000, std::list<long>(100));
    const auto count = [&] {
      ferry::parallel_for(0, 1000, [&](int i) {
        for (long& each : counters[i]) each += i;
      });
    };
    count();
    expect_moves_at_most(few_pages, few_pages, count);
    EXPECT_EQ(counters[7].back(), 14);
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int k = 0; k < result.total_part_count(); ++k) std::cerr << result.GetTestPartResult(k);
    std::exit(result.Failed() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(StayingLinks, RandomProgramsAgreeWithTheirSerialRuns) {
  for_each_run(3, 200, [](unsigned seed, int steps) {
    const std::vector<observation> wanted = observe<serial_runner>(seed, steps);
    const std::vector<observation> got = observe<ferry_runner>(seed, steps);
    const auto wrong = std::ranges::mismatch(got, wanted, {}, &observation::seen, &observation::seen).in1;
    if (wrong == got.end()) return;
    std::string last;
    for (auto each = wrong - std::min<std::ptrdiff_t>(wrong - got.begin(), 20); each <= wrong; ++each)
      last += std::string("\n  ") + each->step;
    ADD_FAILURE() << "Step " << wrong - got.begin() << " saw another value. The last steps:" << last;
  });
}

}  // namespace
}  // namespace staying
