# Twelve small networks on the embedded 8×8 digits. It takes seconds on a CPU.
net: mlp
data: digits
metric: {name: val_accuracy, goal: maximize}
runs_per_gpu: auto
parameters:
  lr: [1e-3, 3e-3, 1e-2]       # a list is an axis
  hidden: [[64], [128, 64]]
  seed: [0, 1]
  epochs: 20                   # a scalar is a constant
  batch_size: 32
