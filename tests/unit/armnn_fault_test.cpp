#include <gtest/gtest.h>

#include "armnn_support.h"

namespace kernlane::test {
namespace {

using namespace wire;

constexpr const char* kClient = "client|4242|ArmNN||Armnn 22.0|client";
constexpr size_t kMebibyte = size_t{1} << 20;

LossCounts one(const char* name) { return {{name, 1}}; }

std::string with_word(const Dialect& dialect, std::string_view body, size_t position,
                      size_t value) {
  Bytes changed(dialect);
  changed.raw(body).set_u32(position, value);
  return changed.text;
}

Stream& add_entity(Stream& stream, uint64_t guid) {
  return stream.add(kMessages, Messages(stream.dialect).entity(guid).take());
}

class ArmnnFault : public testing::TestWithParam<Dialect> {
 protected:
  // What a packet gives between two sound ones. Those must be kept, and it must be the one loss.
  static Lines lines_of_faulty(uint32_t header, std::string_view body,
                               const char* loss = "malformed_packets") {
    Stream stream(GetParam());
    const uint64_t offset = add_entity(stream.greet(), 1).bytes.size();
    const Heard heard = decode(add_entity(stream.add(header, body), 2).bytes);
    EXPECT_EQ(heard.losses, one(loss));
    EXPECT_EQ(heard.loss_offsets, std::vector{offset});
    if (heard.lines.size() < 3 || heard.lines[1] != "entity|1" || heard.lines.back() != "entity|2")
      return {"a sound packet was lost"};
    return {heard.lines.begin() + 2, heard.lines.end() - 1};
  }

