#pragma once

#include <random>
#include <span>

namespace kernlane::fuzz {

// Makes one number of a .klt an extreme, or nearly another number of the file. Its bytes lie in
// eight planes, where libFuzzer would change one at a time. Returns false if it found no column
// that is stored as the seeds store them.
bool change_klt_number(std::span<char> file, std::minstd_rand& random);

}  // namespace kernlane::fuzz
