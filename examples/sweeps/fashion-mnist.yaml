# 36 networks on Fashion-MNIST, packed onto each GPU. The folder is where Debian's
# dataset-fashion-mnist puts the four IDX files; name another with --data.
net: mlp
data: /usr/share/datasets/fashion-mnist
metric: {name: val_accuracy, goal: maximize}
runs_per_gpu: auto
parameters:
  hidden: [[256], [512], [256, 128]]
  lr: [3e-4, 1e-3, 3e-3]
  weight_decay: [0, 1e-2]
  seed: [0, 1]
  epochs: 10