  static std::string changed(std::string_view body, size_t position, size_t value) {
    return with_word(GetParam(), body, position, value);
  }
};
INSTANTIATE_TEST_SUITE_P(, ArmnnFault, testing::ValuesIn(dialects()),
                         testing::PrintToStringParamName());

TEST_P(ArmnnFault, WrongMagic) {
  const std::string wrong = changed(metadata(GetParam(), {}), 0, 0x45495435);
  const Heard heard = decode(Stream(GetParam()).add(kMetadata, wrong).greet().bytes);
  EXPECT_EQ(heard.lines, Lines());
  EXPECT_EQ(heard.losses, one("foreign_streams"));
  EXPECT_EQ(lines_of_faulty(kMetadata, wrong), Lines());
}

TEST_P(ArmnnFault, PacketLengths) {
  Stream stream(GetParam());
  add_entity(stream.greet(), 1);
  const auto claiming = [&](size_t length) {
    return decode(stream.bytes + Bytes(GetParam()).u32(kMessages).u32(length).u64(0).text);
  };
  for (const size_t length : {size_t{9}, kMebibyte, kMebibyte + 1, size_t{0xffffffff}}) {
    EXPECT_EQ(claiming(length).lines, (Lines{kClient, "entity|1"}));
    EXPECT_EQ(claiming(length).losses,
              one(length > kMebibyte ? "oversized_packets" : "cut_packets"));
  }
  EXPECT_EQ(lines_of_faulty(0x7c000000, std::string(kMebibyte, 'x'), "unknown_packets"), Lines());
}

TEST_P(ArmnnFault, MetadataOffsetsAndTerminators) {
  const std::string body = metadata(GetParam(), {});
  for (size_t position = 16; position <= 32; position += 4) {
    for (const size_t offset : {body.size(), size_t{0xffffffff}})
      EXPECT_EQ(lines_of_faulty(kMetadata, changed(body, position, offset)), Lines());
  }
  const std::string endless = changed(body + "endless", 28, body.size());
  const Heard heard = decode(Stream(GetParam()).add(kMetadata, endless).bytes);
  EXPECT_EQ(heard.lines, Lines{"client|4242|ArmNN||Armnn 22.0|"});
  EXPECT_EQ(heard.losses, one("malformed_packets"));
}

TEST_P(ArmnnFault, ADirectoryLosesOnlyTheRecordAtFault) {
  const std::string body = counter_directory(
      GetParam(), {{{1, 4, "npu"}}, {}, {{"Toy", {{5, 5, "one", "d"}, {6, 6, "two", "d"}}}}});
  const std::string device = "device|1|4|npu";
  const std::string category = "category|Toy|0|0";
  const std::string first = "counter|Toy|5|5|one|d||0|0|1|0|0";
  const std::string second = "counter|Toy|6|6|two|d||0|0|1|0|0";
  const auto lines_with = [&](size_t position, size_t value) {
    return lines_of_faulty(kCounterDirectory, changed(body, position, value));
  };
  const size_t name = body.find("one");
  for (const size_t far : {body.size(), size_t{0xffffffff}}) {
    EXPECT_EQ(lines_with(20, far), Lines{device}) << "the table of categories";
    EXPECT_EQ(lines_with(24, far), (Lines{category, first, second})) << "the device's record";
    EXPECT_EQ(lines_with(name - 16, far), (Lines{device, category, second})) << "a name's offset";
    EXPECT_EQ(lines_with(name - 4, far), (Lines{device, category, second})) << "a name's length";
  }
  EXPECT_EQ(lines_with(name, 0x78787878), (Lines{device, category, second})) << "its terminator";
  EXPECT_EQ(lines_of_faulty(kCounterDirectory, body.substr(0, 23)), Lines());
}

TEST_P(ArmnnFault, MessagesAreKeptUpToTheOneAtFault) {
  const std::string body = Messages(GetParam()).entity(7).label(8, "abc").take();
  const size_t text = body.find("abc");
  const Lines kept = {"entity|7"};
  EXPECT_EQ(lines_of_faulty(kMessages, changed(body, text, 0x78787878)), kept) << "no terminator";
  EXPECT_EQ(lines_of_faulty(kMessages, changed(body, text - 16, 999)), kept) << "an unknown id";
  for (const size_t length : {size_t{0}, body.size(), size_t{0xffffffff}})
    EXPECT_EQ(lines_of_faulty(kMessages, changed(body, text - 4, length)), kept) << length;
  for (size_t size = text - 15; size < text + 4; ++size)
    EXPECT_EQ(lines_of_faulty(kMessages, body.substr(0, size)), kept) << "cut at " << size;
  EXPECT_EQ(lines_of_faulty(kMessages,
                            Messages(GetParam()).entity(7).relationship(4, 99, 99, 99, 99).take()),
            kept);
}

TEST_P(ArmnnFault, ShortBodies) {
  const Dialect& dialect = GetParam();
  EXPECT_EQ(lines_of_faulty(dialect.periodic_header, capture(dialect, {1}, {{2, 3}}).substr(0, 13)),
            Lines());
  EXPECT_EQ(lines_of_faulty(kAfterJob, capture(dialect, {1}, {{2, 3}})), Lines());
  EXPECT_EQ(lines_of_faulty(kSelection, selection(dialect, 1, {2}).substr(0, 5)), Lines());
  EXPECT_EQ(lines_of_faulty(kMessageDirectory, message_directory(dialect).substr(0, 100)), Lines());
  EXPECT_EQ(lines_of_faulty(kMetadata, metadata(dialect, {}).substr(0, 30)), Lines());
}

TEST(ArmnnDecoder, CountsGapsInEachStreamOfNumberedPackets) {
  Stream stream({.numbers_packets = true});
  stream.greet().add(kMessages | 1, "");
  stream.sequences[0] += 3;
  stream.add(kMessages, "").add(kMessages | 1, "");
  EXPECT_EQ(decode(stream.bytes).losses, (LossCounts{{"dropped_packets", 3}}));
}

TEST(ArmnnDecoder, GivesThePreviousValueOfRunningTotals) {
  for (const bool is_old : {true, false}) {
    const Dialect dialect{.has_pool_offsets = is_old};
    Stream stream(dialect);
    stream.greet().add(kCounterDirectory,
                       counter_directory(dialect, {.categories = {{"ArmNN_Runtime", {{4, 4}}}}}));
    stream.add(kPeriodic, capture(dialect, {1}, {{4, 10}}))
        .add(kPeriodic, capture(dialect, {2}, {{4, 12}}));
    EXPECT_EQ(decode(stream.bytes).lines.back(),
              is_old ? "sample|0|2|0|4|12|10" : "sample|0|2|0|4|12|0");
  }
}

TEST(ArmnnDecoder, ADamagedPacketThatFitsALaterLayoutDoesNotSpoilTheRest) {
  const Dialect early{"", true, false, false, 8, 8};
  Stream stream(early);
  stream.greet().add(kMessages, Messages(early).event(1, 2, 3).take().substr(0, 24));
  stream.add(kMessages, Messages(early).relationship(1, 5, 6, 7, 0).take());
  stream.add(kMessages, Messages(early).event(8, 9, 10).take());
  const Lines lines = decode(stream.bytes).lines;
  EXPECT_EQ(Lines(lines.end() - 2, lines.end()), (Lines{"link|1|5|6|7|0", "event|8|9|10"}));
}

TEST(ArmnnDecoder, AnAddedArgumentIsNotTakenForAnAttribute) {
  Bytes directory({});
  directory.number(4, 1).number(8, 1).number(4, 1).u32(1);
  directory.u32(2).str("declareEventClass").str("").str("pI").str("guid,flags");
  Stream stream;
  stream.greet()
      .add(kMessageDirectory, directory.text)
      .add(kMessages, Bytes({}).u32(2).u64(5).u32(6).text);
  EXPECT_EQ(decode(stream.bytes).lines, (Lines{kClient, "class|5|0"}));
}

TEST(ArmnnDecoder, ALongCategoryNameIsNotMultipliedByItsCounters) {
  Category category{std::string(20'000, 'x')};
  for (uint16_t uid = 0; uid < 1000; ++uid) category.counters.push_back({uid, uid});
  Stream stream;
  stream.greet().add(kCounterDirectory, counter_directory({}, {.categories = {category}}));
  const Heard heard = decode(stream.bytes);
  size_t size = 0;
  for (const std::string& line : heard.lines) size += line.size();
  EXPECT_LT(size, 10 * stream.bytes.size());
  EXPECT_EQ(heard.losses, one("malformed_packets"));
}

}  // namespace
}  // namespace kernlane::test
