extends: deepseek-v3-2k
description: DeepSeek-V3 with unevenly loaded experts, on hashed routes.
cluster:
  fabric: {routing: ecmp}
