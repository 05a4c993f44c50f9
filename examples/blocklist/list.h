// Reading lists of hosts to block.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace examples {

/// The hosts, as `host_of` spells them, of a UTF-8 file. A line is a URL, a host, or a line of a
/// hosts file; "#" starts a comment. Throws, with the file and the line, at anything else; and
/// for a file with no hosts.
std::vector<std::string> read_list(const std::filesystem::path& path);

}  // namespace examples
