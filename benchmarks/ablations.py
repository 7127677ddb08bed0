"""Each paper's small setting beside its baseline, on real validation pictures, with two seeds.

ablations.py DATA FOLDER [RECIPE...]

A run takes one core, and the GPU if there is one. Stop it, and the same command goes on.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import fmean

import cv2
import torch
from torch.utils.flop_counter import FlopCounterMode

from pitwatch.cores import usable_cores
from pitwatch.models.detector import USUAL_SHAPE
from pitwatch_training.recipe import load_recipe
from pitwatch_training.scoring import Validation, coco_curves
from pitwatch_training.trainer import Trainer
from pitwatch_training.trying import score_network

PAPERS = ("coal-lumps", "small-ppe", "belt-fire", "person-helmet")
VARIANTS = ("small+baseline", "small")
SEEDS = (0, 1)
SMALL = "small-ppe"  # its paper is about objects under 32 px


def train(name: str, seed: int, data: Path, folder: Path, start: Path | None = None) -> Trainer:
    trainer = Trainer(load_recipe(name, seed=seed), folder / f"{name}-{seed}", start)
    for _ in trainer.train(data):
        pass
    return trainer


def run(paper: str, variant: str, seed: int, data: Path, folder: Path) -> dict[str, float]:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    name, start = f"{paper}+{variant}", None
    if "prior" in load_recipe(name).variants and "baseline" not in variant:
        start = train(f"{name}+prior", seed, data, folder).weights
    trainer = train(name, seed, data, folder, start)
    row = {}
    results = score_network(trainer.average, Validation(trainer.recipe, data))
    for (part, label), answers in results.answers.items():
        curves = coco_curves(answers)
        row[f"AP50 of `{label}` in {part}"] = curves.ap50
        if paper == SMALL:
            row[f"AP50 of `{label}` under 32 px"] = curves.ap50_by_size.get("small", 0)
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        trainer.average.cpu()(torch.zeros(1, *USUAL_SHAPE, 3, dtype=torch.uint8))
    row |= {"Steps": trainer.progress.steps, "GFLOPs": round(counter.get_total_flops() / 1e9, 1)}
    trainer.weights.with_name("scores.json").write_text(json.dumps(row))
    return row


def table(baseline: list[dict[str, float]], paper: list[dict[str, float]]) -> str:
    """A difference is within seed noise if it is no larger than that between either's seeds."""
    lines = ["| | Baseline | With the changes | Difference |", "|---|---|---|---|"]
    for key in paper[0]:
        before, after = ([row[key] for row in rows] for rows in (baseline, paper))
        cells = [", ".join(map(str, dict.fromkeys(own))) for own in (before, after)] + [""]
        if key.startswith("AP50"):
            gain = fmean(after) - fmean(before)
            noisy = abs(gain) <= max(max(own) - min(own) for own in (before, after))
            cells = [", ".join(f"{one:.3f}" for one in own) for own in (before, after)]
            cells.append(f"{gain:+.3f}{', within seed noise' * noisy}")
        lines.append(f"| {' | '.join([key, *cells])} |")
    return "\n".join(lines)


def main(data: str, folder: str, *papers: str) -> None:
    with ProcessPoolExecutor(usable_cores()) as pool:
        runs = {
            case: pool.submit(run, *case, Path(data), Path(folder))
            for case in product(papers or PAPERS, VARIANTS, SEEDS)
        }
        for paper in papers or PAPERS:
            rows = ([runs[paper, variant, seed].result() for seed in SEEDS] for variant in VARIANTS)
            print(f"\n{paper}\n\n{table(*rows)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
