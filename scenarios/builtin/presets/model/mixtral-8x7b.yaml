# Mixtral 8x7B.
name: mixtral-8x7b
layers: 32
hidden: 4096
ffn: 14336
heads: 32
kv_heads: 8
vocab: 32000
gated_mlp: true
experts: 8
top_k: 2
