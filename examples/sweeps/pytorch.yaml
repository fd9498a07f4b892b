# Your own program: four runs of a PyTorch script, two to a GPU.
program: ../pytorch/train.py     # run as: python train.py --epochs=10 --lr=0.003 --width=32
metric: {name: val_accuracy, goal: maximize}
runs_per_gpu: 2
timeout: 10m
parameters:
  lr: [3e-3, 1e-2]
  width: [32, 128]
  epochs: 10
