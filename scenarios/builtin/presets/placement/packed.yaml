# Nodes in order, from the first.
kind: packed
