#pragma once

// Checks the arguments of a call of kernel source, and packs them for its module.

#include <ferry/detail/group_shape.hpp>
#include <ferry/detail/kernel_argument.hpp>
#include <source_location>
#include <span>

#include "module/signature.hpp"
#include "runtime/devices/kernel_report.hpp"

namespace ferry::source {

/// One call's arguments, checked against a signature and laid out as module::argument_block says.
class call_arguments {
 public:
  /// Throws argument_error. Local memory is added to the shape.
  call_arguments(const module::signature& signature, std::span<const detail::kernel_argument> given,
                 detail::group_shape& shape, std::size_t rank, const std::source_location& where);

  void set_shape(const detail::group_shape& shape);
  const std::uint64_t* block() const { return words_.data(); }

  std::span<const runtime::local_argument> locals() const { return locals_; }

  /// In the type of the parameter.
  const void* value(std::size_t parameter) const;

 private:
  std::uint64_t add_local(const std::string& name, std::int64_t element_size, const detail::kernel_argument& given,
                          detail::group_shape& shape);

  std::vector<std::uint64_t> words_;
  std::vector<runtime::local_argument> locals_;
};

/// Throws argument_error unless there is one argument for each parameter.
void check_count(const module::signature& signature, std::size_t given, const std::source_location& where);

}  // namespace ferry::source
