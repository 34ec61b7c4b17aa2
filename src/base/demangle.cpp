#include "base/demangle.h"

// libiberty's header declares basename() wrongly unless told that the C library has.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace kernlane {
namespace {

// The demangler's stack use grows with the symbol, and back-references let a short symbol expand
// exponentially. Both limits are far above any real kernel's name.
constexpr size_t kLongestSymbol = 16 * size_t{1024};
constexpr size_t kLongestName = 1024 * size_t{1024};

struct NameTooLong {};

// The demangler holds no heap memory, so unwinding through it leaks nothing.
void append_piece(const char* piece, size_t length, void* name) {
  if (static_cast<std::string*>(name)->append(piece, length).size() > kLongestName) {
    throw NameTooLong{};
  }
}

}  // namespace

// The C++ runtime's own demangler gives up on symbols over 1,024 characters, which CUTLASS and
// Thrust kernels often are. libiberty's can be told not to.
std::string demangle(std::string_view symbol) {
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > kLongestSymbol) return mangled;
  try {
    std::string name;
    const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (cplus_demangle_v3_callback(mangled.c_str(), options, append_piece, &name) != 0) return name;
  } catch (const NameTooLong&) {
    return mangled;
  }
  return mangled;
}

}  // namespace kernlane
