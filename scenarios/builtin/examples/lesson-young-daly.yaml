name: lesson-young-daly
description: Thirty days of work on nodes that fail once in five years. A checkpoint takes 2 minutes.
question: >-
  The cluster grows from 2,048 nodes to 8,192. What happens to the best interval and to the
  goodput? What does it cost to keep the old interval?
cluster:
  accelerator: h100-sxm
  nodes: 2048
job: {step_time: 10 s, steps: 259200}
failures:
  sources:
    - {name: node, component: node, mttf: 5 y}
checkpoint: {interval: young_daly, write_time: 2 min}
recovery: instant
