# Chinchilla's data fitted again, Besiroglu et al. 2024 (arXiv 2404.10102). It gives about the 70B
# parameters and 1.4T tokens that Chinchilla had.
name: besiroglu
e: 1.817
a: 482.01
b: 2085.43
alpha: 0.3478
beta: 0.3658
