#include "runtime/call/link_walk.hpp"

#include <bitset>
#include <map>
#include <unordered_map>

#include "runtime/call/object_finder.hpp"
#include "runtime/call/reached_memory.hpp"
#include "runtime/memory/laziness.hpp"

namespace ferry::runtime {
namespace {

using module::link_kind;
using module::offset_set;

constexpr std::int64_t word_bytes = sizeof(void*);

/// A set of addresses, each with a small tag. Neighbours share an entry, since objects mostly lie close together.
class visited_set {
 public:
  /// False if it was there already.
  bool insert(std::int64_t address, std::size_t tag) {
    const bool is_aligned = address % word_bytes == 0;
    const std::uint64_t unit = is_aligned ? address / word_bytes : address;
    const std::uint64_t key = (unit / entry_bits) << 20 | tag << 1 | (is_aligned ? 1 : 0);
    auto& [last_key, last] = recent_[tag % recent_.size()];
    if (last == nullptr || last_key != key) std::tie(last_key, last) = std::pair(key, &entries_[key]);
    const bool is_new = !last->test(unit % entry_bits);
    last->set(unit % entry_bits);
    return is_new;
  }

 private:
  static constexpr std::size_t entry_bits = 2048;

  std::unordered_map<std::uint64_t, std::bitset<entry_bits>> entries_;
  std::array<std::pair<std::uint64_t, std::bitset<entry_bits>*>, 8> recent_{};
};

/// Reads pointers, and keeps what will tell whether they have changed.
class pointer_reader {
 public:
  pointer_reader(linked_data& made, object_finder& objects, bool may_protect)
      : made_(made), objects_(objects), may_protect_(may_protect) {}

  __attribute__((no_sanitize("address", "thread"))) std::int64_t read(std::int64_t slot) {
    using any_word [[gnu::may_alias, gnu::aligned(1)]] = std::int64_t;
    was_watched_ = is_watched({slot, slot + word_bytes});
    // A stray word may lead into a stack's guard, or into a driver's mapping that another thread is about to end.
    const bool is_safe = was_watched_ || objects_.find(slot).is_whole;
    const std::int64_t value = is_safe ? *reinterpret_cast<const any_word*>(pointer_to(slot)) : copies_.word_at(slot);
    if (!was_watched_) made_.seen.push_back({slot, value, 0});
    return value;
  }

  /// The last pointer may keep its value while its object is freed, and a longer one takes its place.
  void note_end_of_object(std::int64_t end) {
    if (!was_watched_) made_.seen.back().end_of_object = end;
  }

  void protect_pages() {
    for (auto& [end, each] : blocks_) {
      if (each.pages.empty()) continue;
      range_set pages;
      for (std::size_t k = 0; k < each.pages.size(); ++k) {
        if (each.pages[k])
          pages.add(moved({0, page_}, each.home->pages().begin + static_cast<std::int64_t>(k) * page_));
      }
      const runtime_scope scope;
      const std::scoped_lock lock(*each.home);
      made_.can_be_reused &= each.home->watch_links(pages);
      made_.watched.emplace_back(each.home, each.home->links_version());
    }
  }

 private:
  struct read_block {
    block_ptr home;
    std::vector<bool> pages;  ///< empty if it cannot be watched
  };

  bool is_watched(byte_range slot) {
    if (!may_protect_ || contains(unwatched_page_, slot)) return false;
    if (last_ == nullptr || !contains(last_->home->pages(), slot)) last_ = block_with(slot);
    if (last_ == nullptr || last_->pages.empty()) {
      unwatched_page_ = outer_pages({slot.begin, slot.begin + 1});
      return false;
    }
    const std::int64_t start = last_->home->pages().begin;
    last_->pages[(slot.begin - start) >> page_shift_] = last_->pages[(slot.end - 1 - start) >> page_shift_] = true;
    return true;
  }

  read_block* block_with(byte_range slot) {
    if (const auto known = blocks_.lower_bound(slot.end);
        known != blocks_.end() && contains(known->second.home->pages(), slot))
      return &known->second;
    const block_ptr home = find_or_make_span(slot.begin);
    if (home == nullptr || !contains(home->pages(), slot)) return nullptr;
    const std::scoped_lock lock(*home);
    const bool can_watch = home->owner() == block::ownership::heap && home->may_keep();
    return &(blocks_[home->pages().end] = {home, std::vector<bool>(can_watch ? home->pages().size() / page_ : 0)});
  }

