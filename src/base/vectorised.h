#pragma once

// Marks a function whose loops gain from wide vectors. It is compiled twice, and the loader picks
// the copy that the processor can run. Baseline x86-64 cannot compare 64-bit integers in vectors.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(KERNLANE_SANITIZED)
#define KERNLANE_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define KERNLANE_VECTORISED
#endif
