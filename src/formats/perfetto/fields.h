#pragma once

// The field numbers that kernlane uses of the messages in Perfetto's protos/perfetto/trace.

#include <cstdint>

namespace kernlane::perfetto {

// NOLINTBEGIN(performance-enum-size): protozero wants 32 bits.
enum class TraceFile : uint32_t { kPacket = 1 };
enum class Packet : uint32_t {
  kChromeEvents = 5,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kTrackDescriptor = 60
};
enum class ChromeEventBundle : uint32_t { kMetadata = 2 };
enum class ChromeMetadata : uint32_t { kName = 1, kStringValue = 2 };
enum class TrackDescriptor : uint32_t {
  kUuid = 1,
  kName = 2,
  kProcess = 3,
  kThread = 4,
  kParentUuid = 5,
  kCounter = 8
};
enum class ProcessDescriptor : uint32_t { kPid = 1, kName = 6 };
enum class ThreadDescriptor : uint32_t { kPid = 1, kTid = 2, kName = 5 };
enum class CounterDescriptor : uint32_t { kUnitName = 6 };
enum class TrackEvent : uint32_t {
  kCategoryIids = 3,
  kDebugAnnotations = 4,
  kType = 9,
  kNameIid = 10,
  kTrackUuid = 11,
  kDoubleCounterValue = 44,
  kFlowIds = 47
};
enum class DebugAnnotation : uint32_t { kNameIid = 1, kInt = 4, kDouble = 5, kString = 6 };
enum class InternedData : uint32_t { kCategories = 1, kEventNames = 2, kAnnotationNames = 3 };
enum class InternedEntry : uint32_t { kIid = 1, kName = 2 };
// NOLINTEND(performance-enum-size)

// Values, not fields.
enum class EventType : uint8_t { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4 };
inline constexpr uint32_t kIncrementalStateCleared = 1;
inline constexpr uint32_t kNeedsIncrementalState = 2;

}  // namespace kernlane::perfetto
