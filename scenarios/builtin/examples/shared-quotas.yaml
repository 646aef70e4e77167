name: shared-quotas
description: Three teams with synthetic jobs lend each other unused quota, and take it back by preemption. Try scheduler.groups[*].borrow=0.
cluster: {accelerator: h100-sxm, nodes: 48}
jobs:
  - name: language
    group: language
    nodes: 4
    arrivals: {rate: 20/d, duration: 60 d}
    runtime: {mean: 6 h, distribution: exponential}
    checkpoint: {interval: 1 h, write_time: 30 s}
  - name: vision
    group: vision
    nodes: 2
    arrivals: {rate: 24/d, duration: 60 d, burstiness: 2}
    runtime: {mean: 4 h, distribution: exponential}
    checkpoint: {interval: 1 h, write_time: 30 s}
  - name: speech
    group: speech
    nodes: 1
    arrivals: {rate: 36/d, duration: 60 d}
    runtime: {mean: 3 h, distribution: exponential}
    checkpoint: {interval: 1 h, write_time: 30 s}
scheduler:
  extends: kueue
  groups:
    - {name: language, quota: 24}
    - {name: vision, quota: 16}
    - {name: speech, quota: 8}
  preemption: {when: quota}
