extends: jitter.yaml
description: No two ranks alike, on hashed routes through a thin top tier.
cluster:
  fabric: {routing: ecmp, oversubscription: [1, 7]}
