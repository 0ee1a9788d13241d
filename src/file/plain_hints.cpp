#include "file/plain_hints.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "file/hints.hpp"
#include "support/failure.hpp"
#include "support/hints_file.hpp"
#include "support/parse.hpp"

namespace gpuio {
namespace {

using Plain = std::optional<std::string>;

template <Bytes least>
Plain number(std::string_view text) {
  const auto value = trim(text) == "-1" ? -1 : parse_size(text);
  return value && *value >= least && *value <= INT_MAX ? Plain(std::to_string(*value)) : Plain();
}

Plain choice(std::string_view text) {
  if (const auto value = parse_switch(text)) return *value ? "enable" : "disable";
  return fold(text) == "auto" || fold(text) == "automatic" ? Plain("automatic") : Plain();
}

struct MpiHint {
  const char* key;
  Plain (*plain)(std::string_view text);
  const char* accepts;
  const char* fallback;  // Null to leave the hint out.
};

constexpr const char* kChoices = "enable, disable or automatic";
// With a fallback, a bad value also hides the same in ROMIO's own reading of the file.
constexpr std::array<MpiHint, 6> kMpiHints{{
    {"cb_buffer_size", number<1>, "a size from 1 byte to 2047M, such as 8388608 or 8M", "16777216"},
    {"cb_nodes", number<1>, "a number from 1", nullptr},
    {"striping_unit", number<0>, "a size up to 2047M, such as 1048576 or 1M", nullptr},
    {"striping_factor", number<-1>, "a number, or -1 for all", nullptr},
    {"romio_cb_write", choice, kChoices, "automatic"},
    {"romio_cb_read", choice, kChoices, "automatic"},
}};

bool is_mpi_hint(const std::string& key) {
  return std::any_of(kMpiHints.begin(), kMpiHints.end(),
                     [&](const MpiHint& hint) { return key == hint.key; });
}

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
  for (const MpiHint& hint : kMpiHints) {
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

// Those of the file's hints that matter to gpuio and that an MPI_Info can hold.
HintMap usable_file_hints() {
  HintMap usable;
  for (auto [key, value] : hints_from_file()) {
    check_hint_name(key);
    const auto& table = setting_table();
    const bool ours = std::any_of(table.begin(), table.end(), [&key = key](const Setting& setting) {
      return setting.hint() == key;
    });
    if (!ours && !is_mpi_hint(key) && key != "cb_config_list") continue;
    if (value.empty() || value.size() >= MPI_MAX_INFO_VAL) {
      warn_once(key + " in the hints file is ignored: its value is " +
                (value.empty() ? "missing" : "too long"));
    } else {
      usable.emplace(key, value);
    }
  }
  return usable;
}

// The application's hints come first, then its variables, then the file.
void add_file_hints(HintMap& hints, HintMap from_file) {
  for (const Setting& setting : setting_table()) {
    const char* text = std::getenv(setting.variable().c_str());
    if (text != nullptr && *text != '\0') from_file.erase(setting.hint());
  }
  hints.merge(from_file);
}

// What the first rank tells the others.
struct Decision {
  HintMap from_file;
  HintMap for_mpi;
  HintMap warned;  // As keys.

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

std::string decide(MPI_Info given) {
  const WarningLog log;
  Decision decision{usable_file_hints(), {}, {}};
  HintMap hints = hints_in(given);
  add_file_hints(hints, decision.from_file);
  make_plain(hints);
  for (const auto& hint : hints) {
    if (is_mpi_hint(hint.first)) decision.for_mpi.insert(hint);
  }
  Settings settings = settings_from_environment();
  apply_hints(settings, [&](const std::string& key) {
    return hints.count(key) == 0 ? Plain() : Plain(hints.at(key));
  });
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

Decision first_ranks_decision(MPI_Comm comm, MPI_Info given) {
  int rank = 0;
  check_mpi(PMPI_Comm_rank(comm, &rank));
  std::string text;
  std::optional<Failure> failure;
  if (rank == 0) attempt(failure, [&] { text = decide(given); });
  text = broadcast(comm, rank == 0, std::move(text));
  if (text.empty()) throw Error(Cause::memory, "the first rank could not read its hints");
  Decision decision;
  decision.decode(text.c_str());
  for (const auto& [message, none] : decision.warned) take_as_warned(message);
  return decision;
}

void follow(HintMap& hints, const HintMap& first_ranks) {
  for (const MpiHint& hint : kMpiHints) {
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

}  // namespace

MPI_Info plain_hints(MPI_Comm opening, MPI_Info given) {
  std::optional<Decision> decision;
  if (can_open(opening)) decision = first_ranks_decision(opening, given);
  const HintMap as_given = hints_in(given);
  HintMap hints = as_given;
  if (decision) add_file_hints(hints, decision->from_file);
  make_plain(hints);
  if (decision) follow(hints, decision->for_mpi);
  return hints == as_given ? given : info_of(hints);
}

}  // namespace gpuio
