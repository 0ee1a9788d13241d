#include "file/plain_hints.hpp"

#include <array>

#include "file/hints.hpp"
#include "file/new_file.hpp"
#include "file/roll_call.hpp"
#include "store/volume.hpp"
#include "support/failure.hpp"
#include "support/hints_file.hpp"
#include "support/mpi_hints.hpp"
#include "support/parse.hpp"

namespace gpuio {
namespace {

using Plain = std::optional<std::string>;

constexpr const char* kSieving = "romio_ds_write";

thread_local BeforeOpen last;

HintMap hints_in(MPI_Info info) {
  HintMap hints;
  int keys = 0;
  if (info != MPI_INFO_NULL) check_mpi(PMPI_Info_get_nkeys(info, &keys));
  for (int i = 0; i < keys; ++i) {
    std::array<char, MPI_MAX_INFO_KEY + 1> key{};
    check_mpi(PMPI_Info_get_nthkey(info, i, key.data()));
    check_hint_name(key.data());
    hints[key.data()] = info_value(info, key.data()).value_or("");
  }
  return hints;
}

void make_plain(HintMap& hints) {
  for (const MpiHint& hint : mpi_hint_table()) {
    const auto found = hints.find(hint.key);
    if (found == hints.end()) continue;
    if (const Plain plain = hint.plain(found->second)) {
      found->second = *plain;
      continue;
    }
    warn_once(found->first + "=\"" + found->second + "\" is ignored: it accepts " + hint.accepts +
              ". Using the default.");
    if (hint.fallback != nullptr) {
      found->second = hint.fallback;
    } else {
      hints.erase(found);
    }
  }
}

// HDF5's calls are staged above any MPI file, so this setting is the process's. An application may
// pass on what MPI_File_get_info has shown, which is no cause for a message.
void drop_hint_for_process(HintMap& hints) {
  const auto hint = hints.extract("gpuio_hdf5_window");
  if (!hint || parse_size(hint.mapped()) == settings_of_process().hdf5_window) return;
  warn_once(hint.key() + " is ignored in an MPI_Info. Set GPUIO_HDF5_WINDOW, or use a hints file.");
}

// Those that an MPI_Info can hold. The MPI gets its own keys from here too, since ROMIO's reading
// of the file loses a line that has "=", a comment or a carriage return.
HintMap usable_file_hints(const char* name) {
  HintMap usable;
  for (const auto& [key, value] : hints_from_file(name)) {
    if (key.size() < MPI_MAX_INFO_KEY && value.size() < MPI_MAX_INFO_VAL) {
      usable.emplace(key, value);
    } else {
      warn_once(key + " in the hints file is ignored: it or its value is too long");
    }
  }
  return usable;
}

// The application's hints come first, then its variables, then the file.
void add_file_hints(HintMap& hints, HintMap from_file) {
  hints.merge(unless_in_environment(std::move(from_file)));
}

// What the first rank tells the others.
struct Decision {
  HintMap from_file;
  HintMap for_mpi;
  HintMap warned;         // As keys.
  bool disabled = false;  // Not sent, since it is any rank's to say.

  auto parts() { return std::array{&from_file, &for_mpi, &warned}; }

  // Keys and values each end in a null, and a part in one more.
  std::string encode() {
    std::string text;
    for (const HintMap* part : parts()) {
      for (const auto& [key, value] : *part) text.append(key + '\0').append(value + '\0');
      text += '\0';
    }
    return text;
  }

