#pragma once

// A column is stored as its differences from a prediction, split into planes of like bytes and
// compressed. Counters and constants then take no room, and times about two bytes.

#include <memory>
#include <string>
#include <string_view>

#include "formats/klt/layout.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace kernlane::klt {

struct FreeZstd {
  void operator()(ZSTD_CCtx_s* context) const;
  void operator()(ZSTD_DCtx_s* context) const;
};

class ColumnEncoder {
 public:
  ColumnEncoder();
  // Appends to `payload`. `before` is the column to the left, if there is one.
  ColumnEntry encode(const BatchColumn& column, const BatchColumn* before, std::string& payload);

 private:
  void compress(std::string_view bytes, bool is_last, std::string& payload);

  std::unique_ptr<ZSTD_CCtx_s, FreeZstd> context_;
  Buffer<int64_t> lengths_;
  Buffer<uint64_t> residuals_;
  Buffer<char> plane_;
  Buffer<char> compressed_;
};

class ColumnDecoder {
 public:
  // `before` holds the values of the column to the left, if the predictor needs them. Returns false
  // if the stored bytes are not what the entry says.
  bool decode(const ColumnEntry& entry, std::string_view stored, size_t rows, const int64_t* before,
              BatchColumn& column);

 private:
  bool decompress(std::string_view stored, size_t size);

  std::unique_ptr<ZSTD_DCtx_s, FreeZstd> context_;
  Buffer<uint8_t> plain_;
};

}  // namespace kernlane::klt
