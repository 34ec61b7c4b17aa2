#include <zstd.h>

#include <algorithm>
#include <bit>
#include <new>
#include <span>
#include <vector>

#include "base/vectorised.h"
#include "formats/klt/column_codec.h"

namespace kernlane::klt {
namespace {

// Higher levels save under a tenth, since what is left after prediction is mostly noise.
constexpr int kCompressionLevel = 1;
constexpr size_t kSampleRows = 128;

// Differences wrap around, so any two values have one.
int64_t minus(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}
uint64_t zigzag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

struct Fit {
  Predictor predictor;
  int64_t bias;
  size_t bits;  // Over the sample.
};

// The median is the bias because a few outliers, as where streams interleave, do not move it.
Fit try_predictor(Predictor predictor, std::span<const int64_t> values, const int64_t* before) {
  std::vector<int64_t> sample;
  // An odd step does not fall in with patterns that repeat every second or fourth row.
  const size_t step = (values.size() / kSampleRows) | 1U;
  for (size_t row = values.size() > 1 ? 1 : 0; row < values.size(); row += step) {
    int64_t predicted = 0;
    if (predictor == Predictor::kRowAbove && row > 0) predicted = values[row - 1];
    if (predictor == Predictor::kColumnBefore) predicted = before[row];
    sample.push_back(minus(values[row], predicted));
  }
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  Fit fit{predictor, *middle, 0};
  for (const int64_t difference : sample)
    fit.bits += static_cast<size_t>(std::bit_width(zigzag(minus(difference, fit.bias))));
  return fit;
}

Fit best_fit(std::span<const int64_t> values, const int64_t* before) {
  Fit best = try_predictor(Predictor::kNone, values, before);
  for (const Predictor predictor : {Predictor::kRowAbove, Predictor::kColumnBefore}) {
    if (best.bits == 0 || (predictor == Predictor::kColumnBefore && before == nullptr)) break;
    if (const Fit fit = try_predictor(predictor, values, before); fit.bits < best.bits) best = fit;
  }
  return best;
}

// Stores what is left of each value after its prediction, if there is one, and the bias. Returns
// all the bits that any of those has.
KERNLANE_VECTORISED uint64_t store_residuals(std::span<const int64_t> values,
                                             const int64_t* predictions, int64_t bias,
                                             uint64_t* __restrict out) {
  uint64_t all_bits = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    out[row] =
        zigzag(minus(minus(values[row], predictions != nullptr ? predictions[row] : 0), bias));
    all_bits |= out[row];
  }
  return all_bits;
}

// Sets the entry's predictor, bias, seed and width, and what is left to store.
void predict(std::span<const int64_t> values, const int64_t* before, ColumnEntry& entry,
             Buffer<uint64_t>& residuals) {
  // Most of a kernel's columns never change.
  if (is_constant(values)) {
    entry.bias = values[0];
    return;
  }
  const Fit fit = best_fit(values, before);
  entry.predictor = fit.predictor;
  entry.bias = fit.bias;
  residuals.resize(values.size());
  uint64_t all_bits = 0;
  if (fit.predictor == Predictor::kRowAbove) {
    entry.seed = minus(values[0], fit.bias);
    residuals[0] = 0;
    all_bits = store_residuals(values.subspan(1), values.data(), fit.bias, residuals.data() + 1);
  } else {
    all_bits = store_residuals(values, fit.predictor == Predictor::kColumnBefore ? before : nullptr,
                               fit.bias, residuals.data());
  }
  entry.width = (static_cast<uint32_t>(std::bit_width(all_bits)) + 7) / 8;
}

std::string null_bitmap(const BatchColumn& column) {
  std::string bitmap(column.nulls.empty() ? 0 : (column.values.size() + 7) / 8, '\0');
  for (const uint32_t row : column.nulls)
    bitmap[row / 8] = static_cast<char>(bitmap[row / 8] | (1 << (row % 8)));
  return bitmap;
}

}  // namespace

void FreeZstd::operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }

ColumnEncoder::ColumnEncoder() : context_(ZSTD_createCCtx()) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kCompressionLevel);
}

ColumnEntry ColumnEncoder::encode(const BatchColumn& column, const BatchColumn* before,
                                  std::string& payload) {
  const size_t rows = column.values.size();
  ColumnEntry entry{.info = column.info,
                    .byte_count = static_cast<uint32_t>(column.bytes.size()),
                    .has_nulls = !column.nulls.empty()};
  if (rows == 0) return entry;
  if (holds_bytes(column.info.storage)) {
    lengths_.resize(rows);
    for (size_t row = 0; row < rows; ++row) lengths_[row] = std::ssize(column.bytes_at(row));
    predict(lengths_, nullptr, entry, residuals_);
  } else {
    const bool comparable = before != nullptr && before->info.storage == Storage::kInteger &&
                            column.info.storage == Storage::kInteger;
    predict(column.values, comparable ? before->values.data() : nullptr, entry, residuals_);
  }
  if (entry.width == 0 && entry.byte_count == 0 && !entry.has_nulls) return entry;

  const size_t start = payload.size();
  plane_.resize(rows);
  for (uint32_t byte = 0; byte < entry.width; ++byte) {
    std::ranges::transform(residuals_, plane_.begin(),
                           [=](uint64_t value) { return static_cast<char>(value >> (8 * byte)); });
    compress({plane_.data(), rows}, false, payload);
  }
  compress(column.bytes, false, payload);
  compress(null_bitmap(column), true, payload);
  entry.stored_size = static_cast<uint32_t>(payload.size() - start);
  return entry;
}

// Flushing after each part gives every plane an entropy table of its own.
void ColumnEncoder::compress(std::string_view bytes, bool is_last, std::string& payload) {
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  compressed_.resize(ZSTD_CStreamOutSize());
  for (size_t pending = 1; pending != 0;) {
    ZSTD_outBuffer out{compressed_.data(), compressed_.size(), 0};
    pending = ZSTD_compressStream2(context_.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush);
    if (ZSTD_isError(pending) != 0) throw std::bad_alloc();  // Nothing else can fail here.
    payload.append(compressed_.data(), out.pos);
  }
}

}  // namespace kernlane::klt
