# Llama 3 70B.
name: llama3-70b
layers: 80
hidden: 8192
ffn: 28672
heads: 64
kv_heads: 8
vocab: 128256
gated_mlp: true
