name: lesson-policies
description: Ten days of work meet one synthetic failure trace. The base scenario saves every 8 hours.
question: >-
  The Young-Daly policy stalls six times as long in all as the base scenario. Why does it finish
  first of the two? And why does the asynchronous policy meet fewer failures, on the same trace?
cluster:
  accelerator: h100-sxm
  nodes: 512
job: {step_time: 10 s, steps: 86400}
failures: {example_trace: synthetic-year, trace_nodes: 512}
checkpoint: {interval: 8 h, write_time: 5 min}
policies:
  - name: Young-Daly interval
    checkpoint: {interval: young_daly, write_time: 5 min}
  - name: Asynchronous
    checkpoint: {mode: async, interval: young_daly, write_time: 5 min, stall: 10 s}
