#include "record/launcher/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "model/meta.h"

namespace kernlane::record {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype([](T* memory) { std::free(memory); })>;

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

uint32_t number_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, attribute, &found), &number);
  return static_cast<uint32_t>(number);
}

std::string_view function_name(Dwarf_Die& entry) {
  Dwarf_Attribute found;
  const char* mangled = dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &found));
  return or_empty(mangled != nullptr ? mangled : dwarf_diename(&entry));
}

// Adds the inlined functions at the address, and leaves `symbol` at the line that called the
// outermost.
void add_inlined(Dwfl_Module* module, meta::Symbol& symbol, SourceWriter& writer) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, symbol.address, &bias);
  Dwarf_Files* files = nullptr;
  Dwarf_Die* found = nullptr;
  if (unit == nullptr || dwarf_getsrcfiles(unit, &files, nullptr) != 0 ||
      dwarf_getscopes(unit, symbol.address - bias, &found) <= 0)
    return;
  const Malloced<Dwarf_Die> innermost(found);
  // The first list follows where a function was written. This one follows where it was inlined.
  const int count = dwarf_getscopes_die(innermost.get(), &found);
  if (count <= 0) return;
  const Malloced<Dwarf_Die> scopes(found);
  for (Dwarf_Die& scope : std::span(scopes.get(), static_cast<size_t>(count))) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    symbol.function = function_name(scope);
    writer.add(symbol);
    symbol.file =
        or_empty(dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr));
    symbol.line = number_of(scope, DW_AT_call_line);
    ++symbol.level;
  }
}

void resolve(Dwfl_Module* module, meta::Symbol symbol, SourceWriter& writer) {
  if (Dwfl_Line* place = dwfl_module_getsrc(module, symbol.address)) {
    int line = 0;
    symbol.file = or_empty(dwfl_lineinfo(place, nullptr, &line, nullptr, nullptr, nullptr));
    symbol.line = static_cast<uint32_t>(line);
    add_inlined(module, symbol, writer);
  }
  symbol.function = or_empty(dwfl_module_addrname(module, symbol.address));
  if (!symbol.function.empty() || !symbol.file.empty()) writer.add(symbol);
}

}  // namespace

void resolve_symbols(const WantedSymbols& wanted, SourceWriter& writer) {
  // With this set, elfutils would fetch debug files from the network, for minutes.
  unsetenv("DEBUGINFOD_URLS");
  static const Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_standard_find_debuginfo,
                                        .section_address = dwfl_offline_section_address};
  for (const auto& [path, addresses] : wanted) {
    if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) continue;
    const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
    Dwfl_Module* module = dwfl_report_elf(session.get(), path.c_str(), path.c_str(), -1, 0, true);
    if (module == nullptr || dwfl_report_end(session.get(), nullptr, nullptr) != 0) continue;
    for (const uint64_t address : addresses)
      resolve(module, {.object = path, .address = address}, writer);
  }
}

}  // namespace kernlane::record
