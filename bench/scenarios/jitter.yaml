extends: llama3-405b-16k
description: No two ranks alike.
conditions: {jitter: 2%}
