// From a URL to the one spelling of its host. Nothing here touches the network.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace examples {

/// The host that a browser would visit for a URL or a bare host: a lower-case ASCII name with no
/// final dot, or an IP address in its standard form. Empty if the text has no valid host.
std::optional<std::string> host_of(std::string_view url);

}  // namespace examples
