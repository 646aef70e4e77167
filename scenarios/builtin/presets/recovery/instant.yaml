# Recovery takes no time, as on a blackboard.
detection: 0
hang_timeout: 0
restart: 0
load: 0
warmup: 0
