"""Trains a small network for a few steps, and prints the kernels that torch.profiler saw.

usage: torch_step.py plain|profiled
"""

import json
import sys
import tempfile

import torch

STEPS = 5


def main() -> None:
    torch.manual_seed(0)
    layers = [torch.nn.Linear(2048, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 2048)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(2048, 2048, device="cuda")

    def train() -> None:
        for _ in range(STEPS):
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
        torch.cuda.synchronize()

    train()  # To warm up.
    if sys.argv[1] == "plain":
        with torch.cuda.nvtx.range("measured"):
            train()
        print("{}")
        return
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        train()
    with tempfile.TemporaryDirectory() as folder:
        profiler.export_chrome_trace(f"{folder}/trace.json")
        with open(f"{folder}/trace.json") as file:
            kernels = [e for e in json.load(file)["traceEvents"] if e.get("cat") == "kernel"]
    print(json.dumps({"kernels": len(kernels), "kernel_ns": sum(e["dur"] for e in kernels) * 1000}))


if __name__ == "__main__":
    main()
