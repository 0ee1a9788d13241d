// When each rank's bytes move. Pure: every party works out the same steps from the same layouts.
#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "collective/plan.hpp"
#include "layout/layout.hpp"

namespace gpuio::twophase {

// Where one rank's bytes lie in the file, ascending.
struct Share {
  Layout places;
  int rank = 0;
  int leader = 0;  // Of its node.
};

// The part of a share that is in one window.
struct Portion {
  const Share* share;
  Range packed;
};

struct Step {
  int aggregator = 0;
  Range window;
  Bytes ticket = 0;               // Names the window, and grows along any schedule. Never zero.
  std::vector<Portion> portions;  // In the order of the shares.
};

// The aggregators that have any of these bytes.
std::vector<int> aggregators_of(const Layout& places, const Domains& domains);

// The part of a layout that an aggregator needs to be told.
Layout part_for(const Layout& places, const Domains& domains, int aggregator);

// Splits portions, in order, into runs that fit `capacity`. Only overlapping ranks fill more than
// a window.
std::vector<std::vector<Portion>> batches_of(const std::vector<Portion>& portions, Bytes capacity);

Bytes size_of(const std::vector<Portion>& portions);

// Gives the windows that hold any bytes of the shares added, by round and then by aggregator. All
// parties go in that order, so the earliest unfinished window can always finish.
class Schedule {
 public:
  explicit Schedule(const Domains& domains) : domains_(domains) {}

  // The shares are elements of one array.
  void add(const Share& share, int aggregator);
  // If this throws, the next call gives the same step.
  std::optional<Step> next();

 private:
  struct Cursor {
    Bytes round;
    int aggregator;
    Portion portion;
    bool operator<(const Cursor& other) const;
  };
  void seek(Cursor cursor);
  void gather();

  Domains domains_;
  std::priority_queue<Cursor> cursors_;
  Step due_;  // Has room for a portion of every cursor.
};

}  // namespace gpuio::twophase
