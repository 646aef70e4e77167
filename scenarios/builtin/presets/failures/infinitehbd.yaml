# A fleet of 400 GPU servers over 348 days: 4.195 faults in 1,000 node-days, and very uneven repairs.
# Source: statistics of the InfiniteHBD trace, github.com/stepfun-ai/InfiniteHBD-Trace. A fault is
# a node becoming unavailable, which need not have stopped a job. `fit` adds the trace's bursts.
sources:
  - {name: node fault, component: node, per_1000_node_days: 4.195,
     repair: 132.8 h, repair_distribution: weibull, repair_shape: 0.451}
