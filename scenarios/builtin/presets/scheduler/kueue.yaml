# Kueue's defaults: a job that cannot start is passed over, and nothing is reserved for it.
# Source: Kueue's manual (BestEffortFIFO). Groups with a quota form one cohort. Preemption is off;
# once `when` turns it on, the job that was admitted last goes first.
policy: best_effort
preemption: {when: never, order: youngest}
