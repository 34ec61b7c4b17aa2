#pragma once

// Hardware counters as today's CUPTI gives them: by name, where nvprof's have ids.
// docs/klt-format.md gives the meanings.

#include "model/activity.h"

// clang-format off
#define KERNLANE_METRIC_NAME(C) \
  C(U32, id) C(Text, name) C(Text, unit) C(Text, description) C(U32, kind) C(U32, isEvent)
#define KERNLANE_METRIC_VALUE(C) C(U32, deviceId) C(U32, metric) C(U32, collected) C(Real, value)
#define KERNLANE_KERNEL_METRIC(C) C(U32, correlationId) C(String, kernel) KERNLANE_METRIC_VALUE(C)
#define KERNLANE_RANGE_METRIC(C) KERNLANE_TIMES(C) C(String, range) KERNLANE_METRIC_VALUE(C)
#define KERNLANE_COUNTER_IMAGE(C) \
  C(U32, id) C(U32, part) C(U32, deviceId) C(Text, chip) C(U32, isSampled) C(Text, metrics) C(Blob, data)

#define KERNLANE_METRIC_TABLES(T) \
  T(Name, "MetricName", "", 0, KERNLANE_METRIC_NAME) \
  T(OfKernel, "KernelMetric", "correlationId", 0, KERNLANE_KERNEL_METRIC) \
  T(OfRange, "RangeMetric", "start", 0, KERNLANE_RANGE_METRIC) \
  T(Image, "CounterImage", "", 0, KERNLANE_COUNTER_IMAGE)
// clang-format on

namespace kernlane::metric {

KERNLANE_METRIC_TABLES(KERNLANE_ROW_STRUCT)

}  // namespace kernlane::metric
