#include <map>
#include <string>
#include <tuple>

#include <ferry/nd/matrices.hpp>

#include "array/numerics/parts.hpp"
#include "array/numerics/subscripts.hpp"

namespace ferry::nd {
namespace {

bool has_label(const axis_labels& all, int label) { return std::ranges::count(all, label) > 0; }

axis_labels labels_where(axis_labels all, const auto& is_kept) {
  std::erase_if(all, [&](int label) { return !is_kept(label); });
  return all;
}

axis_labels chained(std::initializer_list<axis_labels> parts) {
  axis_labels all;
  for (const axis_labels& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// An array in which each label names one axis.
struct einsum_factor {
  int axis_of(int label) const { return static_cast<int>(std::ranges::find(labels, label) - labels.begin()); }

  /// A view with these axes, of size 1 where it has none.
  array arranged(const axis_labels& order) const {
    layout places{{}, {}, values.layout().offset};
    for (const int label : order) {
      const bool is_own = has_label(labels, label);
      places.shape.push_back(is_own ? values.shape()[axis_of(label)] : 1);
      places.strides.push_back(is_own ? values.layout().strides[axis_of(label)] : 1);
    }
    return values.with_layout(std::move(places));
  }

  array values;
  axis_labels labels;
};

class contraction {
 public:
  contraction(const einsum_labels& labels, const std::vector<const array*>& operands) : result_(labels.result) {
    dtype type = dtype::boolean;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      check_same_device("einsum", *operands[0], *operands[k]);
      type = promote(type, operands[k]->type());
      for (const int axis : all_axes(operands[k]->shape()))
        note_size(labels.operands[k][axis], operands[k]->shape()[axis]);
    }
    for (std::size_t k = 0; k < operands.size(); ++k)
      add_factor(operands[k]->type() == type ? operands[k]->alias() : cast(*operands[k], type), labels.operands[k]);
  }

  array run() {
    for (std::size_t k = 0; k < factors_.size(); ++k) sum_own_labels(k);
    while (factors_.size() > 1) {
      const auto [left, right] = cheapest_pair();
      factors_[left] = contracted(left, right);
      factors_.erase(factors_.begin() + right);
    }
    return factors_[0].arranged(result_);
  }

 private:
  [[noreturn]] static void refuse_sizes(int label, std::int64_t a, std::int64_t b) {
    refuse("einsum", "'{}' stands for the sizes {} and {}; give its axes one size",
           label < 0 ? "..." : std::string(1, static_cast<char>(label)), a, b);
  }

  void note_size(int label, std::int64_t size) {
    std::int64_t& known = sizes_.try_emplace(label, 1).first->second;
    if (known == 1) known = size;
    if (size != 1 && size != known) refuse_sizes(label, known, size);
  }

  /// A repeated label takes a diagonal, and an axis that only broadcasts goes.
  void add_factor(const array& x, const axis_labels& labels) {
    layout places{{}, {}, x.layout().offset};
    axis_labels kept;
    for (const int axis : all_axes(x.shape())) {
      const int label = labels[axis];
      const std::int64_t size = x.shape()[axis];
      if (const std::int64_t first = x.shape()[std::ranges::find(labels, label) - labels.begin()]; first != size)
        refuse_sizes(label, first, size);
      if (size != sizes_.at(label)) continue;
      if (!has_label(kept, label)) {
        kept.push_back(label);
        places.shape.push_back(size);
        places.strides.push_back(0);
      }
      places.strides[std::ranges::find(kept, label) - kept.begin()] += x.layout().strides[axis];
    }
    factors_.push_back({x.with_layout(std::move(places)), std::move(kept)});
  }

  /// Whether the result, or a factor other than these two, has the label.
  bool is_needed_beyond(std::size_t left, std::size_t right, int label) const {
    for (std::size_t k = 0; k < factors_.size(); ++k) {
      if (k != left && k != right && has_label(factors_[k].labels, label)) return true;
    }
    return has_label(result_, label);
  }

  shape sizes_of(const axis_labels& labels) const {
    shape sizes;
    for (const int label : labels) sizes.push_back(sizes_.at(label));
    return sizes;
  }

  void sum_own_labels(std::size_t k) {
    einsum_factor& own = factors_[k];
    const auto is_needed = [&](int label) { return is_needed_beyond(k, k, label); };
    std::vector<int> axes;
    for (const int label : own.labels) {
      if (!is_needed(label)) axes.push_back(own.axis_of(label));
    }
    if (!axes.empty()) own = {reduce(fold::sum, own.values, axes), labels_where(own.labels, is_needed)};
  }

  /// The pair with the smallest result, and then with the least work. Outer products come last.
  std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::vector<std::tuple<bool, double, double, std::size_t, std::size_t>> costs;
    for (std::size_t right = 1; right < factors_.size(); ++right) {
      for (std::size_t left = 0; left < right; ++left) {
        bool is_outer = true;
        double results = 1;
        double work = 1;
        for (const auto& [label, size] : sizes_) {
          const int users = has_label(factors_[left].labels, label) + has_label(factors_[right].labels, label);
          is_outer &= users < 2;
          if (users > 0) work *= static_cast<double>(size);
          if (users > 0 && is_needed_beyond(left, right, label)) results *= static_cast<double>(size);
        }
        costs.emplace_back(is_outer, results, work, left, right);
      }
    }
    const auto best = std::ranges::min(costs);
    return {std::get<3>(best), std::get<4>(best)};
  }

  einsum_factor contracted(std::size_t left, std::size_t right) const {
    const einsum_factor& a = factors_[left];
    const einsum_factor& b = factors_[right];
    const axis_labels shared = labels_where(a.labels, [&](int label) { return has_label(b.labels, label); });
    const axis_labels stack = labels_where(shared, [&](int label) { return is_needed_beyond(left, right, label); });
    const axis_labels summed = labels_where(shared, [&](int label) { return !has_label(stack, label); });
    const axis_labels rows = labels_where(a.labels, [&](int label) { return !has_label(shared, label); });
    const axis_labels columns = labels_where(b.labels, [&](int label) { return !has_label(shared, label); });
    axis_labels kept = chained({stack, rows, columns});
    const std::int64_t height = count_of(sizes_of(rows));
    const std::int64_t width = count_of(sizes_of(columns));
    const std::int64_t depth = count_of(sizes_of(summed));
    if (std::min({height, width, depth}) > 1) {
      const std::int64_t matrices = count_of(sizes_of(stack));
      const array product = matmul(a.arranged(chained({stack, rows, summed})).reshape({matrices, height, depth}),
                                   b.arranged(chained({stack, summed, columns})).reshape({matrices, depth, width}));
      return {product.reshape(sizes_of(kept)), kept};
    }
    // Anything thinner fuses into one pass, which follows the larger factor through memory and copies nothing.
    const einsum_factor& larger = a.values.size() >= b.values.size() ? a : b;
    axis_labels order =
        chained({labels_where(kept, [&](int label) { return !has_label(larger.labels, label); }), larger.labels});
    if (factors_.size() == 2 && summed.empty()) order = result_;
    einsum_factor terms{a.arranged(order) * b.arranged(order), order};
    if (summed.empty()) return terms;
    std::vector<int> axes;
    for (const int label : summed) axes.push_back(terms.axis_of(label));
    return {reduce(fold::sum, terms.values, axes),
            labels_where(order, [&](int label) { return has_label(kept, label); })};
  }

  axis_labels result_;
  std::map<int, std::int64_t> sizes_;
  std::vector<einsum_factor> factors_;
};

}  // namespace

array einsum(std::string_view subscripts, const std::vector<const array*>& operands) {
  std::vector<int> ranks;
  ranks.reserve(operands.size());
  for (const array* each : operands) ranks.push_back(each->rank());
  return contraction(parse_subscripts(subscripts, ranks), operands).run();
}

}  // namespace ferry::nd
