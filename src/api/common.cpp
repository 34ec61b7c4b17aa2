#include "kernlane/common.h"

namespace kernlane::v1 {

Error::~Error() = default;

std::string release() { return KERNLANE_VERSION; }

}  // namespace kernlane::v1
