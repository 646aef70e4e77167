name: lesson-queue
description: One replica serves one request at a time, in 100 ms on average. Requests come at random.
cluster:
  accelerator: h100-sxm
  nodes: 1
serving:
  synthetic: {service_time: 100 ms, distribution: exponential}
  replicas: 1
  slo: {latency: 3 s, attainment: 99%}
  load: {rate: 8/s, requests: 500k}
