#include <ferry/expression.hpp>
#include <ferry/nd.hpp>
#include <ferry/random.hpp>

#include "array/strides.hpp"
#include "runtime/memory/storage.hpp"
#include "subscripts.hpp"
#include "values.hpp"

namespace ferry::python {
namespace {

using nd::array;
using arrays = std::vector<const array*>;

std::vector<nd::operand> operands_of(const arrays& given) {
  std::vector<nd::operand> all;
  all.reserve(given.size());
  for (const array* each : given) all.emplace_back(*each);
  return all;
}

std::pair<array, array> as_pair(nd::values_and_places found) {
  return {std::move(found.values), std::move(found.places)};
}

void assign(array& to, nb::handle value) {
  // `a[1:] += 1` ends by assigning the view to itself.
  if (const array* other = nullptr;
      nb::try_cast(value, other) && other->shares_elements_with(to) && other->layout() == to.layout())
    return;
  const array_or_number given(value);
  released([&] { to.assign(given.get()); });
}

/// Assigns a result that the caller has no more use for, which then names `to`. If the result stayed alive, the
/// elements that it reads would be copied before they are overwritten.
void absorb(array& to, array& result) { to.assign(std::exchange(result, to.alias())); }

nb::object shape_as_tuple(const array& x) {
  nb::object sizes = nb::steal(PyTuple_New(x.rank()));
  if (!sizes.is_valid()) throw nb::python_error();
  for (int axis = 0; axis < x.rank(); ++axis)
    PyTuple_SET_ITEM(sizes.ptr(), axis, nb::int_(x.shape()[axis]).release().ptr());
  return sizes;
}

/// An int of over 64 bits has become a float, which would round the integers that it meets.
nd::operand operand_beside(const array_or_number& other, nd::operation op, const array_or_number& given) {
  using enum nd::operation;
  const std::optional<double> huge = given.huge_int();
  if (!huge || other.get().type() >= dtype::float32) return given.get();
  if (op < nd::operation::atan2 && op != divide)
    throw argument_error("an int of over 64 bits does not fit an array of integers; convert one of them to float");
  // Twice as far away, it compares as the exact value does.
  return op >= equal && op <= greater_equal ? 2 * *huge : *huge;
}

/// The host's address of the first element, and whether the array is all of its storage in row-major order.
std::pair<std::uintptr_t, bool> place_for_writing(const array& x) {
  const nd::stored_elements stored = x.in_memory(true);
  const std::size_t bytes = static_cast<const runtime::storage&>(*stored.storage).bytes();
  return {std::bit_cast<std::uintptr_t>(stored.storage->host_data) + stored.layout.offset * size_of(x.type()),
          nd::is_row_major(stored.layout) && bytes == x.size() * size_of(x.type())};
}

void bind_class(nb::module_& core) {
  nb::class_<array>(core, "Array")
      .def_prop_ro("type", [](const array& x) { return static_cast<int>(x.type()); })
      .def_prop_ro("shape", shape_as_tuple)
      .def_prop_ro("ndim", &array::rank)
      .def_prop_ro("size", &array::size)
      .def_prop_ro("strides", [](const array& x) { return x.layout().strides; })
      .def_prop_ro("device", &array::device)
      .def("view", basic_view, nb::arg().none())
      .def("read", basic_read, nb::arg().none())
      .def("transpose", &array::transpose)
      .def("at", &array::at)
      .def("permute", &array::permute)
      .def("broadcast_to", &array::broadcast_to)
      .def("reshape", &array::reshape, without_gil())
      .def("restrided",
           [](const array& x, nd::shape sizes, std::vector<std::int64_t> strides, std::int64_t shift) {
             return x.with_layout({std::move(sizes), std::move(strides), x.layout().offset + shift});
           })
      .def("place_for_writing", place_for_writing, without_gil())
      .def("shares_elements_with", &array::shares_elements_with)
      .def("assign", assign)
      .def("absorb", absorb, without_gil())
      .def(
          "copy", [](const array& x) { return x; }, without_gil())
      .def(
          "cast", [](const array& x, int type) { return nd::cast(x, static_cast<dtype>(type)); }, without_gil())
      .def(
          "to_device", [](const array& x, const device& home) { return nd::to_device(x, home); }, without_gil())
      .def("item", [](const array& x) { return to_python(released([&] { return x.item(); })); })
      .def("read_into", [](const array& x, nb::handle to) {
        const buffer memory(to);
        released([&] { x.to_host(memory->buf); });
      });
}

void bind_making(nb::module_& core) {
  core.def("from_host", [](nb::handle values, int type, const device& home) {
    const buffer memory(values);
    const nd::layout places = memory.layout();
    return released([&] { return array::from_host(memory->buf, static_cast<dtype>(type), places, home); });
  });
  core.def("full", [](const nd::shape& sizes, nb::handle value, int type, const device& home) {
    const nd::scalar number = to_scalar(value).value_or(false).to(static_cast<dtype>(type));
    return released([&] { return nd::full(sizes, number, home); });
  });
  core.def("iota", &nd::iota, without_gil());
  core.def("evaluate", &nd::evaluate, without_gil());
  nb::class_<random::philox>(core, "Philox")
      .def(nb::init<std::uint64_t, std::uint64_t>())
      .def(
          "draw",
          [](random::philox& stream, bool is_normal, bool is_double, std::size_t count, const device& home) {
            if (is_double)
              return to_array(is_normal ? stream.normal<double>(count, home) : stream.uniform<double>(count, home));
            return to_array(is_normal ? stream.normal<float>(count, home) : stream.uniform<float>(count, home));
          },
          without_gil());
}

void bind_operations(nb::module_& core) {
  core.def("operation", [](std::string_view name) {
    const std::optional<nd::operation> found = nd::find_operation(name);
    if (!found) throw nb::key_error();
    return static_cast<int>(*found);
  });
  core.def("unary", [](int op, const array& x) { return nd::apply(static_cast<nd::operation>(op), x); }, without_gil());
  core.def("binary", [](int op, nb::handle a, nb::handle b) {
    const array_or_number left(a);
    const array_or_number right(b);
    const auto how = static_cast<nd::operation>(op);
    return released([&] { return nd::apply(how, operand_beside(right, how, left), operand_beside(left, how, right)); });
  });
  core.def("where", [](const array& condition, nb::handle a, nb::handle b) {
    const array_or_number left(a);
    const array_or_number right(b);
    return released([&] { return nd::where(condition, left.get(), right.get()); });
  });
  using axes = const std::vector<int>&;
  core.def(
      "reduce",
      [](int how, const array& x, axes along, bool keep) {
        return nd::reduce(static_cast<nd::fold>(how), x, along, keep);
      },
      without_gil());
  core.def(
      "arg_reduce",
      [](int how, const array& x, axes along, bool keep) {
        return nd::arg_reduce(static_cast<nd::fold>(how), x, along, keep).places;
      },
      without_gil());
  core.def(
      "scan", [](int how, const array& x, int axis) { return nd::scan(static_cast<nd::fold>(how), x, axis); },
      without_gil());
  core.def(
      "sort", [](const array& x, int axis, bool descending) { return nd::sort(x, axis, descending); }, without_gil());
  core.def(
      "arg_sort", [](const array& x, int axis, bool descending) { return as_pair(nd::arg_sort(x, axis, descending)); },
      without_gil());
  core.def(
      "search_sorted",
      [](const array& sorted, const array& values, bool right) { return nd::search_sorted(sorted, values, right); },
      without_gil());
  core.def("matmul", [](const array& a, const array& b) { return nd::matmul(a, b); }, without_gil());
  core.def(
      "gather",
      [](const array& x, const arrays& indices, int axis) { return nd::gather(x, operands_of(indices), axis); },
      without_gil());
  core.def(
      "scatter",
      [](array& to, const arrays& indices, const array& values, int axis) {
        nd::scatter(to, operands_of(indices), values, axis);
      },
      without_gil());
  core.def(
      "take_along", [](const array& x, const array& indices, int axis) { return nd::take_along(x, indices, axis); },
      without_gil());
  core.def("nonzero", [](const array& x) { return nd::nonzero(x); }, without_gil());
  core.def(
      "concatenate", [](const arrays& parts, int axis) { return nd::concatenate(operands_of(parts), axis); },
      without_gil());
}

}  // namespace

void bind_arrays(nb::module_& core) {
  bind_class(core);
  bind_making(core);
  bind_operations(core);
}

}  // namespace ferry::python