  linked_data& made_;
  object_finder& objects_;
  page_copies copies_;
  const bool may_protect_;
  const std::int64_t page_ = page_size();
  const int page_shift_ = std::countr_zero(static_cast<std::uint64_t>(page_));
  std::map<std::int64_t, read_block> blocks_;  ///< by the ends of their pages
  read_block* last_ = nullptr;
  byte_range unwatched_page_;
  bool was_watched_ = false;
};

class walker {
 public:
  walker(const module::module& code, const walk_request& request, link_cache::limits allowed)
      : code_(code),
        made_(std::make_shared<linked_data>(linked_data{.request = request})),
        objects_(storage::all_with_own_host_memory()),
        reader_(*made_, objects_, allowed.may_protect),
        reached_(code, request.keeps_objects),
        links_from_(code.pointees.size()),
        pointers_left_(allowed.most_pointers) {
    for (std::size_t k = 0; k < code.links.size(); ++k) {
      if (code.links[k].source == module::none) links_from_[code.links[k].from].push_back(k);
    }
  }

  link_cache::answer run() {
    for (std::size_t k = 0; k < code_.links.size() && pointers_left_ > 0; ++k) {
      if (code_.links[k].source != module::none) start(k);
    }
    while (!pending_.empty() && pointers_left_ > 0) {
      const visit next = pending_.back();
      pending_.pop_back();
      for (const std::size_t link : links_from_[next.pointee]) {
        is_guessing_ = next.is_guess;
        follow(link, next.address, next.object);
      }
    }
    if (pointers_left_ == 0) return nullptr;
    reader_.protect_pages();
    reached_.describe(*made_);
    return made_;
  }

 private:
  struct visit {
    int pointee;
    std::int64_t address;
    byte_range object;
    bool is_guess;
  };

  void start(std::size_t number) {
    const module::link& link = code_.links[number];
    const link_root& root = made_->request.roots[number];
    if (root.address == 0) return;
    if (link.kind != link_kind::pointer) {
      object_finder::object found = find(root.address);
      // A stack or a segment says less than the source's own size does, unless the body may reach a derived class.
      if (!found.is_whole && !root.bytes.empty() && !code_.pointees[link.to].is_bounded()) found = {root.bytes, true};
      reached_.note_no_slot(link.to);
      return arrive(link.to, root.address, found);
    }
    // A raw pointer may dangle, and its footprint may be longer than its array.
    for (std::int64_t at = root.bytes.begin; at < root.bytes.end;) {
      const byte_range readable = find(at).bytes;
      if (readable.end <= at) return;
      follow(number, root.address, intersection(root.bytes, readable));
      at = readable.end;
    }
  }

  object_finder::object find(std::int64_t address) {
    const object_finder::object found = objects_.find(address);
    if (found.vector != nullptr && std::ranges::count(made_->vectors, found.vector) == 0) {
      found.vector->grant(detail::may_read, {"linked data"}, true);
      made_->vectors.push_back(found.vector);
      made_->can_be_reused = false;
    }
    return found;
  }

  /// Takes a link from each of its places that lie in the object.
  void follow(std::size_t number, std::int64_t address, byte_range object) {
    const module::link& link = code_.links[number];
    const offset_set& at = link.at;
    const bool reads = link.kind != link_kind::same || link.vtable != module::none;
    const byte_range places{std::max(object.begin, address + at.low),
                            std::min(object.end - (reads ? word_bytes : 0), address + at.high) + 1};
    if (places.empty()) return;
    if (at.stride == 0) return step(number, places.begin);

    // Where the code hides the stride, pointers are taken to be aligned.
    const bool is_vague = at.stride < word_bytes;
    const std::int64_t stride = is_vague ? word_bytes : at.stride;
    const std::int64_t member = is_vague ? 0 : address + at.phase;
    const std::int64_t first = places.begin + ((member - places.begin) % stride + stride) % stride;
    // Many pointers may lead into one array, which needs only one pass.
    if (at.low == -offset_set::far && at.high == offset_set::far) {
      if (!visited_.insert(first, code_.pointees.size() + number)) return;
    }
    for (std::int64_t place = first; place < places.end && pointers_left_ > 0; place += stride) {
      const bool may_repeat =
          link.source == module::none && (at.low == -offset_set::far) != (at.high == offset_set::far);
      if (may_repeat && !visited_.insert(place, code_.pointees.size() + number) && at.high == offset_set::far) return;
      step(number, place);
    }
  }

