extends: deepseek-v3-2k
description: Experts on eight nodes, under jitter.
conditions: {jitter: 2%}
