#include <gtest/gtest.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"
#include "base/temporary.h"
#include "formats/detect.h"
#include "formats/klt/writer.h"
#include "support.h"

namespace kernlane::klt {
namespace {

using test::Collector;
using test::Random;

void fill_column(Random& random, size_t rows, const BatchColumn* before, BatchColumn& column) {
  const size_t pattern = random.below(5);
  const bool has_nulls = random.one_in(4);
  const auto step = static_cast<uint64_t>(random.integer());
  auto last = static_cast<uint64_t>(random.integer());
  for (size_t row = 0; row < rows; ++row) {
    if (has_nulls && random.one_in(5)) {
      column.push_null();
    } else if (holds_bytes(column.info.storage)) {
      column.push_bytes(random.bytes(pattern == 0 ? 12 : random.below(pattern * 5)));
    } else {
      if (pattern == 1) last += step;
      if (pattern == 2) last += random.below(70'000);
      if (pattern == 3) last = static_cast<uint64_t>(random.integer());
      if (pattern == 4 && before != nullptr)
        last = static_cast<uint64_t>(before->values[row]) + random.below(300);
      column.values.push_back(static_cast<int64_t>(last));
    }
  }
}

Batch random_batch(Random& random, size_t most_rows) {
  std::vector<ColumnInfo> layout(random.below(7));
  for (size_t index = 0; index < layout.size(); ++index) {
    layout[index] = {"c" + std::to_string(index),
                     random.one_in(3) ? static_cast<Storage>(random.below(4)) : Storage::kInteger};
  }
  Batch batch;
  batch.reset(SourceId::at(0), "table" + std::to_string(random.below(3)), layout);
  batch.rows = 1 + random.below(most_rows);
  for (const BatchColumn* before = nullptr; BatchColumn & column : batch.columns) {
    fill_column(random, batch.rows, before, column);
    before = &column;
  }
  return batch;
}

class Klt : public testing::Test {
 protected:
  void write(uint64_t seed, size_t blocks, size_t most_rows) {
    Random random(seed);
    test::StringOutput output;
    Writer writer(output);
    batches_.clear();
    edges_ = {output.text.size()};
    while (batches_.size() < blocks) {
      writer.consume(batches_.emplace_back(random_batch(random, most_rows)));
      edges_.push_back(output.text.size());
    }
    writer.finish();
    bytes_ = output.text;
  }

  void read(std::string_view bytes, Collector& collector) const {
    test::write_file(path_, bytes);
    open_reader(path_)->read(collector, SourceId::at(0));
  }

  template <class Keep>
  std::vector<std::string> rows_of_blocks(const Keep& keep) const {
    Collector collector;
    for (size_t block = 0; block < batches_.size(); ++block) {
      if (keep(block)) collector.consume(batches_[block]);
    }
    return collector.rows;
  }
  std::vector<std::string> all_rows() const {
    return rows_of_blocks([](size_t) { return true; });
  }

  TemporaryFolder folder_;
  std::string path_ = folder_.file("trace");
  std::vector<Batch> batches_;
  std::vector<size_t> edges_;  // Where each block starts, and where the last one ends.
  std::string bytes_;
};

using Losses = std::map<std::string, int64_t>;

TEST_F(Klt, GivesBackWhatWasWritten) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    write(seed, 5, seed < 50 ? 40 : 5000);
    Collector collector;
    read(bytes_, collector);
    ASSERT_EQ(collector.rows, all_rows()) << seed;
    EXPECT_EQ(collector.losses, Losses{});
  }
}

TEST_F(Klt, DecodesOneColumnWithoutTheRest) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    write(seed, 4, 50);
    Collector collector;
    collector.choice = Wanted::only({"c3"});
    read(bytes_, collector);
    for (Batch& batch : batches_)
      std::erase_if(batch.columns,
                    [](const BatchColumn& column) { return column.info.name != "c3"; });
    ASSERT_EQ(collector.rows, all_rows()) << seed;
  }
}

TEST_F(Klt, CutAtEveryByteOpensWithItsWholeBlocks) {
  write(3, 8, 30);
  for (size_t size = 1; size < bytes_.size(); ++size) {
    Collector collector;
    read(std::string_view(bytes_).substr(0, size), collector);
    ASSERT_EQ(collector.rows,
              rows_of_blocks([&](size_t block) { return edges_[block + 1] <= size; }))
        << size;
    ASSERT_EQ(collector.losses, (Losses{{"cut_files", 1}})) << size;
  }
}

TEST_F(Klt, DamageToAnyByteCostsOnlyItsBlock) {
  write(4, 6, 30);
  for (size_t at = 0; at < edges_.back(); ++at) {
    std::string damaged = bytes_;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
    Collector collector;
    read(damaged, collector);
    ASSERT_EQ(collector.rows, rows_of_blocks([&](size_t block) {
                return at < edges_[block] || at >= edges_[block + 1];
              }))
        << at;
    ASSERT_EQ(collector.losses, (Losses{{"damaged_blocks", 1}})) << at;
  }
}

TEST_F(Klt, BytesMissingFromTheMiddleCostOnlyTheirBlock) {
  write(5, 6, 300);
  Collector collector;
  read(std::string(bytes_).erase(edges_[3] - 9, 5), collector);
  EXPECT_EQ(collector.rows, rows_of_blocks([](size_t block) { return block != 2; }));
  EXPECT_EQ(collector.losses, (Losses{{"damaged_blocks", 1}}));
}

TEST_F(Klt, TwoFilesJoinedDoNotPassAsOne) {
  write(6, 2, 10);
  Collector collector;
  read(bytes_ + bytes_, collector);
  EXPECT_EQ(collector.rows, all_rows());
  EXPECT_EQ(collector.losses, (Losses{{"damaged_blocks", 1}}));
}

// Checksums stop accidents only. Behind them, the decoder must stand on its own.
TEST_F(Klt, DamageWithRightChecksumsCostsAtMostItsBlock) {
  write(7, 3, 60);
  const std::vector<std::string> first = test::describe_rows(batches_[0]);
  const std::vector<std::string> last = test::describe_rows(batches_[2]);
  Random random(7);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string block = bytes_.substr(edges_[1], edges_[2] - edges_[1]);
    auto header = load_little<BlockHeader>(block.data());
    block[sizeof header + random.below(block.size() - sizeof header)] =
        static_cast<char>(random.below(256));
    header.payload_checksum =
        checksum(std::string_view(block).substr(sizeof header + header.directory_size));
    header.checksum = head_checksum(std::string(bytes_of(header)) +
                                    block.substr(sizeof header, header.directory_size));
    block.replace(0, sizeof header, bytes_of(header));

    Collector collector;
    read(std::string(bytes_).replace(edges_[1], block.size(), block), collector);
    ASSERT_GE(collector.rows.size(), first.size() + last.size());
    ASSERT_TRUE(std::ranges::equal(first, std::span(collector.rows).first(first.size())));
    ASSERT_TRUE(std::ranges::equal(last, std::span(collector.rows).last(last.size())));
    refused += collector.losses.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
}

TEST_F(Klt, ALaterFormatVersionIsRefused) {
  write(8, 1, 1);
  FileHeader header = make_file_header();
  ++header.version;
  header.checksum = checksum(bytes_of(header).substr(0, offsetof(FileHeader, checksum)));
  Collector collector;
  EXPECT_THROW(read(bytes_.replace(0, sizeof header, bytes_of(header)), collector), Error);
}

}  // namespace
}  // namespace kernlane::klt
