# GPT-3 175B.
name: gpt3-175b
layers: 96
hidden: 12288
ffn: 49152
heads: 96
vocab: 50257
tied_embeddings: true
bias: true
learned_positions: 2048
