# AdamW against SGD, each with the rates that suit it.
net: mlp
data: digits
metric: {name: val_loss, goal: minimize}
parameters:
  optimizer: {values: [adamw, sgd]}
  lr: {values: [1e-3, 1e-2, 1e-1]}
  epochs: {value: 10}
exclude:
  - {optimizer: adamw, lr: 1e-1}
  - {optimizer: sgd, lr: 1e-3}
include:
  - {optimizer: sgd, momentum: 0.9}   # added to every sgd run
  - {optimizer: adamw, lr: 3e-3}      # matches none, so it is a run of its own
