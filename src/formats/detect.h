#pragma once

#include <memory>
#include <string>

#include "formats/not_a_trace.h"
#include "formats/reader.h"

namespace kernlane {

// Finds the format from the file's content and opens it. Throws NotATrace, CompanionFile, or Error
// for a trace that cannot be read.
std::unique_ptr<Reader> open_reader(const std::string& path);

}  // namespace kernlane
