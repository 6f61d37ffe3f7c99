// Hints that help a compiler to vectorise the loop that follows.
#pragma once

// INDEPENDENT: no array overlaps another. KEEP_LOOP: the same, for a loop of one or two vectors,
// which GCC would unroll into scalars before it tried.
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#define KEEP_LOOP
#elif defined(__GNUC__)
#define INDEPENDENT _Pragma("GCC ivdep")
#define KEEP_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#else
#define INDEPENDENT
#define KEEP_LOOP
#endif
