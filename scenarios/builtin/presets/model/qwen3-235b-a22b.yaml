# Qwen3 MoE, 235B with 22B active.
name: qwen3-235b-a22b
layers: 94
hidden: 4096
ffn: 12288
heads: 64
kv_heads: 4
head_dim: 128
vocab: 151936
gated_mlp: true
experts: 128
top_k: 8
expert_ffn: 1536
