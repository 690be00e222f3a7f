#pragma once

#include <clang/Sema/Sema.h>

namespace ferry::frontend {

/// Lifts Clang's limits on the kernels of C++ for OpenCL, which are there for drivers that never see these.
void allow_template_kernels(clang::Sema& sema);

}  // namespace ferry::frontend
