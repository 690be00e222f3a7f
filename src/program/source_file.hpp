#pragma once

// Reads kernel source from a file.

#include <filesystem>
#include <optional>

#include "module/compile_request.hpp"

namespace ferry::source {

/// In upper or lower case. Nothing if Ferry does not know the extension.
std::optional<module::source_language> language_by_extension(const std::filesystem::path& file);

/// Stops soon past the limit, so that an endless file is refused too. Throws argument_error.
std::string read_source(const std::filesystem::path& file);

/// With the file's text and place. Without a language, its extension decides. Throws argument_error.
module::compile_request request_for(const std::filesystem::path& file, std::optional<module::source_language> language);

/// Empty if it has been removed.
std::string current_directory();

}  // namespace ferry::source
