# Llama 3 8B.
name: llama3-8b
layers: 32
hidden: 4096
ffn: 14336
heads: 32
kv_heads: 8
vocab: 128256
gated_mlp: true
