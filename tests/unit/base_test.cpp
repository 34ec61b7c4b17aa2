#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "base/buffer.h"
#include "base/demangle.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"

namespace kernlane {
namespace {

TEST(Units, RoundBeforeChoosingTheUnit) {
  EXPECT_EQ(format_duration(0), "0 ns");
  EXPECT_EQ(format_duration(999.4), "999 ns");
  EXPECT_EQ(format_duration(999.6), "1.000 us");
  EXPECT_EQ(format_duration(9999.6), "10.00 us");
  EXPECT_EQ(format_duration(47134), "47.13 us");
  EXPECT_EQ(format_duration(999'996), "1.000 ms");
  EXPECT_EQ(format_duration(7.2e12), "7200 s");
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(32'833'536), "31.31 MiB");
  EXPECT_EQ(format_bandwidth(12.1e9), "12.10 GB/s");
  EXPECT_EQ(format_instant(-1'250'000'031), "-1.250000031 s");
  EXPECT_EQ(format_count(-123'456), "-123,456");
  EXPECT_EQ(format_count(1'842'688), "1,842,688");
}

TEST(Units, DurationsAreReadExactly) {
  EXPECT_EQ(parse_duration("1.5s"), 1'500'000'000);
  EXPECT_EQ(parse_duration("9007199.254740993s"), 9'007'199'254'740'993);  // No double holds this.
  EXPECT_EQ(parse_duration(".25ms"), 250'000);
  EXPECT_EQ(parse_duration("1.5min"), 90'000'000'000);
  EXPECT_EQ(parse_duration("3µs"), 3000);
  EXPECT_EQ(parse_duration("0"), 0);
  for (const char* wrong :
       {"", "5", "s", ".s", "-1s", "1.2.3s", "1e3s", "9999999999999s", "99999999999999999999ns"}) {
    EXPECT_EQ(parse_duration(wrong), std::nullopt) << wrong;
  }
}

TEST(Text, NothingThatSteersATerminalSurvives) {
  EXPECT_EQ(printable("a\x1b[2Jb\n"), "a\\x1b[2Jb\\n");
  EXPECT_EQ(printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(printable("\xff \xc0\x80 \xed\xa0\x80 \xe4\xb8"),
            "\\xff \\xc0\\x80 \\xed\\xa0\\x80 \\xe4\\xb8");
  EXPECT_EQ(printable("größe 核"), "größe 核");
}

TEST(Text, WideCharactersTakeTwoColumns) {
  EXPECT_EQ(display_width("a核µ"), 4U);
  EXPECT_EQ(head_within("a核b", 2), "a");
  EXPECT_EQ(tail_within("a核b", 3), "核b");
}

TEST(Text, RanksSortByNumber) {
  std::vector<std::string> names = {"r10", "r2.b", "r02.a", "q", "r2", "r"};
  std::ranges::sort(names, natural_less);
  EXPECT_EQ(names, (std::vector<std::string>{"q", "r", "r2", "r02.a", "r2.b", "r10"}));
}

TEST(Demangle, TakesVeryLongSymbolsAndLeavesTheRest) {
  EXPECT_EQ(demangle("_Z1kPf"), "k(float*)");
  EXPECT_EQ(demangle("_ZL3addPKii"), "add(int const*, int)");
  EXPECT_EQ(demangle("i"), "i");
  EXPECT_EQ(demangle("_Zbroken"), "_Zbroken");
  const std::string long_name(3000, 'x');
  EXPECT_EQ(demangle("_Z3000" + long_name + "v"), long_name + "()");
}

TEST(Demangle, SymbolsThatWouldExplodeStayMangled) {
  // Each parameter is a template of the one before it, twice.
  std::string symbol = "_Z1f1AIiiE";
  for (const char digit : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")) {
    const std::string before = {'S', digit, '_'};
    symbol.append("S_I").append(before).append(before).append("E");
  }
  EXPECT_EQ(demangle(symbol), symbol);
  std::string pack = "_Z1fDp1AI";
  for (int level = 0; level < 36; ++level) pack += "S_I";
  pack += "iiE";
  for (const char digit : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    pack += {'S', digit, '_', 'E'};
  EXPECT_EQ(demangle(pack), pack);
  EXPECT_EQ(demangle("_Z1fIJifEEvDpT_"), "void f<int, float>(int, float)");
  const std::string deep = "_Z1f" + std::string(16'000, 'P') + "i";
  EXPECT_EQ(demangle(deep), deep);
}

TEST(Buffer, KeepsItsContentsAsItGrows) {
  Buffer<uint32_t> buffer;
  for (uint32_t value = 0; value < 3'000'000; ++value) buffer.push_back(value);
  EXPECT_EQ(std::accumulate(buffer.begin(), buffer.end(), uint64_t{0}),
            uint64_t{2'999'999} * 3'000'000 / 2);
}

TEST(Pipeline, ConsumesInOrderAndFailsAtTheFirstFault) {
  for (const size_t threads : {1U, 2U, 7U}) {
    set_thread_count(threads);
    std::vector<size_t> slots(pipeline_slots());
    std::vector<size_t> seen;
    const auto produce = [&](size_t item, size_t slot) {
      if (item >= 900) throw std::runtime_error(std::to_string(item));
      slots[slot] = item;
    };
    std::string failure;
    try {
      ordered_pipeline(1000, produce, [&](size_t, size_t slot) { seen.push_back(slots[slot]); });
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    std::vector<size_t> expected(900);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(seen, expected);
    EXPECT_EQ(failure, "900");
  }
  set_thread_count(0);
}

}  // namespace
}  // namespace kernlane
