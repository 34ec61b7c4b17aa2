#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "armnn_encoder.h"
#include "support.h"

namespace kernlane::test {

using Lines = std::vector<std::string>;
using LossCounts = std::map<std::string, int64_t>;

// What the decoder told of a stream, with a line for each record.
struct Heard {
  Lines lines;
  LossCounts losses;
  std::vector<uint64_t> loss_offsets;
};

Heard decode(std::string_view bytes);
Heard decode_in_pieces(std::string_view bytes, Random& random);

// A random stream, and the lines that it must give.
struct Script {
  struct PacketEnd {
    size_t bytes;
    size_t lines;
  };
  std::string bytes;
  Lines lines;
  std::vector<PacketEnd> ends;

  // The last boundary between packets that is not after `position`.
  PacketEnd end_before(size_t position) const;
};

Script random_script(const wire::Dialect& dialect, Random& random, size_t packets);

namespace wire {
inline std::ostream& operator<<(std::ostream& out, const Dialect& dialect) {
  return out << dialect.name << (dialect.is_big_endian ? "_big" : "_little");
}
}  // namespace wire

}  // namespace kernlane::test
