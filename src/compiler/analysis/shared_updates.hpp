#pragma once

// The branches on `ferry.is_shared`, from when they are made until the plain text drops them.

#include <vector>

#include "compiler/analysis/buffers.hpp"
#include "compiler/ir/optimizer.hpp"
#include "compiler/lower/find_updates.hpp"

namespace ferry::compiler {

/// Gives each update its two ways. Returns their positions, by their numbers.
std::vector<store_position> branch_updates(loop_code& loop, llvm::Function& function, optimizer& passes);

/// False if each iteration plainly updates elements of its own, as in `y[i] += x[i]`.
bool may_share_updates(loop_code& loop, const std::vector<traced_access>& accesses);

/// Leaves only the plain ways, once the optimiser has tidied up.
void choose_plain_updates(llvm::Function& function);

}  // namespace ferry::compiler
