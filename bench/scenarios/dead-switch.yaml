extends: llama.yaml
description: A leaf is down, so its nodes send that rail's traffic over their other rails.
conditions:
  switches: [{switch: leaf100, removed: true}]
