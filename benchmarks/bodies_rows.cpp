// Loops over rows that are allocated one by one, against the same loops over flat arrays.

#include <utility>

#include "bodies.hpp"
#include "harness.hpp"

namespace {

/// A `T**` as C programs have it: the table and each row come from their own `new[]`.
template <class T>
class row_table {
 public:
  /// Copies the rows that lie between `starts` in `flat`.
  row_table(const std::vector<T>& flat, const std::vector<int>& starts)
      : count_(starts.size() - 1), rows_(new T*[count_]) {
    for (std::size_t row = 0; row < count_; ++row) {
      rows_[row] = new T[starts[row + 1] - starts[row]];
      std::copy(flat.begin() + starts[row], flat.begin() + starts[row + 1], rows_[row]);
    }
  }
  row_table(const row_table&) = delete;
  row_table& operator=(const row_table&) = delete;
  ~row_table() {
    for (std::size_t row = 0; row < count_; ++row) delete[] rows_[row];
    delete[] rows_;
  }

  T** rows() const { return rows_; }

 private:
  std::size_t count_;
  T** rows_;
};

/// Ferry tries schedules and uploads in a loop's first calls, and those are not what is measured.
void compare_warm(const std::string& name, const harness::work& ours, const harness::work& flat, int runs_in_batch) {
  for (int call = 0; call < 8; ++call) {
    ours();
    flat();
  }
  harness::compare(name, harness::waiting_for(ours), harness::waiting_for(flat), runs_in_batch);
}

constexpr int stencil_steps = 10;

template <class Rows>
void smooth_rows(Rows& u, Rows& v, int size) {
  for (int step = 0; step < stencil_steps; ++step, std::swap(u, v)) {
    ferry::parallel_for(ferry::extent{size - 2, size - 2}, [&](int row, int column) {
      const int y = row + 1;
      const int x = column + 1;
      v[y][x] = 0.2F * (u[y][x] + u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x]);
    });
  }
}

std::vector<float> smoothed_serially(std::vector<float> u, int size) {
  std::vector<float> v = u;
  for (int step = 0; step < stencil_steps; ++step, u.swap(v)) {
    for (int y = 1; y < size - 1; ++y) {
      for (int at = y * size + 1; at < (y + 1) * size - 1; ++at) {
        v[at] = 0.2F * (u[at] + u[at - 1] + u[at + 1] + u[at - size] + u[at + size]);
      }
    }
  }
  return u;
}

/// The first steps are checked against the serial loop, and all of them against the flat arrays.
template <class Rows>
void compare_stencil(const std::string& name, Rows u, Rows v, const std::vector<float>& start, int size) {
  std::vector<float> flat_u = start;
  std::vector<float> flat_v = start;
  const auto ours = [&] { smooth_rows(u, v, size); };
  const auto flat = [&] {
    for (int step = 0; step < stencil_steps; ++step, flat_u.swap(flat_v)) harness::smooth(flat_u, flat_v, size);
  };
  const auto gathered = [&] {
    std::vector<float> all;
    for (int y = 0; y < size; ++y) all.insert(all.end(), &u[y][0], &u[y][0] + size);
    return all;
  };
  ours();
  flat();
  harness::require_close(gathered(), smoothed_serially(start, size));
  compare_warm(name, ours, flat, 2);
  harness::require_close(gathered(), flat_u);
}

}  // namespace

void compare_sparse_rows(bool is_small) {
  const int count = is_small ? 1 << 10 : 1 << 20;
  std::vector<int> lengths(count);
  std::vector<int> starts(count + 1);
  for (int row = 0; row < count; ++row) {
    lengths[row] = 24 + static_cast<int>((harness::mixed(row) >> 32) % 17);
    starts[row + 1] = starts[row] + lengths[row];
  }
  // The entries lie near the diagonal, as those of a mesh do.
  std::vector<int> columns = harness::random_integers(starts.back());
  for (int row = 0; row < count; ++row) {
    for (int at = starts[row]; at < starts[row + 1]; ++at) columns[at] = (row + (columns[at] & 4095)) % count;
    std::sort(columns.begin() + starts[row], columns.begin() + starts[row + 1]);
  }
  const std::vector<float> values = harness::random_floats(columns.size(), -1, 1, 1);
  const std::vector<float> x = harness::random_floats(count, -1, 1, 2);
  const row_table column_table(columns, starts);
  const row_table value_table(values, starts);
  int** const row_columns = column_table.rows();
  float** const row_values = value_table.rows();

  std::vector<float> y(count);
  const auto ours = [&] {
    ferry::parallel_for(0, count, [&](int row) {
      float sum = 0;
      for (int k = 0; k < lengths[row]; ++k) sum += row_values[row][k] * x[row_columns[row][k]];
      y[row] = sum;
    });
  };
  const auto flat_row = [&](int row) {
    float sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
    return sum;
  };
  std::vector<float> flat_y(count);
  const auto flat = [&] { ferry::parallel_for(0, count, [&](int row) { flat_y[row] = flat_row(row); }); };
  compare_warm("sparse product over T** (flat)", ours, flat, 10);

  std::vector<float> serial(count);
  for (int row = 0; row < count; ++row) serial[row] = flat_row(row);
  harness::require_close(y, serial);
  harness::require_close(flat_y, serial);
}

void compare_stencil_rows(bool is_small) {
  const int size = is_small ? 64 : 4096;
  const std::vector<float> start = harness::random_floats(size * size, 0, 1, 3);
  std::vector<int> starts(size + 1);
  for (int y = 0; y <= size; ++y) starts[y] = y * size;
  {
    const row_table u(start, starts);
    const row_table v(start, starts);
    compare_stencil("10 steps over float** (flat)", u.rows(), v.rows(), start, size);
  }
  std::vector<std::vector<float>> nested(size);
  for (int y = 0; y < size; ++y) nested[y].assign(start.begin() + starts[y], start.begin() + starts[y + 1]);
  compare_stencil("10 steps over nested vectors (flat)", nested, nested, start, size);
}
