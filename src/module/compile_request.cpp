#include "module/compile_request.hpp"

#include <nlohmann/json.hpp>

#include "module/shared_json.hpp"

namespace ferry::module {

using nlohmann::json;

inline void to_json(json& out, const member& part);
inline void from_json(const json& in, member& part);
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(value_type, name, kind, size, alignment, lanes, is_plain, members)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(member, name, offset, sizes, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(parameter, name, type, form, space, element, fixed_count, is_restricted, reads,
                                   writes, first_read, first_write)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(signature, name, parameters, required_group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(root_array, name, word, element_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(loop_root, words, arrays, value_size, value_alignment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(compile_request, task, language, path, directory, text, option_text, options,
                                   kernels, helpers, spaces, device_macros, is_guarded, is_portable, has_warps,
                                   is_for_host, root)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(compile_reply, result, problem, log, names, signatures, modules, text, build_options,
                                   files)

namespace {

/// Not JSON text, whose strings must be UTF-8: source and paths need not be.
std::string as_cbor(const json& value) {
  std::string bytes;
  json::to_cbor(value, bytes);
  return bytes;
}

}  // namespace

std::string encode(const compile_request& request) { return as_cbor(request); }
std::string encode(const compile_reply& reply) { return as_cbor(reply); }
compile_request decode_request(std::string_view bytes) { return json::from_cbor(bytes); }
compile_reply decode_reply(std::string_view bytes) { return json::from_cbor(bytes); }

}  // namespace ferry::module
