# Slurm's defaults: jobs start in order on every event, and backfill plans ahead twice a minute.
# Source: the manual of slurm.conf (bf_interval, bf_max_job_test, bf_window, bf_resolution and
# requeue_delay). Its priority weights are 0 and preemption is off. Placement is that of a site
# without a topology; set placement to tree or block for one that has it.
policy: conservative
backfill: {period: 30 s, depth: 500, window: 1 d, resolution: 60 s}
requeue_delay: 120 s
at_limit: stop
