# A study of 1,024 layouts of GPT-3 on 1,024 ranks. All of them run, and no two share a step.
scenario: gpt3-175b-1k
set: {job.global_batch: 2048}
vary:
  job.parallelism.tensor: [1, 2, 4, 8]
  job.parallelism.pipeline: [2, 4, 8, 16]
  job.parallelism.zero: [0, 1, 2, 3]
  job.micro_batch: [1, 2]
  job.recompute: [selective, full]
paired:
  job.schedule: [gpipe, 1f1b, 1f1b, zero_bubble]
  job.parallelism.virtual_stages: [1, 1, 3, 1]
