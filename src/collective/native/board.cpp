#include "collective/native/board.hpp"

namespace gpuio::native {

Bytes Board::record_size(int neighbours) {
  return round_up(static_cast<Bytes>(sizeof(Header) + neighbours * sizeof(Invitation)),
                  alignof(Header));
}

// Room for every rank to be an aggregator, so that no plan puts data where another had records.
Bytes Board::records_size(int neighbours) {
  return round_up(record_size(neighbours) * kSlots * (neighbours + 1), kPage);
}

Bytes Board::size_for(int neighbours, int channels, Bytes window) {
  return records_size(neighbours) + window * kSlots * (channels + 1);
}

Board::Board(std::byte* memory, int neighbours, Bytes window)
    : memory_(memory), neighbours_(neighbours), window_(window) {}

std::byte* Board::data(Slot slot) const {
  return memory_ + records_size(neighbours_) + window_ * (slot.channel * kSlots + slot.index);
}

Board::Header& Board::header(Slot slot) const {
  return *reinterpret_cast<Header*>(memory_ + record_size(neighbours_) *
                                                  (slot.channel * kSlots + slot.index));
}

Board::Invitation& Board::invitation_for(Slot slot, int neighbour) const {
  return reinterpret_cast<Invitation*>(&header(slot) + 1)[neighbour];
}

void Board::invite(Slot slot, Bytes ticket, const std::vector<Portion>& portions,
                   bool spoilt) const {
  header(slot).spoilt.store(spoilt, std::memory_order_relaxed);
  header(slot).guests.store(static_cast<int>(portions.size()), std::memory_order_relaxed);
  Bytes offset = 0;
  for (const Portion& portion : portions) {
    Invitation& invitation = invitation_for(slot, portion.share->neighbour);
    invitation.offset = offset;
    invitation.ticket.store(ticket, std::memory_order_release);
    offset += portion.packed.size();
  }
}

std::optional<Board::Visit> Board::invitation(int channel, int neighbour, Bytes ticket) const {
  for (int index = 0; index < kSlots; ++index) {
    const Invitation& invitation = invitation_for({channel, index}, neighbour);
    if (invitation.ticket.load(std::memory_order_acquire) == ticket)
      return Visit{{channel, index}, invitation.offset};
  }
  return std::nullopt;
}

void Board::leave(Slot slot, int neighbour, bool spoilt) const {
  invitation_for(slot, neighbour).ticket.store(0, std::memory_order_relaxed);
  if (spoilt) header(slot).spoilt.store(true, std::memory_order_relaxed);
  header(slot).guests.fetch_sub(1, std::memory_order_release);
}

}  // namespace gpuio::native
