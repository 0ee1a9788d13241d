#include "tools/info/listing.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "collective/gpu_aware.hpp"
#include "compress/libraries.hpp"
#include "support/hints_file.hpp"
#include "support/settings.hpp"
#include "tools/bench/machine.hpp"
#include "tools/bench/mpi.hpp"
#include "tools/gpu/app_gpu.hpp"
#include "tools/library.hpp"
#include "tools/mpi_abi.hpp"
#include "tools/run/preload.hpp"

namespace gpuio::info {
namespace {

namespace fs = std::filesystem;

void print_row(const std::string& name, const std::string& text) {
  std::printf("  %-20s %s\n", name.c_str(), text.c_str());
}

void print_mpi(const std::string& library) {
  int version = 0;
  int subversion = 0;
  MPI_Get_version(&version, &subversion);
  std::string aware;
  for (const tools::GpuApi& api : tools::gpu_apis()) {
    if (twophase::mpi_takes_pointers_of(api.option))
      aware += (aware.empty() ? "" : ", ") + api.title;
  }
  std::puts("\nMPI");
  print_row("name", bench::mpi_name());
  print_row("standard", std::to_string(version) + '.' + std::to_string(subversion));
  print_row("library", library);
  print_row("ABI", tools::mpi_abi_of(library).value_or("unknown"));
  print_row("GPU-aware", aware.empty() ? "no (gpuio does not need that)" : aware);
}

void print_gpu(const tools::GpuApi& api) {
  if (api.open == nullptr) {
    print_row(api.title, "not in this build");
    return;
  }
  try {
    const auto gpu = api.open(0);
    print_row(api.title, gpu->driver());
    int number = 0;
    for (const std::string& name : gpu->all_names()) {
      print_row("  device " + std::to_string(number++), name);
    }
  } catch (const tools::LibraryNotLoaded& error) {
    print_row(api.title, std::string("no driver: ") + error.what());
  } catch (const std::runtime_error& error) {
    print_row(api.title, std::string("no usable device: ") + error.what());
  }
}

// The driver exports no symbol, but it holds the name of the core that it loads.
bool has_romio_driver(const std::string& mpi_library) {
  constexpr std::string_view kName = "$ORIGIN/libgpuio-core.so";
  std::ifstream file(mpi_library, std::ios::binary);
  std::vector<char> chunk(std::size_t{1} << 20);
  for (std::size_t start = 0; file.seekg(static_cast<std::streamoff>(start));
       start += chunk.size() - kName.size()) {
    file.read(chunk.data(), static_cast<std::streamsize>(chunk.size()));
    if (memmem(chunk.data(), file.gcount(), kName.data(), kName.size()) != nullptr) return true;
  }
  return false;
}

void print_frontends(const std::string& mpi_library) {
  const auto print_frontend = [](const char* name, const char* file) {
    const fs::path path = tools::library_folder() / file;
    print_row(name, fs::exists(path) ? path.string() : "not installed");
  };
  std::puts("\nFrontends");
  print_frontend("MPI-IO", "libgpuio.so");
  print_frontend("HDF5", "libgpuio-hdf5.so");
  print_frontend("PnetCDF", "libgpuio-pnetcdf.so");
  print_frontend("netCDF", "libgpuio-netcdf.so");
  print_row("ROMIO driver", has_romio_driver(mpi_library) ? "in this MPI" : "not in this MPI");
}

void print_codecs() {
  using namespace compress;
  std::puts("\nCodecs (deflate needs the first two)");
  for (const CodecLibrary& codec : {kZlib, kLibdeflate, kIsal, kZstd}) {
    void* library = codec.soname != nullptr ? dlopen(codec.soname, RTLD_LAZY) : nullptr;
    const link_map* loaded = nullptr;
    if (library != nullptr) dlinfo(library, RTLD_DI_LINKMAP, &loaded);
    print_row(codec.title, loaded != nullptr         ? loaded->l_name
                           : codec.soname != nullptr ? std::string("cannot load ") + dlerror()
                                                     : "not in this build");
  }
}

void print_settings() {
  const auto shown = [](const std::string& value) { return value.empty() ? "\"\"" : value; };
  const Settings in_force = settings_of_process();
  std::puts(
      "\nSettings (from the environment and the file of hints; a program's hints override them)");
  for (const Setting& setting : setting_table()) {
    print_row(setting.variable(),
              shown(setting.format(in_force)) + " (default " + shown(setting.default_value) + ")");
    std::printf("      %s\n      accepts %s\n", setting.help, setting.accepts.c_str());
  }
  for (const std::string& text : hints_that_need_gpuio())
    std::printf("warning: %s\n", text.c_str());
}

}  // namespace

void print_listing() {
  const std::string mpi_library = bench::library_of(bench::Route::kMpiOwn);
  std::puts("gpuio " PACKAGE_VERSION);
  print_mpi(mpi_library);
  std::puts("\nDrivers and devices");
  for (const tools::GpuApi& api : tools::gpu_apis()) print_gpu(api);
  print_frontends(mpi_library);
  print_codecs();
  print_settings();
}

}  // namespace gpuio::info
