# Small convolutional networks on the embedded digits.
net: cnn
data: digits
metric: val_accuracy
runs_per_gpu: auto
parameters:
  channels: [[8], [8, 16]]
  hidden: [[32]]
  activation: [relu, gelu]
  lr: 1e-2
  schedule: cosine
  warmup: 1
  batch_size: 32
