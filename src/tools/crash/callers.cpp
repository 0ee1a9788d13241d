#include "tools/crash/callers.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>
#include <vector>

namespace gpuio::crash {
namespace {

template <class Record>
std::vector<Record> read_table(std::ifstream& file, std::size_t offset, std::size_t bytes) {
  std::vector<Record> table(bytes / sizeof(Record));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(table.data()),
            static_cast<std::streamsize>(table.size() * sizeof(Record)));
  return file ? table : std::vector<Record>();
}

// dladdr knows only exported names, and a program exports none. Empty if the file has no name.
std::string function_at(const char* path, ElfW(Addr) address) {
  std::ifstream file(path, std::ios::binary);
  const auto header = read_table<ElfW(Ehdr)>(file, 0, sizeof(ElfW(Ehdr)));
  if (header.empty()) return "";
  const auto sections =
      read_table<ElfW(Shdr)>(file, header[0].e_shoff, header[0].e_shnum * sizeof(ElfW(Shdr)));
  for (const auto& section : sections) {
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    for (const auto& symbol : read_table<ElfW(Sym)>(file, section.sh_offset, section.sh_size)) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || address - symbol.st_value >= symbol.st_size)
        continue;
      std::string name;
      file.seekg(
          static_cast<std::streamoff>(sections.at(section.sh_link).sh_offset + symbol.st_name));
      std::getline(file, name, '\0');
      if (name.rfind("_Z", 0) != 0) return name;
      const std::unique_ptr<char, void (*)(void*)> plain(
          abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
      return plain ? plain.get() : name;
    }
  }
  return "";
}

}  // namespace

std::string describe_callers(void* const* frames, int count) {
  struct Place {
    const link_map* object;
    const char* file;
    ElfW(Addr) offset;
    std::string function;
  };
  std::vector<Place> places;
  for (int i = 0; i < count && places.size() <= 2; ++i) {
    // A return address may be the next function's first byte.
    const char* code = static_cast<const char*>(frames[i]) - (i > 0 ? 1 : 0);
    Dl_info info{};
    link_map* object = nullptr;
    if (dladdr1(code, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0 ||
        std::strstr(info.dli_fname, "/libc.so") != nullptr)
      continue;
    const ElfW(Addr) offset = reinterpret_cast<ElfW(Addr)>(code) - object->l_addr;
    if (places.empty() || places.back().object != object)
      places.push_back({object, info.dli_fname, offset, ""});
    // A stripped library names only the function by which it was entered.
    if (places.back().function.empty())
      places.back().function =
          function_at(*object->l_name != '\0' ? object->l_name : "/proc/self/exe", offset);
  }
  std::ostringstream text;
  for (std::size_t i = 0; i < places.size() && i < 2; ++i) {
    text << (i > 0 ? ", called from " : "")
         << (places[i].function.empty() ? "an unnamed function" : places[i].function) << " ("
         << places[i].file << "+0x" << std::hex << places[i].offset << ')';
  }
  return places.empty() ? "unknown code" : text.str();
}

}  // namespace gpuio::crash
