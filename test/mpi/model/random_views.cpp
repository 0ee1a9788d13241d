#include "mpi/model/random_views.h"

#include <algorithm>

#include "mpi/harness/world.h"
#include "mpi/model/random_type.h"

namespace suite {
namespace {

// A few thousand pieces at most, which keeps a case quick.
int block_size(Dice& dice, int span) {
  const int least = span / 4096 + 1;
  return std::max(least, dice.pick<int>({8, 13, 64, 256, 1000, 4096, span / 16, span / 5}));
}

std::vector<Share> blocks_in_turn(Dice& dice, int span) {
  const int block = block_size(dice, span);
  const int header = dice.one_in(2) ? 0 : dice.between(1, 500);
  std::vector<Share> shares;
  for (int owner = 0; owner < ranks(); ++owner) {
    shares.push_back({interleaved_view(owner, block), span / ranks()});
    shares.back().view.displacement += header;
  }
  return shares;
}

// Each tile of the file holds one instance of every rank's own nested filetype.
std::vector<Share> tiles(Dice& dice, int span) {
  const Type leaf = opaque_block(span / 2048 + 1);
  std::vector<Share> shares;
  int64_t tile = 0;
  for (int owner = 0; owner < ranks(); ++owner) {
    const Type filetype = random_type(dice, Use::kFiletype, {leaf}, dice.between(0, 2));
    shares.push_back({{tile, MPI_BYTE, filetype}, 0});
    const Piece reach = hull(filetype.elements());
    tile += reach.offset + reach.bytes;
  }
  for (Share& share : shares) {
    share.bytes = static_cast<int>((span / tile + 1) * share.view.filetype.size());
    share.view.filetype = make.resized(share.view.filetype, 0, tile);
  }
  return shares;
}

// The file is a row of zones. One rank has the whole of some, and in the others blocks take turns,
// of which some may be nobody's. So one rank's view can be plain where another's is narrow.
std::vector<Share> zones(Dice& dice, int span) {
  std::vector<Numbers> places(ranks());
  std::vector<std::vector<Type>> members(ranks());
  const int count = dice.between(2, ranks() + 2);
  int64_t at = 0;
  for (int zone = 0; zone < count; ++zone) {
    const int size = dice.between(span / count / 2, span / count * 3 / 2);
    const int lanes = dice.one_in(2) ? 1 : dice.between(2, ranks() + 1);
    const int block = lanes == 1 ? size : std::min(size / lanes, block_size(dice, span));
    const int rows = size / (block * lanes);
    const int first = dice.between(0, ranks() - 1);
    for (int lane = 0; lane < std::min(lanes, ranks()); ++lane) {
      if (lane > 0 && dice.one_in(3)) continue;
      const int owner = (first + lane) % ranks();
      places[owner].push_back(at + int64_t{lane} * block);
      members[owner].push_back(make.hvector(rows, 1, int64_t{block} * lanes, opaque_block(block)));
    }
    at += size;
  }
  std::vector<Share> shares(ranks());
  for (int owner = 0; owner < ranks(); ++owner) {
    if (members[owner].empty()) continue;
    const Type all =
        make.structure(Numbers(places[owner].size(), 1), places[owner], members[owner]);
    const View plain{places[owner].front()};
    shares[owner] = {all.elements().size() == 1 ? plain : View{0, MPI_BYTE, all},
                     static_cast<int>(all.size())};
  }
  return shares;
}

}  // namespace

std::vector<Share> random_shares(Dice& dice, int span) {
  return dice.pick<decltype(&tiles)>({blocks_in_turn, tiles, zones, zones})(dice, span);
}

}  // namespace suite
