extends: two-sites
name: two-sites-diloco
description: The same two sites with streamed DiLoCo, which go on while one of them is down.
job:
  local_steps: 100
  outer_step: {bits: 4, fragments: 10, staleness: 1}
recovery: {scope: replica}
