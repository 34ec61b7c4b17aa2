#include "base/demangle.h"

#include <optional>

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

std::optional<std::string> print(const std::string& symbol) {
  std::string name;
  const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  if (cplus_demangle_v3_callback(symbol.c_str(), options, append_piece, &name) == 0)
    return std::nullopt;
  return name;
}

// A pack expansion is searched before any of it is printed, so the limit on the name cannot stop
// that. With a qualifier or an operator in its place, the same tree is printed instead.
std::string without_pack_expansions(std::string symbol) {
  for (size_t at = 0; at + 1 < symbol.size(); ++at) {
    if (symbol[at + 1] == 'p' && (symbol[at] == 'D' || symbol[at] == 's'))
      symbol.replace(at, 2, symbol[at] == 'D' ? "VK" : "ng");
  }
  return symbol;
}

}  // namespace

// The C++ runtime's own demangler gives up on symbols over 1,024 characters, which CUTLASS and
// Thrust kernels often are. libiberty's can be told not to.
std::string demangle(std::string_view symbol) {
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > kLongestSymbol) return mangled;
  try {
    if (const std::string trial = without_pack_expansions(mangled); trial != mangled) print(trial);
    return print(mangled).value_or(mangled);
  } catch (const NameTooLong&) {
    return mangled;
  }
}

}  // namespace kernlane
