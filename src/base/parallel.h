#pragma once

#include <cstddef>
#include <functional>

namespace kernlane {

// The cores that this process may use, unless set_thread_count() chose another number.
size_t thread_count();
// Zero restores the default. No result depends on this number.
void set_thread_count(size_t count);

// Runs task(0) to task(count - 1) on all threads. The first exception is thrown again here.
void parallel_for(size_t count, const std::function<void(size_t)>& task);

// How many work areas ("slots") a caller of ordered_pipeline() must have ready.
size_t pipeline_slots();

// Runs produce(item, slot) for each item on all threads, and consume(item, slot) for one item at a
// time, in order. A slot belongs to its item from the start of one call to the end of the other,
// so memory is bounded however many items there are. An exception from either call is thrown here
// after every earlier item was consumed, so the failure reported never depends on timing.
using PipelineStage = std::function<void(size_t item, size_t slot)>;
void ordered_pipeline(size_t count, const PipelineStage& produce, const PipelineStage& consume);

// The same for items whose number is not known. fetch(slot) runs first, for one item at a time and
// in order, and returns false when there are no more.
using PipelineFetch = std::function<bool(size_t slot)>;
void ordered_pipeline(const PipelineFetch& fetch, const PipelineStage& produce,
                      const PipelineStage& consume);

}  // namespace kernlane
