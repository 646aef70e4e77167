extends: llama.yaml
description: One rank in the middle of a pipeline computes 1.5 times as long.
conditions:
  slow_ranks: [{rank: 8200, slowdown: 1.5}]
