"""Predicts with PyTorch from nothing but a weights file, to compare with `sweep predict`.

usage: predict.py WEIGHTS FILE    prints each row's probabilities, or its value
"""

import csv
import json
import sys
from typing import Any

import numpy as np
import torch
from networks import build
from safetensors import safe_open
from safetensors.torch import load_file


def encode(row: dict[str, str], recipe: dict[str, Any]) -> list[float]:
    """Prepares a table's row. Its text is plain words between spaces."""
    if text := recipe.get("text"):
        words = text["vocabulary"]
        ids = [words.index(word) if word in words else 1 for word in row[text["column"]].split()]
        return (ids + [0] * recipe["shape"][0])[: recipe["shape"][0]]
    inputs: list[float] = []
    for column in recipe["columns"]:
        cell = row[column["name"]].replace("NA", "")
        if number := column.get("number"):
            inputs.append(((float(cell) if cell else number["fill"]) - number["mean"]) / number["scale"])
        else:
            inputs += [float(cell.casefold() == category) for category in column["categories"]]
    return inputs


def main(weights: str, path: str) -> None:
    with safe_open(weights, "pt") as f:  # type: ignore[no-untyped-call, unused-ignore]
        config, recipe = (json.loads(f.metadata()[key]) for key in ("config", "preprocessing"))
    if "array" in recipe:
        inputs = torch.tensor(np.load(path)["x"]).permute(0, 3, 1, 2) * recipe["array"]["byte_scale"]
    else:
        with open(path, newline="") as table:
            inputs = torch.tensor([encode(row, recipe) for row in csv.DictReader(table)])
    classes = len(recipe.get("classes", []))
    model = build(config["net"], config, recipe["shape"], classes or 1, len(recipe.get("text", {}).get("vocabulary", [])))
    model.load_state_dict(load_file(weights))
    outputs = model.eval()(inputs)
    outputs = outputs.softmax(1) if classes else outputs * recipe["target_scale"] + recipe["target_mean"]
    for row in outputs.tolist():
        print(*row)


if __name__ == "__main__":
    main(*sys.argv[1:])
