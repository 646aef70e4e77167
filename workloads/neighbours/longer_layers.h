// Fewer and longer layers: four exchanges of tokens become one of four times the bytes, after the
// computing of all four.
//
// That is done only to transfers that are waited for at once. The job's own step stays as it is,
// and so nearly does its share of a link: a customer of a processor-sharing queue is slowed by the
// same factor, however long its visits are. A neighbour that hides its transfers meets longer
// bursts.
#pragma once

#include "workloads/neighbours/placed_step.h"

namespace goodputsim::workloads {

// Returns whether any block allowed it. The usage has to be counted again. The step may fail to run
// if the members of a group have different blocks.
bool LengthenLayers(PlacedStep& step);

}  // namespace goodputsim::workloads
