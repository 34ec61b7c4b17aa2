#pragma once

// What the blobs of records hold. Each reader throws Error if its blob is too short.

#include <cstring>
#include <optional>
#include <type_traits>

#include "kernlane/records.h"

namespace KERNLANE_NAMESPACE {

namespace detail {
void check_blob(const Blob& blob, size_t offset, size_t size);
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T blob_as(const Blob& blob, size_t offset = 0) {
  detail::check_blob(blob, offset, sizeof(T));
  T value;
  std::memcpy(&value, blob.data() + offset, sizeof value);
  return value;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
Blob to_blob(const T& value) {
  Blob blob(sizeof value);
  std::memcpy(blob.data(), &value, sizeof value);
  return blob;
}

// A file does not say how a metric's value is to be read. Its id does.
enum class MetricKind : uint8_t {
  kDouble,
  kUint64,
  kPercent,
  kThroughput,
  kInt64,
  kUtilizationLevel
};
struct MetricInfo {
  std::string name;
  MetricKind kind;
};
std::optional<MetricInfo> find_metric(uint32_t id);

// A percentage runs from 0 to 100, a throughput is bytes a second, and a level is 0 to 10.
using MetricValue = std::variant<double, uint64_t, int64_t>;
MetricValue decode_metric(MetricKind kind, const Blob& value);
Blob encode_metric(MetricKind kind, MetricValue value);

namespace detail {
MetricKind kind_of_metric(const TableInfo& table, uint32_t id);
}

template <class T>
concept MetricRecord = Record<T> && requires(T record) {
  { record.id } -> std::same_as<uint32_t&>;
  { record.value } -> std::same_as<Blob&>;
};

// Both throw Error if the metric's id is unknown.
template <MetricRecord T>
MetricValue metric_value(const T& record) {
  return decode_metric(detail::kind_of_metric(T::table(), record.id), record.value);
}
template <MetricRecord T>
void set_metric_value(T& record, MetricValue value) {
  record.value = encode_metric(detail::kind_of_metric(T::table(), record.id), value);
}

// The owner of a name, a marker or an overhead. The parts that its kind lacks are 0.
struct Object {
  enum class Kind : uint8_t { kUnknown, kProcess, kThread, kDevice, kContext, kStream };
  Kind kind = Kind::kUnknown;
  uint32_t process = 0;
  uint32_t thread = 0;
  uint32_t device = 0;
  uint32_t context = 0;
  uint32_t stream = 0;
  bool operator==(const Object&) const = default;
};
Object decode_object(uint32_t kind, const Blob& id);
Blob encode_object(const Object& object);

template <Record T>
auto object_of(const T& record) -> decltype(decode_object(record.objectKind, record.objectId)) {
  return decode_object(record.objectKind, record.objectId);
}
template <Record T>
void set_object(T& record, const Object& object) {
  record.objectKind = static_cast<uint32_t>(object.kind);
  record.objectId = encode_object(object);
}

MetricValue payload_of(const records::MarkerData& data);
// As nvidia-smi prints it, or empty.
std::string uuid_of(const records::Device& device);

struct Reading {
  std::string name;
  std::string unit;
  uint32_t value;
};
std::vector<Reading> readings_of(const records::Environment& sample);

}  // namespace KERNLANE_NAMESPACE
