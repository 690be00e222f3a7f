// The part of an array that assignments change. What a node stands for never changes.
#pragma once

#include "array/node.hpp"

namespace ferry::nd {

/// The elements that an array and its views share. They are a node, which others may share too, until they are
/// written in part; from then on they are a storage of the variable's own. Its methods need a graph_lock.
struct variable : std::enable_shared_from_this<variable> {
  explicit variable(node_ptr contents);
  variable(std::unique_ptr<runtime::storage> borrowed, dtype element_type, layout places, std::shared_ptr<void> lender);
  variable(const variable&) = delete;
  variable& operator=(const variable&) = delete;
  ~variable() { runtime::storage::release(std::move(own_)); }

  /// The view's elements as they are now.
  node_ptr read(const layout& view);
  void write(const layout& view, node_ptr value);
  runtime::storage& own_storage();
  bool has_own_storage() const { return own_ != nullptr; }
  /// Null once it has its own storage.
  node_ptr shared_contents() const;
  /// Makes the shared contents independent of what they were made from.
  void detach();

  const dtype type;
  const device home;
  const graph_ptr graph;
  const layout whole;  ///< to which the views' strides and offsets refer

 private:
  bool is_whole(const layout& view) const;
  void store_whole();

  std::shared_ptr<void> lender_;
  node_ptr shared_;
  std::unique_ptr<runtime::storage> own_;
};

}  // namespace ferry::nd
