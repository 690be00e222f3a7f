// The JSON forms that several files use. A file that lacked one would instantiate the library's templates differently.
#pragma once

#include <nlohmann/json.hpp>

#include "module/module.hpp"

namespace ferry::module {

NLOHMANN_JSON_SERIALIZE_ENUM(extent_kind, {{extent_kind::fixed, "fixed"},
                                           {extent_kind::end_pointer, "end_pointer"},
                                           {extent_kind::count, "count"},
                                           {extent_kind::text, "text"},
                                           {extent_kind::storage, "storage"},
                                           {extent_kind::unknown, "unknown"},
                                           {extent_kind::argument, "argument"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(site, file, line)

}  // namespace ferry::module
