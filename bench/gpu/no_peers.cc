#include "bench/gpu/peers.h"

namespace bloomline::bench {

std::vector<Peer> make_peers(size_t /*filter_bytes*/) { return {}; }

}  // namespace bloomline::bench
