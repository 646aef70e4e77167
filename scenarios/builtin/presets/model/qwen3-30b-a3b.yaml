# Qwen3 MoE, 30B with 3B active.
name: qwen3-30b-a3b
layers: 48
hidden: 2048
ffn: 6144
heads: 32
kv_heads: 4
head_dim: 128
vocab: 151936
gated_mlp: true
experts: 128
top_k: 8
expert_ffn: 768
