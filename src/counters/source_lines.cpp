#include "counters/source_lines.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>
#include <memory>

#include "base/bytes.h"

namespace kernlane::counters {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;
using DwarfHandle = std::unique_ptr<Dwarf, decltype(&dwarf_end)>;

struct Section {
  Elf_Scn* handle;
  GElf_Shdr header;
};

std::vector<Section> sections_of(Elf* elf) {
  std::vector<Section> sections;
  for (Elf_Scn* at = elf_nextscn(elf, nullptr); at != nullptr; at = elf_nextscn(elf, at))
    if (GElf_Shdr header; gelf_getshdr(at, &header) != nullptr) sections.push_back({at, header});
  return sections;
}

// Every section of a cubin starts at 0.
uint64_t address_of(const GElf_Sym& symbol) {
  return (uint64_t{symbol.st_shndx} << 32) + symbol.st_value;
}

template <class Functions>
void read_functions(Elf* elf, const Section& table, Functions& functions) {
  Elf_Data* symbols = elf_getdata(table.handle, nullptr);
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
    const char* name = elf_strptr(elf, table.header.sh_link, symbol.st_name);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
      functions.try_emplace(name, CubinLines::Extent{address_of(symbol), symbol.st_size});
  }
}

bool read_relocation(const Section& table, Elf_Data* rows, int index, GElf_Rela& found) {
  if (table.header.sh_type == SHT_RELA) return gelf_getrela(rows, index, &found) != nullptr;
  GElf_Rel plain;
  if (gelf_getrel(rows, index, &plain) == nullptr) return false;
  found = {plain.r_offset, plain.r_info, 0};
  return true;
}

// Writes each function's address into the line table. libdw knows no relocations of NVIDIA's.
void relocate_lines(Elf* elf, const Section& table) {
  size_t names = 0;
  GElf_Shdr header;
  Elf_Scn* target = elf_getscn(elf, table.header.sh_info);
  if (elf_getshdrstrndx(elf, &names) != 0 || gelf_getshdr(target, &header) == nullptr) return;
  const char* name = elf_strptr(elf, names, header.sh_name);
  if (name == nullptr || std::string_view(name) != ".debug_line") return;
  const Elf_Data* lines = elf_getdata(target, nullptr);
  if (lines == nullptr || lines->d_buf == nullptr || lines->d_size < sizeof(uint64_t)) return;

  Elf_Data* symbols = elf_getdata(elf_getscn(elf, table.header.sh_link), nullptr);
  Elf_Data* rows = elf_getdata(table.handle, nullptr);
  GElf_Rela row;
  for (int index = 0; read_relocation(table, rows, index, row); ++index) {
    GElf_Sym symbol;
    if (gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(row.r_info)), &symbol) == nullptr ||
        GELF_ST_TYPE(symbol.st_info) != STT_FUNC || row.r_offset > lines->d_size - sizeof(uint64_t))
      continue;
    char* place = static_cast<char*>(lines->d_buf) + row.r_offset;
    const uint64_t addend = table.header.sh_type == SHT_RELA ? static_cast<uint64_t>(row.r_addend)
                                                             : load_little<uint64_t>(place);
    const uint64_t address = address_of(symbol) + addend;
    std::memcpy(place, &address, sizeof address);
  }
}

void read_steps(Dwarf* dwarf, std::vector<CubinLines::Step>& steps,
                std::vector<std::string>& files) {
  std::map<const char*, uint32_t> file_numbers;
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  for (Dwarf_Off at = 0, next = 0;
       dwarf_next_lines(dwarf, at, &next, &unit, nullptr, nullptr, &lines, &count) == 0 &&
       next > at;
       at = next) {
    for (size_t index = 0; index < count; ++index) {
      Dwarf_Line* row = dwarf_onesrcline(lines, index);
      Dwarf_Addr address = 0;
      int line = 0;
      bool ends = false;
      dwarf_lineaddr(row, &address);
      dwarf_lineno(row, &line);
      dwarf_lineendsequence(row, &ends);
      const char* file = dwarf_linesrc(row, nullptr, nullptr);
      if (ends || file == nullptr) {
        steps.push_back({address, 0, 0});
        continue;
      }
      const auto [known, is_new] = file_numbers.try_emplace(file, files.size());
      if (is_new) files.push_back(std::filesystem::path(file).lexically_normal());
      steps.push_back({address, known->second, static_cast<uint32_t>(line)});
    }
  }
}

}  // namespace

CubinLines::CubinLines(std::string_view cubin) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  std::string image(cubin);
  const ElfHandle elf(elf_memory(image.data(), image.size()), elf_end);
  if (gelf_getclass(elf.get()) != ELFCLASS64) return;
  for (const Section& section : sections_of(elf.get())) {
    const GElf_Word type = section.header.sh_type;
    if (type == SHT_SYMTAB) read_functions(elf.get(), section, functions_);
    if (type == SHT_REL || type == SHT_RELA) relocate_lines(elf.get(), section);
  }
  const DwarfHandle dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
  if (dwarf != nullptr) read_steps(dwarf.get(), steps_, files_);
  // Of the steps at one address the last counts, so one without a line goes first.
  std::ranges::stable_sort(
      steps_, {}, [](const Step& step) { return std::pair(step.address, step.line != 0); });
}

std::optional<SourceLine> CubinLines::find(std::string_view function, uint64_t offset) const {
  const auto found = functions_.find(function);
  if (found == functions_.end() || offset >= found->second.size) return std::nullopt;
  const auto after =
      std::ranges::upper_bound(steps_, found->second.start + offset, {}, &Step::address);
  if (after == steps_.begin()) return std::nullopt;
  const Step& step = *std::prev(after);
  if (step.line == 0) return std::nullopt;
  return SourceLine{files_[step.file], step.line};
}

// Despite the name it is FNV-1a, of the size and of a few bytes at even steps.
uint64_t cubin_crc(std::string_view cubin) {
  uint32_t hash = 2166136261;
  const auto add = [&](char byte) { hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619; };
  const uint64_t size = cubin.size();
  std::ranges::for_each(bytes_of(size), add);
  const uint64_t steps = size == 0 ? 0 : 2 * static_cast<uint64_t>(std::bit_width(size - 1));
  for (uint64_t step = 0; step < steps; ++step) add(cubin[step * size / steps]);
  return hash;
}

}  // namespace kernlane::counters
