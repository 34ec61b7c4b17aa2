#pragma once

// All of the C++ API.

#include "kernlane/blobs.h"
#include "kernlane/database.h"
#include "kernlane/trace.h"
