# Active health checks and a tuned start-up.
# Sources, as others quote them: ByteRobust (arXiv 2509.16293) notices faults in 2 to 60 s, and
# MegaScale (arXiv 2402.15627) connects over 10,000 GPUs in under 30 s. The warm-up is an assumption.
detection: 10 s
hang_timeout: 1 min
restart: 30 s
warmup: 30 s
