# GPT-2 XL.
name: gpt2-1.5b
layers: 48
hidden: 1600
ffn: 6400
heads: 25
vocab: 50257
tied_embeddings: true
bias: true
learned_positions: 1024
