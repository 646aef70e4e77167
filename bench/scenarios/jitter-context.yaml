extends: jitter.yaml
description: Long sequences under jitter, with context rings that leave the node.
job: {sequence_length: 131072, global_batch: 128, parallelism: {context: 16}}
