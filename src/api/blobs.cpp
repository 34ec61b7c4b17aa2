#include "kernlane/blobs.h"

#include <fmt/core.h>

#include <cmath>

#include "api/failure.h"
#include "base/bytes.h"
#include "model/blobs.h"
#include "model/names.h"

namespace kernlane::v1 {
namespace {

std::string_view checked(const Blob& blob, size_t size) {
  detail::check_blob(blob, 0, size);
  return as_text(blob);
}

template <class Integer>
Integer exactly(MetricValue value) {
  const auto convert = [](auto number) -> std::optional<Integer> {
    if constexpr (std::is_floating_point_v<decltype(number)>) {
      const bool fits = number == std::round(number) &&
                        number >= static_cast<double>(std::numeric_limits<Integer>::min()) &&
                        number < std::ldexp(1.0, std::numeric_limits<Integer>::digits);
      return fits ? std::optional(static_cast<Integer>(number)) : std::nullopt;
    } else {
      return std::in_range<Integer>(number) ? std::optional(static_cast<Integer>(number))
                                            : std::nullopt;
    }
  };
  const std::optional<Integer> converted = std::visit(convert, value);
  if (!converted)
    fail("column value", "the number does not fit this kind of metric",
         "Give a whole number in its range");
  return *converted;
}

}  // namespace

void detail::check_blob(const Blob& blob, size_t offset, size_t size) {
  if (offset <= blob.size() && size <= blob.size() - offset) return;
  fail("blob",
       fmt::format("it has {} bytes, too few for {} at offset {}", blob.size(), size, offset),
       "Check which column it is from");
}

MetricKind detail::kind_of_metric(const TableInfo& table, uint32_t id) {
  if (const std::optional<MetricInfo> metric = v1::find_metric(id)) return metric->kind;
  fail(fmt::format("table {}, column value", table.name),
       fmt::format("the kind of metric {} is not known", id),
       "Give the kind to decode_metric() or encode_metric()");
}

std::optional<MetricInfo> find_metric(uint32_t id) {
  const std::optional<LegacyMetric> metric = kernlane::find_metric(id);
  if (!metric) return std::nullopt;
  return MetricInfo{std::string(metric->name), static_cast<MetricKind>(metric->kind)};
}

MetricValue decode_metric(MetricKind kind, const Blob& value) {
  return decode_value(static_cast<ValueKind>(kind), checked(value, sizeof(uint64_t)));
}

Blob encode_metric(MetricKind kind, MetricValue value) {
  if (kind == MetricKind::kDouble || kind == MetricKind::kPercent)
    return to_blob(std::visit([](auto number) { return static_cast<double>(number); }, value));
  if (kind == MetricKind::kUtilizationLevel) return to_blob(uint64_t{exactly<uint32_t>(value)});
  return kind == MetricKind::kInt64 ? to_blob(exactly<int64_t>(value))
                                    : to_blob(exactly<uint64_t>(value));
}

Object decode_object(uint32_t kind, const Blob& id) {
  const ObjectId object = decode_object_id(kind, checked(id, usual_blob_size("objectId")));
  return {static_cast<Object::Kind>(object.kind),
          object.process,
          object.thread,
          object.device,
          object.context,
          object.stream};
}

Blob encode_object(const Object& object) {
  const bool is_on_host = object.kind <= Object::Kind::kThread;
  return to_blob(is_on_host ? std::array{object.process, object.thread, 0U}
                            : std::array{object.device, object.context, object.stream});
}

MetricValue payload_of(const records::MarkerData& data) {
  const auto last = static_cast<uint32_t>(MetricKind::kUtilizationLevel);
  return decode_metric(
      data.payloadKind <= last ? static_cast<MetricKind>(data.payloadKind) : MetricKind::kUint64,
      data.payload);
}

std::string uuid_of(const records::Device& device) {
  return decode_uuid(checked(device.uuid, usual_blob_size("uuid")));
}

std::vector<Reading> readings_of(const records::Environment& sample) {
  std::vector<Reading> readings;
  for (const auto& [name, unit, value] :
       decode_environment(sample.environmentKind, checked(sample.data, usual_blob_size("data"))))
    readings.push_back({std::string(name), std::string(unit), value});
  return readings;
}

}  // namespace kernlane::v1
