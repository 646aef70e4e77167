# An in-process restart with spares that stand by, and the state of a live replica.
# The times are those of `in-process`. AWS claims under 2 min for this, as others quote it.
hang_timeout: 96 s
in_process: {detection: 1 s, restart: 1.5 s, warmup: 0, spares: true}
state: peer
