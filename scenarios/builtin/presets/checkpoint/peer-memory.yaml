# Frequent copies in other nodes' memory, and rare ones in storage for when those are lost.
name: memory
mode: peer_memory
tiers:
  - {name: storage, mode: async}
