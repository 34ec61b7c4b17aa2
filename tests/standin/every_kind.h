#pragma once

#include "device.h"

namespace standin {

// One record of each kind, with values that the tests know.
void emit_every_kind(Device& device);

}  // namespace standin
