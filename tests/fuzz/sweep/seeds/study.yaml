scenario: llama3-405b-16k
set: {replications: 50}
vary:
  cluster.nodes: 128..1024
  checkpoint.interval: [10 min, 1 h]
paired:
  job.parallelism.tensor: [4, 8]
  job.parallelism.pipeline: [16, 8]
objective: cost
pareto: [time, cost]
