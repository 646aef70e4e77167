// Turns a layer's operators into passes.
//
// Traffic that an operator covers is posted before its work and awaited after the covering share,
// and it slows that work in proportion to its own time. The host issues kernels while the device
// runs them, so a pass takes the longer of the two; since the host gets ahead only so far, the
// corner between them is rounded: the two times add in quadrature.
#pragma once

#include "workloads/layers/layer_writer.h"
#include "workloads/layers/transformer_job.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"

namespace goodputsim::workloads {

Unit LowerLayer(const LayerWriter& layer, Recompute recompute, const TransferSeconds& seconds);

}  // namespace goodputsim::workloads
