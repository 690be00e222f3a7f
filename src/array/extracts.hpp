// An extract is an array that is much smaller than a storage that it reads, such as a copy of one row. While it is
// lazy it fuses, but it keeps all of that storage alive, and a write to the storage must first copy all of it. So each
// thread lists its recent extracts, and detaches those that are still in use when either cost is about to arise.
#pragma once

#include "array/variable.hpp"

namespace ferry::nd {

/// Call with a graph_lock, when a variable has got new contents. If they are an extract, this lists it. It also
/// detaches the extracts of storages that the contents may be about to replace.
void note_contents(const std::shared_ptr<variable>& changed);

/// Call with a graph_lock, before a write to the storage.
void detach_extracts_of(const runtime::storage& memory);

}  // namespace ferry::nd
