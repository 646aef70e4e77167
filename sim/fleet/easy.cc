// EASY backfill (Lifka, 1995). The first blocked job has a reservation. A later job starts if it
// ends by then, or takes only nodes that the reservation can spare.
//
// On 4 nodes, with 3 held until 10, a job of 3 reserves time 10. A job of 1 node starts at once,
// however long it is. Had the reservation been for 4, it would have had to end by 10.
#include <optional>
#include <utility>

#include "sim/fleet/pass.h"

namespace goodputsim::sim {
namespace {

void ScheduleEasy(Pass& pass) {
  const Waiting* head = pass.StartInOrder(pass.backfills());
  if (head == nullptr || !pass.backfills()) return;
  while (const Waiting* job = pass.nodes().free_accelerators() > 0 ? pass.Next() : nullptr) {
    if (!pass.HasQuotaFor(*job)) pass.ReserveQuota(*job);
    if (!pass.MayFit(*job)) continue;
    Reservation& reservation = pass.Reserve(*head);
    if (!reservation.MayAdmit(*job, pass.now())) continue;
    std::optional<Offer> offer = pass.OfferFor(*job);
    if (offer && reservation.Admit(*offer)) pass.Start(*job, *std::move(offer));
  }
}

}  // namespace

const SchedulingPolicy kEasy = {.name = "easy", .schedule = ScheduleEasy};

}  // namespace goodputsim::sim
