name: lesson-queue
description: One replica serves one request at a time, in 100 ms on average. Requests come at random.
question: >-
  99% of requests must finish within 3 s, which is 30 times the work that one needs. How much of
  the capacity can be used? And what happens to the mean latency between 80% and 97% of it?
cluster:
  accelerator: h100-sxm
  nodes: 1
serving:
  synthetic: {service_time: 100 ms, distribution: exponential}
  replicas: 1
  slo: {latency: 3 s, attainment: 99%}
  load: {rate: 8/s, requests: 500k}