  void step(std::size_t number, std::int64_t place) {
    const module::link& link = code_.links[number];
    if (link.kind == link_kind::same) {
      if (link.vtable == module::none || reader_.read(place) == made_->request.roots[number].vtable)
        arrive(link.to, place, find(place));
      return;
    }
    pointers_left_ -= pointers_left_ > 0 ? 1 : 0;
    const std::int64_t value = reader_.read(place);
    if (link.kind == link_kind::virtual_base) {
      const byte_range distance = moved({0, word_bytes}, value + link.vtable_place);
      if (value <= 0 || !contains(find(distance.begin).bytes, distance)) return;
      const std::int64_t base = place + reader_.read(distance.begin) % offset_set::far;
      return arrive(link.to, base, find(base));
    }

    object_finder::object found = find(value);
    const bool is_indexed = !code_.pointees[link.to].is_bounded();
    if (is_indexed && found.is_whole) reader_.note_end_of_object(found.bytes.end);
    // Three stray words may look like a vector, so the look of one counts only where nothing else gives bounds.
    if (is_indexed && !found.bytes.empty() && (link.starts_vector || (!found.is_known && ferry_heap() == nullptr))) {
      const std::optional<byte_range> elements = as_vector(place, value);
      if (elements && (found.is_known ? contains(found.bytes, *elements) : seems_readable(*elements)))
        found = {*elements, true};
    }
    if (!found.bytes.empty()) reached_.note_pointer(link.to, place, value, found.is_whole ? found.bytes : byte_range{});
    arrive(link.to, value, found);

    // A pointer to a 1-based array lies just before it.
    constexpr std::int64_t widest_element = 16;
    if (is_indexed && !link.starts_vector && (!found.is_whole || value + widest_element >= found.bytes.end)) {
      const object_finder::object next = find(std::min(value, offset_set::far) + widest_element);
      if (next.is_whole && next.bytes.begin > value && (!is_guessing_ || objects_.is_programs(next.bytes.begin))) {
        reached_.note_pointer(link.to, place, value, {});
        enter(link.to, value, next);
      }
    }
  }

  bool seems_readable(byte_range bytes) {
    constexpr std::int64_t samples = 64;
    const std::int64_t step = std::max(page_size(), bytes.size() / samples);
    for (std::int64_t at = bytes.end - 1; at >= bytes.begin; at -= step) {
      if (objects_.find(at).bytes.empty()) return false;
    }
    return !objects_.find(bytes.begin).bytes.empty();
  }

  /// The elements, if the slot may be one of the first two pointers of a std::vector.
  std::optional<byte_range> as_vector(std::int64_t slot, std::int64_t value) {
    for (const std::int64_t header : {slot, slot - word_bytes}) {
      if (objects_.find(header).bytes.empty() || objects_.find(header + 3 * word_bytes - 1).bytes.empty()) continue;
      const std::int64_t begin = reader_.read(header);
      const std::int64_t end = reader_.read(header + word_bytes);
      const std::int64_t last = reader_.read(header + 2 * word_bytes);
      if (begin <= 0 || begin > value || value > end || end > last) continue;
      return byte_range{begin, code_.changes_links ? last : end};
    }
    return std::nullopt;
  }

  void arrive(int pointee, std::int64_t address, const object_finder::object& found) {
    if (is_guessing_ && !found.bytes.empty() && !objects_.is_programs(address)) return;
    if (!found.bytes.empty() && visited_.insert(address, pointee)) enter(pointee, address, found);
  }

  void enter(int pointee, std::int64_t address, object_finder::object found) {
    const module::pointee& used = code_.pointees[pointee];
    if (!found.is_known && !used.is_bounded()) return reached_.note_unbounded(pointee);
    const byte_range wanted = moved(used.reach, address);
    // Without bounds, an object is taken to be as long as the body supposes, where that can be read.
    while (!found.is_known && found.bytes.end < wanted.end && !objects_.find(found.bytes.end).bytes.empty())
      found.bytes.end += page_size();
    while (!found.is_known && found.bytes.begin > wanted.begin && !objects_.find(found.bytes.begin - 1).bytes.empty())
      found.bytes.begin -= page_size();
    constexpr std::int64_t small_object = 512;
    const bool goes_whole = found.is_whole && (found.bytes.size() <= small_object || !used.is_bounded());
    reached_.add(pointee, goes_whole ? found.bytes : intersection(found.bytes, wanted));
    const bool is_guess = is_guessing_ || (!found.is_whole && !used.is_bounded());
    if (!links_from_[pointee].empty()) pending_.push_back({pointee, address, found.bytes, is_guess});
  }

  const module::module& code_;
  const std::shared_ptr<linked_data> made_;
  object_finder objects_;
  pointer_reader reader_;
  reached_memory reached_;
  visited_set visited_;
  std::vector<std::vector<std::size_t>> links_from_;
  std::vector<visit> pending_;
  std::uint64_t pointers_left_;
  /// An array on a stack has no known end, so all words round it are tried. They must not lead into libraries' data.
  bool is_guessing_ = false;
};

}  // namespace

link_cache::answer walk_links(const module::module& code, const walk_request& request, link_cache::limits allowed) {
  const allocations_kept_mapped dangling_pointers_are_safe;
  return walker(code, request, allowed).run();
}

}  // namespace ferry::runtime
