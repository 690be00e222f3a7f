#pragma once

// Linked data for the tests of staying, each kind with the few loops that use it. `Runner` is as in staying_loops.hpp.

#include <cstdlib>
#include <vector>

#include "memory/staying_loops.hpp"

namespace staying {

/// A table of rows from malloc. The first word of a row is its length.
template <class Runner>
class c_rows {
 public:
  explicit c_rows(int count) : rows_(static_cast<word**>(std::calloc(count, sizeof(word*)))), count_(count) {}
  c_rows(const c_rows&) = delete;
  c_rows& operator=(const c_rows&) = delete;
  ~c_rows() {
    for (int k = 0; k < count_; ++k) std::free(rows_[k]);
    std::free(static_cast<void*>(rows_));
  }

  int size() const { return count_; }
  words row(int k) const { return {rows_[k] + 1, rows_[k][0]}; }
  void swap_rows(int a, int b) { std::swap(rows_[a], rows_[b]); }

  void resize_row(int k, word length, word fill) {
    const word kept = rows_[k] != nullptr ? std::min(rows_[k][0], length) : 0;
    rows_[k] = static_cast<word*>(std::realloc(rows_[k], (length + 1) * sizeof(word)));  // NOLINT(*-realloc-usage)
    rows_[k][0] = length;
    std::ranges::fill(row(k).subspan(kept), fill);
  }

  void replace_row(int k, word length, word fill) {
    std::free(std::exchange(rows_[k], nullptr));
    resize_row(k, length, fill);
  }

  void update(int first, int count, word salt) {
    Runner::each(count, [rows = rows_ + first, salt](int i) {
      word* row = rows[i];
      for (word j = 1; j <= row[0]; ++j) row[j] = row[j] * 5 + salt + j;
    });
  }

  word checksum() const {
    return Runner::sum(count_, [rows = rows_](int i) {
      word total = i;
      for (word j = 1; j <= rows[i][0]; ++j) total = total * 31 + rows[i][j];
      return total;
    });
  }

 private:
  word** rows_;
  int count_;
};

template <class Runner>
struct nested_vectors {
  std::vector<std::vector<word>> rows;

  void update(word salt) {
    Runner::each(rows.size(), [this, salt](int i) {
      for (word& each : rows[i]) each = each * 3 + salt + i;
    });
  }
};

struct node {
  word key;
  word value;
  node* left = nullptr;
  node* right = nullptr;
};

inline void delete_nodes(node* first) {
  while (first != nullptr) {
    delete_nodes(first->left);
    delete std::exchange(first, first->right);
  }
}

/// Folds a list or a tree on the host.
inline word digest_of(const node* first) {
  word total = 1;
  for (; first != nullptr; first = first->right) total = (total * 31 + first->value) * 7 + digest_of(first->left);
  return total;
}

/// They go to the right. A head that is not counted may dangle.
template <class Runner>
struct lists {
  struct head {
    node* first = nullptr;
    int count = 0;
  };
  std::vector<head> heads;

  explicit lists(int count) : heads(count) {}
  lists(const lists&) = delete;
  lists& operator=(const lists&) = delete;
  ~lists() {
    for (std::size_t k = 0; k < heads.size(); ++k) clear(k);
  }

  node* first(int k) const { return heads[k].count != 0 ? heads[k].first : nullptr; }
  void push(int k, word value) { heads[k] = {new node{0, value, nullptr, first(k)}, heads[k].count + 1}; }

  void clear(int k) {
    delete_nodes(first(k));
    heads[k].count = 0;
  }

  void update(word salt) {
    Runner::each(heads.size(), [all = heads.data(), salt](int i) {
      if (all[i].count == 0) return;
      for (node* each = all[i].first; each != nullptr; each = each->right) each->value = each->value * 3 + salt;
    });
  }

  /// The device changes the links themselves.
  void reverse() {
    Runner::each(heads.size(), [all = heads.data()](int i) {
      if (all[i].count == 0) return;
      node* done = nullptr;
      for (node* each = all[i].first; each != nullptr;) {
        node* next = each->right;
        each->right = done;
        done = each;
        each = next;
      }
      all[i].first = done;
    });
  }
};

template <class Runner>
struct search_tree {
  static constexpr word keys = 1 << 13;
  node* root = nullptr;

  search_tree() = default;
  search_tree(const search_tree&) = delete;
  search_tree& operator=(const search_tree&) = delete;
  ~search_tree() { delete_nodes(root); }

  static node* find(node* each, word key) {
    while (each != nullptr && each->key != key) each = key < each->key ? each->left : each->right;
    return each;
  }

  node*& link_to(word key) {
    node** link = &root;
    while (*link != nullptr && (*link)->key != key) link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    return *link;
  }

  void set(word key, word value) {
    node*& link = link_to(key);
    if (link == nullptr) link = new node{key, 0};
    link->value = value;
  }

  void cut(word key) { delete_nodes(std::exchange(link_to(key), nullptr)); }

  void update(word first_key, int count, word salt) {
    Runner::each(count, [top = root, first_key, salt](int i) {
      if (node* found = find(top, first_key + i)) found->value = found->value * 3 + salt;
    });
  }

  word checksum() const {
    return Runner::sum(keys, [top = root](int i) {
      const node* found = find(top, i);
      return found != nullptr ? found->value * (2 * i + 1) : 0;
    });
  }
};

}  // namespace staying
