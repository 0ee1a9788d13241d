// Each data call that the PnetCDF library exports, found from its symbol table. The oracle is the
// library's own function, reached by handle, on host memory.
#include <dlfcn.h>

#include <array>
#include <map>
#include <sstream>
#include <tuple>

#include "formats/pnetcdf/dataset.h"

namespace suite {
namespace {

std::string library_of(void* function) {
  Dl_info info{};
  return dladdr(function, &info) != 0 ? info.dli_fname : "";
}

std::string real_library() { return library_of(dlsym(RTLD_DEFAULT, "ncmpi_inq_libvers")); }

struct Name {
  std::string symbol, verb, form, type;
  bool collective = false;

  bool reads() const { return verb.find("get") != std::string::npos; }
  bool posted() const { return verb[0] == 'i' || verb[0] == 'b'; }
};

// ncmpi_VERB_varFORM[_TYPE][_all]
std::vector<Name> data_calls() {
  FILE* symbols = popen(("nm -D --defined-only '" + real_library() + "'").c_str(), "r");
  std::vector<Name> names;
  for (char symbol[256]; std::fscanf(symbols, "%255s", symbol) == 1;) {
    std::istringstream words(symbol);
    Name name;
    name.symbol = symbol;
    std::string word;
    std::getline(std::getline(std::getline(words, word, '_'), name.verb, '_'), name.form, '_');
    if (word != "ncmpi" || name.form.rfind("var", 0) != 0) continue;
    if (!name.reads() && name.verb.find("put") == std::string::npos) continue;
    while (std::getline(words, word, '_')) {
      if (word == "all") name.collective = true;
      if (word != "all") name.type = word;
    }
    names.push_back(name);
  }
  EXPECT_EQ(pclose(symbols), 0);
  return names;
}

template <class T>
Bytes small_numbers(int seed) {
  std::array<T, 128> values;
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>((seed + i * 7) % 127);
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  return {bytes, bytes + sizeof values};
}

const std::map<std::string, Bytes (*)(int)> kNumbers{
    {"", small_numbers<int>},
    {"text", small_numbers<char>},
    {"schar", small_numbers<signed char>},
    {"uchar", small_numbers<unsigned char>},
    {"short", small_numbers<short>},
    {"ushort", small_numbers<unsigned short>},
    {"int", small_numbers<int>},
    {"uint", small_numbers<unsigned>},
    {"long", small_numbers<long>},
    {"float", small_numbers<float>},
    {"double", small_numbers<double>},
    {"longlong", small_numbers<long long>},
    {"ulonglong", small_numbers<unsigned long long>}};

// Every parameter is an integer or a pointer, and the ABI gives each one word.
class Arguments {
 public:
  template <class T>
  void add(T value) {
    words_.at(size_++) = (intptr_t)value;
  }
  int call(void* function) const {
    return std::apply(
        [&](auto... word) {
          return reinterpret_cast<int (*)(decltype(word)...)>(function)(word...);
        },
        words_);
  }

