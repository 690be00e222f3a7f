#include "plugin/openmp/directive.hpp"

#include <nlohmann/json.hpp>

namespace ferry::compiler {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(named_variable, name, type, reference, is_made_for_loop)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(directive, file, line, column, is_combined, starts_teams, has_reduction,
                                   names_static_schedule, has_long_chunks, collapsed, recursion_depth, scratch_bytes,
                                   objection, variables, types)

std::string serialize(const directive& given) {
  return nlohmann::json(given).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

directive parse_directive(std::string_view text) { return nlohmann::json::parse(text); }

}  // namespace ferry::compiler
