# Mixtral 8x22B.
name: mixtral-8x22b
layers: 56
hidden: 6144
ffn: 16384
heads: 48
kv_heads: 8
vocab: 32000
gated_mlp: true
experts: 8
top_k: 2
