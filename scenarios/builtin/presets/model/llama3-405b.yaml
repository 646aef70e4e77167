# Llama 3 405B.
name: llama3-405b
layers: 126
hidden: 16384
ffn: 53248
heads: 128
kv_heads: 8
vocab: 128256
gated_mlp: true
