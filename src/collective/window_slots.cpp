#include "collective/window_slots.hpp"

#include "support/must_allocate.hpp"

namespace gpuio::twophase {

void WindowSlots::invite(int slot, Bytes ticket, const std::vector<Portion>& portions, bool lost) {
  slots_.at(slot) = {portions.size(), lost};
  Bytes offset = slot * window_;
  for (const Portion& portion : portions) {
    const std::array<Bytes, 5> words{ticket, static_cast<Bytes>(owner_), slot, offset, lost};
    channel_.send(portion.share->rank, kInvitation, words.data(), words.size());
    if (owner_ == Owner::outbox) offset += portion.packed.size();
  }
}

bool WindowSlots::all_left(int slot) {
  const auto note = [&](const Mail::Message& message) {
    State& left = slots_.at(message.words[0]);
    --left.guests;
    left.lost = left.lost || message.words[1] != 0;
  };
  while (slots_.at(slot).guests > 0) {
    if (!channel_.take(kLeaving + static_cast<Bytes>(owner_), note)) return false;
  }
  return true;
}

std::optional<Invitation> Invitations::take(Bytes ticket) {
  while (received_.count(ticket) == 0) {
    Bytes named = 0;
    Invitation invitation;
    const bool has_come = channel_.take(kInvitation, [&](const Mail::Message& message) {
      const Bytes* words = message.words;
      named = words[0];
      invitation = {message.from, static_cast<Owner>(words[1]), static_cast<int>(words[2]),
                    words[3], words[4] != 0};
    });
    if (!has_come) return std::nullopt;
    if (named == ticket) return invitation;
    must_allocate([&] { received_.emplace(named, invitation); });
  }
  return received_.extract(ticket).mapped();
}

void Invitations::leave(const Invitation& invitation, bool lost) const {
  const std::array<Bytes, 2> words{invitation.slot, lost};
  channel_.send(invitation.from, kLeaving + static_cast<Bytes>(invitation.owner), words.data(),
                words.size());
}

}  // namespace gpuio::twophase
