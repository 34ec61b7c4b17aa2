#pragma once

// Nsight's own .nsys-rep, once .qdrep. The format is closed, so only nsys can turn it into tables.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/input_file.h"
#include "formats/reader.h"

namespace kernlane::nsys {

bool is_report(std::string_view head);

// Runs `nsys export` into a temporary folder. Without nsys, the error gives that command.
std::unique_ptr<Reader> open_report(const InputFile& report);

// Removes each report whose export is in the list too, as `nsys stats` leaves one.
void drop_exported_reports(std::vector<std::string>& paths);

}  // namespace kernlane::nsys