 private:
  std::array<intptr_t, 10> words_{};
  size_t size_ = 0;
};

constexpr int kRows = 4;  // For each rank.
constexpr int kColumns = 6;

void perform(const Name& name, void* function, int ncid, int varid, void* buffer) {
  const MPI_Offset row = kRows * rank();
  const MPI_Offset start[]{row, 1}, count[]{2, 3}, stride[]{2, 2}, second[]{row + 2, 0};
  // Transposed. A typed call's also leaves gaps; a flexible call's datatype does.
  const MPI_Offset imap[]{1, name.type.empty() ? 2 : 5};
  const MPI_Offset *starts[]{start, second}, *counts[]{count, count}, *strides[]{stride},
      *imaps[]{imap};
  const std::map<std::string, int> sizes{
      {"var", kRows * kColumns * ranks()}, {"var1", 1}, {"varn", 12}};
  const int elements = sizes.count(name.form) != 0 ? sizes.at(name.form) : 6;

  MPI_Datatype buftype, filetype;
  MPI_Type_vector(elements, 1, 2, MPI_INT, &buftype);
  MPI_Type_commit(&buftype);
  const int first = static_cast<int>(row) * kColumns + 1;
  MPI_Type_create_indexed_block(1, 6, &first, MPI_DOUBLE, &filetype);
  MPI_Type_commit(&filetype);

  const bool multiple = name.verb[0] == 'm';
  const MPI_Offset one = 1;
  int request = NC_REQ_NULL;
  Arguments arguments;
  const auto add = [&](auto single, auto* list) {
    multiple ? arguments.add(list) : arguments.add(single);
  };
  arguments.add(ncid);
  if (multiple) arguments.add(1);
  add(varid, &varid);
  const size_t indices = std::string("r1asm").find(name.form.back());
  const MPI_Offset** lists[]{starts, counts, strides, imaps};
  for (size_t i = 0; indices != std::string::npos && i < indices; ++i) add(*lists[i], lists[i]);
  if (name.form == "varn") arguments.add(2), arguments.add(starts), arguments.add(counts);
  if (name.form == "vard") arguments.add(filetype);
  add(buffer, &buffer);
  if (name.type.empty()) add(one, &one), add(buftype, &buftype);
  if (name.posted()) arguments.add(&request);

  EXPECT_NC(arguments.call(function));
  MPI_Type_free(&buftype);
  MPI_Type_free(&filetype);
  if (name.posted()) {
    EXPECT_NC(ncmpi_wait(ncid, 1, &request, nullptr));
  }
}

struct Outcome {
  Bytes file;
  std::vector<Bytes> buffers;
};

// Each call has a variable of its own, which is first filled from host memory.
Outcome perform_all(const std::vector<Name>& names, void* library, Memory memory) {
  constexpr std::array kTypes{NC_SHORT, NC_INT, NC_DOUBLE, NC_BYTE, NC_FLOAT, NC_UINT64, NC_USHORT};
  const int total = static_cast<int>(names.size());
  Dataset file;
  for (int i = 0; i < total; ++i) {
    const nc_type numeric = names[i].form == "vard" ? NC_DOUBLE : kTypes[i % kTypes.size()];
    file.define(names[i].type == "text" ? NC_CHAR : numeric, {kRows * ranks(), kColumns});
  }
  EXPECT_NC(ncmpi_enddef(file));
  EXPECT_NC(ncmpi_buffer_attach(file, kMiB));
  const Bytes old = small_numbers<char>(3);
  for (int i = 0; i < total && rank() == 0; ++i) {
    EXPECT_NC(ncmpi_bput_var(file, i, old.data(), -1,
                             names[i].type == "text" ? MPI_CHAR : MPI_SIGNED_CHAR, nullptr));
  }
  EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  EXPECT_NC(ncmpi_sync(file));
  barrier();

  Outcome outcome{{}, std::vector<Bytes>(total)};
  for (const bool collective : {true, false}) {
    for (int i = 0; i < total; ++i) {
      const Name& name = names[i];
      if (name.collective != collective) continue;
      SCOPED_TRACE(name.symbol);
      // All ranks write the whole of a "var", so they must write the same.
      const int seed = i + (name.form == "var" ? 0 : rank());
      const auto buffer = buffer_holding(kNumbers.at(name.type)(seed), memory);
      perform(name, dlsym(library, name.symbol.c_str()), file, i, buffer->data());
      outcome.buffers[i] = contents(*buffer);
    }
    EXPECT_NC(collective ? ncmpi_begin_indep_data(file) : ncmpi_buffer_detach(file));
  }
  outcome.file = file.bytes();
  return outcome;
}

TEST(EveryCall, IsIntercepted) {
  const auto names = data_calls();
  EXPECT_GE(names.size(), 810U);
  for (const Name& name : names) {
    const std::string library = library_of(dlsym(RTLD_DEFAULT, name.symbol.c_str()));
    EXPECT_NE(library.find("libgpuio-pnetcdf"), std::string::npos) << name.symbol;
  }
}

TEST(EveryCall, DoesWhatTheLibraryDoesOnHostMemory) {
  auto names = data_calls();
  // These are stubs from 1.15 on.
  const auto gone = [](const Name& name) { return name.form == "vard" && pnetcdf_is_at_least(15); };
  names.erase(std::remove_if(names.begin(), names.end(), gone), names.end());
  const Outcome expected =
      perform_all(names, dlopen(real_library().c_str(), RTLD_LAZY), Memory::kHost);
  for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
    SCOPED_TRACE(name_of(memory));
    const Outcome actual = perform_all(names, RTLD_DEFAULT, memory);
    EXPECT_BYTES(actual.file, expected.file);
    for (size_t i = 0; i < names.size(); ++i)
      EXPECT_BYTES(actual.buffers[i], expected.buffers[i]) << names[i].symbol;
  }
}

}  // namespace
}  // namespace suite
