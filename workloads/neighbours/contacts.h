// Which jobs can slow one another, judged by what they ask of the links that they share.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "workloads/neighbours/placed_step.h"

namespace goodputsim::workloads {

struct Tenant {
  const PlacedStep* step;
  double alone_s;
  int number;             // Stands for this job in this place, whenever it is there.
  bool is_rough = false;  // Then it may put its neighbours off by a further 1%.
};

// What one job may do to another, at the worst of their links. These are estimates on the high
// side.
struct Effect {
  double delay = 0;           // As a share of the step, if no transfer is hidden.
  double delay_in_crowd = 0;  // The part of that in which third jobs send on the link too.
  double disturbed = 0;       // The share of its sending in which it is held back.
};

struct Contact {
  std::array<int, 2> tenants;          // Ascending.
  std::array<Effect, 2> effects = {};  // On each.
};

// The pairs that share a link that can fill, where one may delay the other by more than
// `least_delay` of its step. They are sorted. Pauses spread, so under a model of congestion any
// shared link is a contact of the greatest effect, unless none of the jobs so joined crosses a link
// that can fill.
std::vector<Contact> FindContacts(std::span<const Tenant> tenants, const PlacedStep& background,
                                  double least_delay);

// The sets of two or more that the contacts join, each ascending.
std::vector<std::vector<int>> JoinedSets(size_t tenants, std::span<const Contact> contacts);

}  // namespace goodputsim::workloads
