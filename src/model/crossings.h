#pragma once

// A range's two markers can lie blocks apart, and then no block's bounds tell that it is open in
// between. A .klt therefore lists such ranges, so that a window cut can skip the other blocks.

#include <tsl/robin_set.h>

#include <map>
#include <vector>

#include "base/key_map.h"
#include "model/pairing.h"
#include "model/record_stream.h"

namespace kernlane {

// It is true of one file's blocks alone, so only a sink that names its columns is sent it.
inline constexpr std::string_view kCrossingTable = "MarkerCrossing";

struct Crossing {
  int64_t id;
  Nanos opened;
  Nanos closed;  // kLatest if it never was.
};

// Makes that table from the batches of markers that a file gets.
class CrossingFinder {
 public:
  using Write = std::function<void(const Batch&)>;

  void add(const Batch& markers, const Write& write);
  void finish(const Write& write);

 private:
  struct Waiting {
    Nanos time;
    int64_t batch;
    bool opens;
  };
  struct OfSource {
    tsl::robin_map<uint32_t, Waiting, KeyHash> waiting;
    std::vector<Crossing> unwritten;
    int64_t written = 0;
    int64_t batches = 0;
    bool is_given_up = false;

    bool add(uint32_t id, Waiting edge);
    void flush(SourceId source, const Write& write);
  };

  std::map<SourceId, OfSource> sources_;
};

// Reads that table, and tells which markers a window needs. Of a source whose list is not whole, it
// needs all.
class Crossings {
 public:
  static Wanted wanted() { return Wanted::only({"id", "opened", "closed"}); }
  void add(const Batch& batch);
  // After the last batch, for each source.
  void choose(SourceId source, TimeSpan window);

  // Whether a block that lies outside the window is needed all the same.
  bool needs_block(SourceId source, TimeSpan bounds) const;
  // Whether this is an end of a range outside the window, whose other end may not be read.
  bool is_stray(const Edge& edge) const {
    return !strays_.empty() && strays_.count(key_of(edge.source, edge.key, edge.time)) != 0;
  }

 private:
  struct OfSource {
    std::vector<Crossing> all;
    bool is_whole = false;
    std::vector<Nanos> needed_times;  // In order.
  };
  static Key<4> key_of(SourceId source, uint64_t id, Nanos time) {
    return {source.value, static_cast<uint32_t>(id), static_cast<uint32_t>(time),
            static_cast<uint32_t>(time >> 32)};
  }

  std::map<SourceId, OfSource> sources_;
  tsl::robin_set<Key<4>, KeyHash> strays_;
};

}  // namespace kernlane
