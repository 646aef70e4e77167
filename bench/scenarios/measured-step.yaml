description: The cheapest of scenarios, for sweeps of many points.
cluster: {accelerator: h100-sxm, nodes: 1}
job: {step_time: 1 s}
