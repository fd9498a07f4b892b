# Classify sentences. Point it at your own table with --data.
net: text
data: {train: sentences.csv, text: text, label: category}
metric: val_accuracy
runs_per_gpu: auto
parameters:
  embedding: 64
  channels: 128
  kernel_size: [2, 3]
  dropout: [0, 0.3]
  lr: 3e-3
  batch_size: 64
  epochs: 8
