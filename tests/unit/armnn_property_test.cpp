#include <gtest/gtest.h>

#include "armnn_support.h"

namespace kernlane::test {
namespace {

Lines first_lines(Lines lines, size_t count) {
  lines.resize(std::min(count, lines.size()));
  return lines;
}

class ArmnnProperty : public testing::TestWithParam<wire::Dialect> {};
INSTANTIATE_TEST_SUITE_P(, ArmnnProperty, testing::ValuesIn(wire::dialects()),
                         testing::PrintToStringParamName());

TEST_P(ArmnnProperty, RandomDirectoriesAndTimelinesComeBackFromRandomPieces) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Script script = random_script(GetParam(), random, 30);
    const Heard heard = decode_in_pieces(script.bytes, random);
    ASSERT_EQ(heard.losses, LossCounts()) << "seed " << seed;
    ASSERT_EQ(heard.lines, script.lines) << "seed " << seed;
  }
}

TEST_P(ArmnnProperty, ACutAtAnyByteKeepsEveryWholePacket) {
  Random random(1);
  const Script script = random_script(GetParam(), random, 10);
  for (size_t size = 0; size <= script.bytes.size(); ++size) {
    const Script::PacketEnd end = script.end_before(size);
    const Heard heard = decode(script.bytes.substr(0, size));
    ASSERT_EQ(heard.lines, first_lines(script.lines, end.lines)) << "size " << size;
    const LossCounts expected = size == end.bytes ? LossCounts() : LossCounts{{"cut_packets", 1}};
    ASSERT_EQ(heard.losses, expected) << "size " << size;
    for (const uint64_t offset : heard.loss_offsets) ASSERT_EQ(offset, end.bytes);
  }
}

// Changes nothing before `position`.
void damage(std::string& bytes, size_t position, Random& random) {
  const size_t length = 1 + random.below(8);
  const size_t choice = random.below(5);
  if (choice == 0) bytes[position] = static_cast<char>(bytes[position] ^ (1 << random.below(8)));
  if (choice == 1) bytes.replace(position, length, random.bytes(length));
  if (choice == 2) bytes.replace(position, 4, 4, random.one_in(2) ? '\0' : '\xff');
  if (choice == 3) bytes.insert(position, random.bytes(length));
  if (choice == 4) bytes.erase(position, length);
}

TEST_P(ArmnnProperty, DamageKeepsEarlierDataAndDoesNotDependOnThePieces) {
  size_t noticed = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const Script script = random_script(GetParam(), random, 8);
    std::string bytes = script.bytes;
    size_t first = bytes.size();
    for (size_t count = 1 + random.below(3); count > 0; --count) {
      const size_t position = random.below(bytes.size());
      damage(bytes, position, random);
      first = std::min(first, position);
    }
    const Heard whole = decode(bytes);
    const Heard pieces = decode_in_pieces(bytes, random);
    const size_t kept = script.end_before(first).lines;
    ASSERT_EQ(first_lines(whole.lines, kept), first_lines(script.lines, kept)) << "seed " << seed;
    ASSERT_EQ(pieces.lines, whole.lines) << "seed " << seed;
    ASSERT_EQ(pieces.losses, whole.losses) << "seed " << seed;
    ASSERT_EQ(pieces.loss_offsets, whole.loss_offsets) << "seed " << seed;
    noticed += whole.losses.empty() ? 0U : 1U;
  }
  // Two changes in five shift all that follows. Others may only change a value.
  EXPECT_GT(noticed, 200U);
}

}  // namespace
}  // namespace kernlane::test
