#pragma once

#include "model/record_stream.h"

namespace kernlane {

// The records of the sources that name this process. Empty if none does.
RecordSupply one_process(const RecordSupply& supply, uint32_t pid);

}  // namespace kernlane
