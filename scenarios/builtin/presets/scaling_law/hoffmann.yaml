# Chinchilla's own fit, Hoffmann et al. 2022 (arXiv 2203.15556). It asks for more tokens a parameter
# than Chinchilla was trained on.
name: hoffmann
e: 1.69
a: 406.4
b: 410.7
alpha: 0.34
beta: 0.28
