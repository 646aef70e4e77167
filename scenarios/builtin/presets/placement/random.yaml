# Nodes drawn by the seed, as a busy scheduler might hand them out.
kind: random
