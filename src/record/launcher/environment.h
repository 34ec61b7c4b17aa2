#pragma once

#include <string>

#include "record/counters/plan.h"
#include "record/launcher/program.h"
#include "record/launcher/request.h"

namespace kernlane::record {

struct Injection {
  // Makes the program and all that it starts load the library. Search paths are left alone.
  Program::Environment variables;
  bool has_driver = false;
  CounterPlan counters;
};

Injection plan_injection(const Request& request, const std::string& socket_name);

}  // namespace kernlane::record
