#include "loops.hpp"

#include "captures.hpp"

namespace ferry::python {
namespace {

bool has_small_indices(std::int64_t first, const std::vector<std::uint64_t>& counts) {
  return is_small(first) &&
         std::ranges::all_of(counts, [&](std::int64_t count) { return is_small(count) && is_small(first + count); });
}

/// A Python function's loop, for captures of one signature.
class loop {
 public:
  /// `values`, `first` and `counts` are those of the first call.
  loop(nb::handle assumed, const nb::list& values, nb::handle body, std::int64_t first,
       const std::vector<std::uint64_t>& counts, nb::handle combine, nb::handle init, bool is_fast)
      : needs_small_indices_(has_small_indices(first, counts)), signature_(assumed, values) {
    definitions all;
    transpile::loop_translation made = all.translating([&] {
      return transpile::to_loop(
          {&all.of(body), static_cast<int>(counts.size()), combine.is_none() ? nullptr : &all.of(combine),
           init.is_none() ? nullptr : &all.of(init), needs_small_indices_, is_fast},
          signature_.slots);
    });
    signature_.is_written = made.is_written;
    result = describe(made.result);
    result_size_ = made.result_size;
    code_ = released([&] { return compile_loop(std::move(made), signature_.slots, false); });
  }

  /// None if the values do not fit the signature, or the indices are no longer small; else the bytes of the result.
  nb::object run(const nb::list& values, std::int64_t first, const std::vector<std::uint64_t>& counts,
                 std::optional<device> target) {
    captures given;
    if ((needs_small_indices_ && !has_small_indices(first, counts)) || !signature_.capture_all(values, given))
      return nb::none();
    detail::index_box box{counts.size(), {static_cast<std::uint64_t>(first), 0, 0}};
    std::ranges::copy(counts, box.count);
    std::string bytes(result_size_, '\0');
    const bool fits = released([&] {
      if (!signature_.place(given, target)) return false;
      std::vector<std::uint64_t> root = signature_.root_of(given);
      code_->run(target ? &*target : nullptr, root, box, bytes.empty() ? nullptr : bytes.data());
      return true;
    });
    return fits ? nb::object(nb::bytes(bytes.data(), bytes.size())) : nb::none();
  }

  nb::object result;

 private:
  bool needs_small_indices_;
  signature signature_;
  std::size_t result_size_ = 0;
  std::unique_ptr<source::generated_loop> code_;
};

/// (dtype's name, sizes, strides, unit axis), or None for a value that no slot can hold.
nb::object describe_capture(nb::handle value) {
  const capture given(value);
  if (!given.is_usable) return nb::none();
  return nb::make_tuple(to_string(given.kind.type), given.places.shape, given.places.strides, given.unit_axis);
}

}  // namespace

std::unique_ptr<source::generated_loop> compile_loop(transpile::loop_translation made,
                                                     const std::vector<transpile::slot>& slots, bool has_other_way) {
  std::vector<std::string> failures = describe(made.checks);
  return translated::compile(std::move(made), slots, std::move(failures), has_other_way);
}

void bind_loops(nb::module_& core) {
  nb::class_<loop>(core, "Loop")
      .def(nb::init<nb::handle, const nb::list&, nb::handle, std::int64_t, const std::vector<std::uint64_t>&,
                    nb::handle, nb::handle, bool>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg())
      .def_ro("result", &loop::result)
      .def("run", &loop::run, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  core.def("describe_capture", describe_capture);
}

}  // namespace ferry::python