  void decode(const char* text) {
    for (HintMap* part : parts()) {
      while (*text != '\0') {
        const std::string key = text;
        text += key.size() + 1;
        text += ((*part)[key] = text).size() + 1;
      }
      ++text;
    }
  }
};

std::string decide(const Opening& opening, MPI_Info given, bool& enabled, NewFile& file) {
  const WarningLog log;
  Decision decision{usable_file_hints(opening.name), {}, {}};
  HintMap hints = hints_in(given);
  drop_hint_for_process(hints);
  add_file_hints(hints, decision.from_file);
  make_plain(hints);
  for (const auto& hint : hints) {
    if (find_mpi_hint(hint.first) != nullptr) decision.for_mpi.insert(hint);
  }
  Settings settings = settings_from_environment();
  apply_hints(settings, hints);
  enabled = settings.enable;
  file.look(opening.name, *opening.mode, hints, settings);
  for (const std::string& message : log.messages) decision.warned[message];
  return decision.encode();
}

// In pieces on the stack, so that no rank can fail between two broadcasts.
std::string broadcast(MPI_Comm comm, bool first, std::string text) {
  std::array<char, 256> piece{};
  constexpr std::size_t kRoom = 255;
  std::optional<Failure> failure;
  std::size_t size = kRoom;
  for (std::size_t at = 0; size == kRoom; at += kRoom) {
    if (first) piece[kRoom] = static_cast<char>(text.copy(piece.data(), kRoom, at));
    check_mpi(PMPI_Bcast(piece.data(), piece.size(), MPI_CHAR, 0, comm));
    size = static_cast<unsigned char>(piece[kRoom]);
    if (!first) attempt(failure, [&] { text.append(piece.data(), size); });
  }
  if (failure) throw Failure(*failure);
  return text;
}

// What a rank says for itself. Only the first reads the file of hints.
bool enabled_here(MPI_Info given) {
  std::optional<std::string> text = info_value(given, "gpuio_enable");
  if (const char* variable = std::getenv("GPUIO_ENABLE"); !text && variable) text = variable;
  return parse_switch(text.value_or("")) != false;
}

Decision first_ranks_decision(const Opening& opening, MPI_Info given) {
  enum Flag { kDisabled = 1, kNeedsStripes = 2 };
  MPI_Comm comm = opening.comm;
  NewFile file;
  int rank = 0;
  check_mpi(PMPI_Comm_rank(comm, &rank));
  std::string text;
  bool enabled = true;
  std::optional<Failure> failure;
  attempt(failure, [&] {
    enabled = enabled_here(given);
    if (rank == 0) text = decide(opening, given, enabled, file);
  });
  last.absent = file.is_absent();
  const int flags = roll_call(comm, (enabled || names_gpuio(opening.name) ? 0 : kDisabled) |
                                        (file.needs_stripes() ? kNeedsStripes : 0));
  if (flags == kNeedsStripes && file.create(comm)) *opening.mode &= ~MPI_MODE_EXCL;
  text = broadcast(comm, rank == 0, std::move(text));
  if (text.empty()) throw Error(Cause::memory, "the first rank could not read its hints");
  Decision decision;
  decision.decode(text.c_str());
  decision.disabled = (flags & kDisabled) != 0;
  for (const auto& [message, none] : decision.warned) take_as_warned(message);
  return decision;
}

void follow(HintMap& hints, const HintMap& first_ranks) {
  for (const MpiHint& hint : mpi_hint_table()) {
    const auto own = hints.extract(hint.key);
    const auto first = first_ranks.find(hint.key);
    if (first != first_ranks.end()) hints.insert(*first);
    if (own ? first != first_ranks.end() && first->second == own.mapped()
            : first == first_ranks.end())
      continue;
    warn_once(std::string(hint.key) + " must be the same on all ranks. Using the first rank's.");
  }
}

MPI_Info info_of(const HintMap& hints) {
  MPI_Info info = MPI_INFO_NULL;
  check_mpi(PMPI_Info_create(&info));
  for (const auto& [key, value] : hints) PMPI_Info_set(info, key.c_str(), value.c_str());
  return info;
}

// The MPI refuses any other.
bool can_open(MPI_Comm comm) {
  int inter = 1;
  return comm != MPI_COMM_NULL && PMPI_Comm_test_inter(comm, &inter) == MPI_SUCCESS && inter == 0;
}

MPI_Info translate(MPI_Info given, const Decision* decision) {
  const HintMap as_given = hints_in(given);
  HintMap hints = as_given;
  drop_hint_for_process(hints);
  if (decision) add_file_hints(hints, decision->from_file);
  make_plain(hints);
  if (decision) follow(hints, decision->for_mpi);
  // To sieve a write is to rewrite its holes, which would undo any other write to them.
  if (decision ? !decision->disabled : hints.count(kSieving) > 0) hints[kSieving] = "disable";
  return hints == as_given ? given : info_of(hints);
}

}  // namespace

BeforeOpen before_this_open() { return last; }

MPI_Info plain_hints(const Opening& opening, MPI_Info given) {
  if (!can_open(opening.comm)) return translate(given, nullptr);
  MPI_Info plain = given;
  std::optional<Failure> failure;
  attempt(failure, [&] {
    const Decision decision = first_ranks_decision(opening, given);
    plain = translate(given, &decision);
  });
  // ROMIO fails or hangs if the ranks' hints differ.
  int failed = failure ? 1 : 0;
  check_mpi(PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, opening.comm));
  last.out_of_memory = failed != 0;
  if (failed != 0 && plain != given) PMPI_Info_free(&plain);
  return failed != 0 ? given : plain;
}

}  // namespace gpuio
