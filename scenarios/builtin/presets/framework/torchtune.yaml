# torchtune with torch.compile, a fused AdamW and its chunked loss. Its costs are those of pytorch.
extends: pytorch
name: torchtune
compiled: true
fused_loss: true
loss_chunks: 8
frees_gradients: true
optimizer_memory: 0 B
optimizer_traffic: 44 B
