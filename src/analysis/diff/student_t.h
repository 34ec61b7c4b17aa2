#pragma once

namespace kernlane {

// The size that Student's t exceeds, on either side, with probability `chance`. That must be at
// most 0.2. The degrees of freedom are at least 1, and need not be whole.
double critical_t(double chance, double degrees);

}  // namespace kernlane
