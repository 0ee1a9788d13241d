#include "collective/window_slots.hpp"

#include "support/must_allocate.hpp"

namespace gpuio::twophase {

void WindowSlots::invite(int slot, Bytes ticket, const std::vector<Portion>& portions, bool lost) {
  slots_.at(slot) = {portions.size(), lost};
  Bytes offset = slot * window_;
  for (const Portion& portion : portions) {
    const std::array<Bytes, 5> words{ticket, static_cast<Bytes>(owner_), slot, offset, lost};
    call_.send(portion.share->rank, kInvitation, words.data(), words.size());
    if (owner_ == Owner::outbox) offset += portion.packed.size();
  }
}

bool WindowSlots::all_left(int slot) {
  while (slots_.at(slot).guests > 0) {
    const auto message = call_.take(kLeaving + static_cast<Bytes>(owner_));
    if (!message) return false;
    State& left = slots_.at(message->words[0]);
    --left.guests;
    left.lost = left.lost || message->words[1] != 0;
  }
  return true;
}

std::optional<Invitation> Invitations::take(Bytes ticket) {
  while (received_.count(ticket) == 0) {
    const auto message = call_.take(kInvitation);
    if (!message) return std::nullopt;
    const Words& words = message->words;
    const Invitation invitation{message->from, static_cast<Owner>(words[1]),
                                static_cast<int>(words[2]), words[3], words[4] != 0};
    if (words[0] == ticket) return invitation;
    must_allocate([&] { received_.emplace(words[0], invitation); });
  }
  return received_.extract(ticket).mapped();
}

void Invitations::leave(const Invitation& invitation, bool lost) const {
  const std::array<Bytes, 2> words{invitation.slot, lost};
  call_.send(invitation.from, kLeaving + static_cast<Bytes>(invitation.owner), words.data(),
             words.size());
}

}  // namespace gpuio::twophase
